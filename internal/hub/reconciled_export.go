package hub

import (
	"io"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/report"
)

var breakColumns = model.Attributes{
	{Name: "date", Type: model.TypeDate}, {Name: "key", Type: model.TypeText}, {Name: "outcome", Type: model.TypeText},
	{Name: "fields", Type: model.TypeList}, {Name: "old", Type: model.TypeList}, {Name: "new", Type: model.TypeList},
	{Name: "live_amount", Type: model.TypeMoney}, {Name: "final_amount", Type: model.TypeMoney},
	{Name: "machine_key", Type: model.TypeText}, {Name: "machine_id", Type: model.TypeText}, {Name: "route_id", Type: model.TypeText},
}

// ExportBreaks writes breaks as CSV, and reports whether some day's results are out of date or missing.
func (v *View) ExportBreaks(w io.Writer, name string, filter BreakFilter) (stale bool, err error) {
	list, err := v.listBreaks(name, filter)
	if err != nil {
		return false, err
	}
	return list.summary.Stale(), v.export(w, "csv", report.Listing{Name: "breaks", Columns: breakColumns, Rows: rowsOf(func(put func([]string) error) error {
		for page := (&BreakPage{More: true, Breaks: []Break{{}}}); page.More; {
			last := page.Breaks[len(page.Breaks)-1]
			if page, err = list.after(last.Date, last.Key, breaksAtOnce); err != nil {
				return err
			}
			for _, b := range page.Breaks {
				var fields, old, now []string
				for _, c := range b.Changes {
					fields, old, now = append(fields, c.Field), append(old, c.Old), append(now, c.New)
				}
				err := put([]string{
					b.Date.String(), b.Key, string(b.Outcome),
					strings.Join(fields, model.ListSeparator), strings.Join(old, model.ListSeparator), strings.Join(now, model.ListSeparator),
					page.Rules.Money(b.LiveAmount), page.Rules.Money(b.FinalAmount), b.Place.MachineKey, b.Place.Machine.ID, b.Place.Route.ID,
				})
				if err != nil {
					return err
				}
			}
		}
		return nil
	})})
}
