// Package wire frames the numbers and texts of stored blobs. Decoding returns substrings of the blob and allocates
// nothing, which is what lets a load fold a million records in seconds.
package wire

import (
	"encoding/binary"
	"errors"
)

// AppendInt appends a number, which need not be positive but is shortest when it is.
func AppendInt[N ~int | ~int32 | ~int64 | ~uint8 | ~uint32](dst []byte, n N) []byte {
	return binary.AppendUvarint(dst, uint64(n))
}

// AppendText appends text with its length.
func AppendText[T ~string | ~[]byte](dst []byte, text T) []byte {
	return append(AppendInt(dst, len(text)), text...)
}

// AppendBool appends a flag.
func AppendBool(dst []byte, flag bool) []byte {
	if flag {
		return append(dst, 1)
	}
	return append(dst, 0)
}

// ErrDamaged is the error for a blob that ends early.
var ErrDamaged = errors.New("a stored record is damaged; restore the hub from a backup")

// A Decoder reads what was appended, in the same order. Past the end it returns zeros and sets Err.
type Decoder struct {
	Rest string
	Err  error
}

// Int reads a number.
func (d *Decoder) Int() int64 {
	var n uint64
	for i := 0; i < len(d.Rest) && i < binary.MaxVarintLen64; i++ {
		n |= uint64(d.Rest[i]&0x7f) << (7 * i)
		if d.Rest[i] < 0x80 {
			d.Rest = d.Rest[i+1:]
			return int64(n)
		}
	}
	d.Rest, d.Err = "", ErrDamaged
	return 0
}

// Len reads the length of something that takes at least a byte for each member.
func (d *Decoder) Len() int {
	n := d.Int()
	if n < 0 || n > int64(len(d.Rest)) {
		d.Rest, d.Err = "", ErrDamaged
		return 0
	}
	return int(n)
}

// Text reads text.
func (d *Decoder) Text() string {
	n := d.Len()
	text := d.Rest[:n]
	d.Rest = d.Rest[n:]
	return text
}

// Bool reads a flag.
func (d *Decoder) Bool() bool { return d.Int() != 0 }
