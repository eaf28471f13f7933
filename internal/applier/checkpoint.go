package applier

import (
	"bufio"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"reflect"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A checkpoint is what decoding made of a file, and under which rules, so that a load that fails later, or whose
// process is killed, is not decoded again.
type checkpoint struct {
	Configuration string
	Engine        int
	Corrections   feed.Corrections
	Load          store.Load
	// Account is in JSON, less its rows, whose texts need not be UTF-8.
	Account     []byte
	Quarantined []feed.Quarantined
	Parts       []store.Part
	Entries     []feed.Entry
	Present     []model.RecordKey
	Scopes      []string
	Scoped      bool
	Partial     bool
	Repeats     int64
}

func checkpointKey(id model.LoadID) string { return fmt.Sprintf("steps/%d", id) }

// Checkpoint keeps a delivery that has been read under a configuration's fingerprint.
func (d *Delivery) Checkpoint(configuration string) (err error) {
	c := checkpoint{Configuration: configuration, Engine: Engine, Corrections: d.Corrections, Load: d.Load, Quarantined: d.Account.Quarantined, Parts: d.parts}
	if r := d.Records; r != nil {
		c.Entries, c.Present, c.Scopes, c.Scoped, c.Partial, c.Repeats = r.Entries, r.Present, r.Scopes, r.Scopes != nil, r.Partial, r.Repeats
	}
	account := d.Account
	account.Quarantined = nil
	if c.Account, err = json.Marshal(account); err != nil {
		return err
	}
	return d.blobs.Put(func(out io.Writer) (string, error) { return checkpointKey(d.Load.ID), gob.NewEncoder(out).Encode(c) })
}

// Restore stands in for Read if the delivery has a checkpoint that still holds, and reports whether it has.
func (d *Delivery) Restore(blobs blob.Folder, configuration string) (bool, error) {
	file, err := blobs.Get(checkpointKey(d.Load.ID))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	defer file.Close()
	var c checkpoint
	holds := gob.NewDecoder(bufio.NewReader(file)).Decode(&c) == nil && json.Unmarshal(c.Account, &d.Account) == nil &&
		c.Configuration == configuration && c.Engine == Engine && c.Load.Hash == d.Load.Hash && c.Load.Moment() == d.Load.Moment() &&
		c.Load.File == d.Load.File && c.Load.Control == d.Load.Control &&
		maps.EqualFunc(c.Corrections, d.Corrections, func(a, b feed.Correction) bool { return reflect.DeepEqual(a, b) })
	for _, part := range c.Parts {
		holds = holds && blobs.Has(part.Path)
	}
	if !holds {
		d.Account = feed.Account{}
		return false, nil
	}
	d.blobs, d.Load, d.parts, d.Account.Quarantined = blobs, c.Load, c.Parts, c.Quarantined
	if d.Feed.Type == nil {
		if d.Records = (&feed.Reading{Account: d.Account, Entries: c.Entries, Present: c.Present, Partial: c.Partial, Repeats: c.Repeats}); c.Scoped {
			d.Records.Scopes = append([]string{}, c.Scopes...)
		}
	}
	return true, nil
}

// DropCheckpoint removes the checkpoint, if any, of a load that is no longer pending.
func DropCheckpoint(blobs blob.Folder, id model.LoadID) { blobs.Remove(checkpointKey(id)) }
