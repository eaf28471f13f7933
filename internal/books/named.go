package books

import (
	"context"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/store"
)

// NamedVersions are the versions of golden records that closed lines and their adjustments name. What a subject may see
// of such a line is decided from them, so they must stay. The zero value is ready.
type NamedVersions struct {
	numbers roaring64.Bitmap
	// closings has the IDs of those that have been read.
	closings map[int64]bool
}

// Has reports whether a version is named.
func (n *NamedVersions) Has(number int64) bool { return n.numbers.Contains(uint64(number)) }

// Update adds what the closings that are new to it name, and the adjustments that wait for a close.
func (n *NamedVersions) Update(ctx context.Context, tx *store.Tx, inbox store.Inbox, blobs blob.Folder) error {
	closings, err := tx.Closings()
	if err != nil {
		return err
	}
	if n.closings == nil {
		n.closings = map[int64]bool{}
	}
	for _, c := range closings {
		if n.closings[c.ID] {
			continue
		}
		for _, file := range []store.ClosedFile{c.Files.Lines, c.Files.Adjustments, c.Files.Prior} {
			content, err := readFrozen(blobs, file)
			if err != nil {
				return err
			}
			n.add(content)
		}
		n.closings[c.ID] = true
	}
	reviews, err := inbox.MonthReviews(ctx)
	for _, review := range reviews {
		content, err := decodeFrozen(review.Pending)
		if err != nil {
			return err
		}
		n.add(content)
	}
	return err
}

func (n *NamedVersions) add(content frozen) {
	lines := content.lines
	for _, a := range content.adjustments {
		lines = append(lines, a.Was, a.Now)
	}
	for _, line := range lines {
		if line == nil {
			continue
		}
		for _, party := range []*writeoff.Party{line.Machine, line.Product, line.Route} {
			if party != nil {
				n.numbers.Add(uint64(party.Version))
			}
		}
	}
}
