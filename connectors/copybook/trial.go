package copybook

import (
	"bytes"
	"errors"
	"io"

	"github.com/zeebo/xxh3"

	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// evidence is what a sample says of one plan.
type evidence struct {
	rows, badRows, problems int
	// oddities are not faults, but are rare when the plan is right: control characters in text, a binary number beyond
	// its picture, data in bytes that nothing reads.
	oddities int
	// err is a failure of the framing, and unread is what it left of the sample.
	err    error
	unread int
	// complete says that the whole file was read.
	complete bool
	// digest is equal for plans that give the same values.
	digest uint64

	// display holds the bytes of every field that is text or digits.
	display []byte
	// texts holds those fields one by one, less the doubtful alternatives.
	texts  [][]byte
	floats [][]byte
	// plainSigns counts the signed zoned numbers whose sign is a plain digit.
	plainSigns int
}

// A trial is a plan with its evidence.
type trial struct {
	plan
	evidence
}

// try reads up to limit records of a sample, or stops at the first flaw if strict.
func (p plan) try(sample record.Input, limit int, strict bool) *trial {
	t := &trial{plan: p}
	d := newDecoder(&t.plan)
	d.evidence = &t.evidence
	_, variable := p.framing.(record.Variable)
	digest := xxh3.New()
	for records := t.scanner(&sample); t.rows < limit && (!strict || t.score() == 0); {
		rec, err := records.Next()
		if err != nil {
			if t.complete = errors.Is(err, io.EOF); !t.complete && !errors.Is(err, record.ErrSampleEnd) {
				t.err, t.unread = err, len(sample.Bytes())
			}
			break
		}
		if rec.Skip != "" || d.skips(rec.Data) {
			continue
		}
		end, before := d.decode(rec.Data), t.problems
		for i := range d.problems {
			if d.problems[i].counts() {
				t.problems++
			}
		}
		if t.rows++; t.problems > before {
			t.badRows++
		}
		if d.weighUnused(end, p.layout.root.size); variable && !d.exact {
			t.oddities++
		}
		for _, value := range d.values {
			_, _ = digest.Write(value)
			_, _ = digest.WriteString("\x00")
		}
		// Short records can claim many fields each, so the fields are limited as well as the bytes.
		limit -= len(d.values) / 100
	}
	t.digest = digest.Sum64()
	return t
}

// score is 0 for a sample without a flaw.
func (e *evidence) score() int {
	score := 2*e.problems + e.oddities
	if e.err != nil {
		if score += 2; !errors.Is(e.err, record.ErrCutOff) {
			score += e.unread
		}
	}
	return score
}

// beats compares by difference as well as ratio, because a field that is bad under every plan adds to all scores.
func (e *evidence) beats(other *evidence) bool {
	lead := other.score() - e.score()
	return lead > e.score() || lead > max(2, min(e.rows, other.rows)/2)
}

func (d *decoder) weigh(it *item, at int, value []byte, decoded bool) {
	e, src := d.evidence, bytes.Clone(d.bytes(at, at+it.size))
	if len(src) == 0 {
		return
	}
	control := it.kind == kindText && bytes.ContainsFunc(value, func(r rune) bool { return r < ' ' || 0x7F <= r && r < 0x9F })
	if !it.kind.binary() && it.kind != kindDBCS && it.usage != usageNational {
		e.display = append(e.display, src...)
		if d.guessing == 0 || decoded && !control {
			e.texts = append(e.texts, src)
		}
	}
	if d.guessing > 0 || len(src) < it.size {
		return
	}
	odd := control
	switch it.kind {
	case kindZoned:
		if it.signed && !it.signSeparate && isDigit(src[0]) && isDigit(src[len(src)-1]) {
			e.plainSigns++
		}
	case kindBinary:
		digits := bytes.TrimLeft(bytes.ReplaceAll(value, []byte("."), nil), "-0")
		// A small number in the wrong byte order ends in a zero byte.
		swapped := it.order == nativeOrder && it.size > 1 && len(digits) > 0 && d.inOrder(it, src)[it.size-1] == 0
		odd = swapped || len(digits) > it.digits-min(it.scale, 0)
	case kindFloat:
		e.floats = append(e.floats, src)
		odd = d.ieee && !plausible(d.inOrder(it, src))
	}
	if odd {
		e.oddities++
	}
}

// weighUnused notes bytes that the plan leaves unread, unless they are the blanks and zeros that programs fill them with.
func (d *decoder) weighUnused(from, to int) {
	if d.evidence == nil || d.guessing > 0 || from >= to {
		return
	}
	for _, b := range d.bytes(from, to) {
		if b != 0 && b != d.page.Space() && b != d.zero && bytes.IndexByte([]byte("\x0C\x0F\xC0\xFF{"), b) < 0 {
			d.evidence.oddities++
			return
		}
	}
}
