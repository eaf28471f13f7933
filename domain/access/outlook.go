package access

// Outlook is Sight for reports, which show what a subject may both report on and read.
func (g *Grants) Outlook(shapes []Shape) string {
	reports := Grants{byAction: map[Action][]grant{Read: g.byAction[Report]}}
	return g.Sight(shapes) + reports.Sight(shapes)
}
