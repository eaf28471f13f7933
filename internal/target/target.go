package target

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/feed"
)

// Surroundings are what a Spec may name.
type Surroundings struct {
	Zone     *time.Location
	Sources  []string
	Entities map[string]model.Attributes
	Feeds    map[string]*feed.Feed
	Read     connectors.ReadFile
	// Inseparable reports whether one of an entity's attributes means nothing without another.
	Inseparable func(entity, a, b string) bool
}

// A Target is a Spec with all that its feed gives, ready to run. It is safe for concurrent use.
type Target struct {
	Name string
	Spec
	// Attributes are those whose golden values it needs.
	Attributes model.Attributes

	zone     *time.Location
	feed     *feed.Feed
	columns  []*column
	readings []reading
	writer   connectors.Writer
	// position finds a column by its name.
	position map[string]int
}

// A reading is an attribute of the system's record that a row sets.
type reading struct {
	*model.Attribute
	// from are the attributes that it is made of.
	from []string
	// byFeed says that the feed tells what it will be, and checked that this must be the golden value.
	byFeed, checked bool
}

var lineEnds = map[string]string{"crlf": "\r\n", "lf": "\n", "none": ""}

const idocsPerPost = 100

// Compile checks a Spec.
func Compile(name string, spec Spec, in Surroundings) (*Target, error) {
	t := &Target{Name: name, Spec: spec, zone: in.Zone, feed: in.Feeds[spec.Feed], position: map[string]int{}}
	if err := t.inherit(in); err != nil {
		return nil, model.At(err, "feed")
	}
	t.Send, t.WithoutKey, t.LineEnd = cmp.Or(t.Send, sendChanges), cmp.Or(t.WithoutKey, skipKeyless), cmp.Or(t.LineEnd, "crlf")
	if t.Post != nil {
		t.Split, t.File, t.Control = cmp.Or(t.Split, idocsPerPost), cmp.Or(t.File, name+"_{number}.xml"), nil
	}
	if err := cmp.Or(t.checkNames(in), t.check(in), t.checkDestination()); err != nil {
		return nil, err
	}
	if err := t.compileColumns(in); err != nil {
		return nil, err
	}
	t.compileReadings(in)
	return t, t.compileWriter(in)
}

func (t *Target) inherit(in Surroundings) error {
	f := t.feed
	switch {
	case t.Feed == "":
		return nil
	case f == nil:
		return model.Unknown("feed", t.Feed, slices.Sorted(maps.Keys(in.Feeds)))
	case f.Entity == "":
		return errors.New("movements do not go back; name a feed of records")
	case cmp.Or(t.Source, f.Source) != f.Source || cmp.Or(t.Entity, f.Entity) != f.Entity:
		return fmt.Errorf("it has %s's %s records; leave out source and entity", f.Source, f.Entity)
	case f.Snapshot && t.File == "" && (t.Send == sendChanges || t.Split > 0):
		return errors.New("its files are snapshots, and a file of changes or a part would be taken for one; give file a name of its own")
	}
	t.Source, t.Entity, t.Format, t.Control = f.Source, f.Entity, cmp.Or(t.Format, &f.Format), cmp.Or(t.Control, f.Control)
	if f.Snapshot {
		t.Send = cmp.Or(t.Send, sendFull)
	}
	pattern := f.Files[0]
	if i := slices.IndexFunc(f.Files, func(name string) bool { return path.Ext(name) == ".xml" }); i >= 0 {
		pattern = f.Files[i]
	}
	t.File = cmp.Or(t.File, strings.ReplaceAll(strings.Replace(pattern, "*", "_{number}", 1), "*", ""))
	return nil
}

func (t *Target) checkNames(in Surroundings) error {
	one := func(setting, what, value string, known ...string) error {
		return model.At(model.AllKnown(what, []string{value}, known), setting)
	}
	return cmp.Or(
		one("source", "source", t.Source, in.Sources...), one("entity", "entity", t.Entity, slices.Sorted(maps.Keys(in.Entities))...),
		one("send", "choice", t.Send, sendChanges, sendFull), one("without_key", "choice", t.WithoutKey, skipKeyless, listKeyless, keyByID),
		one("line_end", "line end", t.LineEnd, slices.Sorted(maps.Keys(lineEnds))...),
		model.At(model.AllKnown("source", t.RetireWith, in.Sources), "retire_with"),
	)
}

