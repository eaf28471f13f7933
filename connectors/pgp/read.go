package pgp

import (
	"bufio"
	"bytes"
	"cmp"
	"crypto"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ProtonMail/go-crypto/openpgp"
	pgperrors "github.com/ProtonMail/go-crypto/openpgp/errors"
	"github.com/ProtonMail/go-crypto/openpgp/packet"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
)

// ErrKey is the error of a file that may be sound, but is for a key that the hub lacks.
var ErrKey = errors.New("it is encrypted to none of the hub's keys; add the key that it is for, or have it sent again")

// Read returns the content of a file that is encrypted, or holds its signature, or both. The content can be trusted
// only once reading it has ended in io.EOF.
func (k *Keys) Read(file *io.SectionReader) (io.Reader, error) {
	return k.read(file, len(k.signers) > 0)
}

// Decrypt is Read for a file that need not be signed.
func (k *Keys) Decrypt(file *io.SectionReader) (io.Reader, error) { return k.read(file, false) }

// ReadDetached returns a file's content once a signature that came apart has been found good. OfContent says that it
// was made before the file was encrypted.
func (k *Keys) ReadDetached(file *io.SectionReader, signature []byte, ofContent bool) (io.Reader, error) {
	content := func(decrypted bool) (io.Reader, error) {
		if decrypted && len(k.own) > 0 {
			return k.Decrypt(file)
		}
		return io.NewSectionReader(file, 0, file.Size()), nil
	}
	packets, err := dearmour(bufio.NewReader(bytes.NewReader(signature)))
	if err != nil {
		return nil, errors.New("its signature file holds no OpenPGP signature")
	}
	signed, err := content(ofContent)
	if err != nil {
		return nil, err
	}
	found, _, err := openpgp.VerifyDetachedSignature(k.signers, signed, packets, nil)
	if errors.Is(err, pgperrors.ErrUnknownIssuer) {
		return nil, errors.New("it is signed by a key that is not among the signers")
	}
	if err := judge(found, err); err != nil {
		return nil, err
	}
	return content(true)
}

func judge(signature *packet.Signature, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("its signature does not hold (%w); have it sent again", err)
	case signature == nil:
		return errors.New("its signature is missing; have it sent again")
	case slices.Contains([]crypto.Hash{crypto.MD5, crypto.SHA1, crypto.RIPEMD160}, signature.Hash):
		return fmt.Errorf("it is signed with %s, which can be forged; have it signed with SHA-256", signature.Hash)
	}
	return nil
}

func (k *Keys) read(file *io.SectionReader, signed bool) (io.Reader, error) {
	c := &content{file: file, signed: signed}
	packets, err := dearmour(fromStart(file))
	if errors.Is(err, io.EOF) {
		return nil, errors.New("it is not an OpenPGP file, so it is neither encrypted nor signed")
	} else if err != nil {
		return nil, err
	}
	switch c.message, err = openpgp.ReadMessage(packets, ring{k.own, k.signers}, nil, nil); {
	case errors.Is(err, pgperrors.ErrKeyIncorrect):
		return nil, ErrKey
	case err != nil:
		return nil, damaged(err)
	case len(k.own) > 0 && !c.message.IsEncrypted:
		return nil, errors.New("it is not encrypted")
	case signed && !c.message.IsSigned:
		return nil, errors.New("it is not signed")
	case signed && c.message.SignedBy == nil:
		return nil, fmt.Errorf("it is signed by the key %016X, which is not among the signers", c.message.SignedByKeyId)
	}
	return c, nil
}

func fromStart(file *io.SectionReader) *bufio.Reader {
	return bufio.NewReaderSize(io.NewSectionReader(file, 0, file.Size()), 64<<10)
}

// A ring decrypts with the hub's keys, and takes signatures only from the signers.
type ring struct {
	openpgp.EntityList
	signers openpgp.EntityList
}

func (r ring) KeysByIdUsage(id uint64, usage byte) []openpgp.Key {
	return r.signers.KeysByIdUsage(id, usage)
}

// damaged does not wrap its cause, which may be io.EOF.
func damaged(cause error) error {
	return fmt.Errorf("it is cut off, altered or not an OpenPGP file (%s); have it sent again", cause.Error())
}

type content struct {
	file     *io.SectionReader
	message  *openpgp.MessageDetails
	unpacked int64
	signed   bool
	err      error
}

func (c *content) Read(p []byte) (int, error) {
	if c.err != nil {
		return 0, c.err
	}
	n, err := c.message.UnverifiedBody.Read(p)
	switch c.unpacked += int64(n); {
	case err == io.EOF: // One that is wrapped is a failure.
		c.err = cmp.Or(c.finish(), io.EOF)
	case err != nil:
		c.err = damaged(err)
	default:
		c.err = unwrap.CheckSize(uint64(c.file.Size()), uint64(c.unpacked))
	}
	return n, c.err
}

func (c *content) finish() error {
	if c.signed {
		if err := judge(c.message.Signature, c.message.SignatureError); err != nil {
			return err
		}
	}
	return checkAlone(fromStart(c.file))
}
