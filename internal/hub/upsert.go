package hub

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Conditions must hold at the moment when an upsert is applied.
type Conditions = store.Conditions

// An Upsert is a load of one record, under its source's own key.
type Upsert struct {
	Feed, Key string
	// Body is a JSON object of the feed's fields. One that is left out keeps its value, and null clears it.
	Body []byte
	// IdempotencyKey, unless blank, makes the subject's later upserts with the same one retries of this.
	IdempotencyKey string
	Conditions
}

// An Own is a source record in its golden record, as one subject sees both.
type Own struct {
	SourceRecord
	Record *Record
	// ETag changes when, and only when, what the subject sees of the source record does.
	ETag string
}

// Upserted is what became of an upsert.
type Upserted struct {
	Load *Load
	// Own is the record as the load's revision left it. It is nil if the load waits, or the subject does not see it.
	Own *Own
	// Created says that the key was new.
	Created bool
}

// Matched is the error of an upsert that asked to be refused if it matched. It is a Conflict.
type Matched struct {
	error
	Candidates []Candidate
}

// upsertFeed returns a feed that takes upserts.
func (v *View) upsertFeed(name string) (*feed.Feed, error) {
	f := v.config.Feeds[name]
	switch {
	case !v.May(access.Load):
		return nil, fail(Forbidden, "no policy allows sending feeds")
	case f == nil:
		return nil, &Error{NotFound, model.Unknown("feed", name, v.config.FeedNames())}
	case !v.mayLoad(f) || !v.wholly(access.Read, access.Target{Entity: f.Entity, Source: f.Source}):
		return nil, fail(Forbidden, "no policy allows both sending the feed %s and reading its source's records", name)
	}
	return f.Keyed(v.caller.hub.blobs.Secret), invalid(f.CheckUpserts())
}

// Own returns the source record that an upsert of a feed under a key would change.
func (v *View) Own(feedName, key string) (*Own, error) {
	f, err := v.upsertFeed(feedName)
	if err != nil {
		return nil, err
	}
	named, err := f.KeyOf(key)
	if err != nil {
		return nil, invalid(err)
	}
	own, err := v.own(f.Entity, named)
	if own == nil && err == nil {
		err = fail(NotFound, "%s has no %s %q", f.Source, f.Entity, key)
	}
	return own, err
}

// own returns nil for a record that is hidden, or that its source has not sent.
func (v *View) own(entity string, key model.RecordKey) (*Own, error) {
	matches, err := v.ByKey(entity, model.FirstDate, model.Reference{Source: key.Source, Key: key.Key})
	if err != nil || matches[0] == nil {
		return nil, err
	}
	record := matches[0].Record
	i := slices.IndexFunc(record.sides(), func(s side) bool { return !s.member.Alias && s.member.Identity() == key })
	if i < 0 {
		return nil, nil
	}
	own := &Own{SourceRecord: record.Sources()[i], Record: record}
	seen := fmt.Appendf(nil, "%q %d %d", own.Reference, own.Valid, own.Retired)
	for _, value := range own.Values {
		seen = fmt.Appendf(seen, " %q %d %q %d", value.Attribute.Name, value.From, value.Text, value.Load)
	}
	own.ETag = ETagOf(seen)
	return own, nil
}

// ETagOf returns the strong ETag of some content, with its quotes.
func ETagOf(content []byte) string {
	sum := sha256.Sum256(content)
	return fmt.Sprintf(`"%x"`, sum[:16])
}

// NamesETag reports whether the value of an If-Match or, if weak, an If-None-Match names a strong ETag.
func NamesETag(list, etag string, weak bool) bool {
	return slices.ContainsFunc(strings.Split(list, ","), func(named string) bool {
		named = strings.TrimSpace(named)
		return named == "*" || named == etag || weak && named == "W/"+etag
	})
}

// Upsert keeps one record durably, applies it, and returns what became of it. A retry changes nothing, and gets the
// first outcome.
func (c *Caller) Upsert(ctx context.Context, u Upsert) (*Upserted, error) {
	upload, err := c.uploadOf(ctx, u)
	if err != nil {
		return nil, err
	}
	load, err := c.Send(ctx, upload)
	if err != nil {
		return nil, err
	}
	if err := c.hub.bring(ctx, load.ID, false); err != nil {
		return nil, err
	}
	return c.outcome(ctx, load.ID)
}

