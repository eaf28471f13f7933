package unwrap_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
)

const data = "id,name\n1,tea\n"

func gzipped(text string) string {
	var file strings.Builder
	w := gzip.NewWriter(&file)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return file.String()
}

func zipped(text string, names ...string) string {
	var file strings.Builder
	w := zip.NewWriter(&file)
	for _, name := range names {
		member, _ := w.Create(name)
		_, _ = io.WriteString(member, text)
	}
	_ = w.Close()
	return file.String()
}

func open(t *testing.T, name, content string) (inner, text string, err error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	in, inner, err := unwrap.Open(file, name)
	if err != nil {
		return "", "", err
	}
	var out bytes.Buffer
	_, err = out.ReadFrom(in)
	return inner, out.String(), err
}

func TestOpen(t *testing.T) {
	workbook := zipped(data, "[Content_Types].xml", "xl/workbook.xml")
	for _, c := range []struct{ name, file, inner, text string }{
		{"a.csv", data, "a.csv", data},
		{"a.csv", "", "a.csv", ""},
		{"a.csv.GZ", gzipped(data), "a.csv", data},
		{"a.csv", gzipped(data) + gzipped(data), "a.csv", data + data},
		{"a.csv.gz", data, "a.csv", data},
		{"a.zip", zipped(data, "d/", "d/b.csv", "__MACOSX/d/._b.csv", "d/.DS_Store", "d/Thumbs.db"), "b.csv", data},
		{"a.zip", zipped(data, "\x95\x5c.csv"), "a.csv", data},
		{"upload", workbook, "upload", workbook},
		{"a.zip", zipped(workbook, "b.xlsx"), "b.xlsx", workbook},
	} {
		if inner, text, err := open(t, c.name, c.file); inner != c.inner || text != c.text || err != nil {
			t.Errorf("%s gives %q, %q, %v; expected %q, %q", c.name, inner, text, err, c.inner, c.text)
		}
	}
}

func TestRefusals(t *testing.T) {
	long, zeros := gzipped(strings.Repeat(data, 1000)), strings.Repeat("0", 17<<20)
	for _, c := range []struct{ name, file, cause string }{
		{"a.zip", zipped(data, "a.csv", "b.csv"), `2 files ("a.csv", "b.csv")`},
		{"a.zip", zipped(data), "no data file"},
		{"a.zip", zipped(data, "a.csv")[:60], "cut off"},
		{"a.zip", strings.Replace(zipped(data, "a.csv"), "\x14\x00\x14\x00\x08", "\x14\x00\x14\x00\x09", 1), "password"},
		{"a.gz", long[:len(long)-4], "cut off"},
		{"a.gz", "", "cut off"},
		{"a.gz", gzipped(gzipped(data)), "another archive"},
		{"a.tar.gz", gzipped(strings.Repeat("\x00", 257) + "ustar" + strings.Repeat("\x00", 250)), "another archive"},
		{"a.gz", gzipped(zeros), "500 times"},
		{"a.zip", zipped(zeros, "a.csv"), "500 times"},
	} {
		if _, _, err := open(t, c.name, c.file); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("%s gives %v; expected %q", c.name, err, c.cause)
		}
	}
}
