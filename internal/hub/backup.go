package hub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/backup"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/config"
	"github.com/nayose-mdm/nayose/internal/jobs"
	"github.com/nayose-mdm/nayose/internal/store"
)

// BackupContents describe a backup.
type BackupContents = backup.Contents

// withStorage passes a hub's databases and blobs to use as they are, with no migration and no configuration.
func withStorage(ctx context.Context, options Options, use func(*store.Store, blob.Folder) error) error {
	blobs, err := openBlobs(ctx, options)
	if err != nil {
		return err
	}
	s, err := store.Connect(blobs.Root, options.Database)
	if err != nil {
		return err
	}
	return errors.Join(use(s, blobs), s.Close())
}

// Backup copies a hub, which may be running, to a new file. It is for whoever holds the hub's files, and is audited under
// the given name. It does not migrate the hub, so it can come before an upgrade.
func Backup(ctx context.Context, options Options, owner, file string) (contents *BackupContents, err error) {
	err = withStorage(ctx, options, func(s *store.Store, blobs blob.Folder) error {
		contents, err = backup.Take(ctx, s, blobs, file, func(m backup.Manifest) error {
			return s.Inbox.Audit(ctx, &store.AuditEntry{Subject: owner, Via: viaOwner, Event: eventBackup, Object: "hub", Detail: fmt.Sprintf("revision %d", m.Revision)})
		})
		return err
	})
	return contents, err
}

// Restoring says what the hub of a backup did after it.
type Restoring struct {
	// Moved says that it did nothing, so that subscribers, targets and cursors go on from where they were.
	Moved bool
	// LastFiles has the number of the last file that each of some targets has had.
	LastFiles map[string]int64
}

// Restore copies a backup into an empty hub, and migrates it. Follow it with NoteRestore.
func Restore(ctx context.Context, options Options, name string, how Restoring) (*BackupContents, error) {
	file, err := backup.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Contents, withStorage(ctx, options, func(s *store.Store, blobs blob.Folder) error {
		mark, err := (&Hub{blobs: blobs}).readMark()
		if err != nil {
			return err
		}
		// A store with no tables has no home, and so no mark.
		if home, _ := s.Inbox.Home(ctx); mark != "" && mark != home.Mark {
			return fmt.Errorf("%s is another hub's: %w", blobs.Path(homeKey), store.ErrNotEmpty)
		}
		// The hub makes its home anew when it is next opened.
		return file.Restore(ctx, s, blobs, func() { blobs.Remove(homeKey) }, func(r *store.Restoration) error {
			if how.Moved {
				return nil
			}
			cfg, err := checkLastFiles(ctx, s, how.LastFiles)
			if err == nil {
				err = r.Branch(store.Branching{TakenAt: file.TakenAt, Serials: file.Serials, LastFiles: how.LastFiles}, time.Now())
			}
			if err != nil {
				return err
			}
			return holdBack(ctx, s, cfg)
		})
	})
}

// checkLastFiles returns the configuration in force, against which it has checked them.
func checkLastFiles(ctx context.Context, s *store.Store, last map[string]int64) (*config.Config, error) {
	tx, err := s.Read(ctx)
	if err != nil {
		return nil, err
	}
	defer tx.Close()
	stored, err := tx.InForce()
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(last)) {
		if stored.Config.Targets[name] == nil {
			return nil, invalid(model.Unknown("target", name, slices.Sorted(maps.Keys(stored.Config.Targets))))
		}
		if made, _, err := tx.LastOutgoing(name); err != nil {
			return nil, err
		} else if last[name] < made {
			return nil, fail(Invalid, "the backup has files for %s up to number %d, so its last cannot be %d", name, made, last[name])
		}
	}
	return stored.Config, nil
}

// NoteRestore audits a restore, and queues again the workbooks that waited. A backup holds no jobs, and all others follow
// from the hub's state.
func (c *Caller) NoteRestore(ctx context.Context, from *BackupContents, how Restoring) error {
	if !c.owner {
		return fail(Forbidden, "only the hub's owner restores it")
	}
	detail := fmt.Sprintf("revision %d as of %s", from.Revision, from.TakenAt.Format(time.RFC3339))
	if how.Moved {
		detail += ", moved"
	}
	if err := c.note(ctx, eventRestore, "hub", detail); err != nil {
		return err
	}
	ids, err := c.hub.store.Inbox.WorkbooksThatAre(ctx, WorkbookQueued, WorkbookBuilding)
	for _, id := range ids {
		err = errors.Join(err, c.hub.jobs.Add(ctx, jobs.Name{Kind: workbookJob, Key: strconv.FormatInt(id, 10)}))
	}
	return err
}
