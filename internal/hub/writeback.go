package hub

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/survive"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/store"
	"github.com/nayose-mdm/nayose/internal/target"
)

// A writeBack is one run of a target. Its files are committed, with all that they tell the system, before the first is
// sent, and are then sent in order until they have arrived. So a crash can only repeat a file, byte for byte.
type writeBack struct {
	*Hub
	*config.Target
	run     TargetRun
	subject *Caller
	state   *store.TargetState
	outcome TargetOutcome
}

func (h *Hub) writeBack(ctx context.Context, name string, run TargetRun) (*TargetOutcome, error) {
	lock, err := h.store.Lock(ctx, "write back "+name)
	if err != nil {
		return nil, err
	}
	defer lock.Release()
	stored, err := h.store.InForce(lock)
	if err == nil {
		err = h.checkCurrent(stored)
	}
	if err != nil {
		return nil, err
	}
	t := stored.Config.Targets[name]
	switch {
	case t == nil:
		return nil, fail(NotFound, "the target %s is no longer in the configuration", name)
	case !run.Trial && run.Folder == "" && t.Destination() == "":
		return nil, noDestination(t)
	}
	if err := stored.Config.CheckDisclosure(t); err != nil {
		return nil, invalid(err)
	}
	w := &writeBack{Hub: h, Target: t, run: run, subject: &Caller{hub: h, subject: access.Subject{Name: "target " + name, Claims: t.Subject}, via: targetJob}}
	if w.state, err = h.store.Inbox.TargetState(lock, name); err != nil {
		return nil, err
	}
	if err = w.deliver(lock); err == nil {
		err = w.prepare(lock, stored)
	}
	if run.Trial {
		return &w.outcome, err
	}
	if err == nil {
		err = w.deliver(lock)
	}
	if w.state.Failure = ""; err != nil {
		w.state.Failure = err.Error()
	}
	w.alert(ctx)
	return &w.outcome, cmp.Or(err, h.store.Inbox.SaveTargetState(lock, w.state))
}

func (w *writeBack) alert(ctx context.Context) {
	topic := dutyTopic(targetJob, w.Name) + " records"
	if w.state.Unwritten == 0 {
		w.resolve(ctx, topic)
		return
	}
	w.raise(ctx, Alert{Topic: topic, Source: w.Source, Feed: w.Feed, Step: targetJob, Message: fmt.Sprintf(
		"%d of the %s records cannot be written to %s; nayose target show %s says why", w.state.Unwritten, w.Entity, w.Source, w.Name)})
}

// deliver sends the files that have been made and have not arrived.
func (w *writeBack) deliver(ctx context.Context) error {
	tx, err := w.store.Read(ctx)
	if err != nil {
		return err
	}
	files, err := tx.OutgoingFiles(w.Name, w.state.Sent+1)
	if tx.Close(); err != nil {
		return err
	}
	for _, file := range files {
		if !w.run.Trial {
			if err := w.deliverFile(ctx, file); err != nil {
				return err
			}
		}
		w.outcome.Files = append(w.outcome.Files, targetFile(file))
	}
	return nil
}

func (w *writeBack) deliverFile(ctx context.Context, file store.OutgoingFile) error {
	content, err := w.blobs.OpenRaw(file.Hash)
	if err != nil {
		return err
	}
	defer content.Close()
	to := w.To
	if w.run.Folder != "" {
		to = &places.Spec{Folder: w.run.Folder}
	}
	if err := w.Deliver(ctx, to, file.Name, content, file.ControlName, file.Control); err != nil {
		return &Error{Unavailable, err}
	}
	w.state.Sent, w.state.SentAt = file.Number, time.Now().Unix()
	return w.store.Inbox.SaveTargetState(ctx, w.state)
}

