package feed

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A Control is a small file that states what its data file holds.
type Control struct {
	// Replaces the data file's extension, as in .ctrl.
	Extension string `yaml:"extension"`
	// Its one line, with {count} for the number of records and, optionally, {date} for the file's date.
	Line string `yaml:"line"`
}

var lineParts = strings.NewReplacer(`\*`, `.*`, `\{date\}`, ` *(?P<date>\d{8}) *`, `\{count\}`, ` *(?P<count>\d{1,18}) *`)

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
	text = strings.Trim(text, "\ufeff\x1a \t\r\n")
	if text == "" {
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
