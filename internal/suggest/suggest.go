// Package suggest drafts a feed's configuration from a sample of its files.
package suggest

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// Options say what is known besides the sample. Each may be blank.
type Options struct {
	formats.Hints
	// Config is the path of the configuration that the feed will join.
	Config string
	// Entity is what the rows describe.
	Entity string
}

// A draft is a feed in the making.
type draft struct {
	*sample
	path string
	// known is the configuration that the feed will join. Without one it is empty.
	known  *config.Config
	name   string
	spec   feed.Spec
	locale locale
	// entity is the known entity that the feed maps to, or nil.
	entity  *config.Entity
	entries []*entry
	// keyCheck is what a person should check about the key, and checks the same for the feed as a whole.
	keyCheck string
	checks   []string
}

// An entry is one attribute with its mapping.
type entry struct {
	attribute model.Attribute
	mapping   feed.Mapping
	// check is what a person should know about the attribute.
	check string
	// off says why the mapping is written as a comment.
	off string
}

// Write prints a feed for the file at path: a whole configuration or, given one, the parts to add to it. The feed is
// tried on the file, and a mapping that would quarantine a row is written as a comment, with the cause.
func Write(w io.Writer, path string, options Options) (err error) {
	d := &draft{path: path, known: &config.Config{}}
	folder := ""
	if options.Config != "" {
		if d.known, err = config.Load(options.Config); err != nil {
			return err
		}
		folder = filepath.Dir(options.Config)
	}
	if err := d.compose(options); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if format := d.spec.Format; format.Copybook != nil {
		format.Copybook.Layout = fromFolder(folder, format.Copybook.Layout)
	} else if format.IDoc != nil {
		for i, layout := range format.IDoc.Layouts {
			format.IDoc.Layouts[i] = fromFolder(folder, layout)
		}
	}
	return d.write(w)
}

func (d *draft) compose(options Options) error {
	options.Layouts = slices.Clone(options.Layouts)
	file, err := formats.Open(d.path, options.Hints)
	if err != nil {
		return err
	}
	defer file.Close()
	if d.sample, err = readSample(file); err != nil {
		return err
	}
	data, repeats := d.data()
	if len(data) == 0 {
		return errors.New("its rows have no values to learn from; give a sample with data")
	}
	d.spec.Format = file.Spec
	if repeats != nil {
		d.check("These repeat, and only their first member is mapped: %s.", strings.Join(repeats, ", "))
	}
	name := parseName(filepath.Base(d.path), file.Name)
	d.spec.Files, d.spec.Control = feed.List{name.pattern}, findControl(d.path, name.date, d.records)
	if name.date == "" && d.spec.Format.IDoc == nil {
		d.check("The name has no date, so files are ordered by when they were last changed. Better to have {date} in it.")
	}
	d.describeFormat(data)
	if d.spec.Format.Copybook != nil {
		if err := d.examineCopybook(); err != nil {
			return err
		}
	}
	if err := d.chooseKey(data); err != nil {
		return err
	}
	d.propose(data)
	d.chooseNames(name.title, options.Entity)
	return d.try()
}

func (d *draft) check(format string, args ...any) {
	d.checks = append(d.checks, fmt.Sprintf(format, args...))
}

// describeFormat adds the settings that the sample's values show.
func (d *draft) describeFormat(data []*column) {
	switch format := d.spec.Format; {
	case format.JSON != nil:
		for _, c := range data {
			if c.rows < d.rows {
				format.JSON.Optional = append(format.JSON.Optional, c.name)
			}
		}
	case format.IDoc != nil:
		family := func(basic string) string { return strings.TrimRight(basic, "0123456789") }
		const basicType = controlRecord + ".IDOCTYP"
		first := family(d.value(basicType))
		if first != "" && !slices.ContainsFunc(d.byName[basicType].values, func(basic string) bool { return family(basic) != first }) {
			format.IDoc.Type = cmp.Or(format.IDoc.Type, first)
		}
		if slices.ContainsFunc(data, func(c *column) bool { return c.field == "SDATA" }) {
			d.check("SDATA is a whole segment that has no layout. Export the IDoc type from WE60, and give it with --layout.")
		}
		d.locale.mark = '.'
		return
	}
	if d.locale = findLocale(data); d.locale.mark != 0 {
		d.spec.DecimalMark = string(d.locale.mark)
	}
	d.spec.DateOrder = d.locale.order
}

