package sample

import (
	"math"
	"strings"
	"time"
)

// A habit is how the people at one kind of site buy, against its usual day.
type habit struct {
	// week starts on Sunday.
	week    [7]float64
	holiday float64
	// outdoors says that rain keeps them away, and school that they have a break in spring.
	outdoors, school bool
}

var (
	office   = &habit{week: [7]float64{0.15, 1.3, 1.3, 1.25, 1.3, 1.35, 0.35}, holiday: 0.2}
	works    = &habit{week: [7]float64{0.4, 1.15, 1.15, 1.15, 1.15, 1.15, 0.85}, holiday: 0.9}
	school   = &habit{week: [7]float64{0.3, 1.2, 1.2, 1.2, 1.2, 1.2, 0.7}, holiday: 0.35, school: true}
	hospital = &habit{week: [7]float64{0.7, 1.2, 1.1, 1.1, 1.05, 1.1, 0.75}, holiday: 0.7}
	leisure  = &habit{week: [7]float64{1.55, 0.7, 0.75, 0.8, 0.75, 0.9, 1.55}, holiday: 1.5}
	park     = &habit{week: leisure.week, holiday: 1.6, outdoors: true}
	street   = &habit{week: [7]float64{0.9, 1, 1, 1, 1, 1.1, 1}, holiday: 0.9, outdoors: true}
)

// habits go by the end of a site's name. Any other site is an office.
var habits = []struct {
	ending string
	*habit
}{
	{"製作所", works}, {"運輸", works}, {"食品", works}, {"鉄工", works}, {"物流センター", works}, {"高等学校", school}, {"総合病院", hospital},
	{"市民体育館", leisure}, {"ショッピングモール", leisure}, {"コミュニティセンター", leisure}, {"公園", park}, {"駐車場", street},
}

func habitOf(s *site) *habit {
	for _, h := range habits {
		if strings.HasSuffix(s.name, h.ending) {
			return h.habit
		}
	}
	return office
}

// An occasion is what one day is like in one branch. No delivery tells of its weather.
type occasion struct {
	weekday             time.Weekday
	holiday, springTerm bool
	rain                bool
	// appeal has a factor for each product, by its ID.
	appeal []float32
}

func (o *occasion) footfall(h *habit) float64 {
	factor := h.week[o.weekday]
	if o.holiday {
		factor = h.holiday
	}
	if h.school && !o.springTerm {
		factor *= 0.4
	}
	if h.outdoors && o.rain {
		factor *= 0.7
	}
	return factor
}

// occasionOn gives a day that is so many degrees warmer than is normal for its date.
func (w *world) occasionOn(d day, unseasonable float64, rain bool) *occasion {
	const hottestDay, breakStarts, breakEnds = 157, 24, 36
	o := &occasion{weekday: d.time().Weekday(), holiday: d.holiday(), springTerm: d < breakStarts || d > breakEnds, rain: rain}
	// Degrees above those of the first of March.
	warmth := 9.5 + 10.5*math.Cos(2*math.Pi*float64(d-hottestDay)/365) + unseasonable
	hot, cold := math.Exp(-0.06*warmth), math.Exp(0.03*warmth)
	for i := range w.products {
		p, appeal := &w.products[i], cold
		if p.hot {
			appeal = hot
		}
		if p.launched() {
			appeal *= 1 + 0.6*math.Exp(-float64(max(d-p.from, 0))/10)
		}
		o.appeal = append(o.appeal, float32(appeal))
	}
	return o
}

// launched reports whether the product is new within the sample's days.
func (p *product) launched() bool { return p.from != codesStart }

// spread returns a factor whose mean is one, and whose logarithm has the given deviation.
func (d dice) spread(deviation float64) float64 {
	return math.Exp(deviation*d.NormFloat64() - deviation*deviation/2)
}

// arrivals draws from a Poisson distribution.
func (d dice) arrivals(mean float64) (n int) {
	chance := math.Exp(-mean)
	for left := d.Float64() - chance; left > 0 && chance > 0; left -= chance {
		n++
		chance *= mean / float64(n)
	}
	return n
}
