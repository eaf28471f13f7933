// Package pgp decrypts OpenPGP files and checks their signatures.
package pgp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/ProtonMail/go-crypto/openpgp"
	"github.com/ProtonMail/go-crypto/openpgp/armor"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/domain/model"
)

// Spec says how a source protects its files with OpenPGP. Keys, files and signatures may be binary or armoured.
type Spec struct {
	// The hub's private keys. With this, a file that is not encrypted to one of them is never loaded.
	Key *connectors.Secret `yaml:"key,omitempty"`
	// Their passphrase.
	Passphrase *connectors.Secret `yaml:"passphrase,omitempty"`
	// Files of public keys. With these, a file that none of them has signed is never loaded.
	Signers []string `yaml:"signers,omitempty"`
	// Each signature comes apart from its file, under that name with .sig or .asc added, and is waited for.
	Detached bool `yaml:"detached,omitempty"`
}

// Check finds what is wrong without reading a secret.
func (s *Spec) Check(read connectors.ReadFile) error {
	switch {
	case s.Key == nil && len(s.Signers) == 0:
		return errors.New("it needs a key to decrypt with, signers to check, or both")
	case s.Detached && len(s.Signers) == 0:
		return errors.New("detached signatures need signers")
	}
	_, err := s.signers(read)
	return model.At(err, "signers")
}

func (s *Spec) signers(read connectors.ReadFile) (all openpgp.EntityList, err error) {
	for _, name := range s.Signers {
		content, err := read(name)
		if err != nil {
			return nil, err
		}
		keys, err := readKeys(content)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		for _, key := range keys {
			if key.PrivateKey != nil {
				return nil, fmt.Errorf("%s holds a private key, which the hub would store; give what gpg --export writes", name)
			}
		}
		all = append(all, keys...)
	}
	return all, nil
}

// readKeys also reads several armoured blocks, as when a new key has been appended to an old one.
func readKeys(content []byte) (all openpgp.EntityList, err error) {
	for in := bufio.NewReader(bytes.NewReader(content)); ; {
		packets, err := dearmour(in)
		if errors.Is(err, io.EOF) && len(all) > 0 {
			return all, nil
		}
		var keys openpgp.EntityList
		if err == nil {
			keys, err = openpgp.ReadKeyRing(packets)
		}
		if err != nil {
			return nil, fmt.Errorf("it is not an OpenPGP key that can be used: %w", err)
		}
		all = append(all, keys...)
	}
}

// dearmour returns the packets that come next, or io.EOF if only text is left.
func dearmour(in *bufio.Reader) (io.Reader, error) {
	if mark, _ := in.Peek(3); string(mark) == "\ufeff" {
		_, _ = in.Discard(len(mark))
	}
	first, err := in.Peek(1)
	if err != nil {
		return nil, err
	}
	if first[0] >= 0x80 {
		return in, nil
	}
	block, err := armor.Decode(in)
	if err != nil {
		return nil, err
	}
	if block.Type == "PGP SIGNED MESSAGE" {
		return nil, errors.New("it is clear-signed, which does not keep a file's bytes; have it made with --sign or --detach-sign")
	}
	return block.Body, nil
}

// Keys open files.
type Keys struct{ own, signers openpgp.EntityList }

// Open reads the keys.
func (s *Spec) Open(read connectors.ReadFile) (*Keys, error) {
	signers, err1 := s.signers(read)
	private, err2 := s.Key.Bytes()
	passphrase, err3 := s.Passphrase.Read()
	if err := errors.Join(err1, err2, err3); err != nil || s.Key == nil {
		return &Keys{signers: signers}, err
	}
	own, err := readKeys(private)
	if err != nil {
		return nil, fmt.Errorf("the hub's key: %w", err)
	}
	for _, key := range own {
		if key.PrivateKey == nil {
			return nil, errors.New("the hub's key is only a public one; give what gpg --export-secret-keys writes")
		}
		if key.DecryptPrivateKeys([]byte(passphrase)) != nil {
			return nil, fmt.Errorf("the passphrase does not unlock the hub's key %s", key.PrimaryKey.KeyIdString())
		}
	}
	return &Keys{own, signers}, nil
}
