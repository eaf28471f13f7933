package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
)

// The events of the audit log.
var (
	eventSendLoad    = auditEvent("send_load")
	eventPreviewLoad = auditEvent("preview_load")
	eventReleaseLoad = auditEvent("release_load")
	eventDiscardLoad = auditEvent("discard_load")
	eventRetryLoad   = auditEvent("retry_load")

	eventAct        = auditEvent("act")
	eventApproveAct = auditEvent("approve_act")
	eventRejectAct  = auditEvent("reject_act")

	eventCreateToken    = auditEvent("create_token")
	eventRevokeToken    = auditEvent("revoke_token")
	eventSignIn         = auditEvent("sign_in")
	eventSignOut        = auditEvent("sign_out")
	eventDenial         = auditEvent("denial")
	eventDenialsOmitted = auditEvent("denials_omitted")

	eventReport  = auditEvent("report")
	eventExport  = auditEvent("export")
	eventRawFile = auditEvent("raw_file")
	eventJournal = auditEvent("journal")

	eventRunPull            = auditEvent("run_pull")
	eventResetPull          = auditEvent("reset_pull")
	eventRunTarget          = auditEvent("run_target")
	eventPauseSubscriber    = auditEvent("pause_subscriber")
	eventResumeSubscriber   = auditEvent("resume_subscriber")
	eventReplaySubscriber   = auditEvent("replay_subscriber")
	eventSnapshotSubscriber = auditEvent("snapshot_subscriber")
	eventSkipEvent          = auditEvent("skip_event")
	eventAcknowledgeAlert   = auditEvent("acknowledge_alert")
	eventTestChannel        = auditEvent("test_channel")

	eventAskClose     = auditEvent("ask_close")
	eventApproveClose = auditEvent("approve_close")
	eventRejectClose  = auditEvent("reject_close")
	eventAskWorkbook  = auditEvent("ask_workbook")
	eventReconcile    = auditEvent("reconcile")
	eventPlanRefills  = auditEvent("plan_refills")
	eventReleaseMonth = auditEvent("release_indicators")
	eventRestateMonth = auditEvent("restate_indicators")

	eventTidy    = auditEvent("tidy_ledger")
	eventBackup  = auditEvent("backup")
	eventRestore = auditEvent("restore")
	eventPrune   = auditEvent("prune")
	eventFailure = auditEvent("failure")

	// These are also revisions' causes.
	eventUndoLoad  = auditEvent("undo_load")
	eventRedoLoad  = auditEvent("redo_load")
	eventApply     = auditEvent("apply")
	eventWriteBack = auditEvent("write_back")
)

// auditEvents are all that the log can be filtered by.
var auditEvents []string

func auditEvent(name string) string {
	auditEvents = append(auditEvents, name)
	return name
}

// entry makes an entry of the audit log. Its object and detail may hold IDs and the configuration's names, but never a
// value, a key, a file's name or a reason, any of which could be hidden from whoever reads the log.
func (c *Caller) entry(event, object, detail string) *store.AuditEntry {
	return &store.AuditEntry{Subject: c.subject.Name, Via: c.via, Event: event, Object: object, Detail: detail}
}

// note appends an entry. It comes before what it records, which must not happen if it fails.
func (c *Caller) note(ctx context.Context, event, object, detail string) error {
	return c.hub.store.Inbox.Audit(ctx, c.entry(event, object, detail))
}

// noteDownload records that the view is about to be drawn into a file.
func (v *View) noteDownload(event, object string) error {
	return v.caller.note(v.ctx, event, object, fmt.Sprintf("revision %d", v.Revision()))
}

func loadObject(id model.LoadID) string { return fmt.Sprintf("load %d", id) }

// addAct records an act, and gives it its ID.
func (c *Caller) addAct(ctx context.Context, act *store.Act) error {
	return c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		err := inbox.AddAct(ctx, act)
		return c.actEntry(eventAct, act), err
	})
}

// reviewAct stores a held act's new status, and reports whether it was still held.
func (c *Caller) reviewAct(ctx context.Context, act *store.Act) (moved bool, err error) {
	err = c.hub.store.Inbox.Audited(ctx, func(inbox store.Inbox) (*store.AuditEntry, error) {
		if moved, err = inbox.MoveAct(ctx, act, Held); !moved {
			return nil, err
		} else if act.Status == Discarded {
			return c.actEntry(eventRejectAct, act), nil
		}
		return c.actEntry(eventApproveAct, act), nil
	})
	return moved, err
}

func (c *Caller) actEntry(event string, act *store.Act) *store.AuditEntry {
	r, words := act.Request, []string{act.Kind}
	for _, id := range r.Goldens {
		words = append(words, id.Format(act.Entity))
	}
	switch act.Kind {
	case model.ActCreate:
		words = append(words, act.Entity)
	case model.ActCorrect:
		words = append(words, fmt.Sprintf("%s row %d", loadObject(r.Load), r.Row))
	case model.ActUndo:
		words = append(words, fmt.Sprintf("act %d", r.Undoes))
	}
	if len(r.Values) > 0 {
		words = append(words, "("+strings.Join(slices.Sorted(maps.Keys(r.Values)), ", ")+")")
	}
	return c.entry(event, fmt.Sprintf("act %d", act.ID), strings.Join(words, " "))
}

