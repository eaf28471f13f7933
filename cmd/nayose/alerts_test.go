package main

import (
	"database/sql"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nayose-mdm/nayose/testenv/testdb"
)

// An alertingHub has one feed, of sites, in a zone where it is now about noon, so that no test meets midnight.
type alertingHub struct {
	*testHub
	dir  string
	zone *time.Location
}

func newAlertingHub(t *testing.T, database string) *alertingHub {
	zone := must(time.LoadLocation(fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12)))
	h := &alertingHub{newHub(t, database), t.TempDir(), zone}
	h.env = []string{"NAYOSE_CONFIG=" + filepath.Join(h.dir, "hub.yaml"), "ALERT_SECRET=" + alertSecret, "MAIL_PASSWORD=letmein"}
	return h
}

func (h *alertingHub) set(feed string, channels ...string) {
	putFile(h, filepath.Join(h.dir, "hub.yaml"), fmt.Appendf(nil, `
time_zone: %s
sources: {erp: Accounts., crm: Sales.}
entities: {site: {attributes: {rent: {type: money, tags: [finance]}}}}
feeds: {sites: {source: erp, entity: site, format: {delimited: {}}, key: id, map: {rent: rent}, %s}}
alerts: {channels: {%s}}
policies:
  - {name: admins, subject: {role: [admin]}, allow: [read, load, operate]}
  - {name: operators, subject: {role: [operator]}, allow: [read, load, operate], except_tags: [finance]}
  - {name: viewers, subject: {role: [viewer]}, allow: [read]}
`, h.zone, feed, strings.Join(channels, ", ")))
}

func (h *alertingHub) day(offset int) string {
	return time.Now().In(h.zone).AddDate(0, 0, offset).Format(time.DateOnly)
}

func (h *alertingHub) file(offset int, rows string) string {
	return putFile(h, filepath.Join(h.dir, "sites_"+h.day(offset)+".csv"), []byte("id,rent\n"+rows))
}

func (h *alertingHub) matches(text, pattern string) {
	h.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		h.Fatalf("%s is not in:\n%s", pattern, text)
	}
}

const dailySites = `files: "sites_{date}.csv", expect: {schedule: "0 5 * * *"}`

func TestALateDeliveryIsToldOnceAndResolved(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		t.Parallel()
		h, hook, nagged, others, box := newAlertingHub(t, database(t)), newAlertHook(t), newAlertHook(t), newAlertHook(t), newMailbox(t, "starttls")
		h.set(dailySites+", priority: high", "hook: {"+hook.channel()+", feeds: sites}", "nagged: {"+nagged.channel()+", remind: 1s}", "mail: {"+box.channel("")+", min_priority: high}",
			"pager: {"+others.channel()+", min_priority: critical}", "crm: {"+others.channel()+", sources: crm}")
		h.run("load", h.file(-2, "1,10\n"), h.file(0, "1,30\n"))
		h.matches(h.run("delivery", "missing", "--from", h.day(-2), "--to", h.day(0)), `HAS\nsites +erp +`+h.day(-1)+` .* no file\n$`)
		admin, viewer := h.token("admin", "role=admin"), h.token("viewer", "role=viewer")
		server := h.serve()

		late := hook.await(t, "raised", "expect")[0]
		h.matches(fmt.Sprintln(late.Priority, late.Source, late.Feed, late.Message), "^high erp sites sites has no file for "+h.day(-1)+".*load 2, is dated "+h.day(0))
		waitUntil(t, "mail comes", func() bool { return len(box.read()) > 0 })
		h.matches(box.read()[0], "^Nayose: high alert raised for sites at the step expect\n(?s:.*)has no file(?s:.*)nayose alert show 1")
		h.matches(server.log(), `sites has no file.*source=erp feed=sites .*step=expect priority=high`)
		h.matches(h.run("delivery", "status"), `sites +erp +2 .* `+h.day(1)+` 05:00:00 +1 +0 +0 +0 +0\n`)
		h.matches(server.expect(http.StatusOK, "GET", "/api/v1/deliveries", admin, "").body, `"late":\[{"feed":"sites","source":"erp","date":"`+h.day(-1))
		h.matches(server.expect(http.StatusOK, "GET", "/api/v1/deliveries", viewer, "").body, `"items":\[\]`)
		h.matches(server.expect(http.StatusOK, "GET", "/api/v1/deliveries/missing?from="+h.day(-9)+"&to="+h.day(0), viewer, "").body, `"items":\[\]`)
		server.expect(http.StatusForbidden, "GET", "/api/v1/alerts", viewer, "")
		server.expect(http.StatusForbidden, "POST", "/api/v1/alerts/1/acknowledge", viewer, "")

		nagged.await(t, "reminder", "expect")
		h.matches(server.expect(http.StatusOK, "POST", "/api/v1/alerts/1/acknowledge", admin, "").body, `"state":"acknowledged".*"acknowledgedBy":"admin"`)
		h.matches(h.run("audit", "list"), `admin .* acknowledge_alert +alert 1`)
		server.stop()
		server = h.serve()
		h.run("load", h.file(-1, "1,20\n"))
		hook.await(t, "resolved", "expect")
		h.matches(server.expect(http.StatusOK, "GET", "/api/v1/alerts", admin, "").body, `"items":\[\]`)
		h.matches(h.run("alert", "list", "--all"), `MESSAGE\n1 +resolved +high .* 1 +erp +sites +expect .*\n$`)
		if server.stop(); len(hook.bodies) != 2 || len(others.bodies) != 0 {
			t.Errorf("the webhook got %q, and those of other alerts %q", hook.bodies, others.bodies)
		}
	})
}

