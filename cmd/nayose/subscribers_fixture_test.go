package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	standard "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/nayose-mdm/nayose/testenv"
	"github.com/nayose-mdm/nayose/testenv/testkafka"
)

// A publishingHub runs under testdata/subscribers.yaml, with subscribers that a test gives it.
type publishingHub struct {
	*testHub
	server *testServer
	config string
	admin  string
	day    int
}

const (
	firstSecret  = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
	secondSecret = "whsec_ZmVkY2JhOTg3NjU0MzIxMGZlZGNiYTk4NzY1NDMyMTA="
)

func newPublishingHub(t *testing.T, database, subscribers string) *publishingHub {
	h := &publishingHub{testHub: newHub(t, database), config: filepath.Join(t.TempDir(), "nayose.yaml")}
	h.env = append(h.env, "NAYOSE_CONFIG="+h.config, "FIRST="+firstSecret, "SECOND="+secondSecret, "PASSWORD=open sesame")
	h.write(subscribers)
	h.admin = h.token("admin", "role=admin")
	return h
}

// write writes the configuration, with texts replaced that are given as old and new in turn.
func (h *publishingHub) write(subscribers string, replacements ...string) {
	text := strings.NewReplacer(replacements...).Replace(string(readFile(h, "testdata/subscribers.yaml")))
	putFile(h, h.config, []byte(text+"subscribers: {"+subscribers+"}\n"))
}

func (h *publishingHub) apply(subscribers string, replacements ...string) {
	h.Helper()
	h.write(subscribers, replacements...)
	h.run("apply")
}

// load loads rows as the next day's file of a feed.
func (h *publishingHub) load(feed string, rows ...string) {
	h.Helper()
	header := map[string]string{"depots": "id,name", "erp": "id,name,tax,owner,depot,segment,credit", "crm": "id,name,tax,labels"}[feed]
	h.day++
	name := feed + time.Date(2026, 1, h.day, 0, 0, 0, 0, time.UTC).Format("_20060102.csv")
	h.run("load", putFile(h, filepath.Join(h.TempDir(), name), []byte(header+"\n"+strings.Join(rows, "\n")+"\n")))
}

type subscriberStatus struct {
	State              string
	Behind, LagSeconds int
	Trouble            struct{ Cause, Event, Record string }
}

func (h *publishingHub) get(path, token string, into any) {
	h.Helper()
	if err := json.Unmarshal([]byte(h.server.expect(http.StatusOK, "GET", "/api/v1"+path, token, "").body), into); err != nil {
		h.Fatal(err)
	}
}

func (h *publishingHub) status(name string) (s subscriberStatus) {
	h.Helper()
	h.get("/subscribers/"+name, h.admin, &s)
	return s
}

func (h *publishingHub) await(name, state string) (s subscriberStatus) {
	h.Helper()
	waitUntil(h, name+" is "+state, func() bool {
		s = h.status(name)
		return s.State == state && (s.Behind == 0 || state != "following")
	})
	return s
}

var eventSchemas = sync.OnceValue(func() map[string]*jsonschema.Schema {
	compiler, path := jsonschema.NewCompiler(), testenv.Root("docs/events.schema.json")
	compiler.AssertFormat()
	return map[string]*jsonschema.Schema{"event": compiler.MustCompile(path), "record": compiler.MustCompile(path + "#/$defs/record")}
})

// validated decodes an event or a record, which must fit the published schema.
func validated[T any](t testing.TB, schema string, text []byte) (decoded T) {
	t.Helper()
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
	if err == nil {
		err = eventSchemas()[schema].Validate(document)
	}
	if err == nil {
		err = json.Unmarshal(text, &decoded)
	}
	if err != nil {
		t.Errorf("%v in %s", err, text)
	}
	return decoded
}

type sentEvent struct {
	ID, Type, Subject string
	Data              struct {
		Epoch, Version, Previous, Revision int64
		Cause                              string
		Loads                              []int64
		Related                            []string
		Changes                            json.RawMessage
		Record                             *sentRecord
	}
	text string
}

func (e sentEvent) String() string {
	return strings.TrimPrefix(e.Type, "nayose.record.") + " " + e.Subject
}

type sentRecord struct {
	ID, Entity string
	Retired    bool
	Keys       []struct{ Source, Key string }
	Values     map[string]json.RawMessage
	Dated      map[string][]struct {
		From  string
		Value json.RawMessage
	}
}

func decodeSent(t testing.TB, text []byte) sentEvent {
	t.Helper()
	e := validated[sentEvent](t, "event", text)
	e.text = string(text)
	return e
}

func eventsIn(t testing.TB, cluster *testkafka.Cluster, topic string) (events []sentEvent) {
	t.Helper()
	for _, m := range cluster.Read(topic) {
		if events = append(events, decodeSent(t, m.Value)); events[len(events)-1].Subject != m.Key {
			t.Errorf("%s has the key %s", m.Value, m.Key)
		}
	}
	return events
}

// compacted returns what compaction would leave of a topic.
func compacted(t testing.TB, cluster *testkafka.Cluster, topic string) map[string]*sentRecord {
	t.Helper()
	records := map[string]*sentRecord{}
	for _, m := range cluster.Read(topic) {
		if delete(records, m.Key); m.Value != nil {
			records[m.Key] = validated[*sentRecord](t, "record", m.Value)
		}
	}
	return records
}

