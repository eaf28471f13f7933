package main

import (
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/nayose-mdm/nayose/internal/hub"
)

// progress is a bar over two passes through some files. It shows only on a terminal.
type progress struct {
	bar   *progressbar.ProgressBar
	bytes atomic.Int64
}

func newProgress(files []*hub.File) *progress {
	total := int64(1) // The bar never ends by itself: a file that has been read has still to be applied.
	for _, file := range files {
		total += 2 * file.Size
	}
	return &progress{bar: progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetWidth(30),
		progressbar.OptionSetPredictTime(false), progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))}
}

// showUntil draws the bar under a name until done is closed, and then clears its line.
func (p *progress) showUntil(done <-chan struct{}, name string) {
	ticker := time.NewTicker(100 * time.Millisecond)
	defer ticker.Stop()
	for {
		_ = p.bar.Set64(p.bytes.Load())
		p.bar.Describe(plain(name))
		select {
		case <-done:
			_ = p.bar.Clear()
			return
		case <-ticker.C:
		}
	}
}

// A meter adds one pass over one file to the progress.
type meter struct {
	*progress
	read int64
}

func (m *meter) reach(bytes int64) {
	if bytes > m.read {
		m.bytes.Add(bytes - m.read)
		m.read = bytes
	}
}

func (m *meter) Write(p []byte) (int, error) {
	m.reach(m.read + int64(len(p)))
	return len(p), nil
}
