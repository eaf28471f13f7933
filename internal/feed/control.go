package feed

import (
	"cmp"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
)

// A Control is a small file that states what its data file holds.
type Control struct {
	// Replaces the data file's extension, as in .ctrl.
	Extension string `yaml:"extension"`
	// Its one line, with {count} for the number of records and, optionally, {date} for the file's date and {sum} for each of its totals.
	Line string `yaml:"line"`
	// What each {sum} adds up, in the line's order.
	Sums []ControlSum `yaml:"sums,omitempty"`
}

// A ControlSum is the total of one field over all records, skipped and quarantined ones too.
type ControlSum struct {
	// The field, which the feed must read for a mapping or a condition. It is summed as the file writes it.
	Field string `yaml:"field"`
	// The decimal places that a total with no decimal mark implies: with 2, 12345 is 123.45.
	Decimals int `yaml:"decimals,omitempty"`
}

// A total is a ControlSum, ready to run.
type total struct {
	slot   int
	mark   byte
	places int32
	blank  List
}

var lineParts = strings.NewReplacer(`\*`, `.*`, `\{date\}`, ` *(?P<date>\d{8}) *`, `\{count\}`, ` *(?P<count>\d{1,18}) *`,
	`\{sum\}`, ` *(?P<sum>[-+]?[\d.,]+?[-+]??) *`)

func (f *Feed) compileControl() (err error) {
	if f.Control == nil {
		return nil
	}
	if !strings.HasPrefix(f.Control.Extension, ".") || !strings.Contains(f.Control.Line, "{count}") {
		return model.At(errors.New("a control file needs an extension that starts with a dot, and a line with {count}"), "control")
	}
	f.control, err = compilePattern(f.Control.Line, lineParts)
	return model.At(err, "control", "line")
}

// compileTotals takes only fields that the feed reads anyway, so that a control setting never changes how a file reads.
func (f *Feed) compileTotals() error {
	if f.Control == nil {
		return nil
	}
	if stated := strings.Count(f.Control.Line, "{sum}"); stated != len(f.Control.Sums) {
		return fmt.Errorf("the line has {sum} %d times, and sums names %d fields; name one for each, in order", stated, len(f.Control.Sums))
	}
	for i, sum := range f.Control.Sums {
		t := total{slot: slices.Index(f.fields.names, sum.Field), mark: f.mark(), places: int32(sum.Decimals)}
		var err error
		switch {
		case t.slot < 0:
			err = fmt.Errorf("the feed does not read the field %q; map it, or name it in a condition under require", sum.Field)
		case slices.Contains(f.HiddenFields(), sum.Field):
			err = fmt.Errorf("the field %s is tokenised, and a total could give it away", sum.Field)
		case sum.Decimals < 0 || sum.Decimals > 18:
			err = errors.New("decimals is from 0 to 18")
		}
		if err != nil {
			return model.At(err, "sums", strconv.Itoa(i))
		}
		for _, m := range f.figures {
			if m.slots[0] == t.slot {
				t.places, t.blank = m.attribute.Places(), m.Blank
			}
		}
		f.totals = append(f.totals, t)
	}
	return nil
}

// mark returns the feed's decimal mark, or 0 if it declares none.
func (f *Feed) mark() byte {
	if f.DecimalMark == "" {
		return 0
	}
	return f.DecimalMark[0]
}

