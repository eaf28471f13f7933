package store

import (
	"cmp"
	"database/sql"
	"unsafe"

	"github.com/nayose-mdm/nayose/domain/model"
)

// HasMore reports whether an entity has given out more than n IDs, at the cost of counting no further.
func (t *Tx) HasMore(entity string, n int64) (more bool, err error) {
	err = t.query("SELECT id FROM goldens WHERE entity = ? LIMIT 1 OFFSET ?", []any{entity, n}, func(*sql.Rows) error {
		more = true
		return nil
	})
	return more, err
}

// Roll is List, in no order, for a caller that needs only IDs, numbers, scopes, keys and the values of some attributes.
// A version and its texts last only until take returns.
func (t *Tx) Roll(entity string, attributes []string, take func(*Version)) error {
	var outline, body sql.RawBytes
	var number, id int64
	v, values := new(Version), new([8][4]model.Value)
	borrowed := func(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
	return t.query("SELECT v.id, g.id, v.outline, v.body"+fromCurrent+"g.entity = ? AND g.status <> 2", []any{entity}, func(rows *sql.Rows) error {
		if err := rows.Scan(&number, &id, &outline, &body); err != nil {
			return err
		}
		*v = Version{Golden: model.Golden{ID: model.GoldenID(id)}, Number: number}
		err := v.decodeOutline(borrowed(outline))
		for i, member := range v.Members[:min(len(v.Members), len(values))] {
			member.Values = values[i][:0]
		}
		if err := cmp.Or(err, v.decodeBody(borrowed(body), attributes)); err != nil {
			return err
		}
		take(v)
		return nil
	})
}
