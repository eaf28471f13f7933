// Package copybook reads records laid out by a COBOL copybook.
//
// New turns the copybook into tokens (source.go), a tree of items (parse.go) and their offsets (layout.go). Open settles
// from the head of the file what the copybook does not say (framing.go, settle.go). A decoder then walks the tree once
// for each record.
package copybook

import (
	"cmp"
	"io"
	"slices"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

type format struct {
	spec Spec
	page *codepage.Page
	ends record.Ends
	// layouts holds IBM's reading of the copybook, then any other compiler's that the spec leaves open.
	layouts []*layout
}

// New checks spec and compiles its copybook.
func New(spec Spec, read connectors.ReadFile) (connectors.Format, error) {
	if err := spec.check(); err != nil {
		return nil, err
	}
	page, err := codepage.Lookup(cmp.Or(spec.Encoding, "IBM037"))
	if err != nil {
		return nil, err
	}
	if spec.National == "" && page.DoubleByte() {
		spec.National = nationalDBCS
	}
	f := &format{spec: spec, page: page}
	if f.ends, err = record.NewEnds(spec.HeaderRecords, spec.TrailerRecords, spec.TrailerPrefix, page); err != nil {
		return nil, err
	}
	tokens, err := load(spec.Layout, read)
	if err != nil {
		return nil, err
	}
	sizes := []string{sizesIBM}
	if !page.EBCDIC() {
		sizes = append(sizes, sizesGnuCOBOL, sizesLeast)
	}
	for _, spec.BinarySizes = range given(f.spec.BinarySizes, sizes...) {
		for _, spec.Sync = range given(f.spec.Sync, formIBM, syncNatural) {
			l, err := compile(tokens, &spec, page)
			if err != nil {
				return nil, err
			}
			if !slices.ContainsFunc(f.layouts, l.sameOffsets) {
				f.layouts = append(f.layouts, l)
			}
		}
	}
	return f, nil
}

func (f *format) Open(source io.Reader, want []string) (connectors.Reader, error) {
	usual := f.layouts[0]
	wanted := map[string]bool{}
	for _, name := range want {
		if err := usual.has(name); err != nil {
			return nil, err
		}
		wanted[name] = true
	}
	in, err := record.NewInput(source, f.spec.HeaderBytes, f.spec.TrailerBytes)
	if err != nil {
		return nil, err
	}
	if !usual.binary || f.spec.Recfm == recfmText {
		if err := in.DropMark(f.page); err != nil {
			return nil, err
		}
	}
	sample, err := in.Sample(f.length(usual))
	if err != nil {
		return nil, err
	}
	p, err := f.settle(&sample)
	if err != nil {
		return nil, err
	}
	return newReader(p, p.scanner(in), wanted), nil
}

// length is that of a fixed record.
func (f *format) length(l *layout) int { return cmp.Or(f.spec.RecordLength, l.root.size) }
