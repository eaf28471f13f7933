package suggest_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/nayose-mdm/nayose/connectors/formats"
	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/suggest"
	"github.com/nayose-mdm/nayose/testenv"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// suggestAndRead returns the suggestion for a file, and what the file is to that configuration saved elsewhere.
func suggestAndRead(t *testing.T, path string, hints formats.Hints) (string, *feed.Reading) {
	t.Helper()
	var text bytes.Buffer
	if err := suggest.Write(&text, path, suggest.Options{Hints: hints}); err != nil {
		t.Fatal(err)
	}
	saved := filepath.Join(t.TempDir(), "nayose.yaml")
	if err := os.WriteFile(saved, text.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	c, err := config.Load(saved)
	if err != nil {
		t.Fatalf("%v in\n%s", err, &text)
	}
	name, file := filepath.Base(path), must(os.Open(path))
	defer file.Close()
	data, _, err := unwrap.Open(file, name)
	reading := must(must(c.FeedFor(name)).ReadRecords(must(data, err), name, nil))
	if len(reading.Entries) == 0 {
		t.Errorf("no record is read by\n%s", &text)
	}
	return text.String(), reading
}

func expectParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if part, absent := strings.CutPrefix(part, "!"); strings.Contains(text, part) == absent {
			t.Errorf("%q is present: %t, in\n%s", part, absent, text)
		}
	}
}

func workbook() string {
	book := excelize.NewFile()
	must(0, errors.Join(book.SetSheetRow("Sheet1", "A1", &[]any{"Item No", "Weight"}), book.SetSheetRow("Sheet1", "A2", &[]any{"007", 1.234})))
	return must(book.WriteToBuffer()).String()
}

func zipped(name, text string) string {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	must(must(archive.Create(name)).Write([]byte(text)))
	must(0, archive.Close())
	return packed.String()
}

