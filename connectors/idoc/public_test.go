package idoc

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/testenv"
)

func publicFile(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(testenv.Shared(t, "formats/idoc"), name))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func withOrders(t *testing.T) trial {
	return trial{Spec: Spec{Layouts: []string{publicFile(t, "files/meta_parser_orders05_peterxyp.txt")}}}
}

// typeOf returns the segment type that a path ends in.
func typeOf(path string) string {
	path = pathKey.ReplaceAllString(path, "")
	return path[strings.LastIndexByte(path, '.')+1:]
}

var (
	statedCount   = regexp.MustCompile(`data (?:records|segments)=(\d+)`)
	statedControl = regexp.MustCompile(`[ ;](MANDT|DOCNUM|DOCREL|DIRECT|IDOCTYP|CIMTYP|MESTYP|CREDAT|CRETIM|SERIAL|ARCKEY)=([^ ;]+)`)
	statedSegment = regexp.MustCompile(`(\w+)\{(\w+=[^}]*)\}`)
	statedLayout  = regexp.MustCompile(`(\w+)\((\d+) fields`)
)

// TestPublicFiles checks each file against the facts that the collection's index states of it.
func TestPublicFiles(t *testing.T) {
	for _, entry := range strings.Split(strings.TrimSpace(publicFile(t, "SOURCES.tsv")), "\n")[1:] {
		columns := strings.Split(entry, "\t")
		name, facts := columns[0], columns[len(columns)-1]
		t.Run(name, func(t *testing.T) {
			file := publicFile(t, "files/"+name)
			if strings.HasPrefix(name, "meta_") {
				checkExport(t, file, facts)
				return
			}
			got := withOrders(t).one(t, file)
			count := statedCount.FindStringSubmatch(facts)[1]
			// SAP's hand-made MATMAS has two nested elements that are no segments of the type.
			paths := slices.DeleteFunc(got.paths[1:], func(path string) bool { return path != strings.ToUpper(path) })
			if strconv.Itoa(len(paths)) != count || got.faults != nil {
				t.Errorf("got %d segments and faults %v, want %s", len(paths), got.faults, count)
			}
			for _, fact := range statedControl.FindAllStringSubmatch(facts, -1) {
				if value := got.values["EDI_DC40."+fact[1]]; value != fact[2] {
					t.Errorf("%s is %q, want %q", fact[1], value, fact[2])
				}
			}
			for _, fact := range statedSegment.FindAllStringSubmatch(facts, -1) {
				if !slices.ContainsFunc(paths, func(path string) bool { return typeOf(path) == fact[1] && got.holds(path, fact[2]) }) {
					t.Errorf("no segment is %s", fact[0])
				}
			}
			if bare := plain.one(t, file); bare.faults != nil || len(bare.paths) != len(got.paths) {
				t.Errorf("with no layout, got %d segments and faults %v", len(bare.paths), bare.faults)
			}
		})
	}
}

func (r result) holds(path, fields string) bool {
	for pair := range strings.SplitSeq(fields, ",") {
		name, want, _ := strings.Cut(pair, "=")
		if value, ok := r.values[path+"."+name]; !ok || value != strings.TrimPrefix(want, "/") {
			return false
		}
	}
	return true
}

func checkExport(t *testing.T, export, facts string) {
	c := &catalogue{types: map[string]*layout{}, definitions: map[string]*layout{}}
	if err := c.load([]byte(export)); err != nil {
		t.Fatal(err)
	}
	for _, fact := range statedLayout.FindAllStringSubmatch(facts, -1) {
		if got := len(c.ofType(fact[1]).columns); strconv.Itoa(got) != fact[2] {
			t.Errorf("%s has %d fields, want %s", fact[1], got, fact[2])
		}
	}
	for typ, l := range c.types {
		if len(l.columns) == 0 || l.length() > dataLength {
			t.Errorf("%s is %d long", typ, l.length())
		}
		if b := known.types[typ]; b != nil && (!slices.Equal(b.columns, l.columns) || !slices.Equal(b.parents, l.parents)) {
			t.Errorf("the built-in %s differs from SAP's export", typ)
		}
	}
}

func TestPublicTwins(t *testing.T) {
	tr := withOrders(t)
	flat, twin := tr.one(t, publicFile(t, "files/flat_orders05_sap.txt")), tr.one(t, publicFile(t, "files/xml_orders05_sap.xml"))
	if flat.json != twin.json || flat.data != twin.data {
		t.Errorf("flat:\n%s\nXML:\n%s", flat.json, twin.json)
	}

	// There is no export of INVOIC, so the segments that ORDERS lacks stay raw and must hold their twin's values.
	flat, twin = tr.one(t, publicFile(t, "files/flat_invoic01_sap.txt")), tr.one(t, publicFile(t, "files/xml_invoic01_sap.xml"))
	if !slices.Equal(flat.paths, twin.paths) {
		t.Fatalf("flat: %v\nXML: %v", flat.paths, twin.paths)
	}
	for name, want := range twin.values {
		path := name[:strings.LastIndexByte(name, '.')]
		raw := flat.values[path+"."+rawField] + flat.values[path+"."+surplusField]
		if got, ok := flat.values[name]; ok && got != want || !ok && !strings.Contains(raw, want) {
			t.Errorf("%s is %q, want %q", name, got+raw, want)
		}
	}
	for name := range flat.values {
		if _, ok := twin.values[name]; !ok && !strings.Contains(name, rawField) {
			t.Errorf("the XML has no %s", name)
		}
	}
}
