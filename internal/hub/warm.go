package hub

import (
	"context"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// warmingRest is how many times as long as it has worked keepWarm rests, so that loads keep most of the machine.
const warmingRest = 9

// keepWarm values again, as the hub changes, the months that this process was lately asked for, so that the next
// request need not.
func (h *Hub) keepWarm(ctx context.Context, _ string) (err error) {
	var warm model.Revision
	for rest := time.Second; err == nil; {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(rest):
		}
		began := time.Now()
		if periods := h.books.Wanted(); periods != nil {
			warm, err = h.warm(ctx, periods, warm)
		}
		rest = max(time.Second, warmingRest*time.Since(began))
	}
	return err
}

// warm values some periods unless the hub is still at a revision, and returns the one that it is at.
func (h *Hub) warm(ctx context.Context, periods []model.Period, last model.Revision) (model.Revision, error) {
	v, err := h.Owner("").View(ctx)
	if err != nil {
		return last, err
	}
	defer v.Close()
	if v.revision == last || v.config.Spec.WriteOff == nil {
		return v.revision, nil
	}
	reading, err := v.reading()
	if err == nil {
		err = reading.Warm(periods)
	}
	return v.revision, err
}
