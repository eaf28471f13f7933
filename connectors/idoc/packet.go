package idoc

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/nayose-mdm/nayose/connectors"
)

// A Packet is the IDocs of one request to an XML-HTTP port.
type Packet struct {
	// Root is the element around the IDocs, and SOAP says that an envelope is around that.
	Root  string
	SOAP  bool
	IDocs []Head
	text  []byte
}

// A Head is what a port needs to know of an IDoc.
type Head struct {
	*connectors.Address
	// These are the control record's DOCNUM and MESTYP.
	Number, Message string
	// Digest covers its types and data. It leaves out the rest of the control record, which a resend may change.
	Digest [sha256.Size]byte

	types      [4]string
	start, end int
}

// Is reports whether a format's Type takes the IDoc.
func (h *Head) Is(typ string) bool { return isType(h.types, typ) }

var anyType = sync.OnceValue(func() *format { return &format{page: utf8Page, layouts: builtinCatalogue()} })

// ReadPacket reads a request's body. On an error it returns as much as it has read, so that the answer can have the right form.
func ReadPacket(body []byte) (*Packet, error) {
	p := &Packet{text: body}
	in, marked, err := withoutMark(bytes.NewReader(body))
	if marked && err == nil {
		p.text, err = io.ReadAll(in)
		p.text = append([]byte(byteOrderMark), p.text...)
	}
	if err != nil {
		return p, err
	}
	opened, err := anyType().Open(bytes.NewReader(p.text), nil)
	if err != nil {
		return p, err
	}
	r := opened.(*reader)
	parser, isXML := r.parser.(*xmlParser)
	if !isXML {
		return p, errors.New("the body is not XML; set the port's content type to text/xml or application/x-sap.idoc")
	}
	for end := 0; ; {
		row, err := r.Next()
		if p.SOAP = p.SOAP || slices.Contains(parser.around, "Envelope"); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return p, err
		}
		head := r.doc.head(row.Address)
		head.start = end + bytes.Index(p.text[end:], row.Raw)
		end, head.end = head.start+len(row.Raw), head.start+len(row.Raw)
		p.Root, p.IDocs = r.doc.root, append(p.IDocs, head)
	}
	if p.IDocs == nil {
		return p, errors.New("the body holds no IDoc")
	}
	return p, nil
}

func (d *document) head(address *connectors.Address) Head {
	control := func(name string) string { return string(d.segments[0].value(name)) }
	h := Head{Address: address, Number: control("DOCNUM"), Message: control("MESTYP"), types: d.types()}
	content := make([]byte, 0, 2*len(d.text))
	for _, typ := range h.types {
		content = append(append(content, typ...), 0)
	}
	for _, s := range d.segments[1:] {
		content = append(append(content, 1, byte(s.depth)), s.typ...)
		for _, f := range s.fields {
			content = append(append(append(append(content, 0), f.name...), 0), f.value...)
		}
	}
	for _, f := range d.flaws {
		content = append(append(append(content, 2), f.field...), f.cause...)
	}
	h.Digest = sha256.Sum256(content)
	return h
}

// Without returns the packet's bytes, less the IDocs that are to be left out.
func (p *Packet) Without(leftOut func(i int) bool) []byte {
	var kept []byte
	from := 0
	for i, head := range p.IDocs {
		if leftOut(i) {
			kept, from = append(kept, p.text[from:head.start]...), head.end
		}
	}
	if from == 0 {
		return p.text
	}
	return append(kept, p.text[from:]...)
}
