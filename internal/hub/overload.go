package hub

import (
	"context"
	"errors"
	"io"

	"github.com/nayose-mdm/nayose/internal/store"
)

// What a serving hub takes on. Beyond it a sender is told to come back, so that neither memory nor a backlog grows without bound.
const (
	// maxBacklog is one feed's pending deliveries: a minute and a half of a thousand a second.
	maxBacklog = 100_000
	// maxArriving is the deliveries that are being received at once, and maxLargeArriving those beyond smallLoad.
	maxArriving, maxLargeArriving = 1024, 16
)

func overloaded(what string) error {
	return fail(Unavailable, "the hub is overloaded: %s; nothing was stored, so send it again later", what)
}

// admit reads the start of a delivery, which is all of it if it is small. The caller calls leave when it has done with it.
func (h *Hub) admit(in io.Reader) (start []byte, small bool, leave func(), err error) {
	if !h.arriving.TryAcquire(1) {
		return nil, false, nil, overloaded("too many deliveries are arriving at once")
	}
	leave = func() { h.arriving.Release(1) }
	start, err = io.ReadAll(io.LimitReader(in, smallLoad+1))
	switch small = len(start) <= smallLoad; {
	case err == nil && small:
		return start, true, leave, nil
	case err == nil && h.largeArriving.TryAcquire(1):
		return start, false, func() { h.largeArriving.Release(1); h.arriving.Release(1) }, nil
	case err == nil:
		err = overloaded("too many files are arriving at once")
	}
	leave()
	return nil, false, nil, err
}

// checkBacklog refuses a delivery for a feed that is far behind.
func (h *Hub) checkBacklog(ctx context.Context, feed string) error {
	backlogs := h.backlogs.Load()
	if backlogs == nil || (*backlogs)[feed].Count < maxBacklog {
		return nil
	}
	err := overloaded("the feed " + feed + " has too many deliveries waiting to be applied")
	h.alertArrival(ctx, feed, err)
	return err
}

// unkept tells of a failure to keep a delivery. A full disk is worth another try, and the sender may know of it.
func (h *Hub) unkept(ctx context.Context, feed string, err error) error {
	if err == nil || ctx.Err() != nil || errors.As(err, new(*Error)) {
		return err
	}
	if h.alertArrival(ctx, feed, err); store.Full(err) {
		return &Error{Unavailable, errors.New("the hub's disk is full; nothing was stored, so send it again later")}
	}
	return err
}

const stepReceive = "receive"

func (h *Hub) alertArrival(ctx context.Context, feed string, err error) {
	h.turningAway.Store(feed, true)
	h.raise(ctx, Alert{Topic: dutyTopic(stepReceive, feed), Feed: feed, Step: stepReceive, Message: "deliveries are being turned away: " + err.Error()})
}
