package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Receipt is a delivery whose bytes are safe.
type Receipt struct {
	ID         model.LoadID
	Feed, File string
	// SourceTime is in Unix seconds. Sequence orders two files of the same time: it is when the file was last modified.
	SourceTime, Sequence int64
	// Hash is the SHA-256 of the bytes, in hex.
	Hash string
	Size int64
	// SealedCause is the encrypted cause for which Cause stands in, if the feed tokenises.
	SealedCause []byte
	// Control is the text of the control file.
	Control    string
	Sender     string
	ReceivedAt int64
	Status     Status
	Cause      string
	// Request, unless blank, alone tells one upsert from another, since the same bytes may rightly come twice in a second.
	Request string
	// Upsert is nil for a file.
	Upsert *Upsert `gorm:"serializer:json"`
	// Pushed says that it came by itself over HTTP. Awaited says that the command which sent it is about to apply it.
	Pushed, Awaited bool
	// Step is the one at which it last failed, if it is pending and has Failures.
	Step     string
	Failures int
	// Fresh says that Receive has just made it pending, so it is no repeat however soon it is applied.
	Fresh bool `gorm:"-"`
}

// An Arrival is all that commits with a receipt.
type Arrival struct {
	Receipt
	// Small, unless nil, is the delivery's bytes.
	Small *SmallFile
	// Kept, for bytes in the blob store, returns an error unless they are still there.
	Kept func() error
	// IDocs are those that it holds, if it came through the port.
	IDocs []IDoc
	// Entry, if set, makes its entry of the audit log from the stored receipt.
	Entry func(*Receipt) *AuditEntry
}

// Receive records a delivery, and returns the one receipt of its feed, time and content. One that was refused is
// pending again under its new name and control file, since either may be what was mended; one that was discarded, only
// if either differs. An upsert has the one receipt of its request, which stays as it is. If any of its IDocs' numbers
// has come before, nothing is stored, and the error is a Resent.
func (i Inbox) Receive(a Arrival) (stored *Receipt, err error) {
	var known Resent
	err = i.together(func(g *group) (err error) {
		if known, err = g.knownIDocs(a.IDocs); known != nil || err != nil {
			return err
		}
		if err := g.takeBack(&a); err != nil {
			return err
		}
		if stored, err = g.receive(a.Receipt); err != nil {
			return err
		}
		if a.Entry != nil {
			g.audit(*a.Entry(stored))
		}
		if a.Small != nil {
			g.small = append(g.small, a.Small)
		}
		g.addIDocs(stored, a.IDocs)
		return nil
	})
	if err == nil && known != nil {
		return nil, known
	}
	return stored, err
}

func (g *group) receive(r Receipt) (*Receipt, error) {
	r.Status, r.ReceivedAt, r.Fresh = Pending, time.Now().Unix(), true
	where, args := "feed = ? AND source_time = ? AND hash = ? AND request = ''", []any{r.Feed, r.SourceTime, r.Hash}
	if r.Request != "" {
		where, args = "request = ? AND request <> ''", []any{r.Request}
	}
	var known *Receipt
	if err := g.query(selectReceipts+where, args, scanReceipt(func(r *Receipt) { known = r })); err != nil {
		return nil, err
	}
	if known == nil {
		return &r, g.insertReceipt(&r)
	}
	if r.Request != "" || known.Status != Refused && (known.Status != Discarded || known.File == r.File && known.Control == r.Control) {
		return known, nil
	}
	r.ID = known.ID
	return &r, g.run(`UPDATE receipts SET file = ?, sequence = ?, control = ?, sender = ?, received_at = ?, pushed = ?, awaited = ?, `+afresh+` WHERE id = ?`,
		r.File, r.Sequence, r.Control, r.Sender, r.ReceivedAt, r.Pushed, r.Awaited, int64(r.ID))
}

const afresh = "status = 'pending', cause = '', sealed_cause = NULL, step = '', failures = 0"

func (g *group) insertReceipt(r *Receipt) error {
	var upsert any
	if r.Upsert != nil {
		text, err := json.Marshal(r.Upsert)
		if upsert = string(text); err != nil {
			return err
		}
	}
	return g.sql.QueryRow(g.bind(`INSERT INTO receipts (feed, file, source_time, sequence, hash, size, control, sender, received_at, status, cause,
		request, upsert, pushed, awaited) VALUES (`+marks(15)+`) RETURNING id`), r.Feed, r.File, r.SourceTime, r.Sequence, r.Hash, r.Size,
		r.Control, r.Sender, r.ReceivedAt, string(r.Status), r.Cause, r.Request, upsert, r.Pushed, r.Awaited).Scan(&r.ID)
}

const selectReceipts = `SELECT id, feed, file, source_time, sequence, hash, size, sealed_cause, control, sender, received_at, status, cause,
	request, upsert, pushed, awaited, step, failures FROM receipts WHERE `

func scanReceipt(take func(*Receipt)) func(*sql.Rows) error {
	return func(rows *sql.Rows) error {
		r, upsert := &Receipt{}, []byte(nil)
		err := rows.Scan(&r.ID, &r.Feed, &r.File, &r.SourceTime, &r.Sequence, &r.Hash, &r.Size, &r.SealedCause, &r.Control, &r.Sender,
			&r.ReceivedAt, &r.Status, &r.Cause, &r.Request, &upsert, &r.Pushed, &r.Awaited, &r.Step, &r.Failures)
		if err == nil && len(upsert) > 0 {
			err = json.Unmarshal(upsert, &r.Upsert)
		}
		take(r)
		return err
	}
}

