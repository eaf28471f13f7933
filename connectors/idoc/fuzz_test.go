package idoc

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzRead(f *testing.F) {
	short := message(1, seg("E1MAKTM", "SPRAS=J|MAKTX=𠮷茶|SPRAS_ISO=JA"))
	for _, file := range []string{
		unix.write(short), port{}.write(short), port{encoding: "CP932", inBytes: true, lineEnd: "\r\n", trims: true}.write(tea(1)),
		"EDI_DC40\n" + line("E2MAKTM", 1, 0, "005J茶") + "Z2A", writeXML(short),
		"<R><idocData><EDI_DC40/><E2AGRP><E2A><B>&#49;</B></E2A><E2C/></E2AGRP></idocData></R>",
	} {
		f.Add(file, false)
		f.Add(file, true)
	}
	unicode, _ := New(Spec{}, nil)
	legacy, _ := New(Spec{Encoding: "CP932"}, nil)
	f.Fuzz(func(t *testing.T, file string, isLegacy bool) {
		format := unicode
		if isLegacy {
			format = legacy
		}
		results, _ := readAll(format, strings.NewReader(file), nil)
		for _, r := range results {
			if !json.Valid([]byte(r.json)) || !utf8.ValidString(r.json) || !utf8.ValidString(r.data) {
				t.Fatalf("got %q and %q", r.json, r.data)
			}
			if len(slices.Compact(slices.Sorted(slices.Values(r.paths)))) != len(r.paths) || r.paths[0] != controlType {
				t.Fatalf("got paths %q", r.paths)
			}
		}
	})
}

func FuzzExport(f *testing.F) {
	for _, export := range []string{parserExport("BYTE"), nestedSchema, namedSchema, cHeader} {
		f.Add(export)
	}
	f.Fuzz(func(t *testing.T, export string) {
		results, _ := trial{Spec: Spec{Layouts: []string{export}}}.read(controlLine + line("Z2SPOT000", 1, 0, "茶 2F  room"))
		if len(results) > 0 && !json.Valid([]byte(results[0].json)) {
			t.Fatalf("got %q", results[0].json)
		}
	})
}

// FuzzScanner checks that whatever both the scanner and encoding/xml accept, they read alike.
func FuzzScanner(f *testing.F) {
	f.Add(`<?xml version="1.0"?><!DOCTYPE a [<!ENTITY b "c>">]><a b='>' n:c="d"><!-- e --><n:f/>&lt;&#x8336;` + "\r\n<![CDATA[<&]]></a >")
	f.Fuzz(func(t *testing.T, file string) {
		want, err := standardTokens(file)
		if err != nil {
			return
		}
		if got, err := scannedTokens(file); err == nil && got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func scannedTokens(file string) (string, error) {
	s := scanner{in: &window{source: strings.NewReader(file)}}
	var out strings.Builder
	for {
		if err := s.next(); errors.Is(err, io.EOF) {
			return out.String(), nil
		} else if err != nil {
			return "", err
		}
		switch {
		case s.kind == startTag:
			out.WriteString("\x01" + string(s.data) + "\x01")
		case s.kind == endTag:
			out.WriteString("\x02")
		case s.kind != declaration && s.depth() > 0:
			text, err := unescape(slices.Clone(s.data), s.kind)
			if err != nil {
				return "", err
			}
			out.Write(text)
		}
	}
}

func standardTokens(file string) (string, error) {
	decoder, depth := xml.NewDecoder(strings.NewReader(file)), 0
	var out strings.Builder
	for {
		token, err := decoder.RawToken()
		if errors.Is(err, io.EOF) {
			return out.String(), nil
		} else if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if depth++; token.Name.Space != "" {
				token.Name.Space += ":"
			}
			out.WriteString("\x01" + token.Name.Space + token.Name.Local + "\x01")
		case xml.EndElement:
			depth--
			out.WriteString("\x02")
		case xml.CharData:
			if depth > 0 {
				out.Write(token)
			}
		}
	}
}
