package feed

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// Gates hold a load that is unusual until a person releases it.
type Gates struct {
	// Holds a file whose date is more than this many days before today.
	MaxAgeDays *int `yaml:"max_age_days,omitempty"`
	// Movements: holds a file whose lines are dated far from its own date.
	LineDates *LineDates `yaml:"line_dates,omitempty"`
	// Holds a load in which more than this percentage of the rows that no rule skips are quarantined. Left out, it is 50, from 10 such rows on.
	MaxQuarantined *float64 `yaml:"max_quarantined,omitempty"`
	// Holds a file with far fewer or more records than usual. Left out, it holds only daily files of movements that usually have 100 records or more.
	Volume *Volume `yaml:"volume,omitempty"`
	// The feed's own rules over a load's figures.
	Checks []Check `yaml:"checks,omitempty"`
}

// LineDates bound how far a movement's date lies from its file's.
type LineDates struct {
	// The most days before it.
	DaysBefore *int `yaml:"days_before,omitempty"`
	// The most days after it.
	DaysAfter *int `yaml:"days_after,omitempty"`
	// The percentage of lines that may lie outside. None unless set.
	Allow float64 `yaml:"allow,omitempty"`
}

// gating is the Gates, ready to run.
type gating struct {
	Gates
	checks []check
	// tallies says that movements are counted by date, and summed lists the attributes that are added up.
	tallies bool
	summed  []int
	// asksUsual says that some check reads the usual.
	asksUsual bool
}

func (f *Feed) compileGates() error {
	if f.Gates == nil {
		return nil
	}
	g := &f.gating
	g.Gates, g.tallies = *f.Gates, f.Gates.LineDates != nil
	negative := func(n *int) bool { return n != nil && *n < 0 }
	switch dates, volume := g.LineDates, g.Volume; {
	case negative(g.MaxAgeDays):
		return model.At(errors.New("a number of days cannot be negative"), "max_age_days")
	case g.MaxQuarantined != nil && !isPercentage(*g.MaxQuarantined):
		return model.At(errors.New("a percentage is from 0, which allows no such row, to 100, which holds no load"), "max_quarantined")
	case dates != nil && f.Type == nil:
		return model.At(errors.New("only movements have dates"), "line_dates")
	case dates != nil && (cmp.Or(dates.DaysBefore, dates.DaysAfter) == nil || negative(dates.DaysBefore) || negative(dates.DaysAfter) || !isPercentage(dates.Allow)):
		return model.At(errors.New("it needs days_before or days_after, neither negative, and allow is from 0 to 100"), "line_dates")
	case volume != nil && (volume.least() < 0 || volume.least() > 100 || volume.most() != 0 && volume.most() < 100):
		return model.At(errors.New("min is a percentage of the usual from 0 to 100, and max one from 100 up, or 0 for no limit"), "volume")
	}
	for i, declared := range g.Checks {
		if err := f.compileCheck(declared); err != nil {
			return model.At(err, "checks", strconv.Itoa(i))
		}
	}
	return nil
}

func isPercentage(n float64) bool { return n >= 0 && n <= 100 }

// A Doubt is why a load that may be right is held. Any other error of a gate proves it wrong.
type Doubt struct {
	// cause has only counts, and quote whatever tells of the file's values.
	cause, quote string
}

const quoteFollows = "; in the file, "

func (d Doubt) Error() string {
	if d.quote == "" {
		return d.cause
	}
	return d.cause + quoteFollows + d.quote
}

// Unquoted returns a held load's cause without what it tells of the file's values.
func Unquoted(cause string) string {
	cause, _, _ = strings.Cut(cause, quoteFollows)
	return cause
}

// A Candidate is a delivery that has been read, as the gates see it.
type Candidate struct {
	Past
	Control string
	Account *Account
	// History returns the feed's standing loads up to this one's time, newest first. It is called only if a gate needs it.
	History func() ([]Past, error)
}

// A Verdict is what the gates found. A load with neither may show.
type Verdict struct {
	// Wrong refuses the load, and Unusual holds it. The latter has every gate's cause, since one release answers all.
	Wrong, Unusual error
}

// Judge takes a delivery through the feed's gates. Its only error is History's.
func (f *Feed) Judge(c Candidate, now time.Time) (Verdict, error) {
	usual, err := f.usual(c)
	if err != nil {
		return Verdict{}, err
	}
	day := f.dayOf(c.SourceTime)
	findings := []error{
		f.checkAddresses(c.Account), f.CheckSums(c.File, c.Control, c.Account), f.checkAge(day, now), f.checkLineDates(day, &c.Account.Tally),
		f.checkQuarantined(c.Account), f.checkMarks(c.Account), f.checkVolume(c, usual),
	}
	var causes, quotes []string
	for _, finding := range append(findings, f.runChecks(c, usual, now)...) {
		if finding == nil {
			continue
		}
		doubt, is := errors.AsType[Doubt](finding)
		if !is {
			return Verdict{Wrong: finding}, nil
		}
		if causes = append(causes, doubt.cause); doubt.quote != "" {
			quotes = append(quotes, doubt.quote)
		}
	}
	if causes == nil {
		return Verdict{}, nil
	}
	return Verdict{Unusual: Doubt{strings.Join(causes, "; "), strings.Join(quotes, "; ")}}, nil
}

func (f *Feed) dayOf(unix int64) model.Date { return model.DateOf(time.Unix(unix, 0).In(f.zone)) }

func daysBetween(from, to model.Date) int {
	return int((to.In(time.UTC).Unix() - from.In(time.UTC).Unix()) / (24 * 60 * 60))
}

func (f *Feed) checkAge(day model.Date, now time.Time) error {
	most := f.gating.MaxAgeDays
	if most == nil {
		return nil
	}
	if age := daysBetween(day, f.dayOf(now.Unix())); age > *most {
		return Doubt{cause: fmt.Sprintf("it is dated %s, %d days ago, and max_age_days is %d", day, age, *most)}
	}
	return nil
}

func (f *Feed) checkLineDates(day model.Date, tally *Tally) error {
	bounds := f.gating.LineDates
	if bounds == nil {
		return nil
	}
	var all, outside int64
	days := tally.days()
	for date, lines := range days {
		after := daysBetween(day, date)
		if all += lines; bounds.DaysBefore != nil && -after > *bounds.DaysBefore || bounds.DaysAfter != nil && after > *bounds.DaysAfter {
			outside += lines
		}
	}
	if float64(outside)*100 <= bounds.Allow*float64(all) {
		return nil
	}
	dates := slices.Sorted(maps.Keys(days))
	return Doubt{
		fmt.Sprintf("%d of %d lines are dated further from the file's date, %s, than line_dates allows", outside, all, day),
		fmt.Sprintf("lines are dated from %s to %s", dates[0], dates[len(dates)-1]),
	}
}

// fewQuarantined rows hold no load unless a feed says so, since one bad row is most of a small delivery.
const fewQuarantined = 9

func (f *Feed) checkQuarantined(account *Account) error {
	most, few := 50.0, fewQuarantined
	if set := f.gating.MaxQuarantined; set != nil {
		most, few = *set, 0
	} else if f.Format.Kafka != nil {
		return nil // Which messages share a load is chance.
	}
	bad, of := len(account.Quarantined), account.Rows-account.Skipped
	if bad <= few || float64(bad)*100 <= most*float64(of) {
		return nil
	}
	first := account.Quarantined[0]
	return Doubt{
		fmt.Sprintf("%d of %d rows would be quarantined, which is more than %v%%", bad, of, most),
		fmt.Sprintf("the first is %s, %s", first.Place, first.Cause),
	}
}