func (t *Target) check(in Surroundings) error {
	sendsBack := slices.ContainsFunc(slices.Collect(maps.Values(in.Feeds)), func(f *feed.Feed) bool { return f.Source == t.Source && f.Entity == t.Entity })
	switch example := t.FileName(1, time.Time{}); {
	case len(t.Subject) == 0:
		return errors.New("a target needs the claims of a subject, as in subject: {role: [erp]}")
	case t.Format == nil || t.File == "":
		return errors.New("a target needs a feed, or format and file")
	case strings.ContainsAny(example, `{}*/\`) || strings.HasPrefix(example, "."):
		return model.At(fmt.Errorf("%q is not a file's name with {date}, {time} and {number}; set file", t.File), "file")
	case !strings.Contains(t.File, "{number}") && (t.Split > 0 || !strings.Contains(t.File, "{date}")):
		return model.At(errors.New("no two files may share a name, so it needs {number} or, without split, {date}"), "file")
	case t.Split < 0:
		return model.At(errors.New("it is a number of records"), "split")
	case t.Control != nil && (!strings.HasPrefix(t.Control.Extension, ".") || strings.ContainsAny(t.Control.Extension, `/\`) ||
		t.Control.Extension == path.Ext(example) || !strings.Contains(t.Control.Line, "{count}")):
		return model.At(errors.New("a control file needs an extension of its own that starts with a dot, and a line with {count}"), "control")
	case t.WithoutKey == keyByID && sendsBack:
		return model.At(fmt.Errorf("%s sends %s records itself, so they need its keys; give one with nayose act map-key", t.Source, t.Entity), "without_key")
	case t.Format.IDoc == nil && (t.Post != nil || t.IDocControl != nil):
		return errors.New("post and idoc_control are for IDocs")
	}
	return nil
}

func (t *Target) checkDestination() error {
	if t.Schedule != "" {
		if _, err := t.Schedule.In(t.zone); err != nil {
			return model.At(err, "schedule")
		}
	}
	switch {
	case t.To != nil && t.Post != nil, t.To == nil && t.Post == nil && t.Schedule != "":
		return errors.New("give either to or post")
	case t.To != nil:
		return model.At(t.To.Check(), "to")
	case t.Post != nil:
		return model.At(t.Post.Check(), "post")
	}
	return nil
}

func (t *Target) compileReadings(in Surroundings) {
	attributes := in.Entities[t.Entity]
	for _, a := range attributes {
		r := reading{Attribute: a}
		if t.feed != nil && t.feed.SourceOf(a.Name) != "" {
			inputs := t.feed.Inputs(a.Name)
			r.byFeed = !slices.ContainsFunc(inputs, func(name string) bool { return t.column(name) == nil })
			for _, name := range inputs {
				if c := t.column(name); r.byFeed && c.isValue && !slices.Contains(r.from, c.From) {
					r.from, r.checked = append(r.from, c.From), r.checked || c.inferred && c.From == a.Name
				}
			}
			// The feed's constant must be right for the numbers that are sent, as 1 is for a cost per unit.
			if len(inputs) == 0 && slices.ContainsFunc(t.columns, func(c *column) bool { return c.isValue && in.Inseparable(t.Entity, c.From, a.Name) }) {
				r.from, r.checked = []string{a.Name}, true
			}
		}
		if r.from == nil && slices.ContainsFunc(t.columns, func(c *column) bool { return c.From == a.Name }) {
			r.from, r.byFeed = []string{a.Name}, false
		}
		if r.from != nil {
			t.readings = append(t.readings, r)
		}
	}
	for _, a := range attributes {
		if slices.ContainsFunc(t.readings, func(r reading) bool { return slices.Contains(r.from, a.Name) }) ||
			slices.ContainsFunc(t.columns, func(c *column) bool { return c.From == a.Name }) {
			t.Attributes = append(t.Attributes, a)
		}
	}
}

func (t *Target) compileWriter(in Surroundings) error {
	format, err := formats.New(*t.Format, in.Read)
	if err != nil {
		return model.At(err, "format")
	}
	writable, ok := format.(connectors.Writable)
	if !ok {
		return errors.New("only idoc, copybook, fixed_width and delimited can be written; give the target such a format")
	}
	names := make([]string, len(t.columns))
	for i, c := range t.columns {
		names[i] = c.Name
	}
	if t.writer, err = writable.Writer(names, connectors.Style{LineEnd: lineEnds[t.LineEnd], Control: t.IDocControl}); err != nil {
		return err
	}
	others := t.writer.Others()
	if unknown := slices.DeleteFunc(slices.Clone(others), func(name string) bool { return slices.Contains(t.Blank, name) }); len(unknown) > 0 {
		return fmt.Errorf("the hub has no value for %s, and would blank what the system has there; give them under fields, or list them under blank", strings.Join(unknown, ", "))
	}
	return model.At(model.AllKnown("unwritten field", t.Blank, others), "blank")
}

func (t *Target) column(name string) *column {
	if i, ok := t.position[name]; ok {
		return t.columns[i]
	}
	return nil
}

// Full reports whether each run sends every record.
func (t *Target) Full() bool { return t.Send == sendFull }

// OwnKeys reports whether the records go under the system's keys.
func (t *Target) OwnKeys() bool { return t.WithoutKey != keyByID }

// Destination names where files go, and holds no secret. It is blank if there is none.
func (t *Target) Destination() string {
	switch {
	case t.To != nil:
		return t.To.String()
	case t.Post != nil:
		return "IDoc port"
	}
	return ""
}
