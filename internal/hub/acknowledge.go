package hub

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/connectors/endpoint"
	"github.com/nayose-mdm/nayose/connectors/idoc"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

func acknowledging(cfg *config.Config) []string {
	return slices.DeleteFunc(cfg.FeedNames(), func(name string) bool { return cfg.Feeds[name].Port == nil || cfg.Feeds[name].Port.Acknowledge == nil })
}

// acknowledge tells SAP, at least once, each status that a feed's pushed IDocs reach. One that was not posted stays open,
// and is confirmed again when it has been corrected, released or given up.
func (h *Hub) acknowledge(ctx context.Context, name string) error {
	stored, err := h.store.InForce(ctx)
	if err != nil || !slices.Contains(acknowledging(stored.Config), name) {
		return err
	}
	port := stored.Config.Feeds[name].Port
	sap, err := port.Acknowledge.Open()
	if err != nil {
		return err
	}
	defer sap.Close()
	// However many stay open, going through them in vain takes no more than a tenth of the time.
	var inVain time.Duration
	for after := (store.IDoc{}); ; {
		began, news := time.Now(), false
		open, err := h.store.Inbox.OpenIDocs(ctx, name, after, idoc.MaxConfirmations)
		if err == nil && len(open) > 0 {
			after = open[len(open)-1]
			news, err = h.confirm(ctx, sap, port, open)
		}
		if !news {
			inVain += time.Since(began)
		}
		if err == nil && len(open) < idoc.MaxConfirmations {
			err = pause(ctx, max(time.Second, 10*inVain))
			after, inVain = store.IDoc{}, 0
		}
		if err != nil {
			return err
		}
	}
}

func (h *Hub) confirm(ctx context.Context, sap *endpoint.Endpoint, port *feed.Port, open []store.IDoc) (news bool, err error) {
	confirmations, told, zone, err := h.confirmations(ctx, open)
	if len(told) == 0 || err != nil {
		return false, err
	}
	body, err := idoc.Audit(idoc.Partners{Sender: port.Sender, Client: port.Client, Receiver: port.Receiver}, time.Now().In(zone), confirmations)
	if err != nil {
		return false, err
	}
	if err := sap.Post(ctx, http.Header{"Content-Type": {"text/xml; charset=utf-8"}}, body); err != nil {
		return false, err
	}
	return true, h.store.Inbox.NoteConfirmed(told)
}

// confirmations returns what is new of some open IDocs, and those IDocs as they stand once it has been told.
func (h *Hub) confirmations(ctx context.Context, open []store.IDoc) (all []idoc.Confirmation, told []store.IDoc, zone *time.Location, err error) {
	v, err := h.Owner(ownerName).View(ctx)
	if err != nil {
		return nil, nil, nil, err
	}
	defer v.Close()
	loads := map[model.LoadID]*Load{}
	for _, d := range open {
		if loads[d.Load] == nil {
			if loads[d.Load], err = v.Load(d.Load); err != nil {
				return nil, nil, nil, err
			}
		}
		status, text, err := v.fateOf(loads[d.Load], d.Ordinal)
		if err != nil {
			return nil, nil, nil, err
		}
		if status != "" && status != d.Told {
			d.Told, d.Open = status, status != idoc.Posted && status != idoc.GivenUp
			all, told = append(all, idoc.Confirmation{Message: d.Message, Number: d.Number, Status: status, Text: text, Own: int64(d.Load)}), append(told, d)
		}
	}
	return all, told, v.config.Zone, nil
}

// fateOf returns the status of one IDoc of a load, which is blank while that is pending.
func (v *View) fateOf(load *Load, row int64) (status, text string, err error) {
	switch load.Status {
	case Pending:
		return "", "", nil
	case Held:
		return idoc.Waiting, load.Cause, nil
	case Refused:
		return idoc.NotPosted, load.Cause, nil
	case Discarded, Undone:
		return idoc.GivenUp, fmt.Sprintf("Load %d was %s", load.ID, load.Status), nil
	}
	if load.Quarantined > 0 {
		if quarantined, err := v.tx.QuarantinedRow(load.ID, row); err != nil {
			return "", "", err
		} else if quarantined != nil {
			return idoc.NotPosted, quarantined.Cause, nil
		}
	}
	return idoc.Posted, fmt.Sprintf("Applied in load %d", load.ID), nil
}