func TestACommandsAlertsWaitForAServerAndKeepTheirQuotes(t *testing.T) {
	t.Parallel()
	h, hook, box := newAlertingHub(t, ""), newAlertHook(t), newMailbox(t, "starttls")
	h.set(`files: "sites_{date}.csv", gates: {max_quarantined: 0}`, "hook: {"+hook.channel()+"}", "mail: {"+box.channel("")+"}")
	h.matches(h.fail("load", h.file(-1, "1,10\n2,private\n")), "held: 1 of 2 rows.*private")
	admin, operator := h.token("admin", "role=admin"), h.token("operator", "role=operator")
	server := h.serve()
	held := hook.await(t, "raised", "check")[0]
	h.matches(fmt.Sprintln(held.Priority, held.Source, held.Feed, held.Topic), "^normal erp sites load 1")
	waitUntil(t, "mail comes", func() bool { return len(box.read()) > 0 })
	outside := []string{hook.bodies[0], box.read()[0], server.log()}
	for _, path := range []string{"/api/v1/alerts", "/api/v1/alerts/1", "/api/v1/loads/1"} {
		h.matches(server.expect(http.StatusOK, "GET", path, admin, "").body, "private")
		outside = append(outside, server.expect(http.StatusOK, "GET", path, operator, "").body)
	}
	h.matches(outside[len(outside)-1], "1 of 2 rows would be quarantined")
	if all := strings.Join(outside, "\n"); strings.Contains(all, "private") {
		t.Errorf("a value of the file got out:\n%s", all)
	}
	h.run("load", "discard", "1")
	hook.await(t, "resolved", "check")
}

// TestGatesSeeAllOfALargeFile needs the tallies of a file's parts, which are read at once, to add up.
func TestGatesSeeAllOfALargeFile(t *testing.T) {
	t.Parallel()
	const lines = 200_000
	h, dir := newHub(t, ""), t.TempDir()
	h.env = []string{"NAYOSE_CONFIG=" + putFile(t, filepath.Join(dir, "hub.yaml"), []byte(`
time_zone: UTC
sources: {pos: Tills.}
entities: {site: {attributes: {name: {type: text}}}}
movements: {sales: {kinds: {sale: {}}, attributes: {amount: {type: money}}}}
feeds:
  till:
    source: pos
    movement: sales
    files: till_{date}.dat
    format: {fixed_width: {fields: [{name: id, width: 40}, {name: day, width: 8}, {name: yen, width: 6}]}}
    control: {extension: .ctrl, line: "{count} {sum}", sums: [{field: yen}]}
    gates: {line_dates: {days_before: 1}, checks: [{name: none, expr: sum_amount == 0}]}
    key: id
    date: day
    kind: {value: sale}
    map: {amount: yen}
`))}
	var text []byte
	for i := range lines {
		text = fmt.Appendf(text, "%040d2026030%d%06d\n", i+1, 1+i%4, i)
	}
	const sum int64 = lines * (lines - 1) / 2
	putFile(t, filepath.Join(dir, "till_20260304.ctrl"), fmt.Append(nil, lines, sum))
	want := fmt.Sprintf("held: %d of %d lines are dated further.*sum_amount is %d;", lines/2, lines, sum)
	if said := h.fail("load", putFile(t, filepath.Join(dir, "till_20260304.dat"), text)); !regexp.MustCompile(want).MatchString(said) {
		t.Errorf("%s is not in %s", want, said)
	}
}

func TestAChannelThatIsDownLosesNothing(t *testing.T) {
	t.Parallel()
	h, down, up := newAlertingHub(t, ""), newAlertHook(t), newAlertHook(t)
	down.down.Store(true)
	h.set(dailySites, "down: {"+down.channel()+"}", "up: {"+up.channel()+"}")
	h.run("load", h.file(-1, "1,10\n"))
	server := h.serve()
	up.await(t, "raised", "expect")
	h.matches(up.await(t, "raised", "alert")[0].Message, "the channel down cannot be told.*503")
	waitUntil(t, "the failure is counted", func() bool { return !strings.Contains(h.run("alert", "show", "2"), " 1\n") })
	server.kill()
	down.down.Store(false)
	h.serve()
	down.await(t, "raised", "expect")
	if up.await(t, "resolved", "alert"); len(up.told("raised", "alert")) > 2 {
		t.Errorf("one failure was told as %v", up.told("raised", "alert")) // The kill can have it told twice.
	}
}