func put(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, text := range files {
		if err := errors.Join(os.MkdirAll(filepath.Dir(name), 0o700), os.WriteFile(name, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
}

func TestSuggestionReadsItsOwnSample(t *testing.T) {
	const control = "<EDI_DC40><IDOCTYP>MATMAS05</IDOCTYP><CREDAT>20260301</CREDAT></EDI_DC40>"
	for name, c := range map[string]struct {
		text   string
		beside map[string]string
		hints  formats.Hints
		parts  []string
	}{
		"field/machines_20260301_2.csv": {
			text: "設置先名,管理番号,設置日,緯度,経度,単価,謎,削除フラグ\n駅,007,R8.3.1,35.6,139.7,\"1,200\",,有\n店,012,2026/3/2,,,80,,無\n",
			parts: []string{
				"Asia/Tokyo", "field_machines:", "entity: machine ", "files: machines_{date}*.csv", "key: {field: 管理番号, pad: [3]}", "site_name: {type: text",
				"installation_date: {type: date", "location: {field: [緯度, 経度]}", "unit_price: {type: money", "column_7: {type: text, description: 謎}", "deleted_flag: {type: flag",
			},
		},
		"a_2026-03-01T093000.csv": {
			text:  "id;Größe;since\n1;1.500;13/03/2026\n2;2,5;01/03/2026\n",
			parts: []string{"a_{date}T{time}*.csv", "decimal_mark: ','", "date_order: day_first", "source_id: {type: text}", "since: {type: date}"},
		},
		"unproved.csv": {
			text:  "id;size;since;ratio\n1;1,500;01/03/2026;1\n2;2;02/03/2026;2\n",
			parts: []string{"!\n    decimal_mark", "!\n    date_order", "1,500 is read as 1500", "since: {type: text} # a date, once", "has no date"},
		},
		"routes.tsv": {text: "office\tseq\tweight\n101\t01\t0.12345\n101\t02\t1\n108\t01\t1\n", parts: []string{"{field: [office, seq], pad: [0, 2], join: '-'}", "scale: 5"}},
		"prices.csv": {text: "item,from,price\nA,20260101,1\nA,20260401,1\nB,20260101,1\n", parts: []string{"key: item ", "valid_from: from "}},
		"rounded.csv": {
			text:  "id,jan,\"a: b\n# c\",null,1st\n1,4.59999E+12,x,y,z\n2,4599999100003,x,y,z\n",
			parts: []string{"# jan: jan # it would quarantine line 3", "column_1st"},
		},
		"items.xlsx":         {text: workbook(), parts: []string{"{xlsx: {}}", "item_no: {type: text}", "weight: {type: number}\n"}},
		"items_20260301.zip": {text: zipped("x.csv", "id\n1\n"), parts: []string{"items_{date}*.csv"}},
		"sites.jsonl": {
			text:  `{"siteId":1,"tags":["a","b"],"owner":{"name":"x"},"open":true,"bays":[{"n":1},{"n":2}]}` + "\n" + `{"siteId":2,"tags":[],"open":false}`,
			parts: []string{"key: siteId", "tags: {type: list}", "!tags[", "owner_name: owner.name", "open: {type: flag}", "optional: [owner.name", "mapped: bays."},
		},
		"VM_20260301.dat": {
			text: "\xf0\xf1\x12\x3d\xf0\xf2\x00\x5c", hints: formats.Hints{Layouts: []string{"vm.cpy"}},
			beside: map[string]string{
				"vm.cpy": "       01 R.\n          05 VM-NO PIC 99.\n          05 VM-COST PIC S99V9 COMP-3.\n", "VM_20260301.CTL": "0002|20260301|0930\r\n",
			},
			parts: []string{"control: {extension: .ctl, line: '{count}|{date}|*'}", "key: {field: VM-NO, pad: [2]}", " cost: {type: money}"},
		},
		"mixed.dat": {
			text: "\xf1\x12\x3c\xf2\xc1\xc2", hints: formats.Hints{Layouts: []string{"a.cpy"}},
			beside: map[string]string{"a.cpy": "       01 R.\n          05 N PIC 9.\n          05 T PIC XX.\n          05 P REDEFINES T PIC S999 COMP-3.\n"},
			parts:  []string{"without a selector", "# p: P # it would quarantine record 2"},
		},
		"slips.txt": {
			text: "0100003\n0200010\n", hints: formats.Hints{Layouts: []string{"slips.yaml"}},
			beside: map[string]string{"slips.yaml": "fields: [{name: slip, width: 2}, {name: count, width: 5}]"},
			parts:  []string{"{name: slip, width: 2}", "count: {type: number}"},
		},
		"MATMAS.xml": {
			text: "<MATMAS05>" + strings.Repeat("<IDOC>"+control+`<E1MARAM SEGMENT="1"><MSGFN>005</MSGFN><MATNR>007</MATNR><VOLUM>0.500</VOLUM>`+
				`<E1MAKTM SEGMENT="1"><SPRAS>J</SPRAS><MAKTX>茶</MAKTX></E1MAKTM></E1MARAM></IDOC>`, 2) + "</MATMAS05>",
			parts: []string{"{idoc: {type: MATMAS}}", "key: {field: E1MARAM.MATNR, pad: [3]}", "name_j: E1MAKTM[J].MAKTX", "E1MARAM.LVORM", "!MSGFN", "!SPRAS"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{name: c.text}
			for other, text := range c.beside {
				files[other] = text
			}
			put(t, files)
			text, reading := suggestAndRead(t, name, c.hints)
			if expectParts(t, text, c.parts...); reading.Quarantined != nil {
				t.Errorf("%+v is quarantined by\n%s", reading.Quarantined, text)
			}
		})
	}
}

func TestSuggestionForAConfiguration(t *testing.T) {
	options := suggest.Options{Config: testenv.Root("examples/vending/nayose.yaml")}
	put(t, map[string]string{"shop/list.csv": "code,Product Name,Shelf Life Days,温度帯,colour\nA,Tea,270,ホット,green\n"})
	var text strings.Builder
	if err := suggest.Write(&text, "shop/list.csv", options); err != nil {
		t.Fatal(err)
	}
	expectParts(t, text.String(), "sources:\n  shop:", "!entities:", "!time_zone", "entity: product ", " name: Product Name", "shelf_life_days: Shelf Life Days",
		"temperature: {field: 温度帯, through: temperatures}", "# colour: colour # product has no such attribute")
	options.Entity = "snack"
	if err := suggest.Write(&text, "shop/list.csv", options); err != nil {
		t.Fatal(err)
	}
	expectParts(t, text.String(), "entities:\n  snack:")
}

func TestSamplesThatTeachNothing(t *testing.T) {
	for text, cause := range map[string]string{"id,name\n": "no rows", "id,name\n1,\x95\x69\n": "--encoding", "id\n4.5E+12\n4.6E+12\n": "no field can be a key"} {
		put(t, map[string]string{"a.csv": text})
		if err := suggest.Write(new(bytes.Buffer), "a.csv", suggest.Options{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q gives %v; expected %q", text, err, cause)
		}
	}
}

func TestPublicFiles(t *testing.T) {
	files := map[string]formats.Hints{}
	for _, path := range must(filepath.Glob(testenv.Shared(t, "formats/idoc/files") + "/[fx]*")) {
		files[path] = formats.Hints{}
	}
	for _, path := range must(filepath.Glob(testenv.Shared(t, "formats/mainframe/cases") + "/[acd]*/data.bin")) {
		hints := formats.Hints{Layouts: []string{filepath.Join(filepath.Dir(path), "copybook.cpy")}}
		if strings.Contains(path, "unframed") {
			hints.Encoding = "ASCII"
		}
		if strings.Contains(path, "seven") {
			hints.Settings = []string{"selectors=[{field: SEGMENT-ID, cases: {1: COMPANY}, skip: [2, 3, 4, 5, 6, 7]}]"}
		}
		files[path] = hints
	}
	for path, hints := range files {
		t.Run(filepath.Base(filepath.Dir(path))+"/"+filepath.Base(path), func(t *testing.T) {
			if text, reading := suggestAndRead(t, path, hints); reading.Quarantined != nil {
				t.Errorf("%s is quarantined by\n%s", reading.Quarantined[0].Cause, text)
			}
		})
	}
}
