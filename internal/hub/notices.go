package hub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/reconciler"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Notice is an event that is about no golden record, such as a payment that its processor's file corrected.
type Notice struct {
	// Cursor resumes the notices after this one, and is its identity.
	Cursor string
	// Kind is the end of its CloudEvents type, and Subject what it is about. Those of one subject are in order.
	Kind, Subject string
	At            time.Time
	Revision      model.Revision
	Data          json.RawMessage
}

// The kinds of notice. A correction takes the place of any earlier one of its subject.
const (
	noticeCorrected = "corrected"
	noticeWithdrawn = "correction_withdrawn"
)

// correctionData is a notice's Data.
type correctionData struct {
	Reconciliation string             `json:"reconciliation"`
	Date           string             `json:"date"`
	Key            map[string]string  `json:"key"`
	Machine        string             `json:"machine,omitempty"`
	Changes        []reconcile.Change `json:"changes"`
}

// Notices is to notices what Changes is to events.
func (v *View) Notices(cursor string, limit int) (notices []Notice, next string, more bool, err error) {
	if !v.May(access.Read) {
		return nil, "", false, fail(Forbidden, "no policy allows reading records")
	}
	inbox := v.caller.hub.store.Inbox
	last, err := inbox.LastNotice(v.ctx)
	if err = cmp.Or(err, checkLimit(limit)); err != nil {
		return nil, "", false, err
	}
	after, err := strconv.ParseInt(cmp.Or(cursor, "0"), 10, 64)
	if err != nil || after < 0 || after > last {
		return nil, "", false, fail(Invalid, "%q is not a cursor of this hub's notices", cursor)
	}
	const mostRounds = 20
	for round := 0; round < mostRounds && len(notices) < limit && after < last; round++ {
		stored, err := inbox.NoticesAfter(v.ctx, after, limit-len(notices))
		if err != nil {
			return nil, "", false, err
		}
		if len(stored) == 0 {
			// Their numbers leap when a hub is restored.
			after = last
		}
		// A notice that is newer than the view could be of a machine, or under a policy, that the view does not know.
		if newer := slices.IndexFunc(stored, func(n *store.Notice) bool { return n.Revision > v.tx.Head.Revision }); newer >= 0 {
			stored, round = stored[:newer], mostRounds
		}
		for len(stored) > 0 {
			shown, taken, err := v.showNotices(stored)
			if err != nil {
				return nil, "", false, err
			}
			notices, after, stored = append(notices, shown...), stored[taken-1].ID, stored[taken:]
		}
	}
	return notices, strconv.FormatInt(after, 10), after < last, nil
}

// showNotices takes the first notices, as far as they are of one day and terms, and returns those that the
// subject sees.
func (v *View) showNotices(stored []*store.Notice) (notices []Notice, taken int, err error) {
	var told []reconciler.Correction
	var machines []string
	for _, n := range stored {
		var c reconciler.Correction
		if err := json.Unmarshal([]byte(n.Correction), &c); err != nil {
			return nil, 0, err
		}
		if len(told) > 0 && (n.Day != stored[0].Day || !reflect.DeepEqual(c.Terms, told[0].Terms)) {
			break
		}
		told, machines = append(told, c), append(machines, c.Machines...)
	}
	about := matter{[2]string{told[0].Live, told[0].Final}, told[0].Attributes, told[0].Machine}
	if !v.seesMatter(access.Read, about, nil) {
		return nil, len(told), nil
	}
	chart, err := v.chart(access.Read, about, machines, stored[0].Day, true)
	if err != nil {
		return nil, 0, err
	}
	for i, c := range told {
		if n := stored[i]; chart.shows(c.Machines) {
			notice, err := v.notice(n, c, chart.places[c.Machines[0]].Machine.ID)
			if notices = append(notices, notice); err != nil {
				return nil, 0, err
			}
		}
	}
	return notices, len(told), nil
}

func (v *View) notice(n *store.Notice, c reconciler.Correction, machine string) (Notice, error) {
	parts := strings.SplitN(string(n.Payment), model.ListSeparator, len(c.Key))
	data := correctionData{n.Reconciliation, n.Day.String(), map[string]string{}, machine, c.Changes}
	for i, part := range parts {
		data.Key[c.Key[i]] = part
	}
	notice := Notice{
		Cursor: strconv.FormatInt(n.ID, 10), Kind: noticeCorrected, Subject: fmt.Sprintf("%s/%s/%s", n.Reconciliation, n.Day, strings.Join(parts, "/")),
		At: moment(n.MadeAt, v.config.Zone), Revision: n.Revision,
	}
	if n.Withdrawn {
		notice.Kind = noticeWithdrawn
	}
	var err error
	notice.Data, err = json.Marshal(data)
	return notice, err
}
