package hub

import (
	"context"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// warmingRest is how many times as long as it has worked keepWarm rests, so that loads keep most of the machine.
const warmingRest = 9

// keepWarm values again, as the hub changes, the months that this process was lately asked for or else the newest, so
// that the next request need not.
func (h *Hub) keepWarm(ctx context.Context, _ string) (err error) {
	var warm model.Revision
	for rest := time.Second; err == nil && pause(ctx, rest) == nil; {
		began := time.Now()
		warm, err = h.warm(ctx, warm)
		rest = max(time.Second, warmingRest*time.Since(began))
	}
	return err
}

// warm values the wanted months unless the hub is still at a revision, and returns the one that it is at.
func (h *Hub) warm(ctx context.Context, last model.Revision) (model.Revision, error) {
	v, err := h.Owner("").View(ctx)
	if err != nil {
		return last, err
	}
	defer v.Close()
	if v.revision == last || v.config.Spec.WriteOff == nil {
		return v.revision, nil
	}
	if empty, err := v.tx.Empty(); empty || err != nil {
		return v.revision, err
	}
	reading, err := v.reading()
	if err == nil {
		err = reading.Warm(v.today)
	}
	return v.revision, err
}
