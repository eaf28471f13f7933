package store

import (
	"context"
	"database/sql"

	"github.com/nayose-mdm/nayose/domain/model"
)

// A Subscriber is what is kept of one. Its Place is blank until it is first saved.
type Subscriber struct {
	Paused bool
	Turn   int64
	Place  string
}

// Subscriber returns what is kept under a name, which may be nothing yet.
func (i Inbox) Subscriber(ctx context.Context, name string) (s Subscriber, err error) {
	err = i.signIns.WithContext(ctx).Raw("SELECT paused, turn, place FROM subscribers WHERE name = ?", name).Scan(&s).Error
	return s, err
}

// SavePlace stores a place as the next turn, unless another has been stored since the given one.
func (i Inbox) SavePlace(ctx context.Context, name string, turn int64, place string) (saved bool, err error) {
	result := i.db.WithContext(ctx).Exec(`INSERT INTO subscribers (name, paused, turn, place) VALUES (?, FALSE, ?, ?)
		ON CONFLICT (name) DO UPDATE SET turn = excluded.turn, place = excluded.place WHERE subscribers.turn = ?`, name, turn+1, place, turn)
	return result.RowsAffected > 0, result.Error
}

// PauseSubscriber pauses or resumes one, and leaves its place alone.
func (i Inbox) PauseSubscriber(ctx context.Context, name string, paused bool) error {
	return i.db.WithContext(ctx).Exec(`INSERT INTO subscribers (name, paused, turn, place) VALUES (?, ?, 0, '')
		ON CONFLICT (name) DO UPDATE SET paused = excluded.paused`, name, paused).Error
}

// VersionNumbers returns the numbers of every version of each ID in a range, oldest first.
func (t *Tx) VersionNumbers(first, last model.GoldenID) (map[model.GoldenID][]int64, error) {
	numbers := map[model.GoldenID][]int64{}
	return numbers, t.query("SELECT golden_id, id FROM versions WHERE golden_id BETWEEN ? AND ? ORDER BY golden_id, revision, id",
		[]any{int64(first), int64(last)}, func(rows *sql.Rows) error {
			var id model.GoldenID
			var number int64
			err := rows.Scan(&id, &number)
			numbers[id] = append(numbers[id], number)
			return err
		})
}

// GoldenAfter returns the golden ID that follows one, or that will. A restore leaves a gap in them.
func (t *Tx) GoldenAfter(id model.GoldenID) (next model.GoldenID, err error) {
	err = t.db.Raw("SELECT coalesce(min(id), ?) FROM goldens WHERE id > ?", t.Head.LastGolden+1, id).Row().Scan(&next)
	return next, err
}

// CountGoldensAfter returns how many golden IDs follow one.
func (t *Tx) CountGoldensAfter(id model.GoldenID) (n int64, err error) {
	err = t.db.Raw("SELECT count(*) FROM goldens WHERE id > ?", id).Row().Scan(&n)
	return n, err
}
