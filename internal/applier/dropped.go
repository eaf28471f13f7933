package applier

import (
	"errors"
	"io/fs"

	"github.com/nayose-mdm/nayose/internal/store"
)

// errDropped is why a load whose file retention has given up cannot be read again.
var errDropped = refuse("retention has removed its file; send the file again, undo the load, or leave its feed as it is and add one for new files")

// explainAbsence returns errDropped in place of the error of opening a load's file, if that is its cause.
func (c *Commit) explainAbsence(load *store.Load, err error) error {
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	dropped, failure := c.Tx.Dropped(load.Hash)
	if dropped {
		return errDropped
	}
	return errors.Join(err, failure)
}

// lacksFiles reports whether retention has given up the file of any of a feed's loads.
func (c *Commit) lacksFiles(feed string) (bool, error) {
	loads, err := c.Tx.LoadsOf(feed)
	for _, load := range loads {
		if dropped, err := c.Tx.Dropped(load.Hash); dropped || err != nil {
			return dropped, err
		}
	}
	return false, err
}
