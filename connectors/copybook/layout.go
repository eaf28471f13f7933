package copybook

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/nayose-mdm/nayose/connectors/codepage"
	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// A layout is a copybook with its offsets, as one compiler gives them.
type layout struct {
	root *item
	// items lists every item but the root, in the copybook's order.
	items []*item
	// watched counts the fields that are counters or selectors.
	watched int
	// skips are the selectors that can mark a record as no data.
	skips []*selector
	// binary says that some field is not text, so that a record may hold any byte.
	binary bool
}

// An item is a group or a field. Its offset and size are those with every array at its maximum.
type item struct {
	kind kind
	// single marks a named field that is no array, which most items are.
	single bool
	// slack is what SYNC puts before the item, and tail what it puts after each member.
	slack, tail int
	// size is that of one member.
	size   int
	offset int
	// children leaves out the items that redefine another.
	children []*item
	// area is set on an item that others redefine.
	area    *area
	counter *item
	// watch is 1 more than the field's place among the watched, or 0.
	watch int
	// fields counts the values that one member can give.
	fields int
	// varies says that the item has DEPENDING ON, or holds one that has.
	varies bool
	order  order

	picture
	entry
	parent *item
	// label lists the items that make up a field's name, and suffix tells it from a namesake.
	label  []*item
	suffix string
	// key is the item's name in JSON, with its colon. It is nil where the item adds no level.
	key []byte
}

type kind uint8

const (
	kindGroup kind = iota
	kindText
	kindDBCS
	kindUTF16
	kindZoned
	kindEdited
	kindPacked
	kindBinary
	kindFloat
)

func (k kind) numeric() bool { return k >= kindZoned }
func (k kind) binary() bool  { return k >= kindPacked || k == kindUTF16 }

type order uint8

const (
	bigEndian order = iota
	littleEndian
	// nativeOrder is that of the machine that wrote the file.
	nativeOrder
)

// An area is the bytes that several items share.
type area struct {
	views    []*item
	size     int
	selector *selector
}

// views returns an item with those that redefine it.
func (it *item) views() []*item {
	if it.area != nil {
		return it.area.views
	}
	return []*item{it}
}

// span is the size of all of an item's members.
func (it *item) span() int { return it.size * max(1, it.occurs) }

// silent items give no value and take a known number of bytes.
func (it *item) silent() bool { return it.fields == 0 && !it.varies }

type compiler struct {
	*layout
	spec *Spec
	page *codepage.Page
}

func compile(tokens []token, spec *Spec, page *codepage.Page) (*layout, error) {
	top, failure := parse(spec.Layout, tokens)
	if failure != nil {
		return nil, failure
	}
	c := compiler{&layout{root: &item{entry: *top}}, spec, page}
	if _, err := c.group(c.root, 0); err != nil {
		return nil, err
	}
	if c.root.fields == 0 {
		return nil, top.at.errorf("the copybook has no named field")
	}
	c.name()
	if err := c.link(spec); err != nil {
		return nil, err
	}
	return c.layout, nil
}

func (l *layout) sameOffsets(other *layout) bool {
	return slices.EqualFunc(l.items, other.items, func(a, b *item) bool { return a.offset == b.offset && a.size == b.size })
}

// group lays out the items of g, and returns the widest boundary that one of them is aligned on.
func (c compiler) group(g *item, dimensions int) (int, error) {
	boundary, start := 1, g.offset
	for _, e := range g.entries {
		it := &item{entry: *e, parent: g, offset: g.offset + g.size}
		shared, err := redefined(it)
		if err != nil {
			return 0, err
		}
		if shared == nil {
			g.children, start = append(g.children, it), it.offset
		}
		it.offset = start
		aligned, err := c.item(it, dimensions)
		if err != nil {
			return 0, err
		}
		boundary, g.varies = max(boundary, aligned), g.varies || it.varies
		g.size = max(g.size, it.offset+it.span()-g.offset)
		if shared != nil {
			shared.views, shared.size = append(shared.views, it), g.offset+g.size-start
		}
		if g.fields += it.fields * max(1, it.occurs); g.fields > maxFields {
			return 0, e.at.errorf("%s takes a record past the limit of %d fields", e.title(), maxFields)
		}
		if g.offset+g.size > record.MaxLength {
			return 0, e.at.errorf("%s takes the record past the limit of %d bytes", e.title(), record.MaxLength)
		}
	}
	return boundary, nil
}

// redefined returns the area that an item shares with those before it, if any. Each 01 level redefines the first.
func redefined(it *item) (*area, error) {
	if len(it.parent.children) == 0 {
		// The target of a first item lies in the program that copies this layout.
		if it.redefines != "" && it.parent.parent != nil {
			return nil, it.at.errorf("%s redefines %s, which is not the item before it", it.title(), it.redefines)
		}
		return nil, nil
	}
	target := it.parent.children[len(it.parent.children)-1]
	shared := cmp.Or(target.area, &area{views: []*item{target}})
	switch {
	case it.level == 1 && target.level == 1:
	case it.redefines == "":
		return nil, nil
	case !slices.ContainsFunc(shared.views, func(v *item) bool { return strings.EqualFold(v.title(), it.redefines) }):
		return nil, it.at.errorf("%s redefines %s, which is not the item before it", it.title(), it.redefines)
	}
	target.area = shared
	return shared, nil
}

