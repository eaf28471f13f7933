package forecast

// A level is what an average column of one machine sells on a working day and on a day of rest, at an index of one. It
// is a ridge regression of the machine's reports on the days that each covers, so it serves a machine that is read once
// a week as it does one that reports daily.
type level struct {
	work, rest float32
	// These are the regression's sums of products: of working days w, days of rest r and units u.
	ww, wr, rr, wu, ru float32
	// kinds has the reports that covered a single day, and recent all of the last days.
	kinds  [dayKinds]struct{ units, exposure float32 }
	recent struct{ units, work, rest float32 }
}

func (l *level) known() bool { return l.ww+l.rr > 0 }

func (l *level) expect(work, rest float32) float32 { return l.work*work + l.rest*rest }

func (l *level) fade(days Day) {
	keep, recent := fading(days, halfLife), fading(days, recentHalfLife)
	l.ww, l.wr, l.rr, l.wu, l.ru = l.ww*keep, l.wr*keep, l.rr*keep, l.wu*keep, l.ru*keep
	for i := range l.kinds {
		l.kinds[i].units *= keep
		l.kinds[i].exposure *= keep
	}
	l.recent.units, l.recent.work, l.recent.rest = l.recent.units*recent, l.recent.work*recent, l.recent.rest*recent
}

// leastLevel keeps a machine that has sold nothing able to learn.
const leastLevel = 0.001

// learn takes in a report: its units, and the index summed over its columns and days.
func (l *level) learn(units, work, rest float32, columns int) {
	all := work + rest
	l.ww, l.wr, l.rr = l.ww+work*work/all, l.wr+work*rest/all, l.rr+rest*rest/all
	l.wu, l.ru = l.wu+work*units/all, l.ru+rest*units/all
	l.recent.units, l.recent.work, l.recent.rest = l.recent.units+units, l.recent.work+work, l.recent.rest+rest

	mean := max(float64((l.wu+l.ru)/(l.ww+2*l.wr+l.rr)), leastLevel)
	ridge := (1/mean + dayVariance*float64(columns)) / restVariance
	ww, wr, rr, wu, ru := float64(l.ww)+ridge, float64(l.wr)-ridge, float64(l.rr)+ridge, float64(l.wu), float64(l.ru)
	determinant := ww*rr - wr*wr
	l.work, l.rest = float32(max((rr*wu-wr*ru)/determinant, mean/50)), float32(max((ww*ru-wr*wu)/determinant, mean/50))
}

// on returns the level on one kind of day, with the machine's liking for that day and its latest trade.
func (l *level) on(kind dayKind, columns int) float64 {
	usual := float64(l.work)
	if kind.rest() {
		usual = float64(l.rest)
	}
	weight := func(level float64) float64 { return (1 + dayVariance*level*float64(columns)) / quirkVariance }
	seen := l.kinds[kind]
	return usual * credible(float64(seen.units), usual*float64(seen.exposure), 1, weight(usual)) *
		credible(float64(l.recent.units), float64(l.expect(l.recent.work, l.recent.rest)), 1, weight(float64(l.work)))
}
