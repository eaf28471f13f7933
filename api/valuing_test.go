package api

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/nayose-mdm/nayose/internal/hub"
)

const marchSummary = "/console/finance?period=2026-03"

// largeMonth is a site whose March has too many lines to be valued while a page waits: 21,000, of 10 yen each.
func largeMonth(t *testing.T) *site {
	s := emptySite(t)
	admin := s.as("admin")
	admin.send("sap_routes", "name=ROUTES_20260101.csv", routesHead+"R1,P110,1,First\n").is(http.StatusCreated)
	admin.send("sap_costs", "name=COSTS_20260101.csv", "MATNR,DATAB,STPRS,PEINH,WAERS\n100,20260101,10,1,JPY\n").is(http.StatusCreated)
	admin.writeOff(1, 21_000)
	return s
}

// writeOff loads some lines of one unit on a day of March.
func (c client) writeOff(day, lines int) {
	text := []byte("MJAHR,MBLNR,ZEILE,BUDAT,BWART,GRUND,MATNR,MENGE,MEINS,EQUNR,ROUTE,XBLNR,SJAHR,SMBLN,SMBLP\n")
	for i := range lines {
		text = fmt.Appendf(text, "2026,%d%05d,1,202603%02[1]d,551,0001,100,1,PCE,,R1,,,,\n", day, i)
	}
	owner := c.hub.Owner("owner")
	load := must(owner.Send(c.Context(), hub.Upload{
		Feed: "sap_movements", Name: fmt.Sprintf("MSEG_202603%02d.tsv", day), Body: strings.NewReader(strings.ReplaceAll(string(text), ",", "\t")),
	}))
	if load = must(owner.Await(c.Context(), load.ID)); load.Status != hub.Applied {
		c.Errorf("%s is %s: %s", load.File, load.Status, load.Cause)
	}
}

func TestNoPageWaitsForALargeMonthNorShowsItsOldFigures(t *testing.T) {
	s := largeMonth(t)
	finance, north := s.as("finance").visit(), s.as("finance", "bottler=north").visit()
	valuing := func(path string) {
		t.Helper()
		a := finance.get(path).is(http.StatusOK)
		if shows(a, `id="valuing"`, " data-live"); strings.Contains(a.text, "¥") {
			t.Errorf("%s has figures: %s", path, a.text)
		}
	}
	for _, tab := range []string{"", "/lines", "/exceptions", "/adjustments", "/close"} {
		valuing("/console/finance" + tab + "?period=2026-03")
	}
	shows(finance.get("/console/finance?period=2026-01"), "Nothing was written off")
	north.get(marchSummary + "&bottler=east").is(http.StatusForbidden)

	stop := s.working()
	shows(finance.settled(marchSummary), "¥210,000")
	stop()
	s.as("admin").writeOff(2, 1)
	valuing(marchSummary)
	defer s.working()()
	shows(finance.settled(marchSummary), "¥210,010")
}

// promptly asks for March's total until it has it. In the background, where the work is called a second time, it does
// what it is given.
func (s *site) promptly(background func(total func() (string, error)) (string, error)) (result hub.Result[string], behind bool) {
	for began := time.Now(); result.Revision == 0; time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			s.Fatal("March has no total")
		}
		var calls atomic.Int32
		v := must(s.hub.Owner("owner").View(s.Context()))
		result = must(hub.Promptly(v, "total", func(v *hub.View) (string, error) {
			total := func() (string, error) {
				summary, err := v.WriteOffSummary(hub.ReportRequest{Period: "2026-03"})
				if err != nil {
					return "", err
				}
				return summary.Total.Amount.String(), nil
			}
			if calls.Add(1) == 1 {
				return total()
			}
			return background(total)
		}))
		behind = result.Revision < v.Revision()
		v.Close()
	}
	return result, behind
}

func TestAMonthThatChangesWhileItIsValuedStillGetsAnAnswer(t *testing.T) {
	s := largeMonth(t)
	admin, day := s.as("admin"), new(atomic.Int32)
	defer s.working()()
	result, behind := s.promptly(func(total func() (string, error)) (string, error) {
		admin.writeOff(1+int(day.Add(1)), 1)
		return total()
	})
	// Valuing ahead may have caught up first.
	if want := map[bool]string{true: "210000", false: "210010"}[behind]; result.Value != want || day.Load() != 1 {
		t.Errorf("after %d changes the total is %s, not %s", day.Load(), result.Value, want)
	}
}

func TestAServingHubValuesItsNewestMonthsUnasked(t *testing.T) {
	s := largeMonth(t)
	ended := make(chan struct{})
	defer s.working()()
	defer close(ended)
	if result, _ := s.promptly(func(func() (string, error)) (string, error) {
		<-ended
		return "", errors.New("the errand values nothing")
	}); result.Value != "210000" {
		t.Errorf("the total is %s", result.Value)
	}
}

func TestALargeMonthsFiguresAppearByThemselves(t *testing.T) {
	b, s := newBrowser(t), largeMonth(t)
	b.signIn(s.as("finance"))
	b.do(chromedp.Navigate(s.server.URL + marchSummary + "&branch=nowhere"))
	b.sees("#valuing", "Valuing the write-offs")
	stop := s.working()
	b.sees("#fault", "nowhere")
	stop()

	s.as("admin").writeOff(2, 1)
	b.do(chromedp.Navigate(s.server.URL + marchSummary))
	b.sees("#valuing", "Valuing the write-offs")
	defer s.working()()
	b.sees("#total", "¥210,010")
}

// A month has enough lines for all machines to be read at once, and a day so few that they are found by their keys.
func TestADaysLinesAreThoseOfItsMonth(t *testing.T) {
	const lines = "/writeoffs/lines?limit=1000&period="
	admin := loadedSite(t).as("admin")
	month := admin.all(lines + "2026-03")
	days := map[string][]any{}
	for _, line := range month {
		days[line.at("date").String()] = append(days[line.at("date").String()], line.json)
	}
	if len(month) < 70 || len(days) < 3 {
		t.Fatalf("the month has %d lines on %d days", len(month), len(days))
	}
	for day, want := range days {
		var got []any
		for _, line := range admin.all(lines + day + ".." + day) {
			got = append(got, line.json)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s has\n%v\nand its month\n%v", day, got, want)
		}
	}
}
