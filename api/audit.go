package api

import (
	"github.com/danielgtaylor/huma/v2"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func routeAudit(rest huma.API) {
	read(rest, operation("GET /audit", "listAuditLog", "List the audit log, newest first"), listAuditLog)
	read(rest, operation("GET /audit/head", "verifyAuditLog", "Check the audit log's chain, and get its last hash"), verifyAuditLog)
}

func listAuditLog(v *hub.View, in *struct {
	Subject string `query:"subject"`
	Event   string `query:"event" example:"denial"`
	Object  string `query:"object" example:"load 12"`
	Paging
}) (shape.Page[*shape.AuditEntry], error) {
	return shape.AuditLog(v, hub.AuditFilter{Subject: in.Subject, Event: in.Event, Object: in.Object}, in.Cursor, in.Limit)
}

type auditHead struct {
	Entries int64  `json:"entries"`
	Hash    string `json:"hash" doc:"Keep it outside the hub, to give as noted later."`
	Noted   int64  `json:"noted,omitempty" doc:"The entry that has the noted hash."`
}

func verifyAuditLog(v *hub.View, in *struct {
	Noted string `query:"noted" doc:"An earlier head, which must still be in the chain. A broken chain gets 409."`
}) (auditHead, error) {
	head, err := v.VerifyAuditLog(in.Noted)
	return auditHead(head), err
}
