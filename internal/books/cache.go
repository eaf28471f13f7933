package books

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
)

// cachedLines bounds the cache. It holds a month of 500,000 lines and the one before, both as they are now and as they
// were closed, which a report needs at once while bottlers are closing.
const cachedLines = 2_200_000

// A Cache keeps lines that were valued or read, each under a key that names all that they depend on. They are from all
// sources: a subject's view is applied to what comes out. The zero Cache is ready, and safe for concurrent use.
type Cache struct {
	mutex sync.Mutex
	// entries has the most recently used last.
	entries []cached
	// state is that of the newest revision that was read.
	state   *state
	valuing chan struct{}
	meter   meter
	// wanted has the periods that reports have had valued, the last at the time asked.
	wanted []model.Period
	asked  time.Time
}

type cached struct {
	key   string
	value any
	lines int
}

func (c *Cache) get(key string) any {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	i := slices.IndexFunc(c.entries, func(e cached) bool { return e.key == key })
	if i < 0 {
		return nil
	}
	entry := c.entries[i]
	c.entries = append(slices.Delete(c.entries, i, i+1), entry)
	return entry.value
}

func (c *Cache) put(key string, value any, lines int) {
	// An entry weighs something even if it is empty, which keeps the list short.
	const overhead = 1000
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.entries = append(slices.DeleteFunc(c.entries, func(e cached) bool { return e.key == key }), cached{key, value, lines + overhead})
	for i, held := len(c.entries)-2, lines; i >= 0; i-- {
		if held += c.entries[i].lines; held > cachedLines {
			c.entries = slices.Delete(c.entries, 0, i+1)
			break
		}
	}
}

// turn waits until no other reading is valuing large months, so that many requests for one month value it once.
func (c *Cache) turn(ctx context.Context) (release func(), err error) {
	c.mutex.Lock()
	if c.valuing == nil {
		c.valuing = make(chan struct{}, 1)
	}
	c.mutex.Unlock()
	select {
	case c.valuing <- struct{}{}:
		return func() { <-c.valuing }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (c *Cache) stateAt(revision model.Revision) *state {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.state != nil && c.state.Revision == revision {
		return c.state
	}
	return nil
}

func (c *Cache) keepState(s *state) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.state == nil || c.state.Revision < s.Revision {
		c.state = s
	}
}

// The last few periods that were asked for are worth keeping warm, for as long as a weekend lasts.
const warmPeriods, warmFor = 3, 72 * time.Hour

func (c *Cache) want(periods []model.Period) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.wanted = append(slices.DeleteFunc(c.wanted, func(p model.Period) bool { return slices.Contains(periods, p) }), periods...)
	c.wanted, c.asked = c.wanted[max(len(c.wanted)-warmPeriods, 0):], time.Now()
}

// lately returns the periods that are worth keeping warm, or nil.
func (c *Cache) lately() []model.Period {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if len(c.wanted) == 0 || time.Since(c.asked) > warmFor {
		return nil
	}
	return slices.Clone(c.wanted)
}
