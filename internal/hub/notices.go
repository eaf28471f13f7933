package hub

import (
	"encoding/json"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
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

// Notices is to notices what Changes is to events.
func (v *View) Notices(cursor string, limit int) (notices []Notice, next string, more bool, err error) {
	return nil, cursor, false, nil
}

// LatestNotice returns the cursor after which only new notices follow.
func (v *View) LatestNotice() (string, error) { return "", nil }
