package normalise

var (
	basements = []string{"地下", "B"}
	floors    = []string{"階", "F"}
	wings     = []string{"棟", "号", "番", "-"}
)

// Spot is Text for a place inside a site, with every floor written as 1F or B1F.
func Spot(s string) string {
	out := make([]byte, 0, 96)
	for s = skipSpaces(fold(s)); s != ""; s = skipSpaces(s) {
		rest, basement := cutPrefix(s, basements)
		number, rest := cutNumber(skipSpaces(rest))
		if number != "" {
			after, floor := cutPrefix(skipSpaces(rest), floors)
			if floor != "" || basement != "" && !startsWith(rest, wings) {
				if basement != "" {
					out = append(out, 'B')
				}
				out, s = append(append(out, number...), 'F'), after
				continue
			}
		}
		run, rest := cutRun(s)
		out, s = append(out, run...), rest
	}
	return string(out)
}
