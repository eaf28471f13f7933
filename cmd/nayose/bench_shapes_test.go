//go:build unix

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const shapesConfiguration = `
time_zone: UTC
sources: {erp: The ERP., crm: The CRM.}
entities:
  customer:
    attributes: {name: {type: text, search: true}, tax: {type: text}, phone: {type: text}, mail: {type: text}, segment: {type: text, dated: true}%s}
    match:
      one_per_source: [erp]
      rules: [{name: phone, same: [phone]}, {name: mail, same: [mail]}]
      never: [{differ: tax}]
    survivorship: {sources: [erp, crm], rules: [{attributes: [name], by: newest}]}
movements:
  order: {kinds: {sale: {}}, attributes: {customer: {type: reference, to: customer}, quantity: {type: number}}}
feeds:
  crm: &customers
    source: crm
    entity: customer
    files: crm_{date}*.csv
    format: {delimited: {}}
    key: id
    map: {name: name, tax: tax, phone: phone, mail: mail, segment: segment%s}
  erp: {<<: *customers, source: erp, files: "erp_{date}*.csv", snapshot: true}
  orders:
    source: crm
    movement: order
    files: orders_{date}*.csv
    format: {delimited: {}}
    key: id
    date: date
    kind: {value: sale}
    map: {customer: customer, quantity: quantity}
policies: [{name: all, subject: {role: [admin]}, allow: [read, load, report, steward, operate]}]
`

// A shapedHub holds customers in a shape that a vending operator's data lacks.
type shapedHub struct {
	*timedHub
	dir string
	// extra is how many columns each record has beyond the usual ones.
	extra int
}

func shaped(h *timedHub, extra int) *shapedHub {
	var attributes, mappings string
	for i := range extra {
		attributes, mappings = attributes+fmt.Sprintf(", c%d: {type: text}", i), mappings+fmt.Sprintf(", c%d: c%[1]d", i)
	}
	h.env = []string{"NAYOSE_CONFIG=" + putFile(h, filepath.Join(h.TempDir(), "nayose.yaml"), fmt.Appendf(nil, shapesConfiguration, attributes, mappings))}
	s := &shapedHub{h, h.TempDir(), extra}
	must(0, os.Mkdir(filepath.Join(s.dir, "files"), 0o700))
	h.values = func(int) []string { return []string{"{dir}", s.dir} }
	return s
}

func nthDay(n int) time.Time { return time.Date(2020, 1, 1+n, 0, 0, 0, 0, time.UTC) }

// write writes a feed's file of a day. Row gives the id, name, tax, phone, mail and segment.
func (s *shapedHub) write(feed string, day, rows int, row func(i int) string) {
	text := []byte("id,name,tax,phone,mail,segment")
	for c := range s.extra {
		text = fmt.Appendf(text, ",c%d", c)
	}
	for i := range rows {
		text = append(append(text, '\n'), row(i)...)
		for c := range s.extra {
			text = fmt.Appendf(text, ",v%d", (i+1)*(c+7)%1009)
		}
	}
	putFile(s, filepath.Join(s.dir, feed+nthDay(day).Format("_20060102.csv")), append(text, '\n'))
}

func ownCustomer(i int) string { return fmt.Sprintf("%d,Name %[1]d,T%[1]d,P%[1]d,M%[1]d,retail", i+1) }

