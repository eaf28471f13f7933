package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"github.com/nayose-mdm/nayose/domain/model"
)

// An IDoc is one that came through the port. Its sender, client and number name it for ever.
type IDoc struct {
	Sender, Client, Number string
	// Digest is of its content, and Message is its message type.
	Digest  []byte
	Message string
	// Load holds it as the row Ordinal.
	Load    model.LoadID
	Ordinal int64
	// Told is the status that its sender was last sent. Open says that there may be another to send.
	Told string
	Open bool
}

// Resent is the stored IDocs whose numbers a delivery has too, by number.
type Resent map[string]IDoc

func (r Resent) Error() string { return fmt.Sprintf("%d of its IDocs have come before", len(r)) }

// knownIDocs takes IDocs of one sender and client.
func (g *group) knownIDocs(idocs []IDoc) (known Resent, err error) {
	if idocs == nil {
		return nil, nil
	}
	sender, client, unsaved := idocs[0].Sender, idocs[0].Client, g.idocs
	// A packet is compared with those before it in its group, by way of the table if that is quicker.
	if len(idocs)*len(unsaved) > keysPerQuery {
		if unsaved, err = nil, g.saveIDocs(); err != nil {
			return nil, err
		}
	}
	known = Resent{}
	for _, d := range unsaved {
		if d.Sender == sender && d.Client == client && slices.ContainsFunc(idocs, func(other IDoc) bool { return other.Number == d.Number }) {
			known[d.Number] = d.IDoc
		}
	}
	err = among(g.Tx, "SELECT number, digest, load_id FROM idocs WHERE sender = ? AND client = ? AND number IN (...)", []any{sender, client},
		idocs, func(args []any, d IDoc) []any { return append(args, d.Number) }, func(rows *sql.Rows) error {
			var d IDoc
			err := rows.Scan(&d.Number, &d.Digest, &d.Load)
			known[d.Number] = d
			return err
		})
	if len(known) == 0 {
		return nil, err
	}
	return known, err
}

type fedIDoc struct {
	IDoc
	feed string
}

func (g *group) addIDocs(r *Receipt, idocs []IDoc) {
	for _, d := range idocs {
		d.Load = r.ID
		g.idocs = append(g.idocs, fedIDoc{d, r.Feed})
	}
}

func (g *group) saveIDocs() error {
	defer func() { g.idocs = nil }()
	return write(g.Tx, "INSERT INTO idocs (sender, client, number, digest, message, feed, load_id, ordinal, told, open) VALUES ...", 10, g.idocs,
		func(args []any, d fedIDoc) []any {
			return append(args, d.Sender, d.Client, d.Number, d.Digest, printable(d.Message), d.feed, int64(d.Load), d.Ordinal, "", d.Open)
		})
}

// OpenIDocs returns up to limit of a feed's open IDocs that follow one, in the order of their arrival.
func (i Inbox) OpenIDocs(ctx context.Context, feed string, after IDoc, limit int) (found []IDoc, err error) {
	err = i.read(ctx, func(rows *sql.Rows) error {
		d := IDoc{Open: true}
		err := rows.Scan(&d.Sender, &d.Client, &d.Number, &d.Message, &d.Load, &d.Ordinal, &d.Told)
		found = append(found, d)
		return err
	}, `SELECT sender, client, number, message, load_id, ordinal, told FROM idocs WHERE feed = $1 AND open AND (load_id, ordinal) > ($2, $3)
		ORDER BY load_id, ordinal LIMIT $4`, feed, int64(after.Load), after.Ordinal, limit)
	return found, err
}

// NoteConfirmed stores what the senders of IDocs have been told.
func (i Inbox) NoteConfirmed(idocs []IDoc) error {
	return i.together(func(g *group) error {
		for _, d := range idocs {
			if err := g.run("UPDATE idocs SET told = ?, open = ? WHERE sender = ? AND client = ? AND number = ?", d.Told, d.Open, d.Sender, d.Client, d.Number); err != nil {
				return err
			}
		}
		return nil
	})
}
