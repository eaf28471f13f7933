package shape

import (
	"time"

	"github.com/nayose-mdm/nayose/internal/hub"
)

// An AuditEntry says who did what, or was denied it.
type AuditEntry struct {
	ID      int64     `json:"id"`
	At      time.Time `json:"at"`
	Subject string    `json:"subject" doc:"Blank for a stranger."`
	Via     string    `json:"via" doc:"How the subject signed in: owner, token, basic, oidc or certificate."`
	Event   string    `json:"event"`
	Object  string    `json:"object"`
	Detail  string    `json:"detail"`
	Hash    string    `json:"hash" doc:"Covers this entry and, through the hash before, all earlier ones."`
}

// AuditLog returns a page of the audit log, newest first.
func AuditLog(v *hub.View, filter hub.AuditFilter, cursor string, limit int) (Page[*AuditEntry], error) {
	return numbered(cursor, limit, func(e *AuditEntry) int64 { return e.ID }, func(past int64, limit int) ([]*AuditEntry, error) {
		filter.Before, filter.Limit = past, limit
		entries, err := v.AuditLog(filter)
		return Each(entries, func(e hub.AuditEntry) *AuditEntry {
			return &AuditEntry{e.ID, e.At, e.Subject, e.Via, e.Event, e.Object, e.Detail, e.Hash}
		}), err
	})
}
