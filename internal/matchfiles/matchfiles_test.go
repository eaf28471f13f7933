package matchfiles

import (
	"encoding/csv"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/testenv"
)

// matched takes each file's name and then its text, and returns the output.
func matched(t *testing.T, options Options, files ...string) (string, error) {
	t.Helper()
	var paths []string
	for file := range slices.Chunk(files, 2) {
		paths = append(paths, filepath.Join(t.TempDir(), file[0]))
		if err := os.WriteFile(paths[len(paths)-1], []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	result, err := Match(paths, options)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = result.Write(&out)
	return out.String(), err
}

// shops returns the rows of two lists of the same shops, whose columns differ in name, order and number.
func shops(n int) (a, b []string) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string {
		letters := make([]byte, 7)
		for i := range letters {
			letters[i] = "aeioulnrst"[random.IntN(10)]
		}
		return string(letters)
	}
	for i := range n {
		name, phone := word()+" "+word(), fmt.Sprintf("312-555-%04d", random.IntN(10000))
		latitude, longitude := 41+random.Float64(), -87-random.Float64()
		a = append(a, fmt.Sprintf("%d,%s store,%s,%.5f,%.5f\n", i, name, phone, latitude, longitude))
		b = append(b, fmt.Sprintf("%d;%.4f;%.4f;%s;open;%s\n", i, longitude, latitude, strings.ReplaceAll(phone, "-", " "), strings.ToUpper(name)))
	}
	return a, b
}

func TestColumnsAreAlignedByTheirValuesInAnyOrder(t *testing.T) {
	const headA, headB = "id,name,phone,lat,lng\n", "key;longitude;latitude;tel;state;title\n"
	a, b := shops(200)
	got, err := matched(t, Options{}, "a.csv", headA+strings.Join(a, ""), "b.csv", headB+strings.Join(b, ""))
	if err != nil {
		t.Fatal(err)
	}
	lines := strings.Fields(got)[1:]
	for i := range a {
		if want := fmt.Sprintf(",%d", i+1); lines[i][1:] != lines[len(a)+i][1:] || !strings.HasSuffix(lines[i], want) {
			t.Fatalf("%s and %s should be alone in cluster %d", lines[i], lines[len(a)+i], i+1)
		}
	}
	slices.Reverse(a)
	slices.Reverse(b)
	if again, _ := matched(t, Options{}, "b.csv", headB+strings.Join(b, ""), "a.csv", headA+strings.Join(a, "")); again != got {
		t.Error("the order of rows and files changed the output")
	}
}

func TestSmallFiles(t *testing.T) {
	for _, c := range []struct {
		unique bool
		files  []string
		want   string
	}{
		{false, []string{"a.csv", "id,name\n"}, ""},
		{false, []string{"a.csv", "id,name\n7,\n007,\n"}, "a,007,1 a,7,2"},
		{false, []string{"a.csv", "id,name,town\n1,Ann Lee,Leeds\n2,Bob Ray,York\n"}, "a,1,1 a,2,2"},
		{false, []string{"a.csv", "id,name,town\n1,Ann Lee,Leeds\n2,Bob Ray,York\n3,ann lee,LEEDS\n4,Cy Poe,Hull\n"}, "a,1,1 a,2,2 a,3,1 a,4,3"},
		{true, []string{"a.csv", "id,name\n1,Acme Tools\n2,Zenith Bakery\n3,Hill Farm\n", "b.csv", "id,name\n1,Zenith Bakery Ltd\n2,ACME TOOLS\n3,Blue Cafe\n"},
			"a,1,1 a,2,2 a,3,3 b,1,2 b,2,1 b,3,4"},
	} {
		got, err := matched(t, Options{UniqueSources: c.unique}, c.files...)
		if want := strings.Fields("source,id,cluster " + c.want); err != nil || !slices.Equal(strings.Fields(got), want) {
			t.Errorf("%q gave %q, %v; want %s", c.files, got, err, want)
		}
	}
}

func TestBadFilesAreNamed(t *testing.T) {
	for want, files := range map[string][]string{
		`a.csv line 4: the ID "1" is also on line 2`: {"a.csv", "id,name\n1,x\n2,y\n1,a\n", "b.csv", "id,name\n"},
		"a.csv line 3: the first column, id, is the": {"a.csv", "id,name\n1,x\n,y\n", "b.csv", "id,name\n"},
		"a.csv line 3: it has 3 cells":               {"a.csv", "id,name\n1,x\n2,y,z\n3,w\n", "b.csv", "id,name\n"},
		"a.csv has 0 columns after its ID":           {"a.csv", "id\n1\n", "b.csv", "id,name\n"},
		`would both be the source "a"`:               {"a.csv", "id,name\n", "a.tsv", "id\tname\n"},
		"give a second file":                         {"a.csv", "id,name\n1,x\n"},
	} {
		if _, err := matched(t, Options{UniqueSources: true}, files...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// Each floor is .02 under the best that Splink reaches with a recipe for the set and a threshold picked from its truth.
func TestPublicSets(t *testing.T) {
	folder := testenv.Shared(t, "matching")
	sets := []struct {
		name   string
		unique bool
		floor  float64
	}{
		{"machines", false, 0.869}, {"jp-companies", true, 0.883}, {"chicago-sites", false, 0.901}, {"fodors-zagats", true, 0.967},
		{"abt-buy-1to1", true, 0.898}, {"febrl3", false, 0.98}, {"historical_50k", false, 0.809},
	}
	mean := 0.0
	for _, set := range sets {
		truth := filepath.Join(folder, set.name, "truth.csv")
		paths, _ := filepath.Glob(filepath.Join(folder, set.name, "*.csv"))
		result, err := Match(slices.DeleteFunc(paths, func(path string) bool { return path == truth }), Options{UniqueSources: set.unique})
		if err != nil {
			t.Fatal(err)
		}
		precision, recall := pairwise(t, result, truth)
		f1 := 2 * precision * recall / (precision + recall)
		t.Logf("%-15s precision %.3f, recall %.3f, F1 %.3f", set.name, precision, recall, f1)
		if mean += f1 / float64(len(sets)); !(f1 >= set.floor) {
			t.Errorf("%s has F1 %.3f, under %.3f", set.name, f1, set.floor)
		}
	}
	if t.Logf("mean F1 %.3f", mean); !(mean >= 0.93) {
		t.Error("the mean is under .93")
	}
}

func pairwise(t *testing.T, result *Result, truth string) (precision, recall float64) {
	file, err := os.Open(truth)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	var right, claimed, real float64
	entities, sizes := map[model.Reference]string{}, map[string]float64{}
	for _, row := range rows[1:] {
		entities[model.Reference{Source: row[0], Key: row[1]}] = row[2]
		real += sizes[row[2]]
		sizes[row[2]]++
	}
	for _, members := range result.Clusters {
		seen := map[string]float64{}
		for n, i := range members {
			entity := entities[result.Keys[i]]
			right, claimed = right+seen[entity], claimed+float64(n)
			seen[entity]++
		}
	}
	return right / claimed, right / real
}
