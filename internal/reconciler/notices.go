package reconciler

import (
	"database/sql"
	"encoding/json"
	"strings"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/store"
)

// A Correction is what a notice tells. A withdrawal repeats the one that it withdraws.
type Correction struct {
	Changes []reconcile.Change
	// Machines are the keys that the payment's lines name, the winning one first.
	Machines []string
	Terms
}

// Terms are the settings under which a correction was found. They decide who may see it.
type Terms struct {
	Live, Final, Machine string
	Key, Attributes      []string
}

// noticesPerCommit keeps each write to the inbox too short to delay an acknowledgement.
const noticesPerCommit = 1000

// An announcer walks a day's corrections beside the notices that stand for it, both in the order of their keys, and adds
// a notice for each difference. So a repeat adds none, wherever the last attempt stopped.
type announcer struct {
	*run
	date  model.Date
	terms Terms
	// standing is what is left of a page of notices that ends with the key read. No page follows once finished.
	standing []*store.Notice
	read     []byte
	finished bool

	added    []*store.Notice
	replaced []int64
}

// announce brings a date's notices into line with a file of findings, or with none if that is blank.
func (r *run) announce(date model.Date, findings string) error {
	a := &announcer{run: r, date: date, terms: Terms{r.Rules.Live, r.Rules.Final, r.Rules.Machine, r.Rules.Key, r.Rules.Attributes()}}
	if findings != "" {
		query := "SELECT payment, machines, changes FROM " + r.ledger.Files(findings) + " WHERE changes <> '' ORDER BY payment"
		if err := r.session.Stream(query, a.correct); err != nil {
			return err
		}
	}
	if _, err := a.withdrawUntil(nil); err != nil {
		return err
	}
	return a.commit()
}

func (a *announcer) correct(rows *sql.Rows) error {
	var key, machines, changes string
	if err := rows.Scan(&key, &machines, &changes); err != nil {
		return err
	}
	c := Correction{Machines: strings.Split(machines, model.ListSeparator), Terms: a.terms}
	if err := json.Unmarshal([]byte(changes), &c.Changes); err != nil {
		return err
	}
	told, err := json.Marshal(c)
	if err != nil {
		return err
	}
	earlier, err := a.withdrawUntil(&key)
	if err != nil || earlier != nil && earlier.Correction == string(told) {
		return err
	}
	return a.add(&store.Notice{Payment: []byte(key), Correction: string(told)}, earlier)
}

// withdrawUntil withdraws the notices before a key, or all if it is nil, and returns any that stands for the key itself.
func (a *announcer) withdrawUntil(key *string) (_ *store.Notice, err error) {
	for {
		// The notices that this walk adds all lie before the end of the page that it has read, or after the last page.
		if len(a.standing) == 0 && !a.finished {
			if a.standing, err = a.store.Inbox.StandingNotices(a.ctx, a.Name, a.date, a.read, noticesPerCommit); err != nil {
				return nil, err
			}
			if a.finished = len(a.standing) == 0; !a.finished {
				a.read = a.standing[len(a.standing)-1].Payment
			}
		}
		if a.finished || key != nil && string(a.standing[0].Payment) > *key {
			return nil, nil
		}
		next := a.standing[0]
		if a.standing = a.standing[1:]; key != nil && string(next.Payment) == *key {
			return next, nil
		}
		if err := a.add(&store.Notice{Payment: next.Payment, Withdrawn: true, Correction: next.Correction}, next); err != nil {
			return nil, err
		}
	}
}

func (a *announcer) add(notice, replaces *store.Notice) error {
	notice.Reconciliation, notice.Day, notice.Revision = a.Name, a.date, a.revision
	if a.added = append(a.added, notice); replaces != nil {
		a.replaced = append(a.replaced, replaces.ID)
	}
	if len(a.added) < noticesPerCommit {
		return nil
	}
	return a.commit()
}

func (a *announcer) commit() error {
	if len(a.added) == 0 {
		return nil
	}
	err := a.store.Inbox.AddNotices(a.ctx, a.added, a.replaced)
	a.added, a.replaced = nil, nil
	return err
}
