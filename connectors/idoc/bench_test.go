package idoc

import (
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/nayose-mdm/nayose/connectors"
)

func packet(n int) []node {
	messages := make([]node, n)
	for i := range messages {
		messages[i] = tea(i + 1)
	}
	return messages
}

func drain(tb testing.TB, f connectors.Format, file string) {
	r, err := f.Open(strings.NewReader(file), loading.want)
	for err == nil {
		_, err = r.Next()
	}
	if !errors.Is(err, io.EOF) {
		tb.Fatal(err)
	}
}

var forms = []struct {
	name, encoding string
	write          func(...node) string
}{
	{"XML", "", writeXML},
	{"Flat", "", port{lineEnd: "\r\n"}.write},
	{"FlatTrimmed", "", port{lineEnd: "\r\n", trims: true}.write},
	{"FlatUnended", "", port{}.write},
	{"FlatCP932", "CP932", port{encoding: "CP932", inBytes: true, lineEnd: "\r\n"}.write},
}

func TestMemoryIsFlat(t *testing.T) {
	for _, form := range forms {
		f, _ := New(Spec{Encoding: form.encoding}, nil)
		small := form.write(packet(200)...)
		large := strings.Repeat(small, 10)
		few, many := testing.AllocsPerRun(1, func() { drain(t, f, small) }), testing.AllocsPerRun(1, func() { drain(t, f, large) })
		// Each of the joined XML files has a declaration to read.
		if many > few+100 {
			t.Errorf("%s: %v allocations, and %v on a file ten times larger", form.name, few, many)
		}
	}
}

func BenchmarkRead(b *testing.B) {
	for _, form := range forms {
		f, _ := New(Spec{Encoding: form.encoding}, nil)
		small := form.write(packet(1000)...)
		for _, size := range []struct{ name, file string }{{"1k", small}, {"10k", strings.Repeat(small, 10)}} {
			b.Run(form.name+"/"+size.name, func(b *testing.B) {
				b.SetBytes(int64(len(size.file)))
				b.ReportAllocs()
				for b.Loop() {
					drain(b, f, size.file)
				}
			})
		}
	}
}
