package record

import (
	"encoding/binary"
	"errors"
	"fmt"
)

// A Descriptor is a form of the four bytes that give the length of a record or block. The zero value is IBM's.
type Descriptor struct {
	// LittleEndian puts the length in bytes 2 and 3, low byte first. Otherwise it is in bytes 0 and 1, high byte first.
	LittleEndian bool
	// Exclusive says that the length leaves out the descriptor itself.
	Exclusive bool
}

// Variable frames records that each follow a descriptor. It joins the segments of a spanned record.
type Variable struct {
	Descriptor
	// Blocked says that runs of records follow a descriptor too.
	Blocked bool
}

const descriptorSize = 4

// The part of a spanned record that a segment is.
const (
	whole = iota
	first
	last
	middle
)

// parse returns the number of bytes after a descriptor.
func (d Descriptor) parse(word []byte, block bool) (length int, part byte, ok bool) {
	length, ok = int(binary.BigEndian.Uint16(word)), word[2] == 0 && word[3] == 0
	switch {
	case d.LittleEndian:
		length, ok = int(binary.LittleEndian.Uint16(word[2:])), word[0] == 0 && word[1] == 0
	case d.Exclusive:
	case block && word[0]&0x80 != 0:
		length = int(binary.BigEndian.Uint32(word) &^ (1 << 31))
		ok = length <= MaxLength
	case !block:
		part, ok = word[2], word[2] <= middle && word[3] == 0
	}
	if d.Exclusive {
		return length, part, ok && length > 0
	}
	return length - descriptorSize, part, ok && length >= descriptorSize
}

func (v Variable) descriptor(in *Input, block bool) (length int, part byte, err error) {
	word := in.peek(descriptorSize)
	if len(word) < descriptorSize {
		return 0, 0, in.ended("it ends %d bytes into a descriptor word; have it sent again", len(word))
	}
	word = word[:descriptorSize]
	length, part, ok := v.parse(word, block)
	if !ok {
		kind := "record descriptor word (RDW)"
		if block {
			kind = "block descriptor word (BDW)"
		}
		return 0, 0, fmt.Errorf("% X at byte %d of the file is not a %s; transfers can drop descriptors, so have the file sent in binary mode with them",
			word, in.offset, kind)
	}
	in.take(descriptorSize)
	return length, part, nil
}

func (v Variable) segment(s *Scanner) (data []byte, part byte, err error) {
	for v.Blocked && s.block == 0 {
		if s.block, _, err = v.descriptor(s.in, true); err != nil {
			return nil, 0, err
		}
	}
	length, part, err := v.descriptor(s.in, false)
	if err != nil {
		return nil, 0, err
	}
	if v.Blocked {
		if s.block -= descriptorSize + length; s.block < 0 {
			return nil, 0, fmt.Errorf("the record runs %d bytes past the end of its block; the file is damaged", -s.block)
		}
	}
	if rest := s.in.peek(length); len(rest) < length {
		return nil, 0, s.in.ended("its last record has %d of %d bytes; have it sent again", len(rest), length)
	}
	return s.in.take(length), part, nil
}

func (v Variable) cut(s *Scanner, r *Record) error {
	if s.block == 0 && s.in.finished(s.in.peek(descriptorSize)) {
		return s.in.err
	}
	s.spanned = s.spanned[:0]
	for started := false; ; started = true {
		data, part, err := v.segment(s)
		switch {
		case err != nil:
			return err
		case started != (part == middle || part == last):
			return errors.New("the segments of a spanned record are out of order; the file is damaged")
		case part == whole:
			r.Data = data
			return nil
		case len(s.spanned)+len(data) > MaxLength:
			return fmt.Errorf("the spanned record is longer than the limit of %d bytes", MaxLength)
		}
		if s.spanned = append(s.spanned, data...); part == last {
			r.Data = s.spanned
			return nil
		}
	}
}
