package books

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/ledger"
	"github.com/nayose-mdm/nayose/internal/store"
)

// Books are where a hub's write-offs are kept.
type Books struct {
	Ledger *ledger.Ledger
	Blobs  blob.Folder
	Inbox  store.Inbox
	Cache  *Cache
}

// A Reading is the books at one revision. It uses its transaction, and is no safer for concurrent use.
type Reading struct {
	// Valued, if set, is called each time that a month has been valued rather than found in the cache.
	Valued func()
	// Prompt makes it return ErrSlow where it would otherwise value, or read from its file, a large month.
	Prompt bool

	ctx    context.Context
	tx     *store.Tx
	cfg    *config.Config
	ledger *ledger.Ledger
	blobs  blob.Folder
	inbox  store.Inbox
	cache  *Cache

	state    *state
	closings Closings
	// stock and scrap are nil until they are needed. Their own books stay empty.
	stock, scrap *shelf
	masters      *masters
}

// Read starts a reading. The configuration must have a write-off section.
func (b Books) Read(ctx context.Context, tx *store.Tx, cfg *config.Config) (r *Reading, err error) {
	r = &Reading{ctx: ctx, tx: tx, cfg: cfg, ledger: b.Ledger, blobs: b.Blobs, inbox: b.Inbox, cache: b.Cache, masters: newMasters(cfg)}
	if r.closings, err = tx.Closings(); err != nil {
		return nil, err
	}
	if r.state = r.cache.stateAt(tx.Head.Revision); r.state == nil {
		if r.state, err = r.readState(); err != nil {
			return nil, err
		}
		r.cache.keepState(r.state)
	}
	return r, nil
}

func (r *Reading) advance() {
	if r.Valued != nil {
		r.Valued()
	}
}

func (r *Reading) openShelves() (err error) {
	if r.scrap != nil {
		return nil
	}
	if r.stock, err = openShelf(r.ctx, r.tx, r.cfg, r.ledger, r.cfg.Spec.WriteOff.Stock); err == nil {
		r.scrap, err = openShelf(r.ctx, r.tx, r.cfg, r.ledger, r.cfg.Spec.WriteOff.Scrap)
	}
	return err
}

// A state is all that valuations depend on. Revisions that only bring other feeds' movements have the same Key.
type state struct {
	Revision, Configuration model.Revision
	LastVersion             int64
	// Loads are the standing loads of stock.
	Loads map[model.LoadID]loadState
	Key   string
	// Drawn is the part of Key that stands for the lines before they meet golden records.
	Drawn string
}

// A loadState changes when the load's file is read again with another result.
type loadState struct {
	Revision                    model.Revision
	Total, Skipped, Quarantined int64
	NamesTwins                  bool
}

func (r *Reading) readState() (*state, error) {
	if err := r.openShelves(); err != nil {
		return nil, err
	}
	head, hash := r.tx.Head, sha256.New()
	s := &state{Revision: head.Revision, Configuration: head.Configuration, LastVersion: head.LastVersion, Loads: map[model.LoadID]loadState{}}
	for _, load := range r.stock.loads {
		_, namesTwins := r.cfg.Feeds[load.Feed].Map[writeoff.Twin]
		s.Loads[load.ID] = loadState{load.Revision, load.Total, load.Skipped, load.Quarantined, namesTwins}
	}
	fmt.Fprintln(hash, s.Configuration)
	for _, lines := range slices.Concat(r.stock.lines, r.scrap.lines) {
		fmt.Fprintln(hash, lines.Mark)
	}
	for _, load := range slices.Concat(r.stock.loads, r.scrap.loads) {
		fmt.Fprintln(hash, load.ID, load.Revision, load.Quarantined, load.Skipped)
	}
	s.Drawn = fmt.Sprintf("%x", hash.Sum(nil))
	fmt.Fprintln(hash, s.LastVersion)
	// Machines' loads, which come all day, matter only by the versions that they make.
	loads, err := r.tx.LoadsOf(slices.DeleteFunc(r.cfg.WriteOffFeeds(), func(name string) bool {
		return r.cfg.Feeds[name].Type != nil || r.cfg.Feeds[name].Entity == r.masters.machines.entity.Name
	})...)
	for _, load := range loads {
		fmt.Fprintln(hash, load.ID, load.Undone, load.Quarantined, load.Skipped)
	}
	s.Key = fmt.Sprintf("%x", hash.Sum(nil))
	return s, err
}
