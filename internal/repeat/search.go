package repeat

import (
	"cmp"
	"errors"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Repeats holds, for each ID that some line repeats, the lines that stand, in order.
type Repeats struct {
	reach    int
	standing map[string][]Line
}

// Any reports whether some line repeats another.
func (r Repeats) Any() bool { return len(r.standing) > 0 }

// Equal reports whether the same lines stand.
func (r Repeats) Equal(other Repeats) bool {
	return maps.EqualFunc(r.standing, other.standing, slices.Equal)
}

// Of returns the number of the earlier line that a line repeats, if any.
func (r Repeats) Of(id string, at Line) (first int64, repeats bool) {
	return earlier(r.standing[id], at, r.reach)
}

func earlier(standing []Line, at Line, reach int) (int64, bool) {
	for _, line := range standing {
		if line.Number < at.Number && int(max(line.Day-at.Day, at.Day-line.Day)) <= reach {
			return line.Number, true
		}
	}
	return 0, false
}

// A Repeat is a line that has the ID of the line First.
type Repeat struct {
	ID            string
	First, Number int64
}

// TooMany is the error of a file that repeats more IDs than may be held. It gives the earliest repeat.
type TooMany struct{ Repeat }

func (TooMany) Error() string { return "too many IDs are repeated" }

// Find returns the repeats among all that the logs have taken, on a goroutine for each log. A line repeats an earlier
// one that stands, has its ID and is at most reach days from it.
func (f *Finder) Find(reach, most int) (Repeats, error) {
	s := &search{Finder: f, most: most, found: Repeats{reach, map[string][]Line{}}}
	for _, l := range f.logs {
		if err := l.Break(); err != nil {
			return Repeats{}, err
		}
	}
	overlapping := f.overlapping()
	err := f.each(len(overlapping), func(w *workspace, i int) error {
		data, err := f.spool.read(overlapping[i], &w.buffer)
		if err != nil {
			return err
		}
		return w.log.deal(data)
	})
	if err == nil && slices.ContainsFunc(f.logs, func(l *Log) bool { return l.buckets != nil }) {
		err = f.each(buckets, s.bucket)
	}
	if err == nil && s.count > most {
		err = TooMany{s.earliest}
	}
	return s.found, err
}

// overlapping returns the blocks that have not been dealt and whose range meets another's.
func (f *Finder) overlapping() (extents []extent) {
	var blocks []block
	for _, l := range f.logs {
		blocks = append(blocks, l.blocks...)
	}
	slices.SortFunc(blocks, func(a, b block) int { return compare(a.least, b.least) })
	var reached []byte
	for i, b := range blocks {
		if b.size > 0 && (compare(reached, b.least) >= 0 || i+1 < len(blocks) && compare(b.greatest, blocks[i+1].least) >= 0) {
			extents = append(extents, b.extent)
		}
		if compare(b.greatest, reached) > 0 {
			reached = b.greatest
		}
	}
	return extents
}

// A workspace is what one goroutine reuses from task to task.
type workspace struct {
	log    *Log
	buffer []byte
	hashes map[uint64]struct{}
}

func (f *Finder) each(tasks int, do func(w *workspace, task int) error) error {
	var next atomic.Int64
	var working sync.WaitGroup
	errs := make([]error, min(len(f.logs), tasks))
	for i := range errs {
		work := func() {
			w := &workspace{log: f.logs[i], hashes: map[uint64]struct{}{}}
			for task := int(next.Add(1)); task <= tasks && errs[i] == nil; task = int(next.Add(1)) {
				errs[i] = do(w, task-1)
			}
		}
		if i+1 < len(errs) {
			working.Go(work)
		} else {
			work()
		}
	}
	working.Wait()
	return errors.Join(errs...)
}

type search struct {
	*Finder
	most int

	finding  sync.Mutex
	found    Repeats
	count    int
	earliest Repeat
}

// bucket compares hashes, and then the IDs whose hashes are equal.
func (s *search) bucket(w *workspace, i int) error {
	clear(w.hashes)
	suspects := map[uint64]bool{}
	err := s.read(w, i, func(e entry) {
		hash, known := maphash.Bytes(s.seed, e.id()), len(w.hashes)
		if w.hashes[hash] = struct{}{}; len(w.hashes) == known {
			suspects[hash] = true
		}
	})
	if err != nil || len(suspects) == 0 {
		return err
	}
	lines := map[string]*days{}
	err = s.read(w, i, func(e entry) {
		if suspects[maphash.Bytes(s.seed, e.id())] {
			d := lines[string(e.id())]
			if d == nil {
				d = new(days)
				lines[string(e.id())] = d
			}
			d.add(e.line())
		}
	})
	for id, d := range lines {
		s.settle(id, *d)
	}
	return err
}

func (s *search) read(w *workspace, i int, take func(entry)) error {
	for _, l := range s.logs {
		if l.buckets == nil {
			continue
		}
		for _, spooled := range l.buckets[i].spooled {
			data, err := s.spool.read(spooled, &w.buffer)
			if err != nil {
				return err
			}
			for e := range entries(data) {
				take(e)
			}
		}
		for e := range entries(l.buckets[i].open) {
			take(e)
		}
	}
	return nil
}

// days holds an ID's two earliest lines of each day. The others can neither stand nor be the first repeat.
type days []Line

func (d *days) add(at Line) {
	latest, count := -1, 0
	for i, line := range *d {
		if line == at {
			return
		}
		if line.Day == at.Day {
			if count++; latest < 0 || line.Number > (*d)[latest].Number {
				latest = i
			}
		}
	}
	if count < 2 {
		*d = append(*d, at)
	} else if at.Number < (*d)[latest].Number {
		(*d)[latest] = at
	}
}

func (s *search) settle(id string, lines days) {
	slices.SortFunc(lines, func(a, b Line) int { return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Day, b.Day)) })
	var standing []Line
	var earliest Repeat
	for _, line := range lines {
		if first, repeats := earlier(standing, line, s.found.reach); !repeats {
			standing = append(standing, line)
		} else if earliest.ID == "" {
			earliest = Repeat{id, first, line.Number}
		}
	}
	if earliest.ID == "" {
		return
	}
	s.finding.Lock()
	defer s.finding.Unlock()
	if s.count++; s.count <= s.most {
		s.found.standing[id] = standing
	}
	if s.count == 1 || cmp.Or(cmp.Compare(earliest.Number, s.earliest.Number), cmp.Compare(id, s.earliest.ID)) < 0 {
		s.earliest = earliest
	}
}
