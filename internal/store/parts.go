package store

import (
	"database/sql"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Part is one Parquet file of the ledger: movements of one feed, day and class.
type Part struct {
	Path string
	// LoadID is zero for a compacted part, whose lines name their loads.
	LoadID   model.LoadID
	Feed     string
	Day      model.Date
	WriteOff bool
	Total    int64
	// Least and Greatest are the Bounds of its line IDs. Least is blank if they are unknown.
	Least, Greatest string
}

// Bound returns a text that sorts as a line ID does: without its leading zeros, by length and then by bytes. Long IDs
// that start alike share one.
func Bound(id string) string {
	id = strings.TrimLeft(id, "0")
	sized := binary.BigEndian.AppendUint16(make([]byte, 0, 66), uint16(min(len(id), math.MaxUint16)))
	return hex.EncodeToString(append(sized, id[:min(len(id), 64)]...))
}

// MeetsAny reports whether the part could hold an ID that has one of some sorted bounds.
func (p *Part) MeetsAny(bounds []string) bool {
	i, _ := slices.BinarySearch(bounds, p.Least)
	return i < len(bounds) && bounds[i] <= p.Ceiling()
}

// Meets reports whether the part could hold an ID between two bounds.
func (p *Part) Meets(least, greatest string) bool { return p.Least <= greatest && least <= p.Ceiling() }

// Ceiling is Greatest or, if that is unknown, a text above every bound.
func (p *Part) Ceiling() string {
	if p.Least == "" {
		return "~"
	}
	return p.Greatest
}

// SmallPart is the number of lines below which a load's part may be compacted.
const SmallPart = 10_000

// A Pile is one day's large parts of one load or, with no load, all the day's other parts. Compacting leaves every
// line in its pile.
type Pile struct {
	Feed string
	Day  model.Date
	Load model.LoadID
}

// Pile returns the part's pile.
func (p *Part) Pile() Pile {
	if p.Total < SmallPart {
		return Pile{p.Feed, p.Day, 0}
	}
	return Pile{p.Feed, p.Day, p.LoadID}
}

// A ListedPart is a part with what the manifest knows of it.
type ListedPart struct {
	Part
	// Checked says that its IDs were compared with those of every part that came before it.
	Checked bool
	// Oldest and Newest are the Ranks of its loads.
	Oldest, Newest string
	// Mark stands for the readings that it holds. That of a compacted part is the sum of those that went into it.
	Mark int64
	// File and Undone are its load's.
	File   string
	Undone bool
}

// Rank returns a text that sorts as the load does in its source's time.
func (l *Load) Rank() string {
	return fmt.Sprintf("%016x%016x%.15s", uint64(l.SourceTime)^1<<63, uint64(l.Sequence)^1<<63, l.Hash)
}

// List returns one of the load's parts as the manifest gives it.
func (l *Load) List(p Part) *ListedPart {
	rank := l.Rank()
	return &ListedPart{Part: p, Oldest: rank, Newest: rank, Mark: int64(xxh3.HashString(p.Path)), File: l.File, Undone: l.Undone}
}

// SaveParts makes parts a load's share of the ledger, in place of any that it had.
func (t *Tx) SaveParts(load model.LoadID, parts []Part, checked bool) error {
	for _, statement := range []string{
		"DELETE FROM parts WHERE load_id = ?",
		`INSERT INTO voids SELECT p.feed, p.path, s.load_id FROM shares s
			JOIN parts p ON p.feed = s.feed AND p.day = s.day AND p.write_off = s.write_off AND p.load_id + 0 = 0
			WHERE s.load_id = ? ON CONFLICT DO NOTHING`,
		"DELETE FROM shares WHERE load_id = ?",
	} {
		if err := t.run(statement, int64(load)); err != nil {
			return err
		}
	}
	listed := make([]*ListedPart, len(parts))
	for i, part := range parts {
		listed[i] = &ListedPart{Part: part, Checked: checked}
	}
	return t.addParts(listed)
}

func (t *Tx) addParts(parts []*ListedPart) error {
	return write(t, "INSERT INTO parts (path, load_id, feed, day, write_off, total, least_id, greatest_id, checked, oldest, newest, mark) VALUES ...",
		12, parts, func(args []any, p *ListedPart) []any {
			return append(args, p.Path, int64(p.LoadID), p.Feed, int64(p.Day), p.WriteOff, p.Total, p.Least, p.Ceiling(), p.Checked, p.Oldest, p.Newest, p.Mark)
		})
}

// forgetParts takes all of a feed's parts out of the manifest.
func (t *Tx) forgetParts(feed string) error {
	errs := []error{t.db.Exec("DELETE FROM clashes WHERE feed = ? OR other_feed = ?", feed, feed).Error}
	for _, table := range []string{"parts", "shares", "voids", "issues"} {
		errs = append(errs, t.db.Exec("DELETE FROM "+table+" WHERE feed = ?", feed).Error)
	}
	return errors.Join(errs...)
}

func (t *Tx) listedParts(where string, args ...any) (parts []*ListedPart, err error) {
	err = t.query(`SELECT p.path, p.load_id, p.feed, p.day, p.write_off, p.total, p.least_id, p.greatest_id, p.checked, p.oldest, p.newest, p.mark,
		coalesce(l.file, ''), coalesce(l.undone, FALSE), coalesce(l.source_time, 0), coalesce(l.sequence, 0), coalesce(l.hash, '')
		FROM parts p LEFT JOIN loads l ON l.id = p.load_id WHERE `+where, args, func(rows *sql.Rows) error {
		var l Load
		p := &ListedPart{}
		err := rows.Scan(&p.Path, &p.LoadID, &p.Feed, &p.Day, &p.WriteOff, &p.Total, &p.Least, &p.Greatest, &p.Checked, &p.Oldest, &p.Newest, &p.Mark,
			&l.File, &l.Undone, &l.SourceTime, &l.Sequence, &l.Hash)
		if checked := p.Checked; p.LoadID != 0 {
			p = l.List(p.Part)
			p.Checked = checked
		}
		parts = append(parts, p)
		return err
	})
	return parts, err
}

func lastDay(days model.Period) int64 {
	if days.To == 0 {
		return int64(model.LastDate)
	}
	return int64(days.To)
}

// PartsOn returns a feed's parts of some days, those of undone loads too.
func (t *Tx) PartsOn(feed string, days model.Period) ([]*ListedPart, error) {
	return t.listedParts("p.feed = ? AND p.day BETWEEN ? AND ? ORDER BY p.day, p.path", feed, int64(days.From), lastDay(days))
}

// PartsMeeting returns up to limit of a feed's parts of some days that could hold an ID between two bounds.
func (t *Tx) PartsMeeting(feed string, days model.Period, least, greatest string, limit int) ([]*ListedPart, error) {
	// The sum keeps the query on the index of IDs, where rising IDs find nothing at once.
	return t.listedParts("p.feed = ? AND p.greatest_id >= ? AND p.least_id <= ? AND p.day + 0 BETWEEN ? AND ? LIMIT ?",
		feed, least, greatest, int64(days.From), lastDay(days), int64(limit))
}

// UncheckedParts returns those of a feed's parts that are not checked, in the order of their loads.
func (t *Tx) UncheckedParts(feed string) ([]*ListedPart, error) {
	return t.listedParts("p.feed = ? AND NOT p.checked ORDER BY p.load_id", feed)
}

// Parts returns what each load of some feeds has in the ledger, undone ones too. What it has in compacted parts has no
// path.
func (t *Tx) Parts(feeds ...string) ([]Part, error) {
	return all[Part](t.db.Raw(`SELECT path, load_id, feed, day, write_off, total, least_id AS least, greatest_id AS greatest
		FROM parts WHERE feed IN ? AND load_id <> 0
		UNION ALL SELECT '', load_id, feed, day, write_off, total, '', '' FROM shares WHERE feed IN ? ORDER BY day, path`, feeds, feeds))
}

// HasLines reports whether a load has any lines in the ledger.
func (t *Tx) HasLines(load model.LoadID) (has bool, err error) {
	err = t.db.Raw("SELECT EXISTS (SELECT 1 FROM parts WHERE load_id = ?) OR EXISTS (SELECT 1 FROM shares WHERE load_id = ?)", load, load).Scan(&has).Error
	return has, err
}

// A Clash is two piles, or one twice, in which two loads have a line ID in common.
type Clash [2]Pile

// AddClashes records clashes.
func (t *Tx) AddClashes(clashes []Clash) error {
	var rows []Clash
	for _, c := range clashes {
		rows = append(rows, c, Clash{c[1], c[0]})
	}
	return write(t, "INSERT INTO clashes VALUES ... ON CONFLICT DO NOTHING", 6, rows, func(args []any, c Clash) []any {
		return append(args, c[0].Feed, int64(c[0].Day), int64(c[0].Load), c[1].Feed, int64(c[1].Day), int64(c[1].Load))
	})
}

// Clashes returns the clashes whose first piles are of a feed and some days.
func (t *Tx) Clashes(feed string, days model.Period) (map[Clash]bool, error) {
	found := map[Clash]bool{}
	return found, t.query("SELECT day, load_id, other_feed, other_day, other_load FROM clashes WHERE feed = ? AND day BETWEEN ? AND ?",
		[]any{feed, int64(days.From), lastDay(days)}, func(rows *sql.Rows) error {
			c := Clash{{Feed: feed}}
			err := rows.Scan(&c[0].Day, &c[0].Load, &c[1].Feed, &c[1].Day, &c[1].Load)
			found[c] = true
			return err
		})
}

// Voids returns, by path, the loads whose lines in a feed's compacted parts are void.
func (t *Tx) Voids(feed string) (map[string][]model.LoadID, error) {
	found := map[string][]model.LoadID{}
	return found, t.query("SELECT path, load_id FROM voids WHERE feed = ? ORDER BY path, load_id", []any{feed}, func(rows *sql.Rows) error {
		var path string
		var load model.LoadID
		err := rows.Scan(&path, &load)
		found[path] = append(found[path], load)
		return err
	})
}

// UndoneLoads returns the IDs of a feed's undone loads, in order.
func (t *Tx) UndoneLoads(feed string) (ids []model.LoadID, err error) {
	err = t.db.Raw("SELECT id FROM loads WHERE feed = ? AND undone ORDER BY id + 0", feed).Scan(&ids).Error
	return ids, err
}

// SaveIssue records what a load's name shares with those of the files that it replaces.
func (t *Tx) SaveIssue(load *Load, issue string) error {
	return t.db.Exec("INSERT INTO issues VALUES (?, ?, ?) ON CONFLICT DO NOTHING", load.ID, load.Feed, issue).Error
}

// NewestIssue returns the newest load of an issue that is not undone, or nil.
func (t *Tx) NewestIssue(feed, issue string) (*Load, error) {
	return first[Load](t.db.Where("id IN (SELECT load_id FROM issues WHERE feed = ? AND issue = ?) AND NOT undone", feed, issue).
		Order("source_time DESC, sequence DESC, hash DESC"))
}

// Uncounted is a load's count of repeated lines until its parts have been checked.
const Uncounted = -1
