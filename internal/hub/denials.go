package hub

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/nayose-mdm/nayose/internal/store"
)

// maxDenialRunes cuts a denial's cause, which can quote what a client sent.
const maxDenialRunes = 200

// denials rations the audit log's entries for denials, so that a flood cannot fill the disk. Each subject has its own
// ration within the whole, so that one cannot crowd out the rest. Strangers share one.
type denials struct {
	mutex    sync.Mutex
	all      *rate.Limiter
	subjects *lru.Cache[string, *rate.Limiter]
	omitted  int
}

func newDenials() *denials {
	return &denials{all: rate.NewLimiter(rate.Every(10*time.Second), 500), subjects: remembering[*rate.Limiter]()}
}

// admit reports whether a subject's denial may be recorded, and counts it if not.
func (d *denials) admit(subject string) bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	own, known := d.subjects.Get(subject)
	if !known {
		own = rate.NewLimiter(rate.Every(time.Minute), 20)
		d.subjects.Add(subject, own)
	}
	admitted := own.Allow() && d.all.Allow()
	if !admitted {
		d.omitted++
	}
	return admitted
}

func (d *denials) takeOmitted() (n int) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	n, d.omitted = d.omitted, 0
	return n
}

// noteDenial records a denial even if the client has gone. The denial stands whether or not that works.
func (h *Hub) noteDenial(ctx context.Context, c *Caller, request string, cause error) {
	if !h.denials.admit(c.subject.Name) {
		return
	}
	ctx = context.WithoutCancel(ctx)
	err := h.noteOmittedDenials(ctx)
	if err == nil {
		err = c.note(ctx, eventDenial, request, fmt.Sprintf("%.*s", maxDenialRunes, cause))
	}
	if err != nil {
		slog.ErrorContext(ctx, "recording a denial", "subject", c.subject.Name, "error", err)
	}
}

func (h *Hub) noteOmittedDenials(ctx context.Context) error {
	n := h.denials.takeOmitted()
	if n == 0 {
		return nil
	}
	return h.store.Inbox.Audit(ctx, &store.AuditEntry{Event: eventDenialsOmitted, Detail: fmt.Sprintf("%d more came too fast to be listed", n)})
}
