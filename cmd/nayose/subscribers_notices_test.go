package main

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"
)

func TestNoticesArePublishedToThoseWhoMaySeeThem(t *testing.T) {
	t.Parallel()
	books, others := newHookReceiver(t, firstSecret), newHookReceiver(t, firstSecret)
	h := &publishingHub{testHub: newHub(t, "")}
	h.env = append(h.env, "FIRST="+firstSecret, "SECOND="+secondSecret)
	h.run("load", filepath.Join(writePayments(t), "files"))
	h.configure("subscribers: {" + books.hook("books", "subject: {role: [finance]}, start: nothing", "batch: 5") +
		others.hook("viewer", "subject: {role: [viewer]}, start: nothing", "") +
		others.hook("machines", "subject: {role: [finance]}, start: nothing, entities: [machine]", "") + "}\n")
	h.run("apply")
	h.run("reconcile", "run", "cashless")
	h.admin, h.server = h.token("admin", "role=admin"), h.serve()
	const corrections = 21
	waitUntil(t, "the notices have come", func() bool { return len(books.taken()) >= corrections })

	var head struct{ Revision int64 }
	h.get("/revision", h.admin, &head)
	h.server.stop()
	h.server = h.serve()
	h.server.expect(http.StatusOK, "POST", "/api/v1/subscribers/books/replay?from="+number(head.Revision), h.admin, "")
	waitUntil(t, "they have come again", func() bool { return len(books.taken()) >= 2*corrections })
	events := books.taken()
	for i, e := range events[:corrections] {
		if e.Type != "nayose.notice.corrected" || !strings.HasPrefix(e.Subject, "cashless/") || e.text != events[len(events)-corrections+i].text {
			t.Errorf("a notice is %s", e.text)
		}
	}
	if seen := others.taken(); len(seen) > 0 {
		t.Errorf("subscribers that may not see notices, or want none, were sent %v", seen)
	}
}
