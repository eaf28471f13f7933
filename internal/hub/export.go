package hub

import (
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/report"
)

// ExportFormats are the formats of exports. Each is also its files' extension.
var ExportFormats = report.ListingFormats()

func (v *View) export(w io.Writer, format string, listing report.Listing) error {
	if !slices.Contains(ExportFormats, format) {
		return invalid(model.Unknown("format", format, ExportFormats))
	}
	if err := v.noteDownload(eventExport, listing.Name+"."+format); err != nil {
		return err
	}
	return listing.Write(w, format)
}

// errStopped ends the making of rows that nobody takes any more.
var errStopped = errors.New("the rows are no longer wanted")

// rowsOf returns the rows that a function passes to put, and then its error, if it has one.
func rowsOf(run func(put func([]string) error) error) iter.Seq2[[]string, error] {
	return func(yield func([]string, error) bool) {
		err := run(func(row []string) error {
			if !yield(row, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, err)
		}
	}
}

var crosswalkColumns = model.Attributes{
	{Name: "entity", Type: model.TypeText}, {Name: "source", Type: model.TypeText}, {Name: "key", Type: model.TypeText},
	{Name: "valid_from", Type: model.TypeDate}, {Name: "valid_to", Type: model.TypeDate}, {Name: "golden_id", Type: model.TypeText},
}

// ExportCrosswalk writes every visible key, retired ones too. Keys are as their sources write them.
func (v *View) ExportCrosswalk(w io.Writer, format string) error {
	return v.export(w, format, report.Listing{Name: "crosswalk", Columns: crosswalkColumns, Rows: rowsOf(func(put func([]string) error) error {
		for _, entity := range v.Entities() {
			err := v.Each(entity.Name, true, func(r *Record) error {
				for _, key := range r.Keys() {
					if err := put([]string{r.Entity, key.Source, key.Key, key.Valid.From.String(), key.Valid.To.String(), r.ID}); err != nil {
						return err
					}
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})})
}

// Export writes an entity's records: the ID, then each attribute's value on a day. A reference, alone or in a list, is
// the golden ID that it names or, if it names none, source:key.
func (v *View) Export(w io.Writer, format, entityName string, day model.Date, withRetired bool) error {
	entity, err := v.Entity(entityName)
	if err != nil {
		return err
	}
	columns := slices.Concat(model.Attributes{{Name: "id", Type: model.TypeText}}, entity.Attributes)
	return v.export(w, format, report.Listing{Name: entityName, Columns: columns, Rows: rowsOf(func(put func([]string) error) error {
		targets := v.newTargets(day)
		var page [][]string
		flush := func() error {
			err := targets.resolve(columns, page)
			for i := 0; i < len(page) && err == nil; i++ {
				err = put(page[i])
			}
			page = page[:0]
			return err
		}
		err := v.Each(entityName, withRetired, func(r *Record) error {
			row := append(make([]string, 0, len(columns)), r.ID)
			for _, attribute := range entity.Attributes {
				row = append(row, r.Value(attribute.Name, day).Text)
			}
			if page = append(page, row); len(page) < MaxPage {
				return nil
			}
			return flush()
		})
		if err != nil {
			return err
		}
		return flush()
	})})
}

// targets remembers what references name on one day, since many records share few.
type targets struct {
	view *View
	day  model.Date
	// known holds the ID, or nothing, by the entity and the reference's text.
	known map[[2]string]string
}

// maxTargets is how many references are remembered before all are forgotten.
const maxTargets = 100_000

func (v *View) newTargets(day model.Date) *targets { return &targets{v, day, map[[2]string]string{}} }

// resolves reports whether a reference, or each in a list, names a visible record.
func (t *targets) resolves(attribute *model.Attribute, text string) (bool, error) {
	texts := strings.Split(text, model.ListSeparator)
	err := t.learn(attribute.To, texts...)
	return !slices.ContainsFunc(texts, func(text string) bool { return t.known[[2]string{attribute.To, text}] == "" }), err
}

// learn looks up, all at once, those references to an entity that are not known yet.
func (t *targets) learn(entity string, texts ...string) error {
	if len(t.known) > maxTargets {
		clear(t.known)
	}
	var names [][2]string
	var references []model.Reference
	for _, text := range texts {
		if _, known := t.known[[2]string{entity, text}]; !known && text != "" {
			name := [2]string{entity, strings.Clone(text)}
			t.known[name], names, references = "", append(names, name), append(references, model.ParseReference(text))
		}
	}
	if _, hidden := t.view.entity(entity); names == nil || hidden != nil {
		return nil
	}
	matches, err := t.view.ByKey(entity, t.day, references...)
	for i, match := range matches {
		if match != nil {
			t.known[names[i]] = match.ID
		}
	}
	return err
}

// resolve replaces each reference in the rows with the ID that it names, if it names one.
func (t *targets) resolve(columns model.Attributes, rows [][]string) error {
	for i, column := range columns {
		if column.To == "" {
			continue
		}
		var texts []string
		for _, row := range rows {
			texts = slices.AppendSeq(texts, strings.SplitSeq(row[i], model.ListSeparator))
		}
		if err := t.learn(column.To, texts...); err != nil {
			return err
		}
		for j, text := range texts {
			if id := t.known[[2]string{column.To, text}]; id != "" {
				texts[j] = id
			}
		}
		for _, row := range rows {
			n := strings.Count(row[i], model.ListSeparator) + 1
			row[i], texts = strings.Join(texts[:n], model.ListSeparator), texts[n:]
		}
	}
	return nil
}
