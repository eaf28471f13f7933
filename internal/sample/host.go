package sample

import (
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/text/width"
)

const (
	ebcdicSpace = 0x40
	// The last half-byte of a packed number.
	positive, unsigned = 0xC, 0xF
)

// hostFile builds fixed records in CCSID 930, a field at a time.
type hostFile struct {
	*file
	fields []byte
}

func (d *folder) createHost(name string) *hostFile {
	return &hostFile{file: d.create("files/host/" + name + "_" + mastersExtracted.compact() + ".dat")}
}

func (h *hostFile) text(size int, s string) {
	end := len(h.fields) + size
	h.fields = h.folder.encode(h.fields, h.folder.ebcdic, s)
	for len(h.fields) < end {
		h.fields = append(h.fields, ebcdicSpace)
	}
}

// wide writes double-byte text, cut so that it fits with its shift-out and shift-in.
func (h *hostFile) wide(size int, s string) {
	runes := []rune(width.Widen.String(s))
	h.text(size, string(runes[:min(len(runes), (size-2)/2)]))
}

func (h *hostFile) zoned(size, n int) {
	h.text(size, fmt.Sprintf("%0*d", size, n))
}

func (h *hostFile) packed(size int, digits string, sign byte) {
	digits = strings.Repeat("0", 2*size-1-len(digits)) + digits
	for ; len(digits) > 1; digits = digits[2:] {
		h.fields = append(h.fields, digits[0]<<4|digits[1]&0xF)
	}
	h.fields = append(h.fields, digits[0]<<4|sign)
}

func (h *hostFile) endRecord() {
	h.record(h.fields)
	h.fields = h.fields[:0]
}

func (w *world) writeHostMasters(out *folder) {
	w.writeHostRoutes(out.createHost("RTEMST"))
	w.writeHostProducts(out.createHost("PRDMST"))
	w.writeHostMachines(out.createHost("VMMST"))
}

func (w *world) writeHostRoutes(h *hostFile) {
	defer h.closeWithControl(mastersExtracted)
	for _, r := range w.routes {
		h.zoned(6, r.hostKey())
		h.wide(32, r.name())
		h.endRecord()
	}
}

func (w *world) writeHostProducts(h *hostFile) {
	defer h.closeWithControl(mastersExtracted)
	for _, p := range shuffled(w.dice, w.products) {
		if p.hostCode == 0 {
			continue
		}
		h.zoned(5, p.hostCode)
		h.text(16, p.from.compact()+p.to.compact())
		h.text(40, hostKana(p.name()))
		h.text(13, w.janOrBlank(p))
		h.fields = binary.BigEndian.AppendUint16(h.fields, uint16(p.ml))
		h.text(1, p.byTemperature("C", "H"))
		h.packed(2, strconv.Itoa(p.perCase), positive)
		h.packed(4, strconv.Itoa(p.hostCost.yen), positive)
		h.endRecord()
	}
}

func (w *world) writeHostMachines(h *hostFile) {
	defer h.closeWithControl(mastersExtracted)
	for _, m := range shuffled(w.dice, w.machines) {
		if m.host.key == 0 {
			continue
		}
		site, spot := m.site, m.spot
		if m.oldSite != nil {
			site, spot = m.oldSite, m.oldSpot
		}
		h.zoned(8, int(m.host.key))
		h.zoned(6, m.site.route.hostKey())
		h.zoned(1, m.model.maker+1)
		h.text(8, w.spellModel(m.model))
		h.text(14, strings.ToUpper(w.spellSerial(m, m.host)))
		h.wide(42, w.spellSite(site))
		h.wide(82, w.spellAddress(site))
		h.wide(26, w.spellSpot(spot, m.host))
		h.packed(5, w.installedOrZeros(m), unsigned)
		h.packed(2, strconv.Itoa(site.commission), positive)
		h.text(6, "")
		h.endRecord()
	}
}
