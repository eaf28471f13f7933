package pgp

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/flate"
	"compress/zlib"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"
)

var errMoreFollows = errors.New("more follows its OpenPGP message, and would be lost; have each file sent by itself")

// checkAlone fails unless only padding follows a file's first message, which must have been found sound. It reads the file
// anew, because the library looks for signatures past a message's end, and drops whatever else it finds there.
func checkAlone(file *bufio.Reader) error {
	packets, err := dearmour(file)
	if err != nil {
		return err
	}
	in := bufio.NewReader(packets)
	if passData(in) != nil {
		return errMoreFollows
	}
	for next, err := in.ReadByte(); err == nil; next, err = in.ReadByte() {
		if strings.IndexByte("\x00\x1a \t\r\n", next) < 0 && (in.UnreadByte() != nil || !passTrailer(in)) {
			return errMoreFollows
		}
	}
	// Armour may be followed by some text, such as a mail's signature. A binary message is no text.
	const mostText = 64 << 10
	rest, err := io.ReadAll(io.LimitReader(file, mostText))
	if len(rest) == mostText || !utf8.Valid(rest) || bytes.Contains(rest, []byte("-----BEGIN ")) {
		return errMoreFollows
	}
	return err
}

// passData reads to the end of the first packet that holds data.
func passData(in *bufio.Reader) error {
	for {
		data, err := nextData(in)
		if data != nil && err == nil {
			_, err = io.Copy(io.Discard, data)
			return err
		}
		if err != nil && !ignorable(err) {
			return err
		}
	}
}

// nextData returns the data of the next packet, or nil if it is of a kind that holds none.
func nextData(in *bufio.Reader) (io.Reader, error) {
	// GnuPG gives a compressed packet no length, so only the compression itself knows where it ends.
	switch head, _ := in.Peek(2); string(head) {
	case "\xA3\x01":
		_, _ = in.Discard(len(head))
		return flate.NewReader(in), nil
	case "\xA3\x02":
		_, _ = in.Discard(len(head))
		return zlib.NewReader(in)
	case "\xA3\x03":
		_, _ = in.Discard(len(head))
		return bzip2.NewReader(in), nil
	}
	p, err := packet.Read(in)
	switch p := p.(type) {
	case *packet.SymmetricallyEncrypted:
		return p.Contents, err
	case *packet.AEADEncrypted:
		return p.Contents, err
	case *packet.Compressed:
		return p.Body, err
	case *packet.LiteralData:
		return p.Body, err
	}
	return nil, err
}

// passTrailer reads a packet, and reports whether it is one that may follow a message's data.
func passTrailer(in io.Reader) bool {
	switch p, err := packet.Read(in); p.(type) {
	case *packet.Signature, packet.Padding:
		return err == nil || ignorable(err)
	}
	return false
}

// ignorable reports whether a packet is only of a kind, or for a key, that the library does not know.
func ignorable(err error) bool {
	return errors.As(err, new(pgperrors.UnsupportedError)) || errors.As(err, new(pgperrors.UnknownPacketTypeError))
}
