package model_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/nayose-mdm/nayose/domain/model"
)

func TestAKeyMapIsAMapByCanonicalReferences(t *testing.T) {
	// The long keys are 2^64 and its neighbours, which would wrap around.
	keys := rapid.StringMatching(`0{0,3}(|[0-9]{1,2}|[a/:]|1844674407370955161[5-7]|9{18,20})`)
	rapid.Check(t, func(t *rapid.T) {
		var m model.KeyMap[int]
		want := map[model.Reference]int{}
		for i := range 100 {
			key := model.Reference{Source: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "source"), Key: keys.Draw(t, "key")}
			value, known := want[key.Canonical()]
			if got, found := m.Get(key); got != value || found != known {
				t.Fatalf("%v has %d and %t, not %d and %t", key, got, found, value, known)
			}
			m.Set(key, i)
			want[key.Canonical()] = i
		}
	})
}
