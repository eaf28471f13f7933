package index_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/index"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/testenv"
)

func TestNumbersKeepTheirOrder(t *testing.T) {
	testenv.Seed()
	number := &model.Attribute{Type: model.TypeNumber}
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Int64Range(-1e17, 1e17).Draw(t, "a"), rapid.Int64Range(-1e17, 1e17).Draw(t, "b")
		term := func(n int64) string { return index.Term(number, notation.Number{Units: n, Scale: 3}.String()) }
		for _, other := range []int64{b, a + 1, a / 10, -a} {
			if strings.Compare(term(a), term(other)) != cmp.Compare(a, other) {
				t.Fatalf("%d and %d thousandths have the terms %q and %q", a, other, term(a), term(other))
			}
		}
	})
}

func TestAroundCoversItsCircle(t *testing.T) {
	testenv.Seed()
	coordinates := &model.Attribute{Type: model.TypeCoordinates}
	rapid.Check(t, func(t *rapid.T) {
		centre := index.Point{Latitude: rapid.Float64Range(-90, 90).Draw(t, "latitude"), Longitude: rapid.Float64Range(-180, 180).Draw(t, "longitude")}
		step := rapid.Float64Range(-0.5, 0.5)
		other := index.Point{Latitude: min(max(centre.Latitude+step.Draw(t, "north"), -90), 90), Longitude: centre.Longitude + step.Draw(t, "east")}
		if other.Longitude > 180 {
			other.Longitude -= 360
		} else if other.Longitude < -180 {
			other.Longitude += 360
		}
		term := index.Term(coordinates, fmt.Sprint(other.Latitude, ",", other.Longitude))
		if !slices.ContainsFunc(centre.Around(centre.Metres(other)+0.01), func(r index.Range) bool { return r.From <= term && term <= r.To }) {
			t.Fatalf("%v is not around %v", other, centre)
		}
	})
}

func TestADegreeOfLatitude(t *testing.T) {
	if metres := (index.Point{Latitude: 35, Longitude: 139}).Metres(index.Point{Latitude: 36, Longitude: 139}); int(metres) != 111_194 {
		t.Errorf("got %f m", metres)
	}
}
