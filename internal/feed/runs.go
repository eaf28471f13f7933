package feed

import (
	"cmp"
	"errors"
	"math"
	"runtime"
	"sync"

	"github.com/nayose-mdm/nayose/connectors"
)

// A pace says how a file is shared among goroutines. It has no bearing on the result.
type pace struct {
	// lead is how many rows are read before any goroutine starts, so that a small delivery starts none.
	lead int64
	// workers take runs of about runBytes, which stay in a core's own cache while they are decoded.
	workers, runBytes int
}

// Workers is how many goroutines share a large file. More would only wait for their turn to read it.
func Workers() int { return min(runtime.GOMAXPROCS(0), 8) }

func fullPace() pace { return pace{lead: 4096, workers: Workers(), runBytes: 128 << 10} }

var inOrder = pace{lead: math.MaxInt64}

// A worker scans runs. It calls endRun after each.
type worker struct {
	*scanner
	endRun func() error
}

// A run is what a worker found in some consecutive rows, counted from the first of them.
type run struct {
	findings
	err error
}

// share scans the rest of a file with several workers, and merges what they find as if s had scanned it all.
func (s *scanner) share(reader connectors.Reader, p pace, hire func(i int) worker) error {
	var (
		turn    sync.Mutex
		ended   bool
		working sync.WaitGroup
		// runs has the file's runs in order, each to come. Its size bounds how far workers get ahead of a slow one.
		runs = make(chan chan run, 8*p.workers)
	)
	end := func() {
		if !ended {
			ended = true
			close(runs)
		}
	}
	stop := make(chan struct{})
	take := func(share connectors.Share) chan<- run {
		turn.Lock()
		defer turn.Unlock()
		select {
		case <-stop:
			end()
		default:
		}
		if ended {
			return nil
		}
		coming := make(chan run, 1)
		if runs <- coming; !share.Take(p.runBytes) {
			end()
		}
		return coming
	}
	for i := range p.workers {
		working.Go(func() {
			// What each goroutine makes for itself shares no line of the cache with another's.
			turn.Lock()
			share := connectors.ShareOf(reader)
			turn.Unlock()
			w := hire(i)
			w.partial = true
			for coming := take(share); coming != nil; coming = take(share) {
				w.findings = findings{}
				_, err := w.scan(share, math.MaxInt64)
				if err == nil {
					err = w.endRun()
				}
				coming <- run{w.findings, err}
			}
		})
	}
	var err error
	for coming := range runs {
		if r := <-coming; err == nil {
			if err = s.merge(&r); err != nil {
				close(stop)
			}
		}
	}
	working.Wait()
	return err
}

// errCrowded stops a run that by itself has more faulty rows than a file may. Merging it gives the file's own error.
var errCrowded = errors.New("too many faulty rows")

// merge adds the next run, and judges the file at each point at which a single scanner would have.
func (s *scanner) merge(r *run) error {
	rows, records := s.Rows, s.Records
	named := !s.headed && r.firstHeader > 0
	for _, h := range r.held {
		if err := s.marks.merge(&r.marks, h.number); err != nil {
			return err
		}
		if named && h.Row > r.firstHeader {
			h.Row--
		}
		h.Row, s.Records = rows+h.Row, records+h.records
		if err := s.hold(h); err != nil {
			return err
		}
	}
	if err := s.marks.merge(&r.marks, math.MaxInt64); err != nil {
		return err
	}
	if named {
		s.headed, r.Rows, r.Skipped = true, r.Rows-1, r.Skipped-1
	}
	s.Rows, s.Records, s.Skipped = rows+r.Rows, records+r.Records, s.Skipped+r.Skipped
	s.Corrected = append(s.Corrected, r.Corrected...)
	s.FirstTest, s.FirstStray = cmp.Or(s.FirstTest, r.FirstTest), cmp.Or(s.FirstStray, r.FirstStray)
	s.Tally.merge(&r.Tally)
	return r.err
}