func TestAStormMakesFewMails(t *testing.T) {
	t.Parallel()
	h, box := newAlertingHub(t, ""), newMailbox(t, "none")
	h.set(`files: "sites_{date}_{time}.csv", expect: {schedule: "*/3 * * * *", from: `+h.day(-3)+", except: "+h.day(0)+"}", "mail: {"+box.channel("security: none")+"}")
	h.serve()
	const due = 3 * 24 * 20
	waitUntil(t, "all are told, or mail is held back", func() bool {
		return strings.Count(strings.Join(box.read(), ""), "has no file") == due || len(box.read()) >= 10
	})
	waitUntil(t, "all are stored", func() bool { return strings.Contains(h.run("alert", "list", "--limit", "1"), fmt.Sprint("\n", due)) })
	if letters := box.read(); len(letters) > 10 {
		t.Errorf("%d alerts made %d mails", due, len(letters))
	}
}

func TestAlertTestTriesEachChannel(t *testing.T) {
	t.Parallel()
	h, hook, secure, plain := newAlertingHub(t, ""), newAlertHook(t), newMailbox(t, "tls"), newMailbox(t, "none")
	h.set(dailySites, "hook: {"+hook.channel()+"}", "secure: {"+secure.channel("security: tls, ")+"}", "plain: {"+plain.channel("")+"}")
	h.matches(h.fail("alert", "test"), `hook took the test.\nthe channel plain cannot be told.*STARTTLS.*\nsecure took the test.\n.*1 of 3 channels failed`)
	if len(hook.told("raised", "test")) != 1 || len(secure.read()) != 1 || len(plain.read()) != 0 {
		t.Errorf("the channels got %q, %q and, unencrypted, %q", hook.bodies, secure.read(), plain.read())
	}
	h.env = append(h.env, "MAIL_PASSWORD=wrong")
	h.matches(h.fail("alert", "test", "secure"), "535")
	h.matches(h.fail("alert", "test", "hok"), `there is no channel "hok"`)
	for channel, cause := range map[string]string{
		"webhook: {url: " + hook.url + "}": "needs a signing_secret", hook.channel() + ", feeds: site": `no feed "site"`,
		hook.channel() + ", remind: daily": "not a length of time", secure.channel("security: none, "): "password would travel unencrypted",
	} {
		h.set(dailySites, "a: {"+channel+"}")
		h.matches(h.fail("plan"), `hub.yaml.*6.*`+cause)
	}
}

func TestAnAlertThatCannotBeStoredIsToldAndStoredLater(t *testing.T) {
	t.Parallel()
	h, hook := newAlertingHub(t, ""), newAlertHook(t)
	h.set(dailySites, "hook: {"+hook.channel()+"}")
	h.run("load", h.file(-1, "1,10\n"))
	inbox := must(sql.Open("sqlite3", filepath.Join(h.data, "inbox.db")+"?_busy_timeout=60000"))
	defer inbox.Close()
	must(inbox.Exec("CREATE TRIGGER no_room BEFORE INSERT ON alerts BEGIN SELECT RAISE(ABORT, 'database or disk is full'); END"))
	server := h.serve()
	hook.await(t, "raised", "expect")
	h.matches(server.log(), "sites has no file(?s:.*)disk is full")
	must(inbox.Exec("DROP TRIGGER no_room"))
	waitUntil(t, "it is stored", func() bool { return strings.Contains(h.run("alert", "list"), "has no file") })
	h.run("load", h.file(0, "1,10\n"))
	if hook.await(t, "resolved", "expect"); len(hook.told("raised", "expect")) != 1 {
		t.Errorf("it was told as %q", hook.bodies)
	}
}

func TestAlertsAreToldWhileTheDatabaseIsAway(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, database testdb.Maker) {
		address := must(url.Parse(database(t)))
		if address.Host == "" {
			t.Skip("SQLite is never away")
		}
		relay, postgres := must(net.Listen("tcp", "127.0.0.1:0")), address.Host
		var relayed sync.Map
		go func() {
			for near, err := relay.Accept(); err == nil; near, err = relay.Accept() {
				far := must(net.Dial("tcp", postgres))
				relayed.Store(near, nil)
				go func() { _, _ = io.Copy(far, near); _ = far.Close() }()
				go func() { _, _ = io.Copy(near, far); _ = near.Close() }()
			}
		}()
		address.Host = relay.Addr().String()
		h, hook := newAlertingHub(t, address.String()), newAlertHook(t)
		h.set(dailySites, "hook: {"+hook.channel()+"}")
		h.run("load", h.file(-1, "1,10\n"))
		h.serve()
		hook.await(t, "raised", "expect")
		_ = relay.Close()
		for near := range relayed.Range {
			_ = near.(net.Conn).Close()
		}
		h.matches(hook.await(t, "raised", "schedule")[0].Priority, "high")
	})
}
