package store

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
)

// An EventKind says how a version came about.
type EventKind string

// The kinds.
const (
	Created EventKind = "created"
	// Updated has as related the IDs from which it took members, if any.
	Updated EventKind = "updated"
	// Merged has no members, and as related the ID that it now leads to.
	Merged EventKind = "merged"
	// Split starts, or starts again, an ID whose members left the related ones.
	Split   EventKind = "split"
	Retired EventKind = "retired"
	// Removed has no members, because their loads were undone.
	Removed EventKind = "removed"
)

// A Version is a golden record as one revision left it. Versions are never updated.
type Version struct {
	model.Golden
	// Number grows with every version, in the order of revisions, and Previous is that of the record's last, or zero.
	Number, Previous int64
	Revision         model.Revision
	Entity           string
	Kind             EventKind
	Related          []model.GoldenID
	// Anchor is the source record that the ID follows. It is set only on a record's current version.
	Anchor model.RecordID
}

// The statuses of a row in goldens.
const (
	statusLive = iota
	statusRetired
	statusDormant
)

const (
	fromCurrent    = " FROM goldens g JOIN versions v ON v.id = g.version WHERE "
	selectCurrent  = "SELECT v.id, v.golden_id, v.revision, v.previous, v.outline, v.body, g.anchor" + fromCurrent
	selectVersions = "SELECT v.id, v.golden_id, v.revision, v.previous, v.outline, v.body, 0 FROM versions v WHERE "
)

func scanVersion(take func(*Version)) func(*sql.Rows) error { return scanVersionWith(nil, take) }

func scanVersionWith(attributes []string, take func(*Version)) func(*sql.Rows) error {
	var golden, revision, anchor int64
	var outline, body string
	return func(rows *sql.Rows) error {
		v := &Version{}
		if err := rows.Scan(&v.Number, &golden, &revision, &v.Previous, &outline, &body, &anchor); err != nil {
			return err
		}
		v.ID, v.Revision, v.Anchor = model.GoldenID(golden), model.Revision(revision), model.RecordID(anchor)
		if err := cmp.Or(v.decodeOutline(outline), v.decodeBody(body, attributes)); err != nil {
			return err
		}
		take(v)
		return nil
	}
}