// loadAndUse loads the files, which must give so many golden records, and times the usual jobs on the record of a source's
// key 1. Grows says that this record is what the shape makes larger.
func (s *shapedHub) loadAndUse(source string, goldens int, grows bool) {
	s.time(feature{name: "Load", command: "load {dir}/files", want: "Loaded", whole: true, once: true})
	if got := strings.Count(s.run("export", "customer"), "\n") - 1; got != goldens {
		s.Errorf("there are %d golden records, not %d", got, goldens)
	}
	s.open()
	defer s.server.stop()
	find := `record(entity: "customer", source: "` + source + `", key: "1")`
	s.time(feature{
		name: "Show a record", want: "Name", whole: grows, command: "show customer/" + source + ":1", rest: "/records/customer/customer-1",
		graphQL: "{ " + find + " { values { text source } } }", console: "/records/customer/customer-1",
	}, feature{
		name: "Its history", want: "load", whole: grows, command: "history customer-1", rest: "/records/customer/customer-1/history",
		graphQL: "{ " + find + " { history { nodes { cause differences { field old new } } } } }",
	}, feature{
		name: "Explain its links", whole: grows, command: "explain customer-1", rest: "/records/customer/customer-1/explain",
		graphQL: "{ " + find + " { explain { rules } } }",
	}, feature{
		name: "Search", want: "customer-", whole: grows, rest: "/records/customer?search=name", console: "/search?q=name",
		graphQL: `{ records(entity: "customer", search: "name") { nodes { id title } } }`,
	}, feature{
		name: "List loads", want: ".csv", whole: s.extra > 0, command: "load list", rest: "/loads", graphQL: "{ loads { nodes { file } } }", console: "/loads",
	}, feature{
		name: "Pin a value", want: "Name{try}", then: "/records/customer/customer-1", whole: grows, command: "act pin customer-1 name=Name{try} --reason timing",
		rest: `/acts {"kind": "pin", "entity": "customer", "ids": ["customer-1"], "values": {"name": "Name{try}"}, "reason": "timing"}`,
	}, feature{name: "Export", want: "customer-1", whole: true, command: "export customer", rest: "/exports/customer"},
		feature{name: "Verify", want: "No difference", whole: true, command: "verify"})
}

// BenchmarkShapes times hubs whose data is lopsided in one way, and then ten times more so.
func BenchmarkShapes(b *testing.B) {
	shape := func(name string, size int, run func(h *timedHub, size int)) {
		b.Run(name, func(b *testing.B) { onEachDatabase(b, []int{size / 10, size}, run) })
	}
	// Groups of 50 share a phone, and each overlaps the next by a mail address.
	shape("cluster", 10_000, func(h *timedHub, members int) {
		s := shaped(h, 0)
		s.write("files/crm", 0, members, func(i int) string { return fmt.Sprintf("%d,Name %[1]d,T1,P%d,M%d,retail", i+1, i/50, (i+25)/50) })
		s.loadAndUse("crm", 1, true)
	})
	shape("revisions", 1000, func(h *timedHub, revisions int) {
		s := shaped(h, 0)
		for day := range revisions {
			s.write("files/crm", day, 1, func(int) string { return fmt.Sprintf("1,Name %d,T1,P1,M1,S%[1]d", day) })
		}
		s.loadAndUse("crm", 1, true)
	})
	shape("columns", 1000, func(h *timedHub, columns int) {
		s := shaped(h, columns)
		s.write("files/crm", 0, 2000, ownCustomer)
		s.write("files/erp", 0, 2000, ownCustomer)
		s.loadAndUse("crm", 2000, true)
	})
	shape("files", 2000, func(h *timedHub, files int) {
		s := shaped(h, 0)
		for day := range files / 2 {
			s.write("files/crm", day, 10, func(i int) string { return ownCustomer(10*day + i) })
			putFile(s, filepath.Join(s.dir, nthDay(day).Format("files/orders_20060102.csv")),
				fmt.Appendf(nil, "id,date,customer,quantity\n%d,%s,%[1]d,3\n", day+1, nthDay(day).Format(time.DateOnly)))
		}
		s.loadAndUse("crm", 5*files, false)
		s.time(feature{name: "Sum movements", want: fmt.Sprint(3 * files / 2), whole: true, command: "movements sum order --measures quantity"})
	})
	// Each day's snapshot renames one record in 200.
	shape("snapshots", 360, func(h *timedHub, days int) {
		const records = 10_000
		s := shaped(h, 0)
		snapshot := func(feed string, day int) {
			s.write(feed, day, records, func(i int) string {
				return strings.Replace(ownCustomer(i), "Name", fmt.Sprint("Name ", (day+i)/200), 1)
			})
		}
		for day := range days {
			snapshot("files/erp", day)
		}
		s.loadAndUse("erp", records, false)
		snapshot("erp", days)
		s.time(feature{name: "Load one more day", want: "50 applied", once: true, command: "load {dir}/erp" + nthDay(days).Format("_20060102.csv")})
	})
}