// finish commits an operator's revision. The log is another database, so the entry goes first: a crash can leave an
// entry with no revision, but never the reverse.
func (c *Caller) finish(ctx context.Context, commit *applier.Commit, revision store.Revision, before *config.Config) error {
	object, detail := "configuration "+commit.Config.Fingerprint, fmt.Sprintf("revision %d", commit.Tx.Head.Revision)
	if len(revision.Loads) > 0 {
		object = loadObject(revision.Loads[0])
	} else {
		detail = strings.Join(append([]string{detail}, accessChanges(before, commit.Config)...), "; ")
	}
	if err := c.note(ctx, revision.Cause, object, detail); err != nil {
		return err
	}
	revision.Actor = c.subject.Name
	if err := commit.Finish(revision); err != nil {
		return errors.Join(err, c.note(context.WithoutCancel(ctx), eventFailure, object, revision.Cause+" was not committed"))
	}
	return nil
}

// accessChanges names the policies and ways of signing in that differ. Before is nil in an empty hub.
func accessChanges(before, after *config.Config) []string {
	var old config.Spec
	if before != nil {
		old = before.Spec
	}
	byName := func(policies []access.Policy) map[string]access.Policy {
		named := map[string]access.Policy{}
		for _, policy := range policies {
			named[policy.Name] = policy
		}
		return named
	}
	return slices.Concat(
		changedNames("policy", byName(old.Policies), byName(after.Spec.Policies)),
		changedNames("provider", old.SignIn.OIDC, after.Spec.SignIn.OIDC),
		changedNames("certificate", old.SignIn.Certificates, after.Spec.SignIn.Certificates),
	)
}

func changedNames[T any](what string, before, after map[string]T) (changes []string) {
	for name, now := range after {
		if was, known := before[name]; !known {
			changes = append(changes, fmt.Sprintf("added %s %q", what, name))
		} else if !reflect.DeepEqual(was, now) {
			changes = append(changes, fmt.Sprintf("changed %s %q", what, name))
		}
	}
	for name := range before {
		if _, kept := after[name]; !kept {
			changes = append(changes, fmt.Sprintf("removed %s %q", what, name))
		}
	}
	slices.Sort(changes)
	return changes
}

// An AuditEntry says who did what, or was denied it.
type AuditEntry struct {
	store.AuditEntry
	At time.Time
}

// An AuditFilter picks entries. Zero fields pick all.
type AuditFilter = store.AuditFilter

// auditor returns an error unless the subject may read the log, which names records of every entity and bottler.
func (v *View) auditor() error {
	if !v.auditsAll(access.Target{}) {
		return fail(Forbidden, "no policy allows %s to audit and read the whole hub", v.caller.subject.Name)
	}
	return nil
}

// AuditLog returns entries, newest first.
func (v *View) AuditLog(filter AuditFilter) ([]AuditEntry, error) {
	if err := cmp.Or(v.auditor(), checkLimit(filter.Limit)); err != nil {
		return nil, err
	}
	if filter.Event != "" && !slices.Contains(auditEvents, filter.Event) {
		return nil, invalid(model.Unknown("event", filter.Event, auditEvents))
	}
	stored, err := v.caller.hub.store.Inbox.AuditEntries(v.ctx, filter)
	entries := make([]AuditEntry, len(stored))
	for i, e := range stored {
		entries[i] = AuditEntry{*e, moment(e.MadeAt, v.config.Zone)}
	}
	return entries, err
}

// An AuditHead is the end of a chain that is whole.
type AuditHead struct {
	Entries int64
	Hash    string
	// Noted is the entry that has the hash noted earlier.
	Noted int64
}

// VerifyAuditLog checks every link of the chain and, unless it is blank, that a head noted earlier is among them. Only
// that shows a chain which has been cut short or written anew. A broken chain is a Conflict.
func (v *View) VerifyAuditLog(noted string) (head AuditHead, err error) {
	if err := v.auditor(); err != nil {
		return head, err
	}
	inbox := v.caller.hub.store.Inbox
	last, lastHash, err := inbox.AuditHead(v.ctx)
	if err != nil {
		return head, err
	}
	for more := true; more; {
		entries, err := inbox.AuditEntriesAfter(v.ctx, head.Entries, MaxPage)
		if err != nil {
			return head, err
		}
		for _, e := range entries {
			switch {
			case e.ID != head.Entries+1:
				return head, fail(Conflict, "the audit log has been tampered with: entry %d is missing", head.Entries+1)
			case e.Hash != e.Sum(head.Hash) || e.ID == last && e.Hash != lastHash:
				return head, fail(Conflict, "the audit log has been tampered with: entry %d does not fit its hash, or the entry before", e.ID)
			case strings.EqualFold(e.Hash, noted):
				head.Noted = e.ID
			}
			head.Entries, head.Hash = e.ID, e.Hash
		}
		more = len(entries) == MaxPage
	}
	switch {
	case head.Entries < last:
		return head, fail(Conflict, "the audit log has been tampered with: it ends at entry %d of %d", head.Entries, last)
	case noted != "" && head.Noted == 0:
		return head, fail(Conflict, "no entry has the hash %s: the audit log has been cut short or written anew, or the hash is not this hub's", noted)
	}
	return head, nil
}
