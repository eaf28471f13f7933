// Package release works out each month's indicators for site owners, and keeps them for good. A month is released once,
// because two readings of it would differ by whatever came between them, however few contributed to that.
//
// An edition is one blob, a SQLite file, which holds only what has passed disclosure control.
package release

import (
	"context"
	"crypto/rand"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	_ "github.com/mattn/go-sqlite3" // The driver of editions.

	"github.com/nayose-mdm/nayose/domain/disclosure"
	"github.com/nayose-mdm/nayose/domain/indicator"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
)

// Folder holds the editions.
const Folder = "partners"

const format = 1

// An Edition is a month as it was released or, from the second on, restated.
type Edition struct {
	// Month is written as YYYY-MM.
	Month  string
	Number int
}

func (e Edition) key() string { return fmt.Sprintf("%s/%s/%d.sqlite", Folder, e.Month, e.Number) }

var editionKey = regexp.MustCompile(`^` + Folder + `/(\d{4}-\d\d)/(\d+)\.sqlite$`)

// Newest returns each released month's newest edition, the latest month first.
func Newest(ctx context.Context, blobs blob.Folder) (editions []Edition, err error) {
	newest := map[string]int{}
	err = blobs.List(ctx, Folder, func(e blob.Entry) error {
		parts := editionKey.FindStringSubmatch(e.Key)
		if parts == nil {
			return nil
		}
		number, err := strconv.Atoi(parts[2])
		newest[parts[1]] = max(newest[parts[1]], number)
		return err
	})
	for month, number := range newest {
		editions = append(editions, Edition{month, number})
	}
	slices.SortFunc(editions, func(a, b Edition) int { return strings.Compare(b.Month, a.Month) })
	return editions, err
}

// About says what an edition was made from and under. The configuration may have changed since.
type About struct {
	Format int
	Edition
	Revision model.Revision
	// ReleasedAt is when the first edition was made, and RestatedAt when this one was, if it is another.
	ReleasedAt, RestatedAt time.Time
	Currency               string
	Places                 int32
	GroupBy                []string
	Bands                  map[string][]string
	ReturningMonths        int
	Withhold               disclosure.Rules
}

// A File is an open edition. It must be closed.
type File struct {
	About
	ctx     context.Context
	db      *sql.DB
	scratch string
}

func connect(path, options string) (*sql.DB, error) {
	db, err := sql.Open("sqlite3", "file:"+(&url.URL{Path: path}).EscapedPath()+"?"+options)
	if err == nil {
		db.SetMaxOpenConns(1)
	}
	return db, err
}

// Open opens an edition.
func Open(ctx context.Context, blobs blob.Folder, e Edition) (*File, error) {
	f := &File{ctx: ctx, scratch: blobs.Scratch("edition-" + rand.Text())}
	path, err := blobs.Local(ctx, e.key(), f.scratch)
	if err == nil {
		f.db, err = connect(path, "mode=ro&immutable=1")
	}
	if err != nil {
		return nil, errors.Join(err, os.RemoveAll(f.scratch))
	}
	if err = f.db.QueryRowContext(ctx, "SELECT body FROM about").Scan(stored{&f.About}); err == nil && f.Format != format {
		err = fmt.Errorf("it has the format %d, which needs a newer nayose", f.Format)
	}
	if err != nil {
		f.Close()
		return nil, fmt.Errorf("reading %s: %w", blobs.Path(e.key()), err)
	}
	return f, nil
}

// Close closes the file.
func (f *File) Close() { _, _ = f.db.Close(), os.RemoveAll(f.scratch) } // Nothing was written, and scratch is swept.

// stored is a value in a column of JSON.
type stored struct{ value any }

func (s stored) Scan(column any) error {
	text, _ := column.([]byte)
	return json.Unmarshal(text, s.value)
}

func (s stored) Value() (driver.Value, error) { return json.Marshal(s.value) }

// A Group is a partner's sites among those that they are compared with.
type Group struct {
	// ID is the same in every month, and Values are those of About.GroupBy.
	ID     string
	Values []string
	Sites  int
	Own    indicator.Trade
	// Comparable is nil if it is withheld.
	Comparable *indicator.Trade
}

// Groups returns the groups in which a partner had payments, best first.
func (f *File) Groups(partner string) ([]Group, error) {
	return all(f, func(g *Group) []any {
		return []any{&g.ID, stored{&g.Values}, stored{&g.Comparable}, &g.Sites, &g.Own.Sales, &g.Own.Count, &g.Own.Machines}
	}, "SELECT id, g.names, g.total, o.sites, o.sales, o.count, o.machines FROM own o JOIN comparable g USING (id) WHERE partner = ? ORDER BY o.sales DESC, id", partner)
}

// Total returns a partner's sales and their number, in all groups.
func (f *File) Total(partner string) (t indicator.Trade, err error) {
	err = f.db.QueryRowContext(f.ctx, "SELECT coalesce(sum(sales), 0), coalesce(sum(count), 0) FROM own WHERE partner = ?", partner).Scan(&t.Sales, &t.Count)
	return t, err
}

// Breakdowns are a group's tables for one partner.
type Breakdowns struct{ Own, Comparable indicator.Tables }

// Breakdowns returns the tables of one of a partner's groups.
func (f *File) Breakdowns(partner, group string) (b Breakdowns, err error) {
	err = f.db.QueryRowContext(f.ctx, "SELECT o.tables, g.tables FROM own o JOIN comparable g USING (id) WHERE partner = ? AND id = ?", partner, group).
		Scan(stored{&b.Own}, stored{&b.Comparable})
	return b, err
}

// Sites returns up to limit of a partner's sites in a group, best first, after so many.
func (f *File) Sites(partner, group string, offset, limit int) ([]indicator.Site, error) {
	return all(f, func(s *indicator.Site) []any { return []any{&s.Name, &s.Sales, &s.Count, &s.Machines} },
		"SELECT name, sales, count, machines FROM sites WHERE partner = ? AND id = ? AND place >= ? ORDER BY place LIMIT ?", partner, group, offset, limit)
}

func all[T any](f *File, columns func(*T) []any, query string, args ...any) (found []T, err error) {
	rows, err := f.db.QueryContext(f.ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var one T
		if err := rows.Scan(columns(&one)...); err != nil {
			return nil, err
		}
		found = append(found, one)
	}
	return found, rows.Err()
}
