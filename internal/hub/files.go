package hub

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/notation"
	"github.com/nayose-mdm/nayose/internal/applier"
	"github.com/nayose-mdm/nayose/internal/blob"
	"github.com/nayose-mdm/nayose/internal/feed"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A File is a delivery on the hub's own machine. Its Upload has no Body.
type File struct {
	Upload
	Path string
	Size int64
	// Err says why it cannot be sent.
	Err error
	// Entity is blank for a file of movements.
	Entity, Source string

	rank int
}

// Files finds the deliveries at some paths, with their feeds and control files, in the order in which to load them:
// records before those that refer to them, then movements. A feed and a time, unless blank, hold for all of them.
// Hidden files, and the lock files that Excel leaves, are passed over in folders.
func (c *Caller) Files(ctx context.Context, paths []string, feedName, at string) ([]*File, error) {
	d, stored, err := c.enter(ctx)
	if err == nil {
		err = c.hub.checkCurrent(stored)
	}
	if err != nil {
		return nil, err
	}
	if !c.owner {
		return nil, fail(Forbidden, "only the hub's owner reads its machine's files")
	}
	stated, err := notation.ReadTime(at, "", d.config.Zone)
	if err != nil {
		return nil, invalid(err)
	}
	files, err := walk(paths, c.hub.blobs.Root)
	if err != nil {
		return nil, err
	}
	controls := map[string]bool{}
	for _, file := range files {
		if file.Feed, file.Time = feedName, stated; file.Err != nil {
			continue
		}
		f, receipt, err := c.receipt(d, file.Upload)
		if file.Err = err; err != nil {
			continue
		}
		file.Feed, file.Time, file.Entity, file.Source = f.Name, time.Unix(receipt.SourceTime, 0), f.Entity, f.Source
		file.rank = d.config.Rank(f)
		if name := f.ControlName(file.Path); name != "" && !strings.EqualFold(name, file.Path) {
			controls[strings.ToLower(name)] = true
			file.Control, file.Err = readControl(name)
		}
	}
	files = slices.DeleteFunc(files, func(file *File) bool { return controls[strings.ToLower(file.Path)] })
	slices.SortStableFunc(files, func(a, b *File) int { return cmp.Or(cmp.Compare(a.rank, b.rank), a.Time.Compare(b.Time)) })
	return files, nil
}

func walk(paths []string, hubFolder string) (files []*File, err error) {
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, err
		}
		if !info.IsDir() {
			files = append(files, fileAt(root))
			continue
		}
		// The separator makes a link to a folder count as that folder.
		root += string(filepath.Separator)
		err = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == root {
				return err
			}
			absolute, err := filepath.Abs(path)
			hidden := strings.HasPrefix(entry.Name(), ".") || strings.HasPrefix(entry.Name(), "~$") || absolute == hubFolder
			if hidden && entry.IsDir() {
				return filepath.SkipDir
			}
			if !hidden && !entry.IsDir() {
				files = append(files, fileAt(path))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

func fileAt(path string) *File {
	file := &File{Path: filepath.Clean(path), Upload: Upload{Name: filepath.Base(path)}}
	info, err := os.Stat(path)
	if file.Err = err; err == nil {
		if file.Size, file.Modified = info.Size(), info.ModTime(); !info.Mode().IsRegular() {
			file.Err = errors.New("it is not a regular file")
		}
	}
	return file
}

// readControl returns a control file's text, or nothing if there is none. Mainframes write its extension in capitals.
func readControl(path string) (string, error) {
	extension := filepath.Ext(path)
	for _, spelling := range []string{path, strings.TrimSuffix(path, extension) + strings.ToUpper(extension)} {
		file, err := os.Open(spelling)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return "", err
		}
		text, err := io.ReadAll(io.LimitReader(file, MaxControlBytes+1))
		return string(text), errors.Join(err, file.Close())
	}
	return "", nil
}

// trialLoad is past the ID of any real load, even after restores.
const trialLoad model.LoadID = 1 << 52

// A Trial is what loading one file would do.
type Trial struct {
	*Load
	// Columns and Rows are its first rows as they are mapped.
	Columns []string
	Rows    [][]string
	// Quarantine holds all the rows that would be quarantined.
	Quarantine []feed.Quarantined
}

// TryFiles loads files in a revision that is then discarded, and keeps nothing of them. It passes each file's outcome,
// with up to rows of its mapped rows, to report, and returns the effects of them all.
func (c *Caller) TryFiles(ctx context.Context, files []*File, rows int, report func(*File, *Trial)) (*Effects, error) {
	return c.operate(ctx, store.Revision{}, true, func(commit *applier.Commit) error {
		for i, file := range files {
			trial, err := c.tryFile(ctx, commit, file, trialLoad-model.LoadID(i), rows)
			if err != nil {
				return err
			}
			report(file, trial)
		}
		return nil
	})
}

func (c *Caller) tryFile(ctx context.Context, commit *applier.Commit, file *File, id model.LoadID, rows int) (*Trial, error) {
	d, err := c.door(commit.Config)
	if err != nil {
		return nil, err
	}
	f, receipt, err := c.receipt(d, file.Upload)
	if err != nil {
		return nil, err
	}
	raw, err := blob.OpenFile(file.Path)
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	if receipt.Hash, receipt.Size, err = c.hub.blobs.Sum(raw, f.Tokenises()); err != nil {
		return nil, err
	}
	known, err := commit.Tx.LoadOf(&receipt)
	if err != nil {
		return nil, err
	}
	preview := f.NewPreview(rows)
	receipt.ID = id
	corrections, err := commit.Tx.Corrections(f.Name)
	if err != nil {
		return nil, err
	}
	delivery, err := applier.NewDelivery(commit.Config, &receipt, corrections)
	if err == nil {
		delivery.Path, delivery.Peek = file.Path, preview.AddMovement
		err = delivery.Read(ctx, c.hub.blobs, true)
	}
	if errors.As(err, &applier.Refusal{}) {
		receipt.Status, receipt.Cause = Refused, disclosed(err).Error()
		return &Trial{Load: describeLoad(&receipt, nil, d.config.Zone)}, nil
	}
	if err != nil {
		return nil, err
	}
	if delivery.Records != nil {
		if err := preview.AddRecords(delivery.Records.Entries); err != nil {
			return nil, err
		}
	}
	// The trial's commit stores the rows as they are, and may spill to disk before it is discarded.
	quarantine := slices.Clone(delivery.Account.Quarantined)
	for i := range quarantine {
		if err := quarantine[i].Open(c.hub.blobs.Secret); err != nil {
			return nil, err
		}
	}
	trial := &Trial{Columns: preview.Columns, Rows: preview.Rows, Quarantine: quarantine}
	if known != nil {
		trial.Load = describeLoad(&receipt, known, d.config.Zone)
		trial.Repeat = true
		return trial, nil
	}
	err = commit.Load(false, delivery)
	if trial.Load = describeLoad(&receipt, &delivery.Load, d.config.Zone); errors.As(err, &applier.Hold{}) {
		trial.Status, trial.Cause, err = Held, err.Error(), nil
	} else if errors.As(err, &applier.Refusal{}) {
		trial.Status, trial.Cause, err = Refused, disclosed(err).Error(), nil
	}
	return trial, err
}