// prepare makes and commits the files that bring the system up to date.
func (w *writeBack) prepare(ctx context.Context, stored *store.Configuration) error {
	v, err := w.subject.View(ctx)
	if err != nil {
		return err
	}
	head, now, state := v.tx.Head, time.Now(), w.state
	_, _, lost, err := v.tx.OutgoingAfter(w.Name)
	if err != nil {
		v.Close()
		return err
	}
	// What the system was last told is then unknown.
	w.run.Every = w.run.Every || lost
	var draft *target.Draft
	// Only a new version, configuration or day can change what a system should have. A full file is made regardless,
	// unless one has just been caught up on.
	if w.Full() && w.outcome.Files == nil || w.run.Every || state.Version != head.LastVersion || state.Configuration != head.Configuration ||
		model.DateOf(moment(state.CheckedAt, v.config.Zone)) != v.today {
		draft, err = w.draft(v, now)
	}
	if v.Close(); err != nil {
		return err
	}
	if draft != nil {
		state.Keyless, state.Unwritten, state.Problems = draft.Keyless, len(draft.Problems), draft.Problems[:min(len(draft.Problems), MaxPage)]
	}
	w.outcome.Keyless, w.outcome.Unwritten, w.outcome.Problems = state.Keyless, state.Unwritten, state.Problems
	switch {
	case draft == nil:
	case w.Full() && state.Unwritten > 0:
		return fail(Conflict, "no file was made for %s: a full file is never sent short, and %d of its records cannot be written", w.Name, state.Unwritten)
	case w.Full() && len(draft.Records) == 0:
		return fail(Conflict, "no file was made for %s: it would be empty, and could retire all that %s has", w.Name, w.Source)
	case len(draft.Records) > 0:
		if err := w.commit(ctx, draft, stored, now); err != nil {
			return err
		}
		w.outcome.Retirements = draft.Retirements
	}
	state.Version, state.Configuration, state.CheckedAt = head.LastVersion, head.Configuration, now.Unix()
	return nil
}

func (w *writeBack) draft(v *View, now time.Time) (*target.Draft, error) {
	if w.OwnKeys() && !v.grants.Allows(access.Read, access.Target{Entity: w.Entity, Source: w.Source}) {
		return nil, fail(Conflict, "no policy allows the subject of %s (%s) to read %s's %s records", w.Name, w.Subject, w.Source, w.Entity)
	}
	told, err := v.tx.Told(w.Name)
	if err != nil {
		return nil, err
	}
	draft := w.NewDraft(told, v.namer(), now, w.run.Every)
	missing, err := w.quarantined(v)
	if err != nil {
		return nil, err
	}
	err = v.Each(w.Entity, true, func(r *Record) error {
		record := w.outgoing(r)
		for _, m := range record.Members {
			if m.Source == w.Source && m.Retired == 0 {
				delete(missing, model.CanonicalKey(m.Key))
			}
		}
		return draft.Add(record)
	})
	if err != nil {
		return nil, err
	}
	for _, key := range slices.Sorted(maps.Keys(missing)) {
		draft.Problems = append(draft.Problems, missing[key])
	}
	return draft, draft.Finish()
}

// quarantined returns, by key, the rows that the system's newest files hold and the hub could not take. A full file that
// lacked their records would retire them there.
func (w *writeBack) quarantined(v *View) (map[string]target.Problem, error) {
	rows := map[string]target.Problem{}
	for name, f := range v.config.Feeds {
		if !w.Full() || !w.OwnKeys() || f.Source != w.Source || f.Entity != w.Entity || !f.Snapshot && name != w.Feed {
			continue
		}
		loads, err := v.tx.LoadsOf(name)
		if err != nil {
			return nil, err
		}
		// Each scope can have a file of its own, but of two with one name the later stands.
		loads = slices.DeleteFunc(loads, func(load *store.Load) bool { return load.Undone })
		newest := map[string]*store.Load{}
		for _, load := range loads {
			if load.SourceTime == loads[len(loads)-1].SourceTime {
				newest[load.File] = load
			}
		}
		for _, load := range newest {
			found, err := v.tx.Quarantine(load.ID, 0, int(load.Quarantined))
			if err != nil {
				return nil, err
			}
			for _, row := range found {
				rows[model.CanonicalKey(row.Key)] = target.Problem{Key: row.Key, Cause: fmt.Sprintf(
					"%s holds it, but its row is quarantined; mend or discard that with nayose act correct %d %d", w.Source, load.ID, row.Row)}
			}
		}
	}
	return rows, nil
}

