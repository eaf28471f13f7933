package store

import (
	"cmp"
	"context"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/nayose-mdm/nayose/connectors/places"
	"github.com/nayose-mdm/nayose/domain/model"
)

// A PullRun is how a pull's last run went. Times are Unix seconds, and zero is never.
type PullRun struct {
	Name               string `gorm:"primaryKey"`
	StartedAt, EndedAt int64
	// Position says for people how far the pull has come.
	Position string
	// LastLoad is the newest that this run or an earlier one made.
	LastLoad model.LoadID
	Waiting  []PullWait    `gorm:"serializer:json"`
	Troubles []PullTrouble `gorm:"serializer:json"`
}

// A PullWait is a file that cannot be taken yet.
type PullWait struct {
	File, For string
	Since     time.Time
}

// A PullTrouble is something for which an alert stands. File is blank if it is the whole pull's.
type PullTrouble struct {
	File, Feed, Step, Message string
	// Unquoted, unless blank, stands in outside the hub for a message that can quote the data.
	Unquoted string
}

type pullState struct {
	Name  string `gorm:"primaryKey"`
	State []byte
}

func (i Inbox) pulls(ctx context.Context) *gorm.DB { return i.db.WithContext(ctx).Table("pulls") }

// PullRun returns a pull's last run.
func (i Inbox) PullRun(ctx context.Context, name string) (*PullRun, error) {
	run, err := first[PullRun](i.pulls(ctx).Omit("state").Where("name = ?", name))
	return cmp.Or(run, &PullRun{Name: name}), err
}

// SavePullRun records a pull's last run.
func (i Inbox) SavePullRun(ctx context.Context, run *PullRun) error {
	return i.pulls(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(run).Error
}

// PullState returns what a pull has noted of its place in its source, or nil.
func (i Inbox) PullState(ctx context.Context, name string) ([]byte, error) {
	row, err := first[pullState](i.pulls(ctx).Where("name = ?", name))
	return cmp.Or(row, &pullState{}).State, err
}

// SavePullState replaces that.
func (i Inbox) SavePullState(ctx context.Context, name string, state []byte) error {
	return i.pulls(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(&pullState{name, state}).Error
}

// ResetPull forgets all that a pull has taken.
func (i Inbox) ResetPull(ctx context.Context, name string) error {
	if err := i.db.WithContext(ctx).Exec("UPDATE pulls SET state = NULL, position = '' WHERE name = ?", name).Error; err != nil {
		return err
	}
	return i.db.WithContext(ctx).Exec("DELETE FROM pulled_files WHERE pull = ?", name).Error
}

// FileParts are a delivery's files as they lay in their place. One that it lacks has no name.
type FileParts struct {
	Data      places.File
	Control   places.File `json:",omitzero"`
	Signature places.File `json:",omitzero"`
}

// A PulledFile is a delivery that has been fetched.
type PulledFile struct {
	Pull  string    `gorm:"primaryKey"`
	Name  string    `gorm:"primaryKey"`
	Parts FileParts `gorm:"serializer:json"`
	// Modified, in Unix nanoseconds, is later than that of any earlier issue.
	Modified int64
	// Kept is the hash of the data as it came, while that waits to be decrypted. Control and Signature wait with it.
	Kept               string
	Control, Signature []byte
	// LoadID is set once the hub has the delivery, and Refusal if it would not take it.
	LoadID  model.LoadID
	Refusal string
}

// PulledFiles returns what a pull has fetched.
func (i Inbox) PulledFiles(ctx context.Context, pull string) ([]*PulledFile, error) {
	return all[*PulledFile](i.db.WithContext(ctx).Where("pull = ?", pull))
}

// SavePulledFile records a file, in place of an earlier issue.
func (i Inbox) SavePulledFile(ctx context.Context, file *PulledFile) error {
	file.Refusal = printable(file.Refusal)
	return i.db.WithContext(ctx).Clauses(clause.OnConflict{UpdateAll: true}).Create(file).Error
}

// ForgetPulledFile removes a file's record.
func (i Inbox) ForgetPulledFile(ctx context.Context, file *PulledFile) error {
	return i.db.WithContext(ctx).Delete(file).Error
}

// NamesBytes reports whether a receipt or a pulled file needs the kept bytes that have a hash.
func (i Inbox) NamesBytes(ctx context.Context, hash string) (named bool, err error) {
	err = i.db.WithContext(ctx).Raw("SELECT EXISTS (SELECT 1 FROM receipts WHERE hash = ?) OR EXISTS (SELECT 1 FROM pulled_files WHERE kept = ?)", hash, hash).Scan(&named).Error
	return named, err
}