func (c *Caller) uploadOf(ctx context.Context, u Upsert) (Upload, error) {
	v, err := c.View(ctx)
	if err != nil {
		return Upload{}, err
	}
	defer v.Close()
	f, err := v.upsertFeed(u.Feed)
	if err != nil {
		return Upload{}, err
	}
	// The receipt could not keep such a condition as it was sent.
	if !utf8.ValidString(u.IfMatch) || !utf8.ValidString(u.IfNoneMatch) {
		return Upload{}, fail(Invalid, "If-Match or If-None-Match is not UTF-8; send * or an ETag as the hub gave it")
	}
	file, err := f.FileOf(u.Key, u.Body)
	if err != nil {
		return Upload{}, invalid(err)
	}
	key, _ := f.KeyOf(u.Key) // FileOf has read it.
	now := time.Now()
	at, err := after(v.tx, f.Entity, key, feed.Moment{Time: now.Unix(), Sequence: now.UnixNano()})
	request := rand.Text()
	if u.IdempotencyKey != "" {
		request = fmt.Sprintf("%q %q", c.subject.Name, u.IdempotencyKey)
	}
	return Upload{
		Feed: f.Name, Name: fmt.Sprintf("%.200s.json", url.PathEscape(key.Key)), Body: bytes.NewReader(file),
		Time: time.Unix(at.Time, 0), Modified: time.Unix(0, at.Sequence), Pushed: true,
		request: request, upsert: &store.Upsert{Key: key, Conditions: u.Conditions, Subject: c.subject, Owner: c.owner},
	}, err
}

// after returns a moment that follows all of a record's changes, and is no earlier than the given one. A source's clock
// may be ahead of the hub's, and one replica's of another's.
func after(tx *store.Tx, entity string, key model.RecordKey, at feed.Moment) (feed.Moment, error) {
	var ids []model.RecordID
	if err := tx.RecordsByKey(entity, key.Source, []string{key.Key}, func(r store.Record) { ids = append(ids, r.ID) }); err != nil {
		return at, err
	}
	err := tx.Changes(ids, func(change feed.Change) {
		if next := (feed.Moment{Time: change.Time, Sequence: change.Sequence + 1}); next.Compare(at) > 0 {
			at = next
		}
	})
	return at, err
}

// checkRetry refuses an upsert that found another's receipt under its idempotency key.
func checkRetry(first, retry *store.Receipt) error {
	if retry.Upsert != nil && (first.Feed != retry.Feed || first.Hash != retry.Hash || first.Upsert.Key != retry.Upsert.Key ||
		first.Upsert.Conditions != retry.Upsert.Conditions) {
		return fail(Invalid, "the idempotency key was used for load %d, which has another record, body or condition; give each request its own", first.ID)
	}
	return nil
}

func (c *Caller) outcome(ctx context.Context, id model.LoadID) (*Upserted, error) {
	receipt, err := c.hub.store.Inbox.Receipt(ctx, id)
	if err != nil {
		return nil, err
	}
	if receipt.Upsert.Unmet == store.UnmetMatch {
		return nil, c.matched(ctx, receipt)
	}
	v, err := c.View(ctx)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	f, err := v.upsertFeed(receipt.Feed)
	if err != nil {
		return nil, err
	}
	switch {
	case receipt.Upsert.Unmet == store.UnmetETag:
		return nil, fail(Stale, "%s", receipt.Cause)
	case receipt.Status == Refused || receipt.Status == Discarded:
		return nil, fail(Invalid, "load %d is %s: %s", id, receipt.Status, receipt.Cause)
	}
	out := &Upserted{}
	if out.Load, err = v.Load(id); err != nil || out.Load.Revision == 0 {
		return out, err
	}
	var owns [2]*Own
	for i, revision := range []model.Revision{out.Load.Revision - 1, out.Load.Revision} {
		then, err := v.At(revision)
		if err == nil {
			owns[i], err = then.own(f.Entity, receipt.Upsert.Key)
		}
		if err != nil {
			return nil, err
		}
	}
	out.Own, out.Created = owns[1], owns[0] == nil && owns[1] != nil
	return out, nil
}

// matched returns the error of an upsert that was turned down for its matches, with those that it has now.
func (c *Caller) matched(ctx context.Context, receipt *store.Receipt) error {
	attempts, err := c.hub.prepare(ctx, []*store.Receipt{receipt})
	if err == nil {
		err = c.hub.decodeAll(ctx, attempts, nil)
	}
	if err == nil {
		err = attempts[0].err
	}
	if err != nil {
		return err
	}
	delivery := attempts[0].delivery
	v, err := c.View(ctx)
	if err != nil {
		return err
	}
	defer v.Close()
	candidates, err := v.matchesOf(delivery.Feed, delivery.Records.Entries)
	if err != nil {
		return err
	}
	return &Error{Conflict, &Matched{errors.New(receipt.Cause), candidates}}
}

// matchesOf returns the candidates of an upsert's record. It has none if a rule skips its row.
func (v *View) matchesOf(f *feed.Feed, entries []feed.Entry) ([]Candidate, error) {
	if len(entries) == 0 {
		return nil, nil
	}
	entity, err := v.entity(f.Entity)
	if err != nil {
		return nil, err
	}
	history := feed.NewHistory(map[string]*feed.Feed{f.Name: f}, nil)
	record, err := history.Fold(0, entries[0].Key, []feed.Change{{Feed: f.Name, Body: entries[0].Body}})
	if err != nil {
		return nil, err
	}
	return v.candidatesOf(entity, record)
}
