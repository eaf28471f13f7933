package store

import (
	"context"
	"database/sql"
)

// A SmallFile is bytes that the inbox keeps in place of the blob store.
type SmallFile struct {
	Name string
	Body []byte
}

func (g *group) saveSmall() error {
	return write(g.Tx, "INSERT INTO small_files (name, body) VALUES ... ON CONFLICT DO NOTHING", 2, g.small,
		func(args []any, f *SmallFile) []any { return append(args, f.Name, f.Body) })
}

// SmallFile returns the bytes that came with a receipt under a name, and whether there are any.
func (i Inbox) SmallFile(name string) (body []byte, found bool, err error) {
	err = i.read(context.Background(), func(rows *sql.Rows) error {
		found = true
		return rows.Scan(&body)
	}, "SELECT body FROM small_files WHERE name = $1", name)
	return body, found, err
}

// SmallFiles is SmallFile for a caller that is about to ask for many names, which it reads at once.
func (i Inbox) SmallFiles(ctx context.Context, names []string) (func(name string) ([]byte, bool, error), error) {
	bodies, t := make(map[string][]byte, len(names)), &Tx{store: i.store}
	take := func(rows *sql.Rows) error {
		var f SmallFile
		err := rows.Scan(&f.Name, &f.Body)
		bodies[f.Name] = f.Body
		return err
	}
	err := inBatches(t, "SELECT name, body FROM small_files WHERE name IN (...)", "?", keysPerQuery, nil, names,
		appendText,
		func(batch string, args []any) error { return i.read(ctx, take, batch, args...) })
	return func(name string) ([]byte, bool, error) {
		if body, found := bodies[name]; found {
			return body, true, nil
		}
		return i.SmallFile(name)
	}, err
}
