package hub

import (
	"cmp"
	"errors"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
)

// Reports reports whether the subject may see some write-offs.
func (v *View) Reports() bool { return v.reporter() == nil }

// MayClose reports whether the subject may ask for and approve the close of a bottler's months.
func (v *View) MayClose(bottler string) bool { return v.mayClose(bottler) == nil }

// ParseSpan reads a period as reports do. A blank one is this month.
func (v *View) ParseSpan(period string) (writeoff.Span, error) {
	firstMonth := time.January
	if spec := v.config.Spec.WriteOff; spec != nil {
		firstMonth = spec.YearStart()
	}
	span, err := writeoff.ParseSpan(cmp.Or(period, model.MonthName(v.today)), firstMonth)
	return span, invalid(err)
}

// Currency returns the code and the decimal places of write-offs' amounts, which are zero if the hub has no report.
func (v *View) Currency() (code string, decimals int32) {
	if spec := v.config.Spec.WriteOff; spec != nil {
		return spec.Currency, spec.Decimals
	}
	return "", 0
}

// WriteOffEntity returns the entity of a line's writeoff.Route, writeoff.Machine or writeoff.Product, for a subject that Reports.
func (v *View) WriteOffEntity(part string) string { return v.config.WriteOffEntity(part).Name }

// A WriteOffGlance is a period's write-offs in a few figures.
type WriteOffGlance struct {
	Total writeoff.Total
	// Branches are the largest few.
	Branches   []writeoff.Subtotal
	Exceptions int
	// Cause says why there are no figures, if the books refuse to give them.
	Cause string
}

const glancedBranches = 12

// WriteOffFigure is a WriteOffGlance as a Figure.
func (v *View) WriteOffFigure(span writeoff.Span) (Figure[WriteOffGlance], error) {
	if err := v.reporter(); err != nil {
		return Figure[WriteOffGlance]{}, err
	}
	request := ReportRequest{Period: span.Name}
	return figure(v, "write-offs "+span.Name, func(v *View) (glance WriteOffGlance, err error) {
		o, err := v.WriteOffOverview(request, writeoff.ByBranch, 0, glancedBranches)
		if refusal, ok := errors.AsType[*Error](err); ok && refusal.Problem == Conflict {
			return WriteOffGlance{Cause: refusal.Error()}, nil
		} else if err != nil {
			return glance, err
		}
		return WriteOffGlance{Total: o.Total, Branches: o.Breakdown.Items, Exceptions: o.Exceptions}, nil
	})
}

// ReasonLabel returns what the configuration calls a line's reason, for a subject that Reports.
func (v *View) ReasonLabel(reason string) model.Label {
	for _, name := range []string{v.config.Spec.WriteOff.Stock, v.config.Spec.WriteOff.Scrap} {
		if t := v.config.Movements[name]; t != nil && t.Kind(reason) != nil {
			return t.Kind(reason).Label
		}
	}
	return model.Label{}
}