// ControlName returns the name of a file's control file, or nothing if the feed has none.
func (f *Feed) ControlName(file string) string {
	if f.Control == nil {
		return ""
	}
	file = unwrap.Name(file)
	if dot := strings.LastIndexAny(file, `./\`); dot >= 0 && file[dot] == '.' {
		file = file[:dot]
	}
	return file + f.Control.Extension
}

// ControlCount reads a control file's text, checks its date against the data file's, and returns the count that it
// states, or -1 if the feed has no control files.
func (f *Feed) ControlCount(file, text string, at time.Time) (int64, error) {
	if f.Control == nil {
		return -1, nil
	}
	name := f.ControlName(file)
	if text = controlLine(text); text == "" {
		return 0, fmt.Errorf("its control file %s is missing or empty; send the two together", name)
	}
	found := f.control.FindStringSubmatch(text)
	if found == nil {
		return 0, fmt.Errorf("its control file %s holds %.60q, which is not of the form %s", name, text, f.Control.Line)
	}
	if date, want := submatch(f.control, found, "date"), at.In(f.zone).Format("20060102"); date != "" && date != want {
		return 0, fmt.Errorf("its control file %s is for the date %s, not %s; the two are from different runs", name, date, want)
	}
	return strconv.ParseInt(submatch(f.control, found, "count"), 10, 64)
}

// CheckCount compares a control count with the records that the file has.
func (f *Feed) CheckCount(file string, control, records int64) error {
	if control < 0 || control == records {
		return nil
	}
	cause := "the count is wrong, or the two are from different runs"
	if records < control {
		cause = "the file was cut off, or the count is wrong"
	}
	return fmt.Errorf("the control count in %s is %d but the file has %d records; %s", f.ControlName(file), control, records, cause)
}

func controlLine(text string) string { return strings.Trim(text, "\ufeff\x1a \t\r\n") }

// CheckSums compares a control file's totals with the file's. A difference proves the file wrong, unless the field of
// some row could not be read: then the error is a Doubt.
func (f *Feed) CheckSums(file, text string, account *Account) error {
	if f.totals == nil {
		return nil
	}
	name := f.ControlName(file)
	figures, err := f.statedSums(name, text)
	if err != nil {
		return err
	}
	var doubt error
	for i, stated := range figures {
		spec, sum := f.Control.Sums[i], sumAt(account.Tally.Controls, i)
		summed := sum.total()
		if stated.Cmp(summed) == 0 {
			continue
		}
		sums := fmt.Sprintf("the control sum of %s in %s is %s but the records add up to %s", spec.Field, name, decimal(stated), decimal(summed))
		// A row that could not be decoded leaves its field blank.
		unread := sum.Unreadable + min(sum.Blank, int64(len(account.Quarantined)+len(account.Corrected)))
		if unread == 0 {
			return fmt.Errorf("%s; the file was changed, or the two are from different runs", sums)
		}
		doubt = cmp.Or[error](doubt, Doubt{
			fmt.Sprintf("its control sum cannot be proved, since %s gives no number in %d of %d records", spec.Field, unread, account.Records), sums,
		})
	}
	return doubt
}

func (f *Feed) statedSums(name, text string) (sums []*big.Rat, _ error) {
	found := f.control.FindStringSubmatch(controlLine(text))
	if found == nil {
		return nil, fmt.Errorf("its control file %s is not of the form %s", name, f.Control.Line)
	}
	for at, part := range f.control.SubexpNames() {
		if part != "sum" {
			continue
		}
		spec, total := f.Control.Sums[len(sums)], f.totals[len(sums)]
		n, err := notation.ReadNumber(found[at], total.mark, total.places)
		if err != nil {
			return nil, fmt.Errorf("the control sum of %s in %s: %w", spec.Field, name, err)
		}
		if !strings.ContainsAny(found[at], ".,") {
			n.Scale = int32(spec.Decimals)
		}
		sums = append(sums, fraction(n.Units, int(n.Scale)))
	}
	return sums, nil
}

// CheckSumsAgain compares the totals of a file that is sent again with those under which it was applied. It quotes none,
// since whoever sends it now need not be allowed to read it.
func (f *Feed) CheckSumsAgain(file, text, first string) error {
	if f.totals == nil {
		return nil
	}
	name := f.ControlName(file)
	now, err := f.statedSums(name, text)
	was, _ := f.statedSums(name, first) // It may have come before the feed had totals.
	for i := range min(len(now), len(was)) {
		if now[i].Cmp(was[i]) != 0 {
			return fmt.Errorf("the control sum of %s in %s is not the one with which the same file came before; the two are from different runs", f.Control.Sums[i].Field, name)
		}
	}
	return err
}
