package store

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/wire"
)

// versionFormat starts every version's outline. A body names its attributes, so it needs no configuration to be read.
const versionFormat = 1

// Digest returns a hash of all that is stored of a source record, never zero, or zero for none. Scratch is reused.
func Digest(record *model.SourceRecord, scratch *[]byte) int64 {
	if record == nil {
		return 0
	}
	*scratch = appendEchoes(appendValues(appendKey((*scratch)[:0], record), record), record)
	return int64(xxh3.Hash(*scratch) | 1)
}

func appendOutline(dst []byte, v *Version) []byte {
	dst = wire.AppendInt(dst, versionFormat)
	for _, text := range [...]string{v.Entity, string(v.Kind), v.Scope.Bottler, v.Scope.Branch} {
		dst = wire.AppendText(dst, text)
	}
	dst = wire.AppendInt(dst, len(v.Related))
	for _, id := range v.Related {
		dst = wire.AppendInt(dst, id)
	}
	dst = wire.AppendInt(dst, len(v.Members))
	for _, member := range v.Members {
		dst = appendKey(dst, member)
	}
	return dst
}

func appendBody(dst []byte, v *Version) []byte {
	for _, member := range v.Members {
		dst = appendValues(dst, member)
	}
	return appendEchoes(dst, v.Members...)
}

func appendKey(dst []byte, r *model.SourceRecord) []byte {
	dst = wire.AppendText(wire.AppendText(wire.AppendInt(dst, r.ID), r.Source), r.Key)
	return wire.AppendBool(wire.AppendInt(appendPeriod(dst, r.Valid), r.Retired), r.Alias)
}

func appendValues(dst []byte, r *model.SourceRecord) []byte {
	dst = wire.AppendInt(dst, len(r.Values))
	var last model.Value
	for _, value := range r.Values {
		dst = wire.AppendText(wire.AppendInt(wire.AppendText(dst, value.Attribute), value.From), value.Text)
		// Most of a record's values last changed together.
		if dst = wire.AppendBool(dst, value.Load != last.Load || value.Changed != last.Changed); dst[len(dst)-1] != 0 {
			dst, last = wire.AppendInt(wire.AppendInt(dst, value.Load), value.Changed), value
		}
	}
	dst = wire.AppendInt(dst, len(r.Pins))
	for _, pin := range r.Pins {
		dst = wire.AppendInt(wire.AppendText(appendPeriod(wire.AppendText(dst, pin.Attribute), pin.During), pin.Text), pin.Act)
	}
	return dst
}

func appendPeriod(dst []byte, p model.Period) []byte {
	return wire.AppendInt(wire.AppendInt(dst, p.From), p.To)
}

func (v *Version) decodeOutline(outline string) error {
	d := &wire.Decoder{Rest: outline}
	if d.Int() != versionFormat {
		return wire.ErrDamaged
	}
	v.Entity, v.Kind, v.Scope = d.Text(), EventKind(d.Text()), model.Scope{Bottler: d.Text(), Branch: d.Text()}
	for range d.Len() {
		v.Related = append(v.Related, model.GoldenID(d.Int()))
	}
	members := make([]model.SourceRecord, d.Len())
	v.Members = make([]*model.SourceRecord, len(members))
	for i := range members {
		r := &members[i]
		r.ID, r.Source, r.Key = model.RecordID(d.Int()), d.Text(), d.Text()
		r.Valid, r.Retired, r.Alias = decodePeriod(d), model.Date(d.Int()), d.Bool()
		v.Members[i] = r
	}
	return d.Err
}

// decodeBody reads the values of some attributes, or of all if those are nil.
func (v *Version) decodeBody(body string, only []string) error {
	d := &wire.Decoder{Rest: body}
	for _, member := range v.Members {
		decodeValues(d, member, only)
	}
	decodeEchoes(d, v.Members)
	return d.Err
}

func decodeValues(d *wire.Decoder, r *model.SourceRecord, only []string) {
	values := d.Len()
	if only == nil {
		r.Values = make([]model.Value, 0, values)
	}
	var value model.Value
	for range values {
		value.Attribute, value.From, value.Text = d.Text(), model.Date(d.Int()), d.Text()
		if d.Bool() {
			value.Load, value.Changed = model.LoadID(d.Int()), d.Int()
		}
		if only == nil || slices.Contains(only, value.Attribute) {
			r.Values = append(r.Values, value)
		}
	}
	for range d.Len() {
		r.Pins = append(r.Pins, model.Pin{Attribute: d.Text(), During: decodePeriod(d), Text: d.Text(), Act: model.ActID(d.Int())})
	}
}

func decodePeriod(d *wire.Decoder) model.Period {
	return model.Period{From: model.Date(d.Int()), To: model.Date(d.Int())}
}