// Settle records what became of a delivery. An applied one stays so.
func (i Inbox) Settle(ctx context.Context, id model.LoadID, status Status, cause string) error {
	return i.db.WithContext(ctx).Exec("UPDATE receipts SET status = ?, cause = ?, step = '', failures = 0 WHERE id = ? AND status <> ?",
		status, printable(cause), id, Applied).Error
}

// SettleApplied records that deliveries have been applied.
func (i Inbox) SettleApplied(ids []model.LoadID) error {
	return i.together(func(g *group) error {
		return inBatches(g.Tx, "UPDATE receipts SET status = 'applied', cause = '', step = '', failures = 0 WHERE id IN (...)", "?", keysPerQuery,
			nil, ids, appendID, g.execute)
	})
}

// Fail records that a step of a pending delivery failed.
func (i Inbox) Fail(ctx context.Context, id model.LoadID, step, cause string) error {
	return i.db.WithContext(ctx).Exec("UPDATE receipts SET step = ?, cause = ?, failures = failures + 1 WHERE id = ? AND status = ?", step, cause, id, Pending).Error
}

// Reopen makes a refused delivery pending again.
func (i Inbox) Reopen(ctx context.Context, id model.LoadID) error {
	return i.db.WithContext(ctx).Exec("UPDATE receipts SET "+afresh+" WHERE id = ? AND status = ?", id, Refused).Error
}

// Receipt returns one receipt, or nil.
func (i Inbox) Receipt(ctx context.Context, id model.LoadID) (found *Receipt, err error) {
	err = i.read(ctx, scanReceipt(func(r *Receipt) { found = r }), selectReceipts+"id = $1", int64(id))
	return found, err
}

// HasNamesake reports whether a delivery of a receipt's feed, time and name has come.
func (i Inbox) HasNamesake(ctx context.Context, r *Receipt) (found bool, err error) {
	err = i.read(ctx, func(rows *sql.Rows) error { return rows.Scan(&found) },
		"SELECT count(*) > 0 FROM receipts WHERE feed = $1 AND source_time = $2 AND file = $3", r.Feed, r.SourceTime, r.File)
	return found, err
}

// Pending returns the oldest of a feed's pending deliveries, in order.
func (i Inbox) Pending(ctx context.Context, feed string, limit int) (found []*Receipt, err error) {
	err = i.read(ctx, scanReceipt(func(r *Receipt) { found = append(found, r) }), selectReceipts+"feed = $1 AND status = 'pending' ORDER BY id LIMIT $2", feed, limit)
	return found, err
}

// A Backlog is one feed's pending deliveries.
type Backlog struct {
	Count  int
	Newest model.LoadID
}

// Backlogs returns the backlog of each feed that has one.
func (i Inbox) Backlogs(ctx context.Context) (map[string]Backlog, error) {
	found := map[string]Backlog{}
	return found, i.read(ctx, func(rows *sql.Rows) error {
		var feed string
		var b Backlog
		err := rows.Scan(&feed, &b.Count, &b.Newest)
		found[feed] = b
		return err
	}, "SELECT feed, count(*), max(id) FROM receipts WHERE status = 'pending' GROUP BY feed")
}

// A ReceiptFilter picks receipts. A zero field picks all, but Feeds must list what is wanted unless AllFeeds is set.
type ReceiptFilter struct {
	AllFeeds bool
	Feeds    []string
	Statuses []Status
	Before   model.LoadID
	Limit    int
}

// Receipts returns receipts, newest first.
func (i Inbox) Receipts(ctx context.Context, filter ReceiptFilter) ([]*Receipt, error) {
	query := i.db.WithContext(ctx).Order("id DESC")
	if !filter.AllFeeds {
		query = query.Where("feed IN ?", filter.Feeds)
	}
	if filter.Statuses != nil {
		query = query.Where("status IN ?", filter.Statuses)
	}
	if filter.Before != 0 {
		query = query.Where("id < ?", filter.Before)
	}
	if filter.Limit != 0 {
		query = query.Limit(filter.Limit)
	}
	return all[*Receipt](query)
}

// Unsettled counts one feed's deliveries of one status.
type Unsettled struct {
	Feed   string
	Status Status
	Total  int
}

// UnsettledReceipts counts the deliveries that are pending, held or refused.
func (i Inbox) UnsettledReceipts(ctx context.Context) (counts []Unsettled, err error) {
	err = i.signIns.WithContext(ctx).Raw("SELECT feed, status, COUNT(*) AS total FROM receipts WHERE status IN ? GROUP BY feed, status",
		[]Status{Pending, Held, Refused}).Scan(&counts).Error
	return counts, err
}

// UnsettledReceipt returns the newest of a feed's deliveries from one source's time until another that is pending, held
// or refused, or nil.
func (i Inbox) UnsettledReceipt(ctx context.Context, name string, from, until int64) (*Receipt, error) {
	return first[Receipt](i.signIns.WithContext(ctx).Order("id DESC").
		Where("status IN ? AND feed = ? AND source_time >= ? AND source_time < ?", []Status{Pending, Held, Refused}, name, from, until))
}
