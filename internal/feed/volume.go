package feed

import (
	"fmt"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
)

// Volume bounds a file's records by the usual, which is the median of the feed's like files before it.
type Volume struct {
	// The least, as a percentage of the usual. 20 unless set, and 0 is no limit.
	Min *int64 `yaml:"min,omitempty"`
	// The most, as a percentage of the usual. 1000 unless set, and 0 is no limit.
	Max *int64 `yaml:"max,omitempty"`
}

func (v *Volume) least() int64 {
	if v == nil || v.Min == nil {
		return 20
	}
	return *v.Min
}

func (v *Volume) most() int64 {
	if v == nil || v.Max == nil {
		return 1000
	}
	return *v.Max
}

func (v *Volume) allows(records, usual int64) bool {
	return records*100 >= usual*v.least() && (v.most() == 0 || usual == 0 || records*100 <= usual*v.most())
}

const (
	// enoughPast files make a usual.
	enoughPast = 3
	// A usual is of the last usualWeeks files of the weekday or, if it has none, of the last usualFiles.
	usualWeeks, usualFiles = 8, 14
	// smallUsual is the size below which files vary too much for a default to hold them.
	smallUsual = 100
)

// A usual is what a feed's files before one were like.
type usual struct {
	// past has the like files, newest first, or none if they are too few.
	past    []Past
	records int64
	// basis says of which files records is the median.
	basis string
	// again says that a like file of the same time stands.
	again bool
}

// daily reports whether a file is a whole day's, by its name.
func (f *Feed) daily(file Past) bool {
	date, _ := f.namePart(file.File, "date")
	return date != "" && file.SourceTime == f.dayOf(file.SourceTime).In(f.zone).Unix()
}

// weighs reports whether the volume gate applies. Deltas have no usual size unless their feed says so.
func (f *Feed) weighs(file Past) bool {
	return f.gating.Volume != nil || f.Type != nil && f.Format.Kafka == nil && f.daily(file)
}

// series returns what is left of a name without its date and time. A region's files are compared only with each other.
func (f *Feed) series(file string) string {
	name := lowerExtension(unwrap.Name(file))
	for _, part := range []string{"date", "time"} {
		text, _ := f.namePart(file, part)
		name = strings.Replace(name, text, "", 1)
	}
	return name
}

func (f *Feed) usual(c Candidate) (u usual, err error) {
	if !f.gating.asksUsual && !f.weighs(c.Past) {
		return u, nil
	}
	history, err := c.History()
	series := f.series(c.File)
	like := slices.DeleteFunc(slices.Clone(history), func(p Past) bool { return f.series(p.File) != series })
	if len(like) == 0 && (f.gating.Volume != nil || f.gating.asksUsual) {
		like = history // Its names are all different, as with a serial number.
	}
	var weekdays []Past
	weekday := f.dayOf(c.SourceTime).In(f.zone).Weekday()
	for _, p := range like {
		if last := len(u.past) - 1; p.SourceTime == c.SourceTime {
			u.again = true
		} else if last >= 0 && u.past[last].SourceTime == p.SourceTime {
			// The smaller is a correction, or a file that was issued again because it was short.
			u.past[last].Records = max(u.past[last].Records, p.Records)
		} else {
			u.past = append(u.past, p)
		}
	}
	if len(u.past) < enoughPast {
		return usual{}, err
	}
	for _, p := range u.past {
		if day := f.dayOf(p.SourceTime); day != f.dayOf(c.SourceTime) && day.In(f.zone).Weekday() == weekday {
			weekdays = append(weekdays, p)
		}
	}
	basis, of := u.past[:min(len(u.past), usualFiles)], "file"
	if weekdays != nil && f.daily(c.Past) {
		basis, of = weekdays[:min(len(weekdays), usualWeeks)], weekday.String()
	}
	if u.records, u.basis = median(basis), "that of the last "+of; len(basis) > 1 {
		u.basis = fmt.Sprintf("the median of the last %d %ss", len(basis), of)
	}
	return u, nil
}

// median takes the lower of two in the middle, so that one busy day does not make the next look short.
func median(files []Past) int64 {
	sizes := make([]int64, len(files))
	for i, file := range files {
		sizes[i] = file.Records
	}
	slices.Sort(sizes)
	return sizes[(len(sizes)-1)/2]
}

func (f *Feed) checkVolume(c Candidate, u usual) error {
	bounds, records := f.gating.Volume, c.Account.Records
	// A second file for a day corrects the first, and is a delta unless it replaces it.
	if u.past == nil || !f.weighs(c.Past) || bounds == nil && (u.again || u.records < smallUsual) || bounds.least()+bounds.most() == 0 {
		return nil
	}
	if same := slices.IndexFunc(u.past, func(p Past) bool { return p.Hash == c.Hash }); same >= 0 && f.Type != nil && records > 0 {
		return Doubt{cause: fmt.Sprintf("it has the same bytes as load %d, which is for %s", u.past[same].ID, f.dayOf(u.past[same].SourceTime))}
	}
	// A size that the last few files all had is the new usual, and one holiday does not make the next week's day large.
	settled := !slices.ContainsFunc(u.past[:enoughPast], func(p Past) bool { return !bounds.allows(records, p.Records) })
	recent := median(u.past[:min(len(u.past), usualFiles)])
	if bounds.allows(records, u.records) || settled || records > u.records && (records <= recent || bounds.allows(records, recent)) {
		return nil
	}
	return Doubt{cause: fmt.Sprintf("it has %d records, %d%% of the usual %d (%s)", records, records*100/u.records, u.records, u.basis)}
}
