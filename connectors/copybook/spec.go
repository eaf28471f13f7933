package copybook

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// Spec describes a file of records laid out by a COBOL copybook. Most settings may be left out: where the head of the
// file proves one, it applies, and where the file can be read in two ways, it is refused with the setting to give.
type Spec struct {
	// Layout names the copybook's file.
	Layout string `yaml:"layout"`
	// Encoding is the code page of the data, such as IBM930 or CP932. The default is IBM037.
	Encoding string `yaml:"encoding,omitempty"`
	// Recfm is the record format: F (one length), V (a descriptor word before each record), VB (and before each block)
	// or text (lines). The default is F, unless the file plainly has descriptor words or line ends.
	Recfm string `yaml:"recfm,omitempty"`
	// RecordLength is the length in bytes of fixed records (LRECL), where it is not the copybook's.
	RecordLength int `yaml:"record_length,omitempty"`
	// RDW is the form of the descriptor words: ibm (big-endian, counting its own four bytes), exclusive (not counting
	// them), little_endian (in bytes 2 and 3) or little_endian_exclusive.
	RDW string `yaml:"rdw,omitempty"`
	// DependingOn is how OCCURS DEPENDING ON is stored: used (only the members in use), padded (likewise, with the
	// record filled up at its end) or maximum (room for every member).
	DependingOn string `yaml:"depending_on,omitempty"`
	// Selectors say which REDEFINES or 01 level describes a record. Without one, every alternative is read.
	Selectors []Selector `yaml:"selectors,omitempty"`
	// Floats is the form of COMP-1 and COMP-2: ibm (hexadecimal) or ieee. The default is ibm in EBCDIC files and ieee in
	// others.
	Floats string `yaml:"floats,omitempty"`
	// ByteOrder is the byte order of COMP-5 and of IEEE floats: big or little. It is big in EBCDIC files by default.
	ByteOrder string `yaml:"byte_order,omitempty"`
	// BinarySizes lists the sizes in bytes that binary numbers take: 2-4-8 (IBM, the default), 1-2-4-8 (GnuCOBOL) or
	// 1-8 (Micro Focus).
	BinarySizes string `yaml:"binary_sizes,omitempty"`
	// Sync is how SYNCHRONIZED aligns 8-byte binary numbers: ibm (on 4, the default) or natural (on 8).
	Sync string `yaml:"sync,omitempty"`
	// National is what PIC N holds: dbcs (the code page's double-byte characters, the default in Japanese pages) or utf16.
	National string `yaml:"national,omitempty"`
	// Signs is one of strict (the default), lenient (a sign is read even where the picture has no S) or netcobol (ASCII digits
	// signed with 4x and 5x).
	Signs string `yaml:"signs,omitempty"`
	// BlankNumbers reads a zoned or packed number that is all blanks, LOW-VALUES or HIGH-VALUES as not set. Otherwise it
	// quarantines its row, because it often means a wrong copybook.
	BlankNumbers bool `yaml:"blank_numbers,omitempty"`
	// DecimalComma stands for DECIMAL-POINT IS COMMA, for edited pictures such as 999,999 that read both ways.
	DecimalComma bool `yaml:"decimal_comma,omitempty"`
	// HeaderBytes is how many bytes come before the first record.
	HeaderBytes int `yaml:"header_bytes,omitempty"`
	// TrailerBytes is how many bytes come after the last record.
	TrailerBytes int `yaml:"trailer_bytes,omitempty"`
	// HeaderRecords is how many records at the start of the file are no data.
	HeaderRecords int `yaml:"header_records,omitempty"`
	// TrailerRecords is how many records at the end of the file are no data.
	TrailerRecords int `yaml:"trailer_records,omitempty"`
	// TrailerPrefix is the text that the trailer starts with. A file without such a trailer is refused as cut off.
	TrailerPrefix string `yaml:"trailer_prefix,omitempty"`
}