// followed keeps a copy as docs/events.md says to, and also returns the events that showed a gap.
func followed(events []sentEvent) (records map[string]*sentRecord, gaps []sentEvent) {
	records, held := map[string]*sentRecord{}, map[string][]int64{}
	for _, e := range events {
		last, known := held[e.Subject]
		if slices.Compare([]int64{e.Data.Epoch, e.Data.Version}, last) <= 0 {
			continue
		}
		if e.Data.Previous != 0 && (!known || e.Data.Previous > last[1]) {
			gaps = append(gaps, e)
		}
		if held[e.Subject], records[e.Subject] = []int64{e.Data.Epoch, e.Data.Version}, e.Data.Record; e.Data.Record == nil {
			delete(records, e.Subject)
		}
	}
	return records, gaps
}

// checkEvents checks that the events have no gap, and give what the token exports.
func (h *publishingHub) checkEvents(token string, events []sentEvent) {
	h.Helper()
	records, gaps := followed(events)
	if gaps != nil {
		h.Errorf("these follow a gap: %v", gaps)
	}
	h.checkCopy(token, records)
}

// checkCopy checks that records give the token's crosswalk, and its exports of an early day and a late one.
func (h *publishingHub) checkCopy(token string, records map[string]*sentRecord) {
	h.Helper()
	export := func(path string) []map[string]string {
		return parseCSV(h, h.server.expect(http.StatusOK, "GET", "/api/v1/exports/"+path, token, "").body)
	}
	crosswalk, wantCrosswalk := map[string]string{}, map[string]string{}
	for _, r := range records {
		for _, key := range r.Keys {
			crosswalk[r.Entity+" "+key.Source+":"+key.Key] = r.ID
		}
	}
	for _, row := range export("crosswalk") {
		wantCrosswalk[row["entity"]+" "+row["source"]+":"+row["key"]] = row["golden_id"]
	}
	if !maps.Equal(crosswalk, wantCrosswalk) {
		h.Errorf("the copy has the keys\n%v, and the hub\n%v", crosswalk, wantCrosswalk)
	}
	for _, day := range []string{"2026-01-01", "2026-12-31"} {
		var got, want []string
		for _, r := range records {
			if row := r.on(day); !r.Retired && r.Entity == "customer" {
				if id := crosswalk["depot "+row["depot"]]; id != "" {
					row["depot"] = id
				}
				got = append(got, fmt.Sprint(row))
			}
		}
		for _, row := range export("customer?validOn=" + day) {
			maps.DeleteFunc(row, func(_, text string) bool { return text == "" })
			want = append(want, fmt.Sprint(row))
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			h.Errorf("on %s the copy has\n%v, and the export\n%v", day, got, want)
		}
	}
}

// on returns the record's values on a day, as an export writes them.
func (r *sentRecord) on(day string) map[string]string {
	values, row := maps.Clone(r.Values), map[string]string{"id": r.ID}
	for name, steps := range r.Dated {
		for _, step := range steps {
			if step.From <= day {
				values[name] = step.Value
			}
		}
	}
	for name, value := range values {
		var text string
		if list := []string{}; json.Unmarshal(value, &text) != nil && json.Unmarshal(value, &list) == nil {
			text = strings.Join(list, "|")
		}
		if text != "" {
			row[name] = text
		}
	}
	return row
}

func checkKinds(t testing.TB, events []sentEvent, want ...string) {
	t.Helper()
	got := make([]string, len(events))
	for i, e := range events {
		got[i] = e.String()
	}
	if !slices.Equal(got, want) {
		t.Errorf("the events are\n%q, want\n%q", got, want)
	}
}

// A hookReceiver takes the requests that are signed with its secret, unless its answer says otherwise.
type hookReceiver struct {
	url    string
	mutex  sync.Mutex
	answer func(http.Header, []sentEvent) int
	events []sentEvent
}

func newHookReceiver(t *testing.T, secret string) *hookReceiver {
	r, verifier := &hookReceiver{}, must(standard.NewWebhook(secret))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil || verifier.Verify(body, request.Header) != nil {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		texts := []json.RawMessage{body}
		if strings.HasPrefix(request.Header.Get("Content-Type"), "application/cloudevents-batch+json") {
			if texts = nil; json.Unmarshal(body, &texts) != nil {
				t.Errorf("the batch is %s", body)
			}
		}
		var events []sentEvent
		for _, text := range texts {
			events = append(events, decodeSent(t, text))
		}
		r.mutex.Lock()
		defer r.mutex.Unlock()
		if r.answer != nil {
			if status := r.answer(w.Header(), events); status != http.StatusOK {
				w.WriteHeader(status)
				return
			}
		}
		r.events = append(r.events, events...)
	}))
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *hookReceiver) answering(answer func(http.Header, []sentEvent) int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.answer = answer
}

func (r *hookReceiver) taken() []sentEvent {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.events)
}

// hook is a subscriber of the receiver, with more settings for itself and for its webhook.
func (r *hookReceiver) hook(name, settings, webhook string) string {
	return fmt.Sprintf("%s: {%s, webhook: {url: %q, secrets: [{env: FIRST}, {env: SECOND}], %s}},", name, settings, r.url, webhook)
}
