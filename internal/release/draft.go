package release

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/internal/blob"
)

const tables = `
CREATE TABLE about (body BLOB NOT NULL);
CREATE TABLE comparable (id TEXT PRIMARY KEY, names BLOB NOT NULL, total BLOB NOT NULL, tables BLOB NOT NULL);
CREATE TABLE own (partner TEXT NOT NULL, id TEXT NOT NULL, sites INTEGER NOT NULL, sales INTEGER NOT NULL, count INTEGER NOT NULL,
    machines INTEGER NOT NULL, tables BLOB NOT NULL);
CREATE TABLE sites (partner TEXT NOT NULL, id TEXT NOT NULL, place INTEGER NOT NULL, name TEXT NOT NULL, sales INTEGER NOT NULL,
    count INTEGER NOT NULL, machines INTEGER NOT NULL)`

const indexes = `
CREATE UNIQUE INDEX own_by_partner ON own (partner, id);
CREATE UNIQUE INDEX sites_by_partner ON sites (partner, id, place)`

// A draft is an edition in scratch. It must be closed.
type draft struct {
	about About
	// first is the edition that it restates, if any.
	first *File
	// partners has each that has a figure.
	partners map[string]bool
	Summary

	path      string
	db        *sql.DB
	tx        *sql.Tx
	own, site *sql.Stmt
}

// A Summary counts what an edition holds.
type Summary struct {
	Edition
	Partners, Sites, Groups int
	// Compared counts the groups that are not withheld whole.
	Compared int
	Sales    int64
}

func newDraft(ctx context.Context, blobs blob.Folder, about About, first *File) (d *draft, err error) {
	d = &draft{about: about, first: first, partners: map[string]bool{}, Summary: Summary{Edition: about.Edition}, path: blobs.Scratch("edition-" + rand.Text())}
	if d.db, err = connect(d.path, "_journal_mode=OFF&_synchronous=OFF"); err != nil {
		return nil, err
	}
	if d.tx, err = d.db.BeginTx(ctx, nil); err == nil {
		_, err = d.tx.Exec(tables)
	}
	if err == nil {
		d.own, err = d.tx.Prepare("INSERT INTO own VALUES (?, ?, ?, ?, ?, ?, ?)")
	}
	if err == nil {
		d.site, err = d.tx.Prepare("INSERT INTO sites VALUES (?, ?, ?, ?, ?, ?, ?)")
	}
	if err != nil {
		d.close()
		return nil, err
	}
	return d, nil
}

func (d *draft) close() {
	if d.tx != nil {
		_ = d.tx.Rollback() // It may have been committed.
	}
	_, _ = d.db.Close(), os.Remove(d.path) // Scratch is swept.
}

// add releases a group. A restated edition takes every table from the first, so that no difference between them tells of
// another partner, or of a customer's hour, product or band.
func (d *draft) add(values []string, g *indicator.Group) error {
	id := fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q%q", d.about.GroupBy, values)))
	comparable, err := g.Release(func(own indicator.Own) (err error) {
		if d.first != nil {
			own.Tables, err = d.first.tablesIfUnchanged(own, id)
		}
		return cmp.Or(err, d.addOwn(own, id))
	})
	switch {
	case err != nil:
		return err
	case d.first != nil:
		comparable = indicator.Comparable{}
		err = d.first.db.QueryRow("SELECT total, tables FROM comparable WHERE id = ?", id).Scan(stored{&comparable.Total}, stored{&comparable.Tables})
		if err != nil && !errors.Is(err, sql.ErrNoRows) {
			return err
		}
	case slices.Contains(values, ""):
		// Sites of an unknown area or kind are not comparable.
		comparable = indicator.Comparable{}
	}
	if d.Groups++; comparable.Total != nil {
		d.Compared++
	}
	_, err = d.tx.Exec("INSERT INTO comparable VALUES (?, ?, ?, ?)", id, stored{values}, stored{comparable.Total}, stored{comparable.Tables})
	return err
}

// tablesIfUnchanged returns a partner's own tables if they still break its total down, and otherwise none.
func (f *File) tablesIfUnchanged(own indicator.Own, id string) (t indicator.Tables, err error) {
	err = f.db.QueryRow("SELECT tables FROM own WHERE partner = ? AND id = ? AND sales = ? AND count = ?", own.Partner, id, own.Total.Sales, own.Total.Count).Scan(stored{&t})
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	return t, err
}

func (d *draft) addOwn(own indicator.Own, id string) error {
	d.partners[own.Partner] = true
	d.Partners, d.Sites, d.Sales = len(d.partners), d.Sites+len(own.Sites), d.Sales+own.Total.Count
	_, err := d.own.Exec(own.Partner, id, len(own.Sites), own.Total.Sales, own.Total.Count, own.Total.Machines, stored{own.Tables})
	for place, s := range own.Sites {
		if err == nil {
			_, err = d.site.Exec(own.Partner, id, place, s.Name, s.Sales, s.Count, s.Machines)
		}
	}
	return err
}

// finish completes the file.
func (d *draft) finish() error {
	_, err1 := d.tx.Exec("INSERT INTO about VALUES (?)", stored{d.about})
	_, err2 := d.tx.Exec(indexes)
	return cmp.Or(err1, err2, d.tx.Commit())
}