func (d *draft) examineCopybook() error {
	spec := d.spec.Format.Copybook
	if spec.HeaderBytes > 0 {
		d.check("Check header_bytes and trailer_bytes: those bytes are not read.")
	}
	if err := d.findAlternatives(); err != nil {
		return err
	}
	garbled := func(c *column) bool {
		return c.fault != "" || slices.ContainsFunc(c.filled, func(value string) bool { return strings.ContainsFunc(value, unicode.IsControl) })
	}
	if spec.Selectors == nil && slices.ContainsFunc(d.columns, garbled) {
		d.check("Some fields are garbled in some records, as when REDEFINES are read without a selector. Suggest again with")
		d.check("  --set 'selectors=[{field: FIELD, cases: {VALUE: GROUP}}]'")
	}
	return nil
}

func (d *draft) chooseKey(data []*column) error {
	var key []*column
	if d.spec.Format.IDoc != nil {
		key, d.keyCheck = d.objectKey(data), "check that it names the object, so that later IDocs change the same record"
	} else {
		key, d.keyCheck = d.rowKey(data), "unique in the sample; check that it always is, and never changes"
	}
	if key == nil {
		return errors.New("no field can be a key: each is blank, too long, or a number that a spreadsheet has rounded")
	}
	if last := len(key) - 1; last > 0 && key[last].isDate(d.locale.order) {
		key, d.spec.ValidFrom = key[:last], &feed.Mapping{Field: feed.List{key[last].name}}
	}
	d.spec.Key = keyMapping(key...)
	if flag := map[string]string{"E1MARAM": "LVORM", "E1KNA1M": "LOEVM", "E1LFA1M": "LOEVM"}[key[0].segment]; flag != "" {
		d.spec.RetireWhen = []feed.Condition{{Field: key[0].segment + "." + flag, Is: feed.List{"X"}}}
	}
	return nil
}

// propose gives each column an attribute.
func (d *draft) propose(data []*column) {
	prefix, place := commonPrefix(data), findPlace(data)
	for i, c := range data {
		e := &entry{mapping: feed.Mapping{Field: feed.List{c.name}}, off: c.fault}
		words := snake(strings.TrimPrefix(c.english(), prefix) + c.qualifier())
		switch slices.Index(place, c) {
		case 0:
			words, e.attribute.Type, e.mapping.Field = "location", model.TypeCoordinates, feed.List{c.name, place[1].name}
		case 1:
			continue
		default:
			if e.attribute, e.check = d.locale.infer(c); e.attribute.Type == model.TypeText && c.all(isDigits) {
				e.mapping = keyMapping(c)
			}
		}
		switch {
		case words == "":
			words = fmt.Sprint("column_", i+1)
		case words == "id" || words == "no":
			words = "source_" + words
		case d.taken(words):
			words = snake(c.segment[strings.LastIndexByte(c.segment, '.')+1:] + " " + words)
		}
		if e.attribute.Name = freshName(words, "column", d.taken); !isASCII(c.name) {
			e.attribute.Description = strings.Join(e.mapping.Field, ", ")
		}
		d.entries = append(d.entries, e)
	}
}

func (d *draft) taken(name string) bool {
	return slices.ContainsFunc(d.entries, func(e *entry) bool { return e.attribute.Name == name })
}

func isASCII(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII })
}

// chooseNames takes the source's name from the sample's folder, and the others from the file's title.
func (d *draft) chooseNames(title, entity string) {
	title = snake(title)
	d.spec.Source = freshName(snake(filepath.Base(filepath.Dir(d.path))), "source", func(name string) bool { return name == model.Steward })
	if d.entity = d.known.Entity(entity); entity == "" {
		d.entity = d.likeliestEntity(title)
	}
	if d.entity != nil {
		d.spec.Entity = d.entity.Name
		d.adopt()
	} else {
		if strings.HasSuffix(title, "s") && !strings.HasSuffix(title, "ss") && d.spec.Format.IDoc == nil && entity == "" {
			entity = strings.TrimSuffix(title, "s")
		}
		d.spec.Entity = freshName(snake(cmp.Or(entity, sapEntities[title], title)), "record", func(name string) bool {
			return name == "crosswalk" || d.known.Entity(name) != nil || d.known.Movements[name] != nil
		})
	}
	d.name = freshName(snake(d.spec.Source+" "+cmp.Or(title, d.spec.Entity)), "feed", func(name string) bool { return d.known.Feeds[name] != nil })
	if other, err := d.known.FeedFor(filepath.Base(d.path)); err == nil {
		d.check("The feed %s already takes files of this name.", other.Name)
	}
}
