package main

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A job is one file on its way. Its load and error are set when done is closed.
type job struct {
	*hub.File
	load *hub.Load
	err  error
	done chan struct{}
	// A file is read twice: to keep its bytes, and to decode them.
	keeping, decoding meter
}

// batches parts files, in their order, into those that can be applied together: one entity's, from different sources.
func batches(files []*hub.File) (all [][]*hub.File) {
	for _, file := range files {
		if last := len(all) - 1; last >= 0 && file.Entity != "" && !slices.ContainsFunc(all[last], func(other *hub.File) bool {
			return other.Entity != file.Entity || other.Source == file.Source
		}) {
			all[last] = append(all[last], file)
		} else {
			all = append(all, []*hub.File{file})
		}
	}
	return all
}

// start sends the files in order, a few ahead of those that are being applied. Batches of records are applied in turn,
// so that golden IDs come out the same each time, and files of movements side by side.
func start(ctx context.Context, owner *hub.Caller, files []*hub.File, bar *progress) <-chan *job {
	jobs := make(chan *job, 4)
	go func() {
		defer close(jobs)
		var lastRecords chan struct{}
		for _, batch := range batches(files) {
			done, turn := make(chan struct{}), lastRecords
			if batch[0].Entity != "" {
				lastRecords = done
			}
			sent := make([]*job, len(batch))
			for i, file := range batch {
				sent[i] = &job{File: file, done: done, keeping: meter{progress: bar}, decoding: meter{progress: bar}}
			}
			// The bar shows while the first job is awaited, and the rest are not looked at until it is done.
			jobs <- sent[0]
			for _, j := range sent {
				j.load, j.err = j.send(ctx, owner)
				j.keeping.reach(j.Size)
			}
			go func() {
				defer close(done)
				if turn != nil {
					<-turn
				}
				await(ctx, owner, sent)
			}()
			for _, j := range sent[1:] {
				jobs <- j
			}
		}
	}()
	return jobs
}

func (j *job) send(ctx context.Context, owner *hub.Caller) (*hub.Load, error) {
	if err := cmp.Or(j.Err, ctx.Err()); err != nil {
		return nil, err
	}
	in, err := os.Open(j.Path)
	if j.Err = err; err != nil {
		return nil, err
	}
	defer in.Close()
	j.Body, j.Awaited = io.TeeReader(in, &j.keeping), true
	return owner.Send(ctx, j.Upload)
}

func await(ctx context.Context, owner *hub.Caller, batch []*job) {
	pending := map[model.LoadID]*job{}
	var ids []model.LoadID
	for _, j := range batch {
		if j.err == nil && j.load.Status == hub.Pending {
			pending[j.load.ID], ids = j, append(ids, j.load.ID)
		}
	}
	err := owner.AwaitAll(ctx, ids, func(id model.LoadID, bytes int64) { pending[id].decoding.reach(bytes) })
	for id, j := range pending {
		if j.err = err; err == nil {
			j.load, j.err = owner.Load(ctx, id)
		}
	}
	for _, j := range batch {
		j.decoding.reach(j.Size)
	}
}