func (c compiler) item(it *item, dimensions int) (int, error) {
	c.items = append(c.items, it)
	g := it.parent
	it.usage, it.synchronised = cmp.Or(it.usage, g.usage), it.synchronised || g.synchronised
	it.varies = it.dependingOn != nil
	if it.occurs > 0 {
		if dimensions++; dimensions > maxDimensions {
			return 0, it.at.errorf("OCCURS is nested deeper than the limit of %d", maxDimensions)
		}
	}
	if !it.signClause && (len(it.entries) > 0 || strings.HasPrefix(it.pictureText, "S")) {
		it.signLeading, it.signSeparate = g.signLeading, g.signSeparate
	}
	if len(it.entries) > 0 {
		boundary, err := c.group(it, dimensions)
		if err == nil && it.occurs > 0 {
			it.tail = slack(it.size, boundary)
			it.size += it.tail
		}
		return boundary, err
	}
	if err := c.field(it); err != nil {
		return 0, err
	}
	if it.name != "" {
		it.fields, it.single = 1, it.occurs == 0
	}
	c.binary = c.binary || it.kind.binary()
	boundary := 1
	if it.synchronised && (it.kind == kindBinary || it.kind == kindFloat) && it.size&(it.size-1) == 0 {
		boundary = min(it.size, 8)
		if it.kind == kindBinary && c.spec.Sync == formIBM {
			boundary = min(it.size, 4)
		}
	}
	it.slack = slack(it.offset, boundary)
	it.offset += it.slack
	return boundary, nil
}

func slack(offset, boundary int) int { return (boundary - offset%boundary) % boundary }

// field gives an elementary item its kind and size.
func (c compiler) field(it *item) error {
	switch {
	case it.usage == usageFloat:
		it.kind, it.size, it.order = kindFloat, 4, nativeOrder
		return nil
	case it.usage == usageDouble:
		it.kind, it.size, it.order = kindFloat, 8, nativeOrder
		return nil
	case it.pictureText == "":
		return it.at.errorf("%s has neither a PIC nor items under it", it.title())
	}
	var err error
	if it.picture, err = parsePicture(it.pictureText, c.spec.DecimalComma); err != nil {
		return it.at.errorf("%s has PIC %.40s: %v", it.title(), it.pictureText, err)
	}
	if it.usage >= usagePacked && it.class != classNumber {
		switch {
		case it.class == classText && it.length <= 8 && (it.usage == usageLeast || it.usage == usageNative):
			it.digits = int(float64(8*it.length)*math.Log10(2)) + 1
			it.binaryOf(it.length)
			return nil
		case it.usage != it.parent.usage:
			return it.at.errorf("%s is packed or binary, and PIC %.40s is not a plain number", it.title(), it.pictureText)
		}
		it.usage = usageDisplay
	}
	switch {
	case it.usage == usagePacked:
		it.kind, it.size = kindPacked, it.digits/2+1
	case it.usage == usagePackedUnsigned:
		it.kind, it.size = kindPacked, (it.digits+1)/2
	case it.usage >= usageBinary:
		it.binaryOf(c.binarySize(it))
	case it.class >= classNumber:
		it.kind, it.size = kindZoned, it.length
		if it.class == classEdited {
			it.kind = kindEdited
		}
		if it.signSeparate {
			it.signed = true
			it.size++
		}
		if it.usage == usageNational {
			it.size *= 2
			c.binary = true
		}
	case it.usage == usageNational, it.class == classNational && it.usage != usageDBCS && c.spec.National != nationalDBCS:
		it.kind, it.size = kindUTF16, 2*it.length
	case it.class == classText:
		it.kind, it.size = kindText, it.length
	case it.name != "" && !c.page.DoubleByte():
		return it.at.errorf("%s holds double-byte characters, and %s has none; set the encoding, such as IBM930 or CP932", it.name, c.page.Name())
	default:
		it.kind, it.size = kindDBCS, 2*it.length
	}
	return nil
}

func (it *item) binaryOf(size int) {
	it.kind, it.size = kindBinary, size
	switch it.usage {
	case usageNative:
		it.order = nativeOrder
	case usageLittle:
		it.order = littleEndian
	}
}

func (c compiler) binarySize(it *item) int {
	bits := float64(it.digits) * math.Log2(10)
	if it.signed || it.digits > 18 {
		bits++
	}
	switch sizes := c.spec.BinarySizes; {
	case it.digits > 18 || it.usage == usageLeast || sizes == sizesLeast:
		return int(math.Ceil(bits / 8))
	case it.digits <= 2 && (sizes == sizesGnuCOBOL || it.usage == usageLittle):
		return 1
	case it.digits <= 4:
		return 2
	case it.digits <= 9:
		return 4
	}
	return 8
}
