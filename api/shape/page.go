package shape

import (
	"cmp"
	"strconv"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// A Page is part of a list.
type Page[T any] struct {
	Items []T    `json:"items"`
	Next  string `json:"next" doc:"The cursor to go on from."`
	More  bool   `json:"more" doc:"Whether more may follow now."`
	// Cursors resume after each item. The review queue has none.
	Cursors []string `json:"-"`
}

// With returns a page in the same place, with its items in another form.
func With[From, To any](page Page[From], items []To) Page[To] {
	return Page[To]{items, page.Next, page.More, page.Cursors}
}

func pageOf[T any](items []T, more bool, cursor func(T) string) Page[T] {
	page := Page[T]{Items: items, More: more, Cursors: Each(items, cursor)}
	if len(items) > 0 {
		page.Next = page.Cursors[len(items)-1]
	}
	return page
}

func position(cursor string) (int64, error) {
	n, err := strconv.ParseInt(cmp.Or(cursor, "0"), 10, 64)
	if err != nil || n < 0 {
		return 0, Invalid("%q is not a cursor of this list", cursor)
	}
	return n, nil
}

// numbered pages through a list whose items are ordered by a number.
func numbered[T any](cursor string, limit int, number func(T) int64, read func(past int64, limit int) ([]T, error)) (Page[T], error) {
	past, err := position(cursor)
	if err != nil {
		return Page[T]{}, err
	}
	items, err := read(past, limit)
	var following []T
	if err == nil && limit > 0 && len(items) == limit {
		following, err = read(number(items[limit-1]), 1)
	}
	return pageOf(items, len(following) > 0, func(item T) string { return strconv.FormatInt(number(item), 10) }), err
}

// Changes returns a page of the change feed. Its Next moves on even when it is empty.
func Changes(v *hub.View, cursor string, limit int) (Page[hub.Event], error) {
	events, next, more, err := v.Changes(cursor, limit)
	page := pageOf(events, more, func(e hub.Event) string { return e.Cursor })
	page.Next = next
	return page, err
}

// History returns a page of one ID's events, newest first. A newest of zero starts at the view's revision.
func History(v *hub.View, entity, id string, newest model.Revision, cursor string, limit int) (Page[hub.Event], error) {
	return numbered(cursor, limit, func(e hub.Event) int64 { return int64(e.Revision) }, func(past int64, limit int) ([]hub.Event, error) {
		switch past {
		case 0:
			return v.History(entity, id, newest, limit)
		case 1:
			return nil, nil
		}
		return v.History(entity, id, model.Revision(past-1), limit)
	})
}

// Loads returns a page of loads, newest first.
func Loads(v *hub.View, feed, status, cursor string, limit int) (Page[*Load], error) {
	return numbered(cursor, limit, func(l *Load) int64 { return l.ID }, func(past int64, limit int) ([]*Load, error) {
		loads, err := v.Loads(hub.LoadFilter{Feed: feed, Status: hub.Status(status), Before: model.LoadID(past), Limit: limit})
		return Each(loads, LoadOf), err
	})
}

// Quarantine returns a page of a load's quarantined rows.
func Quarantine(v *hub.View, load int64, cursor string, limit int) (Page[*QuarantinedRow], error) {
	return numbered(cursor, limit, func(r *QuarantinedRow) int64 { return r.Row }, func(past int64, limit int) ([]*QuarantinedRow, error) {
		rows, err := v.OpenQuarantine(model.LoadID(load), past, limit)
		return Each(rows, quarantinedRowOf), err
	})
}

// Acts returns a page of acts, newest first.
func Acts(v *hub.View, status, cursor string, limit int) (Page[*Act], error) {
	return numbered(cursor, limit, func(a *Act) int64 { return a.ID }, func(past int64, limit int) ([]*Act, error) {
		acts, err := v.Acts(hub.Status(status), model.ActID(past), limit)
		return Each(acts, ActOf), err
	})
}

// Review returns a page of an entity's review queue.
func Review(v *hub.View, entity, cursor string, limit int) (Page[hub.Doubt], error) {
	offset, err := position(cursor)
	if err != nil {
		return Page[hub.Doubt]{}, err
	}
	doubts, next, err := v.Review(entity, int(offset), limit)
	page := Page[hub.Doubt]{Items: doubts, More: next != 0}
	if page.More {
		page.Next = strconv.Itoa(next)
	}
	return page, err
}
