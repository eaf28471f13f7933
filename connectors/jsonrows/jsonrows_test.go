package jsonrows_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/jsonrows"
	"github.com/nayose-mdm/nayose/connectors/table/tabletest"
)

func format(t testing.TB, spec jsonrows.Spec) connectors.Format {
	t.Helper()
	f, err := jsonrows.New(spec, nil)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestEveryFramingGivesTheSameRows(t *testing.T) {
	const a, b = `{"id":"007","n":1}`, `{"N":2, "id":" 008"}`
	for file, path := range map[string]string{
		"[" + a + "," + b + "]":                       "",
		"[\n" + a + ",\n" + b + "\n]\n":               "",
		a + "\n" + b + "\n":                           "",
		"\uFEFF" + a + "\r\n\r\n" + b:                 "",
		a + "\r" + b + "\r":                           "",
		a + b:                                         "",
		"{\n\"id\":\"007\",\n\"n\":1\n}\n" + b + "\n": "",
		`{"v":[` + a + "]}\n" + `{"v":[` + b + "]}\n": "v",
		`{"x":[{"v":1}],"d":{"v":[` + a + `,` + b + `],"next":{}},"y":2}`: "d.v",
	} {
		got := tabletest.Read(t, format(t, jsonrows.Spec{Path: path}), strings.NewReader(file), []string{"id", "n"})
		tabletest.Expect(t, got, "1 007|#1", "… 008|#2")
	}
}

func TestRowsAndRefusals(t *testing.T) {
	const good = `{"a":1}` + "\n"
	for _, c := range []struct {
		name       string
		spec       jsonrows.Spec
		file, want string
		expected   []string
	}{
		{name: "nested names", file: `{"a":{"b":"é\u00e9"},"items":[{"qty":2},{"qty":null}],"ok":true,"tags":["x,y",null,3]}`,
			want: "a.b items[1].qty items[2].qty items[3].qty ok tags tags[3]", expected: []string{"1 éé|#2|||true|x,y\x1f3|#3"}},
		{name: "exact numbers", file: `{"a":12345678901234567890.10,"b":-1.5e3,"c":25E-4,"d":1e999999999}`, want: "a b c d",
			expected: []string{"1 #12345678901234567890.10|#-1500|#0.0025| ! d: …limit…"}},
		{name: "null and empty parents", file: `{"a":null,"b":[]}`, want: "a.x b[1].y", expected: []string{"1 |"}},
		{name: "wrong shapes", file: `[{"a":{"x":1},"b":"text"},{"a":1,"b":[{"y":1}]},{"a":1,"b":{"y":2}}]`, want: "a b.y",
			expected: []string{"1 | ! a: it holds further fields… ! b.y: b holds a value…", "2 #1| ! b.y: b is an array…", "3 #1|#2"}},
		{name: "duplicate keys", file: `[{"a":1,"b":2,"\u0061":3},{"a":1,"b":2,"c":{},"c":{}},{"a":1,"b":2,"c.d":1,"c":{"d":2}}]`, want: "a b",
			expected: []string{"1 |#2 ! a: the row has this key twice…", "2 #1|#2 ! c: …twice…", "3 #1|#2 ! c.d: …twice…"}},
		{name: "bad text", file: "[{\"a\":\"\x82\xa0\",\"b\":1},{\"a\":\"\\ud800\"},{\"a\":1,\"\xff\":{}}]", want: "a b", expected: []string{
			"1 |#1 ! a: 82 A0 22 is not UTF-8…(encoding)", "2 | ! a: a \\u escape is half…", "3 #1| ! …in the key, FF…(encoding)"}},
		{name: "bad lines", file: `{"a":` + "\n" + good + "{\"a\":NaN}\n[1]\n" + `{"a":1}{"a":2}` + "\n" + good, want: "a", expected: []string{
			"1  ! it is not JSON…", "2 #1", "3  ! it is not JSON at byte 6…", "4  ! it is an array…", "5  ! text follows…", "6 #1"}},
		{name: "cut-off lines", file: good + `{"a":"x`, want: "a", expected: []string{"1 #1", "refused: line 2 …cut off…"}},
		{name: "cut-off array", file: "[\n" + good, want: "a", expected: []string{"1 #1", "refused: …cut off…"}},
		{name: "cut-off wrapper", spec: jsonrows.Spec{Path: "v"}, file: `{"v":[{"a":1}]`, want: "a", expected: []string{"1 #1", "refused: …cut off…"}},
		{name: "bad syntax", file: "[\n{\"a\":1},\n{\"a\":x}\n]\n", want: "a", expected: []string{"1 #1", "refused: line 3 is not JSON…"}},
		{name: "field in no row", file: good, want: "a b", expected: []string{"1 #1|", `refused: no row has the field "b"; the first has "a"; …optional`}},
		{name: "optional field", spec: jsonrows.Spec{Optional: []string{"b"}}, file: good, want: "a b", expected: []string{"1 #1|"}},
		{name: "path left out", file: `{"v":[{"a":1}]}`, want: "a", expected: []string{"1 ", "refused: …the setting path"}},
		{name: "wrong path", spec: jsonrows.Spec{Path: "w"}, file: `{"v":[]}`, expected: []string{`refused: …no key "w"…it has "v"`}},
		{name: "path to no array", spec: jsonrows.Spec{Path: "v"}, file: `{"v":null}`, expected: []string{`refused: "v" is null…`}},
		{name: "path twice", spec: jsonrows.Spec{Path: "v"}, file: `{"v":[],"v":[]}`, expected: []string{`refused: …"v" twice…`}},
		{name: "no rows", file: "[]", want: "a"},
		{name: "deep", file: `{"a":` + strings.Repeat("[", 99) + strings.Repeat("]", 99) + "}", expected: []string{"refused: …limit of 64 levels…"}},
		{name: "wide", file: `{"a":[` + strings.Repeat("1,", jsonrows.MaxFields) + "1]}", expected: []string{"refused: …limit of 100000 values…"}},
		{name: "long record", file: `[{"a":"` + strings.Repeat("x", 3*jsonrows.MaxRow), expected: []string{"refused: record 1 is past the limit…"}},
		{name: "long line", file: good + strings.Repeat("x", jsonrows.MaxRow+1), expected: []string{"1 #1", "refused: line 2 is past the limit…"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			var want []string
			if c.want != "" {
				want = strings.Fields(c.want)
			}
			tabletest.Expect(t, tabletest.Read(t, format(t, c.spec), strings.NewReader(c.file), want), c.expected...)
		})
	}
}

func FuzzJSON(f *testing.F) {
	f.Add(`{"v":[{"a":{"b":1e2},"c":[1,"x",{"d":null}]}]}`, true)
	f.Add("{\"a\":1,\"c\":[\"\\ud800\"]}\n{\"a\":\n[]", false)
	formats := map[bool]connectors.Format{false: format(f, jsonrows.Spec{}), true: format(f, jsonrows.Spec{Path: "v"})}
	f.Fuzz(func(t *testing.T, file string, wrapped bool) {
		tabletest.Read(t, formats[wrapped], strings.NewReader(file), []string{"a.b", "c", "c[3].d"})
	})
}

func BenchmarkJSONLines(b *testing.B) {
	var file bytes.Buffer
	for i := range 200_000 {
		fmt.Fprintf(&file, `{"id":"%012d","date":"2026-03-01","machine":{"key":"V%07d"},"items":[{"name":"緑茶ボトル","qty":%d}],"cost":%d.50}`+"\n", i, i*7, i%9, i%500)
	}
	tabletest.Benchmark(b, format(b, jsonrows.Spec{}), file.Bytes(), []string{"id", "machine.key", "items[1].qty"})
}

func TestAPartialRowKeepsWhatItLeavesOut(t *testing.T) {
	want := []string{"a", "b", "site.name", "tags[2]"}
	for file, kept := range map[string]string{
		`{"a":1}`: "b site.name tags[2]", `{"a":null,"B":"","site":{}}`: "site.name tags[2]", `{"site":null,"tags":["x"]}`: "a b",
	} {
		rows, err := format(t, jsonrows.Spec{Partial: true}).Open(strings.NewReader(file), want)
		if err != nil {
			t.Fatal(err)
		}
		row, err := rows.Next()
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for i, kind := range row.Segments[0].Kinds {
			if kind == connectors.Keep {
				got = append(got, row.Segments[0].Names[i])
			}
		}
		if _, err := rows.Next(); strings.Join(got, " ") != kept || !errors.Is(err, io.EOF) {
			t.Errorf("%s keeps %v, and ends with %v", file, got, err)
		}
	}
}
