package books

import (
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Closings are in the order of their months. Each bottler's follow one another without a gap.
type Closings []*store.Closing

// OpenFrom returns the first open day of each bottler that has closed a month.
func (all Closings) OpenFrom() map[string]model.Date {
	days := map[string]model.Date{}
	for _, c := range all {
		days[c.Bottler] = model.MonthOf(c.Month).To.AddDays(1)
	}
	return days
}

// Find returns a bottler's closing of a month, or nil.
func (all Closings) Find(bottler string, month model.Date) *store.Closing {
	for _, c := range all {
		if c.Bottler == bottler && c.Month == month {
			return c
		}
	}
	return nil
}

// CheckNext refuses a month that is not the next that a bottler can close. Its first can be any.
func (all Closings) CheckNext(bottler string, month model.Date) error {
	switch next, began := all.OpenFrom()[bottler]; {
	case !began || month == next:
		return nil
	case all.Find(bottler, month) != nil:
		return refuse("%s is closed already, and stays so; what has changed since is adjusted in %s", model.MonthName(month), model.MonthName(next))
	default:
		return refuse("months are closed in order, and the next is %s, not %s", model.MonthName(next), model.MonthName(month))
	}
}

// A Draft is what closing a bottler's month would freeze.
type Draft struct {
	*writeoff.Report
	// Journal is nil if the configuration has none.
	Journal *writeoff.Journal
	bottler string
	first   bool
}

// Preview values the next month that a bottler can close, and refuses what Draft would. Its lines have no postings, so it
// can be neither digested nor frozen.
func (r *Reading) Preview(bottler string, month model.Date) (d *Draft, err error) {
	if err := r.closings.CheckNext(bottler, month); err != nil {
		return nil, err
	}
	d = &Draft{bottler: bottler, first: r.closings.OpenFrom()[bottler] == 0}
	if d.Report, err = r.Report(writeoff.Month(month), Bottlers{bottler}, d.first); err != nil {
		return nil, err
	}
	chart := r.cfg.Spec.WriteOff.Journal
	if d.Sort(); chart == nil {
		return d, nil
	}
	chart.PostAdjustments(d.Report)
	if d.Journal, err = chart.Journal(d.Report, bottler); err != nil {
		return nil, Refusal{err}
	}
	return d, r.closings.CheckReference(d.Journal)
}

// Draft is Preview with all that a close freezes.
func (r *Reading) Draft(bottler string, month model.Date) (*Draft, error) {
	d, err := r.Preview(bottler, month)
	if chart := r.cfg.Spec.WriteOff.Journal; err == nil && chart != nil {
		chart.PostLines(d.Report)
		d.Ties, err = r.Ties(d.Report, Bottlers{bottler})
	}
	return d, err
}

// CheckReference refuses a journal, which may be nil, whose reference another has.
func (all Closings) CheckReference(journal *writeoff.Journal) error {
	if journal != nil && slices.ContainsFunc(all, func(c *store.Closing) bool { return c.Journal != nil && c.Journal.Reference == journal.Reference }) {
		return refuse("another bottler's journal has the reference %s; give each its own code in writeoff.journal.companies", journal.Reference)
	}
	return nil
}

// Freeze writes the draft's files, and returns the closing that names them.
func (d *Draft) Freeze(blobs blob.Folder, terms writeoff.Closing) (c *store.Closing, err error) {
	c = &store.Closing{ID: terms.ID, Bottler: d.bottler, Month: d.Period.From, Terms: terms, Journal: d.Journal, Basis: store.ClosedBasis{
		Revision: d.Revision, RevisedAt: d.RevisedAt, Configuration: d.Configuration, Currency: d.Currency, Decimals: d.Decimals,
		Reasons: d.Reasons, Figures: d.Figures(), First: d.first, Ties: d.Ties,
	}}
	for _, a := range d.Adjustments {
		if month := model.MonthOf(a.Line().Date).From; !slices.Contains(c.Basis.Adjusts, month) {
			c.Basis.Adjusts = append(c.Basis.Adjusts, month)
		}
	}
	put := func(role string, content frozen) (file store.ClosedFile) {
		if err == nil {
			file, err = content.put(blobs, fmt.Sprintf("closed/month=%s/%d-%s", d.Name, c.ID, role))
		}
		return file
	}
	c.Files.Lines, c.Files.Adjustments = put("lines", frozen{lines: slices.Concat(d.Lines, d.Scrapped)}), put("adjustments", frozen{adjustments: d.Adjustments})
	if d.first {
		c.Files.Prior = put("prior", frozen{lines: slices.Concat(d.Prior.Lines, d.Prior.Scrapped)})
	}
	return c, err
}

// Verify checks that a closing's files are as they were written, and hold the figures that were approved.
func Verify(blobs blob.Folder, c *store.Closing) error {
	report := writeoff.Report{Currency: c.Basis.Currency}
	for _, file := range []store.ClosedFile{c.Files.Lines, c.Files.Adjustments, c.Files.Prior} {
		content, err := readFrozen(blobs, file)
		if err != nil {
			return err
		}
		if report.Adjustments = append(report.Adjustments, content.adjustments...); file != c.Files.Prior {
			for _, line := range content.lines {
				report.Add(line)
			}
		}
	}
	if report.Digest() != c.Terms.Digest {
		return fmt.Errorf("the files of close %d do not hold the figures that were approved", c.ID)
	}
	return nil
}