// namer returns a function that finds what references name today, and remembers it.
func (v *View) namer() func(string, model.Reference) (target.Named, error) {
	known := map[[2]string]target.Named{}
	return func(entity string, reference model.Reference) (target.Named, error) {
		name := [2]string{entity, reference.String()}
		named, seen := known[name]
		if _, hidden := v.entity(entity); seen || hidden != nil {
			return named, nil
		}
		matches, err := v.ByKey(entity, 0, reference)
		if err == nil && matches[0] != nil {
			named = target.Named{ID: matches[0].ID, Keys: matches[0].Keys()}
		}
		if len(known) > maxTargets {
			clear(known)
		}
		known[name] = named
		return named, err
	}
}

func (w *writeBack) outgoing(r *Record) target.Record {
	out := target.Record{
		ID: r.ID, Retired: r.Retired(), Values: make(map[string]target.Value, len(w.Attributes)),
		Members: slices.DeleteFunc(slices.Clone(r.version.Members), func(m *model.SourceRecord) bool { return !r.seesMember(m) }),
	}
	for _, a := range w.Attributes {
		i, golden := r.entity.Position(a.Name), r.Value(a.Name, 0)
		value := target.Value{Text: golden.Text, Hidden: w.OwnKeys() && !r.class.Sees(i, w.Source)}
		if golden.Text != "" {
			value.Sources = []string{golden.Source}
		}
		for _, m := range out.Members {
			if golden.Rule == string(survive.Union) && r.class.Sees(i, m.Source) && len(m.Timeline(a.Name)) > 0 && !slices.Contains(value.Sources, m.Source) {
				value.Sources = append(value.Sources, m.Source)
			}
		}
		out.Values[a.Name] = value
	}
	return out
}

func (w *writeBack) commit(ctx context.Context, draft *target.Draft, stored *store.Configuration, now time.Time) error {
	commit, err := applier.Begin(ctx, w.store, w.blobs)
	if err != nil {
		return err
	}
	defer commit.Close()
	tx := commit.Tx
	if tx.Head.Configuration != stored.ID {
		return fail(Conflict, "the configuration changed while %s ran; run it again", w.Name)
	}
	number, last, _, err := tx.OutgoingAfter(w.Name)
	if err != nil {
		return err
	}
	files, err := draft.Files(number, last)
	if err != nil {
		return err
	}
	for _, file := range files {
		number, last = number+1, last+int64(file.Records)
		row := store.OutgoingFile{
			Target: w.Name, Number: number, Revision: tx.Head.Revision, MadeAt: now.Unix(), Name: file.Name,
			Records: int64(file.Records), LastRecord: last, ControlName: file.ControlName, Control: file.Control,
		}
		if w.run.Trial {
			w.outcome.Files = append(w.outcome.Files, targetFile(row))
		} else if row.Hash, _, err = w.blobs.Keep(bytes.NewReader(file.Content), false); err != nil {
			return err
		}
		if added, err := tx.AddOutgoing(&row); err != nil || !added {
			return cmp.Or(err, fail(Conflict, "%s has already been sent, and a name is never used twice; put {number} in the target's file, or run it later", file.Name))
		}
	}
	if w.run.Trial {
		return nil
	}
	if err := cmp.Or(tx.SaveTold(w.Name, draft.Told), shown(commit.Write(w.Entity, draft.Writings))); err != nil {
		return err
	}
	detail := fmt.Sprintf("revision %d, files %d to %d", tx.Head.Revision, number-int64(len(files))+1, number)
	if err := w.subject.note(ctx, eventWriteBack, "target "+w.Name, detail); err != nil {
		return err
	}
	return commit.Finish(store.Revision{Cause: eventWriteBack, Actor: w.subject.Name()})
}
