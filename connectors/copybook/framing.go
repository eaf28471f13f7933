package copybook

import (
	"errors"
	"fmt"

	"github.com/nayose-mdm/nayose/connectors/fixedwidth/record"
)

// frame returns the framing that the spec gives and the sample bears out.
func (f *format) frame(l *layout, sample *record.Input) (record.Framing, error) {
	length := f.length(l)
	if f.spec.Recfm == recfmV || f.spec.Recfm == recfmVB {
		v, survey := f.variable(l, sample)
		if survey.Err != nil && (survey.Records == 0 || survey.Records == 1 && !errors.Is(survey.Err, record.ErrCutOff)) {
			return nil, f.noDescriptors(sample, length, survey.Err)
		}
		return v, nil
	}
	// Descriptors that fall only on the starts of fixed records are fields of the copybook.
	if v, survey := f.variable(l, sample); survey.Proves() && survey.Stride%length != 0 && (survey.Records >= 3 || survey.Longest <= length) {
		if f.spec.Recfm != "" {
			return nil, fmt.Errorf("recfm is %s, but each record follows a descriptor word, the first being % X; set recfm to V",
				f.spec.Recfm, sample.Bytes()[:4])
		}
		return v, nil
	}
	// Packed and binary numbers hold the bytes of line ends, so such records are cut by length where they can be.
	terminated, ok := sample.Terminated(length)
	switch {
	case ok && l.binary:
		return terminated, nil
	case f.spec.Recfm == recfmText:
		return sample.Text(f.page, length), nil
	case l.binary:
		return record.Fixed{Length: length}, nil
	}
	lines := sample.Lines(f.page)
	survey := sample.Survey(lines)
	fit := survey.Longest <= length && survey.Bytes > survey.Longest && len(sample.Bytes()) != length
	throughout := sample.Whole() || 2*survey.Bytes > len(sample.Bytes())
	switch {
	case throughout && (survey.Records > 0 && fit || survey.Records > 1 && survey.Shortest == survey.Longest):
		return lines, nil
	case ok:
		return terminated, nil
	}
	return record.Fixed{Length: length}, nil
}

// variable returns the form of descriptor that holds furthest into the sample. V and VB are told apart by the bytes,
// because transfers drop the descriptors of blocks and people name both VB.
func (f *format) variable(l *layout, sample *record.Input) (best record.Variable, furthest record.Survey) {
	furthest.Bytes = -1
	for i, descriptor := range descriptors {
		if f.spec.RDW != "" && f.spec.RDW != descriptorNames[i] {
			continue
		}
		v := record.Variable{Descriptor: descriptor}
		survey := sample.Survey(v)
		blocked := record.Variable{Descriptor: descriptor, Blocked: true}
		inBlocks := sample.Survey(blocked)
		// Records that start with their own length, which the copybook describes, look like blocks of one.
		ownLength := f.spec.Recfm != recfmVB && inBlocks.Records == survey.Records && survey.Longest == l.root.size
		if inBlocks.Records > 0 && !ownLength && (inBlocks.Bytes >= survey.Bytes || inBlocks.Records > survey.Records) {
			v, survey = blocked, inBlocks
		}
		if survey.Bytes > furthest.Bytes {
			best, furthest = v, survey
		}
	}
	return best, furthest
}

func (f *format) noDescriptors(sample *record.Input, length int, err error) error {
	head := sample.Bytes()
	if wrongPage := f.page.CheckFamily(head); wrongPage != nil && !f.layouts[0].binary {
		return wrongPage
	}
	digits, _ := f.page.AppendDecode(nil, head[:min(4, len(head))])
	switch {
	case f.spec.RDW != "" && !errors.Is(err, record.ErrCutOff):
		return fmt.Errorf("%w, or leave out rdw to have its form found", err)
	case sample.Whole() && len(head)%length == 0:
		return fmt.Errorf("%w; the file is a whole number of %d-byte records, so try recfm F", err, length)
	case len(digits) == 4 && isNumber(string(digits)):
		return fmt.Errorf("%w; its first bytes are the digits %s, which are data or a length written as text", err, digits)
	case errors.Is(err, record.ErrCutOff):
		return err
	}
	return fmt.Errorf("%w, or try recfm F", err)
}
