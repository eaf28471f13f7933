package store

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Dropping gives up the bytes of old deliveries. Several deliveries can have the same bytes, which then go only with the last.
type Dropping struct {
	inbox Inbox
	// Faulty counts the old deliveries that stay because a correction may need to read them again.
	Faulty int
	feeds  []string
	before int64
	// needed has, in order, the start of each hash whose bytes must stay, as of the receipt seen.
	needed []int64
	seen   model.LoadID
	// since has the hashes of the receipts after that one, up to the newest.
	since  map[string]bool
	newest model.LoadID
}

// An OldFile is bytes that can be given up.
type OldFile struct {
	Hash string
	Size int64
}

// NewDropping is for the applied deliveries of some feeds that came before a time.
func (s *Store) NewDropping(ctx context.Context, feeds []string, before time.Time) (*Dropping, error) {
	d := &Dropping{inbox: s.Inbox, feeds: feeds, before: before.Unix(), since: map[string]bool{}}
	need := func(rows *sql.Rows) error {
		var hash string
		err := rows.Scan(&hash)
		if err == nil {
			d.needed = append(d.needed, hashPrefix(hash))
		}
		return err
	}
	err := d.eachReceipt(ctx, "", func(page []*Receipt) error {
		// A receipt says applied only after its load has committed, so this transaction has the load.
		tx, err := s.Read(ctx)
		if err != nil {
			return err
		}
		defer tx.Close()
		faulty := map[model.LoadID]bool{}
		err = tx.query("SELECT id FROM loads WHERE id BETWEEN ? AND ? AND (quarantined > 0 OR EXISTS (SELECT 1 FROM corrected WHERE load_id = loads.id))",
			[]any{int64(page[0].ID), int64(page[len(page)-1].ID)}, func(rows *sql.Rows) error {
				var id model.LoadID
				err := rows.Scan(&id)
				faulty[id] = true
				return err
			})
		for _, r := range page {
			if d.seen, d.newest = r.ID, r.ID; !d.old(r) || faulty[r.ID] {
				d.needed = append(d.needed, hashPrefix(r.Hash))
			}
			if d.old(r) && faulty[r.ID] {
				d.Faulty++
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	if err := s.Inbox.read(ctx, need, "SELECT kept FROM pulled_files WHERE kept <> ''"); err != nil {
		return nil, err
	}
	tx, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	err = tx.query("SELECT hash FROM outgoing_files", nil, need)
	slices.Sort(d.needed)
	return d, err
}

func (d *Dropping) old(r *Receipt) bool {
	return r.Status == Applied && r.ReceivedAt < d.before && slices.Contains(d.feeds, r.Feed)
}

func (d *Dropping) needs(hash string) bool {
	_, found := slices.BinarySearch(d.needed, hashPrefix(hash))
	return found
}

// eachReceipt passes to take, in pages that are not empty, the receipts that meet a further condition.
func (d *Dropping) eachReceipt(ctx context.Context, and string, take func([]*Receipt) error) error {
	for after := model.LoadID(0); ctx.Err() == nil; {
		var page []*Receipt
		err := d.inbox.read(ctx, scanReceipt(func(r *Receipt) { page = append(page, r) }), selectReceipts+"id > $1"+and+" ORDER BY id LIMIT $2", int64(after), keysPerQuery)
		if err != nil || page == nil {
			return err
		}
		if err := take(page); err != nil {
			return err
		}
		after = page[len(page)-1].ID
	}
	return ctx.Err()
}

// Each passes to take, in pages, the files that can be given up and have not been.
func (d *Dropping) Each(ctx context.Context, take func([]OldFile) error) error {
	taken := map[int64]bool{}
	return d.eachReceipt(ctx, " AND NOT EXISTS (SELECT 1 FROM dropped_files d WHERE d.hash = receipts.hash)", func(page []*Receipt) error {
		var files []OldFile
		for _, r := range page {
			if r.ID <= d.seen && d.old(r) && !d.needs(r.Hash) && !taken[hashPrefix(r.Hash)] {
				files, taken[hashPrefix(r.Hash)] = append(files, OldFile{r.Hash, r.Size}), true
			}
		}
		return take(files)
	})
}

// Drop gives up those of some files that no receipt has named meanwhile, and returns them. Names gives the keys that a
// file's bytes may have. Those in the inbox go at once, and those in the blob store with RemoveDropped.
func (d *Dropping) Drop(files []OldFile, names func(hash string) []string) (dropped []OldFile, err error) {
	if len(files) == 0 {
		return nil, nil
	}
	newest := d.newest
	err = d.inbox.together(func(g *group) error {
		newest = d.newest
		err := g.query("SELECT id, hash FROM receipts WHERE id > ? ORDER BY id", []any{int64(d.newest)}, func(rows *sql.Rows) error {
			var hash string
			err := rows.Scan(&newest, &hash)
			d.since[hash] = true
			return err
		})
		if err != nil {
			return err
		}
		dropped = slices.DeleteFunc(slices.Clone(files), func(f OldFile) bool { return d.since[f.Hash] })
		var keys []string
		for _, file := range dropped {
			keys = append(keys, names(file.Hash)...)
		}
		err = inBatches(g.Tx, "DELETE FROM small_files WHERE name IN (...)", "?", keysPerQuery, nil, keys,
			appendText, g.execute)
		if err != nil {
			return err
		}
		return write(g.Tx, "INSERT INTO dropped_files (hash, lying) VALUES ... ON CONFLICT DO NOTHING", 2, dropped,
			func(args []any, f OldFile) []any { return append(args, f.Hash, true) })
	})
	if err == nil {
		d.newest = newest
	}
	return dropped, err
}

// LyingFiles returns some hashes whose bytes have been given up, and may still be in the blob store.
func (i Inbox) LyingFiles(ctx context.Context) (hashes []string, err error) {
	err = i.signIns.WithContext(ctx).Raw("SELECT hash FROM dropped_files WHERE lying LIMIT ?", keysPerQuery).Scan(&hashes).Error
	return hashes, err
}

// RemoveDropped calls remove, unless it is nil, for those of some hashes that are still given up, and notes that they no
// longer lie. No receipt commits meanwhile, so a delivery of the same bytes either takes them back first, or finds them gone.
func (i Inbox) RemoveDropped(hashes []string, remove func(hash string)) error {
	return i.together(func(g *group) error {
		return among(g.Tx, "UPDATE dropped_files SET lying = FALSE WHERE hash IN (...) RETURNING hash", nil, hashes,
			appendText, func(rows *sql.Rows) error {
				var hash string
				err := rows.Scan(&hash)
				if err == nil && remove != nil {
					remove(hash)
				}
				return err
			})
	})
}

// takeBack ends the dropping of bytes that have come again, if they are still there.
func (g *group) takeBack(a *Arrival) error {
	if a.Kept == nil {
		return nil
	}
	var dropped bool
	err := g.query("DELETE FROM dropped_files WHERE hash = ? RETURNING 1", []any{a.Hash}, func(*sql.Rows) error {
		dropped = true
		return nil
	})
	if dropped && err == nil {
		return a.Kept()
	}
	return err
}

// Dropped reports whether retention has given up the bytes that have a hash.
func (t *Tx) Dropped(hash string) (dropped bool, err error) {
	err = t.store.Inbox.read(t.ctx, func(*sql.Rows) error {
		dropped = true
		return nil
	}, "SELECT 1 FROM dropped_files WHERE hash = $1", hash)
	return dropped, err
}
