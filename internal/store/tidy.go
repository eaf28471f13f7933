package store

import (
	"database/sql"
	"errors"
	"slices"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Amend commits changes of the ledger's upkeep. They change no line that stands, so they make no revision.
func (t *Tx) Amend() error {
	if err := t.db.Exec("UPDATE head SET revision = revision - 1").Error; err != nil {
		return err
	}
	return t.sql.Commit()
}

func appendPath(args []any, p *ListedPart) []any { return append(args, p.Path) }

// Names reports whether the manifest still names all of some parts.
func (t *Tx) Names(parts []*ListedPart) (bool, error) {
	named := 0
	err := among(t, "SELECT 1 FROM parts WHERE path IN (...)", nil, parts, appendPath, func(*sql.Rows) error {
		named++
		return nil
	})
	return named == len(parts), err
}

// SaveBounds stores the bounds of a part's IDs.
func (t *Tx) SaveBounds(p *ListedPart) error {
	return t.db.Exec("UPDATE parts SET least_id = ?, greatest_id = ? WHERE path = ?", p.Least, p.Greatest, p.Path).Error
}

// UnboundedParts returns those of a feed's parts whose bounds are unknown.
func (t *Tx) UnboundedParts(feed string) ([]*ListedPart, error) {
	return t.listedParts("p.feed = ? AND p.greatest_id = '~'", feed)
}

// MarkChecked notes that parts have been compared with all that came before them.
func (t *Tx) MarkChecked(parts []*ListedPart) error {
	return inBatches(t, "UPDATE parts SET checked = TRUE WHERE path IN (...)", "?", keysPerQuery, nil, parts, appendPath, t.execute)
}

// Repeats counts the lines of a load whose IDs earlier loads had, and those of them that say the same.
type Repeats struct{ Lines, Unchanged int64 }

// CountRepeats completes the accounts of those of some loads that are Uncounted.
func (t *Tx) CountRepeats(loads []model.LoadID, counts map[model.LoadID]Repeats) error {
	for load, n := range counts {
		err := t.db.Exec("UPDATE loads SET repeated = ?, unchanged = unchanged + ?, applied = applied - ? WHERE id = ? AND repeated < 0",
			n.Lines, n.Unchanged, n.Unchanged, load).Error
		if err != nil {
			return err
		}
	}
	return inBatches(t, "UPDATE loads SET repeated = 0 WHERE repeated < 0 AND id IN (...)", "?", keysPerQuery, nil, loads, appendID, t.execute)
}

// CrowdedDays returns the days on which a feed has at least so many small, checked parts of one class.
func (t *Tx) CrowdedDays(feed string, parts int) (days []model.Date, err error) {
	err = t.db.Raw("SELECT day FROM parts WHERE feed = ? AND load_id + 0 <> 0 AND total < ? AND checked GROUP BY day, write_off HAVING count(*) >= ? ORDER BY day",
		feed, SmallPart, parts).Scan(&days).Error
	return slices.Compact(days), err
}

// Merge puts a compacted part in the place of those that it was made from.
func (t *Tx) Merge(from []*ListedPart, into *ListedPart) error {
	type share struct {
		load  model.LoadID
		total int64
	}
	totals := map[model.LoadID]int64{}
	for _, p := range from {
		totals[p.LoadID] += p.Total
	}
	var shares []share
	for load, total := range totals {
		if load != 0 {
			shares = append(shares, share{load, total})
		}
	}
	return errors.Join(
		inBatches(t, "DELETE FROM parts WHERE path IN (...)", "?", keysPerQuery, nil, from, appendPath, t.execute),
		inBatches(t, "DELETE FROM voids WHERE feed = ? AND path IN (...)", "?", keysPerQuery, []any{into.Feed}, from, appendPath, t.execute),
		t.addParts([]*ListedPart{into}),
		write(t, "INSERT INTO shares VALUES ... ON CONFLICT (load_id, day, write_off) DO UPDATE SET total = shares.total + excluded.total", 5, shares,
			func(args []any, s share) []any {
				return append(args, int64(s.load), int64(into.Day), into.WriteOff, into.Feed, s.total)
			}),
	)
}

// NoteStrays takes the paths of files under the ledger's folder, and returns since when each that the manifest does not
// name has been known to be so. It forgets the strays that are not among them.
func (t *Tx) NoteStrays(paths []string, now time.Time) (map[string]time.Time, error) {
	strays := make(map[string]time.Time, len(paths))
	for _, path := range paths {
		strays[path] = time.Time{}
	}
	var gone, found []string
	err := t.query("SELECT path, 0 FROM parts UNION ALL SELECT path, since FROM strays ORDER BY 2", nil, func(rows *sql.Rows) error {
		var path string
		var since int64
		err := rows.Scan(&path, &since)
		switch _, there := strays[path]; {
		case since == 0:
			delete(strays, path)
		case there:
			strays[path] = time.Unix(since, 0)
		default:
			gone = append(gone, path)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	for path, since := range strays {
		if since.IsZero() {
			strays[path], found = now, append(found, path)
		}
	}
	return strays, errors.Join(
		inBatches(t, "DELETE FROM strays WHERE path IN (...)", "?", keysPerQuery, nil, gone, appendText, t.execute),
		write(t, "INSERT INTO strays VALUES ...", 2, found, func(args []any, path string) []any { return append(args, path, now.Unix()) }),
	)
}