func distinct(ids []model.GoldenID) []model.GoldenID {
	ids = slices.Clone(ids)
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Goldens passes the current versions of the given IDs, which may repeat, to take.
func (t *Tx) Goldens(ids []model.GoldenID, take func(*Version)) error {
	return t.GoldensWith(nil, ids, take)
}

// GoldensWith is Goldens for a caller that needs the values of only some attributes. Nil stands for all.
func (t *Tx) GoldensWith(attributes []string, ids []model.GoldenID, take func(*Version)) error {
	return among(t, selectCurrent+"g.id IN (...)", nil, distinct(ids), appendID, scanVersionWith(attributes, take))
}

// Dormant passes to take the IDs without members that are anchored on the given records.
func (t *Tx) Dormant(anchors []model.RecordID, take func(*Version)) error {
	return among(t, selectCurrent+"g.status = 2 AND g.anchor IN (...)", nil, anchors, appendID, scanVersion(take))
}

// List passes the current versions of all an entity's records that have members to take, which must not use the
// transaction.
func (t *Tx) List(entity string, take func(*Version)) error {
	return t.query(selectCurrent+"g.entity = ? AND g.status <> 2 ORDER BY g.id", []any{entity}, scanVersion(take))
}

// Census counts an entity's records in each scope.
func (t *Tx) Census(entity string, withRetired bool) (map[model.Scope]int, error) {
	status, counts := statusLive, map[model.Scope]int{}
	if withRetired {
		status = statusRetired
	}
	return counts, t.query("SELECT bottler, branch, count(*) FROM goldens WHERE entity = ? AND status <= ? GROUP BY bottler, branch",
		[]any{entity, status}, func(rows *sql.Rows) error {
			var scope model.Scope
			var n int
			err := rows.Scan(&scope.Bottler, &scope.Branch, &n)
			counts[scope] = n
			return err
		})
}

// GoldensAt passes the versions that the given IDs had at a revision to take.
func (t *Tx) GoldensAt(revision model.Revision, ids []model.GoldenID, take func(*Version)) error {
	if revision == t.Head.Revision {
		return t.Goldens(ids, take)
	}
	return among(t, selectVersions+`v.id IN (SELECT (SELECT h.id FROM versions h WHERE h.golden_id = g.id AND h.revision <= ?
		ORDER BY h.revision DESC LIMIT 1) FROM goldens g WHERE g.id IN (...))`, []any{int64(revision)}, distinct(ids), appendID, scanVersion(take))
}

// KeysAt is GoldensAt for a caller that needs only IDs, scopes and keys.
func (t *Tx) KeysAt(revision model.Revision, ids []model.GoldenID, take func(*Version)) error {
	if revision != t.Head.Revision {
		return t.GoldensAt(revision, ids, take)
	}
	var id int64
	var outline string
	return among(t, "SELECT g.id, v.outline"+fromCurrent+"g.id IN (...)", nil, distinct(ids), appendID, func(rows *sql.Rows) error {
		v := &Version{}
		if err := cmp.Or(rows.Scan(&id, &outline), v.decodeOutline(outline)); err != nil {
			return err
		}
		v.ID = model.GoldenID(id)
		take(v)
		return nil
	})
}

// Histories passes every version of an entity's records in a range of IDs to take, in the order of those.
func (t *Tx) Histories(entity string, first, last model.GoldenID, take func(*Version)) error {
	return t.query(selectVersions+"v.golden_id IN (SELECT id FROM goldens WHERE entity = ? AND id BETWEEN ? AND ?) ORDER BY v.golden_id",
		[]any{entity, int64(first), int64(last)}, scanVersion(take))
}

// Versions passes the versions with the given numbers to take.
func (t *Tx) Versions(numbers []int64, take func(*Version)) error {
	return among(t, selectVersions+"v.id IN (...)", nil, numbers, appendID, scanVersion(take))
}

// VersionsAfter passes to take, in order, up to limit versions that follow a number.
func (t *Tx) VersionsAfter(number int64, limit int, take func(*Version)) error {
	return t.query(selectVersions+"v.id > ? ORDER BY v.id LIMIT ?", []any{number, limit}, scanVersion(take))
}

// History passes to take, newest first, up to limit of a golden record's versions from a revision back.
func (t *Tx) History(id model.GoldenID, from model.Revision, limit int, take func(*Version)) error {
	return t.query(selectVersions+"v.golden_id = ? AND v.revision <= ? ORDER BY v.revision DESC LIMIT ?",
		[]any{int64(id), int64(from), limit}, scanVersion(take))
}

// SaveVersions numbers and stores new versions, and makes each its record's current one.
func (t *Tx) SaveVersions(versions []*Version) error {
	for _, v := range versions {
		t.Head.LastVersion++
		v.Number, v.Revision = t.Head.LastVersion, t.Head.Revision
	}
	var bodies []byte
	err := writeMany(t, "INSERT INTO versions (id, golden_id, revision, previous, outline, body) VALUES ...", 6, versions, func(args []any, v *Version) []any {
		if len(args) == 0 {
			bodies = bodies[:0]
		}
		start := len(bodies)
		bodies = appendOutline(bodies, v)
		middle := len(bodies)
		bodies = appendBody(bodies, v)
		return append(args, v.Number, int64(v.ID), int64(v.Revision), v.Previous, bodies[start:middle], bodies[middle:])
	})
	if err != nil {
		return err
	}
	return writeMany(t, `INSERT INTO goldens (id, entity, anchor, version, status, bottler, branch) VALUES ...
		ON CONFLICT (id) DO UPDATE SET anchor = excluded.anchor, version = excluded.version, status = excluded.status,
		bottler = excluded.bottler, branch = excluded.branch`, 7, versions, func(args []any, v *Version) []any {
		status := statusLive
		if len(v.Members) == 0 {
			status = statusDormant
		} else if v.Retired() {
			status = statusRetired
		}
		return append(args, int64(v.ID), v.Entity, int64(v.Anchor), v.Number, int64(status), v.Scope.Bottler, v.Scope.Branch)
	})
}

// Reanchor makes the pins, and the IDs without members, that followed one record follow another.
func (t *Tx) Reanchor(entity string, from, to model.RecordID) error {
	if err := t.db.Exec("UPDATE decisions SET record_id = ? WHERE entity = ? AND record_id = ? AND kind = ?", to, entity, from, Pinned).Error; err != nil {
		return err
	}
	return t.db.Exec("UPDATE goldens SET anchor = ? WHERE status = 2 AND anchor = ?", to, from).Error
}

// Resolve returns, for each of an entity's IDs, its current version or that of the record to which it now leads.
// An unknown ID and a tombstone have none.
func (t *Tx) Resolve(entity string, ids []model.GoldenID) (map[model.GoldenID]*Version, error) {
	found := make(map[model.GoldenID]*Version, len(ids))
	led := map[model.RecordID][]model.GoldenID{}
	var anchors []model.RecordID
	err := t.Goldens(ids, func(v *Version) {
		if v.Entity == entity && len(v.Members) > 0 {
			found[v.ID] = v
		} else if v.Entity == entity {
			led[v.Anchor], anchors = append(led[v.Anchor], v.ID), append(anchors, v.Anchor)
		}
	})
	if err != nil || anchors == nil {
		return found, err
	}
	var targets []model.GoldenID
	if err := t.Records(anchors, func(r Record) { targets = append(targets, r.Golden) }); err != nil {
		return nil, err
	}
	return found, t.Goldens(targets, func(v *Version) {
		for _, member := range v.Members {
			for _, id := range led[member.ID] {
				found[id] = v
			}
		}
	})
}
