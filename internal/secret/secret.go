// Package secret derives from a hub's one secret all that tokenising needs: tokens, keyed hashes and encryption.
package secret

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"filippo.io/age"
)

// MinLength is the fewest bytes that a secret has.
const MinLength = 32

var (
	// ErrMissing is the error of whatever needs the secret in a process that was given none.
	ErrMissing = errors.New("a feed tokenises, so this needs the hub's secret; set NAYOSE_SECRET_FILE or NAYOSE_SECRET")
	// ErrDifferent is the error of a secret other than the one with which the hub has made tokens.
	ErrDifferent = errors.New("the secret is not the one that this hub tokenises with; set NAYOSE_SECRET_FILE or NAYOSE_SECRET to that one")

	errDamaged = errors.New("it cannot be decrypted: it is damaged, or was encrypted under another secret")
)

// A Key holds a key of its own for each use of a secret. It is safe for concurrent use.
type Key struct {
	tokens, contents []byte
	sealing          cipher.AEAD
	check            string
}

// New returns the key of a secret. Space around it, such as a file's last line end, does not count.
func New(secret string) (*Key, error) {
	if secret = strings.TrimSpace(secret); len(secret) < MinLength {
		return nil, fmt.Errorf("the secret has %d characters and needs %d random ones; make one with: openssl rand -hex 32", len(secret), MinLength)
	}
	const size = sha256.Size
	keys, err := hkdf.Key(sha256.New, []byte(secret), nil, "nayose tokenising 1", 4*size)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:size])
	if err != nil {
		return nil, err
	}
	k := &Key{tokens: keys[size : 2*size], contents: keys[2*size : 3*size], check: hex.EncodeToString(keys[3*size:])}
	k.sealing, err = cipher.NewGCMWithRandomNonce(block)
	return k, err
}

// Check returns a text that tells this secret from any other, and is safe to store.
func (k *Key) Check() string { return k.check }

const (
	tokenPrefix   = "tok_"
	tokenAlphabet = "abcdefghijklmnopqrstuvwxyz234567"
	tokenBytes    = 20
)

var tokenEncoding = base32.NewEncoding(tokenAlphabet)

// Token returns the keyed hash of a text, in a form that every reading of keys and texts leaves as it is.
func (k *Key) Token(text string) string {
	mac := hmac.New(sha256.New, k.tokens)
	mac.Write([]byte(text))
	return tokenPrefix + tokenEncoding.EncodeToString(mac.Sum(nil)[:tokenBytes])
}

// IsToken reports whether a text has the form of a token.
func IsToken(text string) bool {
	rest, found := strings.CutPrefix(text, tokenPrefix)
	return found && len(rest) == tokenEncoding.EncodedLen(tokenBytes) && strings.Trim(rest, tokenAlphabet) == ""
}

// NewHash returns a hash of contents against which no guess can be tried without the secret.
func (k *Key) NewHash() hash.Hash { return hmac.New(sha256.New, k.contents) }

// Seal encrypts and authenticates a short message.
func (k *Key) Seal(message []byte) []byte { return k.sealing.Seal(nil, nil, message, nil) }

// Open undoes Seal.
func (k *Key) Open(sealed []byte) ([]byte, error) {
	message, err := k.sealing.Open(nil, nil, sealed, nil)
	if err != nil {
		return nil, errDamaged
	}
	return message, nil
}

// Encrypt returns a writer that encrypts a stream to out, in age's format. The stream is whole once it is closed.
func (k *Key) Encrypt(out io.Writer) (io.WriteCloser, error) { return age.Encrypt(out, holder{k}) }

// Decrypt gives random access to an encrypted stream of a size, and returns its clear size. Every read is authenticated.
func (k *Key) Decrypt(in io.ReaderAt, size int64) (io.ReaderAt, int64, error) {
	content, size, err := age.DecryptReaderAt(in, size, holder{k})
	if err != nil {
		return nil, 0, errDamaged
	}
	return content, size, nil
}

// A holder is an age recipient and identity that seals each file's own key.
type holder struct{ *Key }

const stanzaType = "nayose"

func (h holder) Wrap(fileKey []byte) ([]*age.Stanza, error) {
	return []*age.Stanza{{Type: stanzaType, Body: h.Seal(fileKey)}}, nil
}

func (h holder) Unwrap(stanzas []*age.Stanza) ([]byte, error) {
	if len(stanzas) != 1 || stanzas[0].Type != stanzaType {
		return nil, age.ErrIncorrectIdentity
	}
	return h.Open(stanzas[0].Body)
}
