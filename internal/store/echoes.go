package store

import (
	"cmp"
	"database/sql"
	"maps"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/wire"
)

func appendOrigins(dst []byte, origins []model.Origin) []byte {
	dst = wire.AppendInt(dst, len(origins))
	for _, origin := range origins {
		dst = wire.AppendText(wire.AppendText(dst, origin.Source), origin.Attribute)
	}
	return dst
}

func decodeOrigins(d *wire.Decoder) (origins []model.Origin) {
	for range d.Len() {
		origins = append(origins, model.Origin{Source: d.Text(), Attribute: d.Text()})
	}
	return origins
}

// appendEchoes appends nothing for records that have no echo, so their bytes and digests are as if there were no such thing.
func appendEchoes(dst []byte, records ...*model.SourceRecord) []byte {
	if !slices.ContainsFunc(records, func(r *model.SourceRecord) bool { return len(r.Echoes) > 0 }) {
		return dst
	}
	for _, r := range records {
		dst = wire.AppendInt(dst, len(r.Echoes))
		for _, echo := range r.Echoes {
			dst = wire.AppendText(wire.AppendInt(wire.AppendText(dst, echo.Attribute), echo.From), echo.Text)
			dst = appendOrigins(wire.AppendInt(wire.AppendInt(dst, echo.Load), echo.Changed), echo.Origins)
		}
	}
	return dst
}

func decodeEchoes(d *wire.Decoder, records []*model.SourceRecord) {
	if d.Rest == "" {
		return
	}
	for _, r := range records {
		for range d.Len() {
			value := model.Value{Attribute: d.Text(), From: model.Date(d.Int()), Text: d.Text(), Load: model.LoadID(d.Int()), Changed: d.Int()}
			r.Echoes = append(r.Echoes, model.Echo{Value: value, Origins: decodeOrigins(d)})
		}
	}
}

// Writings returns the writings of some of an entity's records, oldest first. It asks for their IDs only if the entity
// has any.
func (t *Tx) Writings(entity string, ids func() []model.RecordID) (map[model.RecordID][]model.Writing, error) {
	var found map[model.RecordID][]model.Writing
	err := t.query("SELECT 1 FROM writings WHERE entity = ? LIMIT 1", []any{entity}, func(*sql.Rows) error {
		found = map[model.RecordID][]model.Writing{}
		return nil
	})
	if found == nil {
		return nil, err
	}
	return found, among(t, `SELECT record_id, revision, attribute, value, origins, written_at, known_at, again FROM writings
		WHERE entity = ? AND record_id IN (...) ORDER BY record_id, revision`, []any{entity}, ids(), appendID, func(rows *sql.Rows) error {
		var id model.RecordID
		var w model.Writing
		var origins wire.Decoder
		err := rows.Scan(&id, &w.Revision, &w.Attribute, &w.Text, &origins.Rest, &w.At, &w.After, &w.Again)
		w.Origins = decodeOrigins(&origins)
		found[id] = append(found[id], w)
		return cmp.Or(err, origins.Err)
	})
}

// SaveWritings stores new writings, and the new time of those that were sent again.
func (t *Tx) SaveWritings(entity string, writings map[model.RecordID][]model.Writing) error {
	type row struct {
		id model.RecordID
		*model.Writing
	}
	var rows []row
	for _, id := range slices.Sorted(maps.Keys(writings)) {
		for i := range writings[id] {
			rows = append(rows, row{id, &writings[id][i]})
		}
	}
	return write(t, `INSERT INTO writings (entity, record_id, revision, attribute, value, origins, written_at, known_at, again) VALUES ...
		ON CONFLICT (entity, record_id, revision, attribute) DO UPDATE SET written_at = excluded.written_at`, 9, rows, func(args []any, r row) []any {
		return append(args, entity, int64(r.id), int64(r.Revision), r.Attribute, r.Text, appendOrigins(nil, r.Origins), r.At, r.After, r.Again)
	})
}
