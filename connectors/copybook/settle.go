package copybook

import (
	"errors"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// A plan is a format with all settled that the spec left open.
type plan struct {
	*format
	layout  *layout
	framing record.Framing
	// compact says that unused members of an array take no bytes, and unframed that records then follow without a gap.
	compact, unframed bool
	// undecided says that the sample fits forms of DEPENDING ON which would differ on a record with unused members.
	undecided    bool
	ieee, little bool
	signs        string
}

// sampleRows is how many records a trial reads.
const sampleRows = 5000

var (
	errStorage   = errors.New("the file does not show how OCCURS DEPENDING ON is stored; set depending_on to used, padded or maximum")
	errByteOrder = errors.New("the file does not show the byte order of COMP-5 and floats; set byte_order to little (x86) or big")
)

func (p *plan) scanner(in *record.Input) *record.Scanner {
	if !p.unframed {
		return record.NewScanner(in, p.framing, p.ends)
	}
	d := newDecoder(p)
	return record.NewScanner(in, record.Measured{Longest: p.layout.root.size, Measure: func(data []byte) (int, error) {
		end := d.decode(data)
		if !d.lost && end > 0 || end > len(data) {
			return end, nil
		}
		cause := "its layout takes no bytes"
		if i := slices.IndexFunc(d.problems, func(p problem) bool { return p.item.watch > 0 }); i >= 0 {
			cause = d.fault(&d.problems[i], d.problems[i].item.pattern()).Cause
		}
		return 0, fmt.Errorf("the record's end cannot be found: %s", cause)
	}}, p.ends)
}

// settle returns the plan for a file. It departs from IBM's conventions only where the sample clearly contradicts them,
// and never from the code page.
func (f *format) settle(sample *record.Input) (*plan, error) {
	t, undecided := f.settleLayout(sample)
	if t == nil {
		return nil, undecided
	}
	if t.rows == 0 {
		t.display = sample.Bytes()
	}
	if err := f.page.CheckFamily(t.display); err != nil {
		return nil, err
	}
	if err := f.page.Check(t.texts); err != nil {
		return nil, err
	}
	if undecided != nil {
		return nil, undecided
	}
	if err := t.checkAlignment(sample); err != nil {
		return nil, err
	}
	t, err := t.settleNumbers(sample)
	if err != nil {
		return nil, err
	}
	settled := t.plan
	return &settled, nil
}

// settleLayout may return its best trial with an error, so that a wrong code page can be named first.
func (f *format) settleLayout(sample *record.Input) (*trial, error) {
	usual, undecided := f.settleStorage(f.layouts[0], sample)
	if usual == nil || usual.score() == 0 {
		return usual, undecided
	}
	var others []*trial
	for _, l := range f.layouts[1:] {
		if t, err := f.settleStorage(l, sample); err == nil && t.err == nil && t.problems == 0 && t.rows > 0 && t.beats(&usual.evidence) &&
			usual.score()-t.score() > max(2, t.rows/2) {
			others = append(others, t)
		}
	}
	if len(others) == 0 {
		return usual, undecided
	}
	best, _, decided := choose(others)
	if !decided {
		return best, errors.New("the binary numbers are not laid out as IBM's are; set binary_sizes and sync as the file's compiler has them")
	}
	return best, nil
}

// choose returns the best trial, the rivals that it does not beat, and whether they all give its values.
func choose(trials []*trial) (best *trial, rivals []*trial, decided bool) {
	best, decided = slices.MinFunc(trials, func(a, b *trial) int { return a.score() - b.score() }), true
	for _, t := range trials {
		if t != best && !best.beats(&t.evidence) {
			rivals, decided = append(rivals, t), decided && t.digest == best.digest
		}
	}
	// A failure of the framing refuses the file anyway, and says more.
	return best, rivals, decided || best.err != nil
}

func (f *format) settleStorage(l *layout, sample *record.Input) (*trial, error) {
	framing, err := f.frame(l, sample)
	if err != nil {
		return nil, err
	}
	p := plan{format: f, layout: l, framing: framing, signs: f.spec.Signs}
	p.ieee = f.spec.Floats == formIEEE || f.spec.Floats == "" && !f.page.EBCDIC()
	p.little = f.littleEndian()
	forms := given(f.spec.DependingOn, storePadded, storeMaximum, storeUsed)
	fixed, isFixed := framing.(record.Fixed)
	bare := isFixed && fixed.LineEnd == "" && f.spec.RecordLength == 0
	if !l.root.varies {
		forms = []string{storeMaximum}
	} else if !bare && len(forms) > 1 {
		forms = forms[:2]
	}
	var trials []*trial
	for _, form := range forms {
		p.compact, p.unframed = form != storeMaximum, form == storeUsed && bare
		trials = append(trials, p.trySigns(sample))
	}
	best, rivals, decided := choose(trials)
	if !decided {
		return best, errStorage
	}
	best.undecided = !best.complete && slices.ContainsFunc(rivals, func(t *trial) bool { return t.unframed != best.unframed || l.moves() })
	return best, nil
}

// moves reports whether the form of DEPENDING ON changes the place of any field.
func (l *layout) moves() bool {
	last := 0
	for _, it := range l.items {
		last = max(last, it.offset)
	}
	return slices.ContainsFunc(l.items, func(it *item) bool {
		return it.counter != nil && it.offset+it.span() <= last || it.varies && it.parent.occurs > 0
	})
}

// trySigns takes NetCOBOL's signs where the usual ones fail and every signed number has one of its.
func (p plan) trySigns(sample *record.Input) *trial {
	usual := p.try(*sample, sampleRows, false)
	if p.signs != "" || p.page.EBCDIC() || usual.problems < 2 || usual.plainSigns > 0 {
		return usual
	}
	p.signs = signsNetCOBOL
	if other := p.try(*sample, sampleRows, false); other.beats(&usual.evidence) {
		return other
	}
	return usual
}

// settleNumbers finds the byte order in ASCII files, and the form of floats in EBCDIC ones.
func (t *trial) settleNumbers(sample *record.Input) (*trial, error) {
	other := t.plan
	if !t.page.EBCDIC() && t.spec.ByteOrder == "" && slices.ContainsFunc(t.layout.items, func(it *item) bool { return it.order == nativeOrder }) {
		other.little = false
		best, _, decided := choose([]*trial{t, other.try(*sample, sampleRows, false)})
		if !decided {
			return nil, errByteOrder
		}
		return best, nil
	}
	if t.ieee || t.spec.Floats != "" {
		return t, nil
	}
	switch witnesses := ieeeWitnesses(t.floats); {
	case witnesses >= 3:
		t.ieee = true
	case witnesses > 0:
		return nil, errors.New("some COMP-1 or COMP-2 values look like IEEE floats, not IBM's; set floats to ibm or ieee")
	}
	return t, nil
}

// A MarginError refuses a file whose records fit their layout only if some bytes at its ends are left out.
type MarginError struct{ Header, Trailer int }

func (e *MarginError) Error() string {
	return fmt.Sprintf("its records do not start at its first byte; it reads cleanly with header_bytes: %d and trailer_bytes: %d", e.Header, e.Trailer)
}

// checkAlignment refuses fixed records that read badly as they are and flawlessly after a header or at another length.
// It only suggests the setting, since following it would drop bytes.
func (t *trial) checkAlignment(sample *record.Input) error {
	const reach, rows, enough = 512, 32, 4
	fixed, ok := t.framing.(record.Fixed)
	if !ok || t.unframed || fixed.LineEnd != "" || fixed.Length > 32<<10 {
		return nil
	}
	// Each of the three signs alone has innocent causes.
	if faulty, odd := 2*t.badRows > t.rows, 2*t.oddities > t.rows; !faulty && !odd || t.err == nil && faulty != odd {
		return nil
	}
	flawless := func(p plan, from int) bool {
		other := p.try(sample.From(from), rows, true)
		return other.rows >= enough && other.problems+other.oddities == 0
	}
	cause := t.err
	if cause == nil {
		cause = fmt.Errorf("%d of the first %d records do not fit %s", t.badRows, t.rows, t.spec.Layout)
	}
	for shift := 1; shift <= reach; shift++ {
		longer := t.plan
		longer.framing = record.Fixed{Length: fixed.Length + shift}
		if flawless(longer, 0) {
			return fmt.Errorf("%w; it reads cleanly with record_length: %d", cause, fixed.Length+shift)
		}
		if flawless(t.plan, shift) {
			margins := &MarginError{Header: t.spec.HeaderBytes + shift, Trailer: t.spec.TrailerBytes}
			if sample.Whole() {
				margins.Trailer += (len(sample.Bytes()) - shift) % fixed.Length
			}
			return margins
		}
	}
	return nil
}
