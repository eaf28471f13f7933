package applier

import (
	"io"

	"github.com/nayose-mdm/nayose/connectors/unwrap"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

func (d *Delivery) readMovements(f *feed.Feed, content *watched, blobs blob.Folder, trial bool) (err error) {
	in := &reopening{watched: content, delivery: d, blobs: blobs}
	defer in.close()
	switch {
	case trial && d.Peek != nil:
		d.Account, err = f.ReadMovements(in, d.Corrections, func(m *model.Movement) error {
			d.Peek(m)
			return nil
		})
	case trial:
		d.Account, err = f.PourMovements(in, d.Corrections, blobs.Scratch(""), feed.Nowhere{})
	default:
		d.writer = ledger.NewWriter(blobs, d.Feed, d.Load.ID)
		if d.Account, err = f.PourMovements(in, d.Corrections, blobs.Scratch(""), d.writer); err == nil {
			d.parts, err = d.writer.Finish()
		}
	}
	return err
}

// reopening is a delivery's content, which may be packed, and so goes back to its start by being opened again.
type reopening struct {
	*watched
	delivery *Delivery
	blobs    blob.Folder
	reopened io.Closer
}

// Seek goes to the start, which is all that a reading of movements asks for.
func (r *reopening) Seek(int64, int) (int64, error) {
	file, err := r.delivery.open(r.blobs)
	if err != nil {
		return 0, err
	}
	r.close()
	r.file, r.reopened = file, file
	r.Reader, _, err = unwrap.Unpack(file.SectionReader, r.delivery.Load.File)
	return 0, err
}

func (r *reopening) close() {
	if r.reopened != nil {
		_ = r.reopened.Close() // It was only read.
	}
}
