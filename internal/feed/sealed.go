package feed

import (
	"github.com/nayose-mdm/nayose/internal/secret"
	"github.com/nayose-mdm/nayose/internal/wire"
)

// SealedCause stands in for a cause in a feed that tokenises, wherever it may be written down.
const SealedCause = "the cause may quote the file, so it is kept encrypted; nayose load show gives it"

// seal encrypts the row and its cause. A cause can quote any field, and a sensitive value can stray into any.
func (q *Quarantined) seal(key *secret.Key) {
	q.Raw = key.Seal(append(wire.AppendText(nil, q.Cause), q.Raw...))
	q.Cause = q.sealedCause()
}

func (q *Quarantined) sealedCause() string {
	if q.Field == "" {
		return SealedCause
	}
	return q.Field + ": " + SealedCause
}

// Sealed reports whether the row and its cause are encrypted.
func (q *Quarantined) Sealed() bool { return q.Cause == q.sealedCause() }

// Open decrypts the row and its cause, if they are encrypted.
func (q *Quarantined) Open(key *secret.Key) error {
	if !q.Sealed() {
		return nil
	}
	message, err := key.Open(q.Raw)
	if err != nil {
		return err
	}
	parts := wire.Decoder{Rest: string(message)}
	q.Cause = parts.Text()
	q.Raw = []byte(parts.Rest)
	return parts.Err
}

// Seal returns the correction with its texts encrypted.
func (c Correction) Seal(key *secret.Key) Correction {
	sealed := Correction{Fields: map[string]string{}, Sealed: map[string][]byte{}, Discard: c.Discard}
	for name, text := range c.Fields {
		sealed.Fields[name], sealed.Sealed[name] = "(encrypted)", key.Seal([]byte(text))
	}
	return sealed
}

func (c Correction) opened(key *secret.Key) (Correction, error) {
	if len(c.Sealed) == 0 {
		return c, nil
	}
	if key == nil {
		return c, secret.ErrMissing
	}
	opened := Correction{Fields: map[string]string{}}
	for name, sealed := range c.Sealed {
		text, err := key.Open(sealed)
		if err != nil {
			return c, err
		}
		opened.Fields[name] = string(text)
	}
	return opened, nil
}
