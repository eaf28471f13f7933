package store

import "context"

// A Home is where a hub's blobs are.
type Home struct {
	// Place is blank until it is settled. Mark tells the hub's own place from another of the same name.
	Place, Mark string
}

// Home returns where the hub's blobs are.
func (i Inbox) Home(ctx context.Context) (home Home, err error) {
	err = i.db.WithContext(ctx).Raw("SELECT place, mark FROM home").Scan(&home).Error
	return home, err
}

// SaveHome says where they are.
func (i Inbox) SaveHome(ctx context.Context, home Home) error {
	return i.db.WithContext(ctx).Exec("UPDATE home SET place = ?, mark = ?", home.Place, home.Mark).Error
}

// SomeBlobs returns the keys of a few of the newest parts, and the hashes of a few of the newest deliveries that are blobs.
func (s *Store) SomeBlobs(ctx context.Context) (parts, hashes []string, err error) {
	const few = 16
	if err := s.reader.WithContext(ctx).Model(&Part{}).Order("load_id DESC").Limit(few).Pluck("path", &parts).Error; err != nil {
		return nil, nil, err
	}
	err = s.Inbox.db.WithContext(ctx).Model(&Receipt{}).Where("NOT pushed").Order("id DESC").Limit(few).Pluck("hash", &hashes).Error
	return parts, hashes, err
}
