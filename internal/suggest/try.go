package suggest

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// try reads the file as a load would, and turns off each mapping that quarantines a row.
func (d *draft) try() error {
	if d.cut {
		d.check("Only the first %d of %d rows were looked at, and the feed was not tried.", d.rows, d.records)
		return nil
	}
	for {
		reading, err := d.read()
		if err != nil {
			return err
		}
		changed := false
		for _, q := range reading.Quarantined {
			for _, e := range d.entries {
				if e.off == "" && (slices.Contains(fieldsOf(&e.mapping), q.Field) || strings.Join(e.mapping.Field, "+") == q.Field) {
					e.off, changed = wouldQuarantine(q.Place, q.Cause), true
				}
			}
		}
		if changed {
			continue
		}
		if all := reading.Quarantined; len(all) > 0 {
			d.check("%d of %d rows would be quarantined. The first is %s: %s", len(all), d.records, all[0].Place, all[0].Cause)
		}
		return nil
	}
}

func (d *draft) read() (*feed.Reading, error) {
	spec := d.spec
	in := feed.Surroundings{
		Zone: cmp.Or(d.known.Zone, time.UTC), Sources: append(slices.Clone(d.known.Sources), spec.Source), Read: os.ReadFile,
		Entities: map[string]model.Attributes{spec.Entity: {}}, Maps: map[string]*feed.ValueMap{},
	}
	for _, other := range d.known.Feeds {
		for _, valueMap := range other.Maps {
			in.Maps[valueMap.Name] = valueMap
		}
	}
	spec.Map = map[string]feed.Mapping{}
	for _, e := range d.entries {
		if e.off == "" {
			spec.Map[e.attribute.Name], in.Entities[spec.Entity] = e.mapping, append(in.Entities[spec.Entity], &e.attribute)
		}
	}
	f, err := feed.Compile(d.name, spec, in)
	if err != nil {
		return nil, err
	}
	data, err := d.open()
	if err != nil {
		return nil, err
	}
	defer data.Close()
	return f.ReadRecords(data, filepath.Base(d.path), nil)
}

func (d *draft) open() (io.ReadCloser, error) {
	file, err := os.Open(d.path)
	if err != nil {
		return nil, err
	}
	data, _, err := unwrap.Open(file, filepath.Base(d.path))
	if err != nil {
		file.Close()
	}
	return data, err
}

// findAlternatives marks the columns that belong to a REDEFINES which only some records have. The reader passes over
// such a field unless it is asked for it.
func (d *draft) findAlternatives() error {
	format, err := formats.New(d.spec.Format, os.ReadFile)
	if err != nil {
		return err
	}
	data, err := d.open()
	if err != nil {
		return err
	}
	defer data.Close()
	var want []string
	for _, c := range d.columns {
		want = append(want, c.name)
	}
	rows, err := format.Open(data, want)
	for i := 0; err == nil && i < d.rows; i++ {
		var row *connectors.Row
		if row, err = rows.Next(); err != nil {
			break
		}
		for _, fault := range row.Faults {
			if c := d.byName[fault.Field]; c != nil && c.fault == "" {
				c.fault = wouldQuarantine(row.Place.String(), fault.Cause)
			}
		}
	}
	return err
}

func wouldQuarantine(place, cause string) string {
	return "it would quarantine " + place + ": " + cause
}
