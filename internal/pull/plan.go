package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/internal/store"
)

// survey lists the place, and notes since when each file has stood still. A file's own time cannot tell that: a copy may
// keep an old one, and the server's clock is not the hub's.
func (f *files) survey(ctx context.Context, records map[string]*store.PulledFile) ([]places.File, error) {
	fetched := map[string]places.File{}
	for _, r := range records {
		fetched[r.Name], fetched[r.Parts.Control.Name], fetched[r.Parts.Signature.Name] = r.Parts.Data, r.Parts.Control, r.Parts.Signature
	}
	for again := f.once; ; again = false {
		place, err := f.connect(ctx)
		if err != nil {
			return nil, err
		}
		f.listed = time.Now()
		found, err := list(ctx, place, f.from, ".")
		if err != nil {
			return nil, err
		}
		still := make(map[string]sighting, len(found))
		for _, file := range found {
			if still[file.Name] = f.still[file.Name]; same(fetched[file.Name], file) {
				still[file.Name] = sighting{File: file}
			} else if !same(still[file.Name].File, file) {
				still[file.Name] = sighting{file, time.Now()}
			}
		}
		if f.still = still; !again || !slices.ContainsFunc(found, f.moving) {
			return found, nil
		}
		// A server may drop a connection that is idle.
		f.hangUp()
		if err := pause(ctx, f.settle); err != nil {
			return nil, err
		}
	}
}

func (f *files) moving(file places.File) bool {
	return file.Name != "" && f.settle > 0 && f.listed.Sub(f.still[file.Name].since) < f.settle
}

// plan groups files into deliveries, reports those that belong to none, and forgets those that have left the place.
func (f *files) plan(ctx context.Context, o *Outcome, found []places.File, records map[string]*store.PulledFile, listed bool) (arrivals []*arrival, _ error) {
	beside, claimed := listing{}, map[string]bool{}
	for _, file := range found {
		beside[fold(file.Name)] = file
	}
	var companions []places.File
	for _, file := range found {
		if beside.isSignature(f.from, file.Name) || f.isControl(file.Name) {
			companions = append(companions, file)
			continue
		}
		a, err := f.identify(file)
		if err != nil {
			if !f.moving(file) {
				o.trouble(store.PullTrouble{File: legible(file.Name), Step: stepFetch, Message: err.Error()})
			}
			continue
		}
		f.accompany(a, beside)
		if r := records[file.Name]; r != nil && covers(r.Parts, a.FileParts) {
			a.record = r
		} else {
			a.earlier = r
		}
		delete(records, file.Name)
		arrivals, claimed[a.Control.Name], claimed[a.Signature.Name] = append(arrivals, a), true, true
	}
	for _, file := range companions {
		if name := legible(file.Name); !claimed[file.Name] && o.wait(name, "its data file") >= f.patience {
			o.trouble(store.PullTrouble{File: name, Step: stepFetch, Message: fmt.Sprintf("it has waited more than %s for its data file", f.patience)})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(records)) {
		r := records[name]
		if a, err := f.identify(r.Parts.Data); r.Kept != "" && err == nil {
			a.FileParts, a.record, a.gone = r.Parts, r, listed
			arrivals = append(arrivals, a)
		} else if listed {
			if err := f.forget(ctx, r); err != nil {
				return nil, err
			}
		}
	}
	return arrivals, nil
}

func legible(name string) string { return strings.ToValidUTF8(name, "\uFFFD") }

func (f *files) isControl(name string) bool {
	name = strings.ToLower(clearName(f.from, name))
	return slices.ContainsFunc(f.spec().Feeds, func(feed string) bool {
		control := f.Config.Feeds[feed].Control
		return control != nil && strings.HasSuffix(name, strings.ToLower(control.Extension))
	})
}

// identify finds a file's feed and time by its name.
func (f *files) identify(file places.File) (a *arrival, err error) {
	if !utf8.ValidString(file.Name) || strings.ContainsFunc(file.Name, unicode.IsControl) {
		return nil, errors.New("its name is not printable UTF-8; rename it")
	}
	a, name := &arrival{FileParts: store.FileParts{Data: file}}, path.Base(clearName(f.from, file.Name))
	var patterns []string
	for _, candidate := range f.spec().Feeds {
		feed := f.Config.Feeds[candidate]
		if patterns = append(patterns, feed.Files...); !feed.Takes(name) {
			continue
		}
		if a.feed != nil && a.feed != feed {
			return nil, fmt.Errorf("the name fits the feeds %s and %s; make their patterns differ", a.feed.Name, feed.Name)
		}
		a.feed = feed
	}
	if a.feed == nil {
		return nil, fmt.Errorf("the name fits none of the pull's feeds (%s); rename the file, add its feed, or list it under ignore", strings.Join(patterns, ", "))
	}
	a.time, err = a.feed.TimeOf(name, file.Modified)
	return a, err
}

// accompany finds the files that must come with a delivery's data, and says what it still lacks.
func (f *files) accompany(a *arrival, beside listing) {
	if name := a.feed.ControlName(clearName(f.from, a.Data.Name)); name != "" {
		if a.Control = beside.find(name, ""); a.Control.Name == "" && f.from.OpenPGP != nil {
			a.Control = beside.find(name, encrypted...)
		}
		if a.Control.Size == 0 {
			a.lacks = "its control file " + path.Base(name)
		}
	}
	if f.from.OpenPGP != nil && f.from.OpenPGP.Detached {
		if a.Signature = beside.signatureOf(f.from, a.Data.Name); a.Signature.Size == 0 {
			a.lacks = cmp.Or(a.lacks, "its signature "+path.Base(a.Data.Name)+".sig")
		}
	}
	if slices.ContainsFunc([]places.File{a.Data, a.Control, a.Signature}, f.moving) {
		a.lacks = cmp.Or(a.lacks, string(stillness))
	}
}

func sameParts(a, b store.FileParts) bool { return covers(a, b) && covers(b, a) }

// covers reports whether what lies in the place is what was fetched, or what is left of that.
func covers(fetched, lying store.FileParts) bool {
	return same(fetched.Data, lying.Data) && (lying.Control.Name == "" || same(fetched.Control, lying.Control)) &&
		(lying.Signature.Name == "" || same(fetched.Signature, lying.Signature))
}
