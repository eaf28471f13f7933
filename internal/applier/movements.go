package applier

import (
	"io"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/ledger"
)

func (d *Delivery) readMovements(f *feed.Feed, in io.Reader, blobs blob.Folder, trial bool) (err error) {
	if trial {
		d.Account, err = f.ReadMovements(in, d.Corrections, func(m *model.Movement) error {
			if d.Peek != nil {
				d.Peek(m)
			}
			return nil
		})
		return err
	}
	d.writer = ledger.NewWriter(blobs, d.Feed, d.Load.ID)
	if d.Account, err = f.ReadMovements(in, d.Corrections, d.writer.Append); err != nil {
		return err
	}
	d.parts, err = d.writer.Finish()
	return err
}