// Selector chooses among items that share their bytes, by the value of a field.
type Selector struct {
	// Field names the field that tells the alternatives apart. GROUP.NAME qualifies a name.
	Field string `yaml:"field"`
	// Cases maps each value to the item that then applies: one with REDEFINES, its target, or an 01 level.
	Cases map[string]string `yaml:"cases,omitempty"`
	// Otherwise names the item for every other value. Without it, another value quarantines its row.
	Otherwise string `yaml:"otherwise,omitempty"`
	// Skip lists the values that mark a record as no data, such as the header of a batch.
	Skip []string `yaml:"skip,omitempty"`
}

// The values of settings that the code tells apart.
const (
	recfmF    = "F"
	recfmV    = "V"
	recfmVB   = "VB"
	recfmText = "text"

	storeUsed    = "used"
	storePadded  = "padded"
	storeMaximum = "maximum"

	formIBM     = "ibm"
	formIEEE    = "ieee"
	syncNatural = "natural"

	orderBig    = "big"
	orderLittle = "little"

	sizesIBM      = "2-4-8"
	sizesGnuCOBOL = "1-2-4-8"
	sizesLeast    = "1-8"

	nationalDBCS  = "dbcs"
	nationalUTF16 = "utf16"

	signsStrict   = "strict"
	signsLenient  = "lenient"
	signsNetCOBOL = "netcobol"
)

var recfms = map[string]string{
	"F": recfmF, "FB": recfmF, "V": recfmV, "VB": recfmVB, "VS": recfmVB, "VBS": recfmVB, "TEXT": recfmText,
}

var (
	descriptorNames = []string{formIBM, "exclusive", "little_endian", "little_endian_exclusive"}
	descriptors     = []record.Descriptor{{}, {Exclusive: true}, {LittleEndian: true}, {LittleEndian: true, Exclusive: true}}
)

// check also gives Recfm its usual spelling.
func (s *Spec) check() error {
	if s.Layout == "" {
		return errors.New("layout is missing; name the copybook's file")
	}
	if s.Recfm != "" {
		usual, ok := recfms[strings.ToUpper(s.Recfm)]
		if !ok {
			return fmt.Errorf("recfm is %q; use F, V, VB or text", s.Recfm)
		}
		s.Recfm = usual
	}
	variable := s.Recfm == recfmV || s.Recfm == recfmVB
	switch {
	case s.RDW != "" && !variable:
		return errors.New("rdw needs recfm V or VB")
	case s.RecordLength != 0 && variable:
		return errors.New("record_length is for fixed records; V and VB records give their own")
	case min(s.RecordLength, s.HeaderBytes, s.TrailerBytes) < 0 || max(s.RecordLength, s.HeaderBytes, s.TrailerBytes) > record.MaxLength:
		return fmt.Errorf("record_length, header_bytes and trailer_bytes must be from 0 to %d", record.MaxLength)
	}
	return errors.Join(
		oneOf("rdw", s.RDW, descriptorNames...),
		oneOf("depending_on", s.DependingOn, storeUsed, storePadded, storeMaximum),
		oneOf("floats", s.Floats, formIBM, formIEEE),
		oneOf("byte_order", s.ByteOrder, orderBig, orderLittle),
		oneOf("binary_sizes", s.BinarySizes, sizesIBM, sizesGnuCOBOL, sizesLeast),
		oneOf("sync", s.Sync, formIBM, syncNatural),
		oneOf("national", s.National, nationalDBCS, nationalUTF16),
		oneOf("signs", s.Signs, signsStrict, signsLenient, signsNetCOBOL),
	)
}

func oneOf(setting, value string, allowed ...string) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%s is %q; use one of %s", setting, value, strings.Join(allowed, ", "))
}

// given returns the value of a setting alone or, if it has none, all that it may be.
func given(value string, possible ...string) []string {
	if value != "" {
		return []string{value}
	}
	return possible
}
