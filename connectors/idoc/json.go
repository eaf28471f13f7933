package idoc

import "github.com/go-json-experiment/json/jsontext"

// appendJSON writes the control record as an object, and every other segment in an array under its type.
func (d *document) appendJSON(dst []byte) []byte {
	type family struct {
		parent int
		typ    string
	}
	// groups[i+1] has the children of segment i, by type, in the order in which the types first appear.
	groups := make([][][]int, len(d.segments)+1)
	places := map[family]int{}
	for i := 1; i < len(d.segments); i++ {
		f := family{d.segments[i].parent + 1, d.segments[i].typ}
		at, ok := places[f]
		if !ok {
			at, places[f] = len(groups[f.parent]), len(groups[f.parent])
			groups[f.parent] = append(groups[f.parent], nil)
		}
		groups[f.parent][at] = append(groups[f.parent][at], i)
	}
	dst = d.appendSegment(appendMember(append(dst, '{'), controlType), 0, groups)
	return append(d.appendChildren(dst, top, groups), '}')
}

func (d *document) appendSegment(dst []byte, i int, groups [][][]int) []byte {
	dst = append(dst, '{')
	for _, f := range d.segments[i].fields {
		dst = appendString(appendMember(dst, f.name), f.value)
	}
	return append(d.appendChildren(dst, i, groups), '}')
}

func (d *document) appendChildren(dst []byte, parent int, groups [][][]int) []byte {
	for _, group := range groups[parent+1] {
		dst = append(appendMember(dst, d.segments[group[0]].typ), '[')
		for _, child := range group {
			dst = append(d.appendSegment(dst, child, groups), ',')
		}
		dst[len(dst)-1] = ']'
	}
	return dst
}

func appendMember(dst []byte, name string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(appendString(dst, name), ':')
}

// appendString cannot fail, because every name and value is valid UTF-8.
func appendString[T string | []byte](dst []byte, text T) []byte {
	dst, _ = jsontext.AppendQuote(dst, text)
	return dst
}
