// Package sample writes synthetic deliveries of a mainframe, SAP, a field service and cashless payments, with the right
// answers beside them. The answers come from the invented world itself, so they share no code with the hub that they
// test.
package sample

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// The limits keep every key unique within its field, and every date within one year.
const (
	minMachines  = 10
	maxMachines  = 1_000_000
	maxDays      = 300
	maxMovements = 100
	maxPayments  = 100_000_000
)

// Options says what to write. The same options give the same bytes.
type Options struct {
	Machines int
	Days     int
	Seed     uint64
	// Movements is the number of hand-held lines a machine a day, and of its columns. Zero means 25 from 10,000 machines up, else 1.
	Movements int
	// Readings adds a file a day of what the fillers count in the machines, and the truth of some machines' columns.
	Readings bool
	// WriteOffs is the number of write-offs booked a day. Zero means one for 38 machines.
	WriteOffs int
	// DaysBefore adds earlier days, until so many lie before the month that the truth reports, and leaves all of
	// those without sales.
	DaysBefore int
	// EachDay, if set, is given each day's hand-held file as soon as it is whole, and may remove it. The masters are
	// written before the first.
	EachDay func(path string) error
	// Payments is the number of cashless payments a day, on the sample's first PaymentDays days in March: 7 if zero.
	Payments, PaymentDays int
	// PaymentsBefore adds so many days of payments before March, so that cards can return in it.
	PaymentsBefore int
}

// Summary counts what was written.
type Summary struct {
	Machines, Products, Routes int
	// Movements counts the lines of both systems on all days.
	Movements int
	// Payments counts the cashless payments of all days.
	Payments int
	// WriteOffs counts the stock write-off lines of Month.
	WriteOffs int
	// Month is the period that the truth reports, as YYYY-MM.
	Month string
	// Bytes is the size of the deliveries and the truth together.
	Bytes int64
}

// Write puts the deliveries in dir/files and the truth in dir/expected. It refuses if either holds anything.
func Write(dir string, o Options) (Summary, error) {
	if err := errors.Join(o.check(), checkEmpty(dir, "files"), checkEmpty(dir, "expected")); err != nil {
		return Summary{}, err
	}
	out, err := newFolder(dir)
	if err != nil {
		return Summary{}, err
	}
	w := newWorld(o)
	if o.DaysBefore > 0 {
		w.first = min(w.first, day(-o.DaysBefore))
	}
	w.writeHostMasters(out)
	w.writeSAPMasters(out)
	w.writeFieldSheets(out)
	w.writeCrosswalk(out)
	w.writeGoldenProducts(out)
	books := w.writeMovements(out)
	books.writeLineups()
	books.writeTotals(out, w.writeRetirements(out))
	payments := w.writePayments(out)
	if out.err != nil {
		return Summary{}, fmt.Errorf("the sample in %s is incomplete: %w", dir, out.err)
	}
	return Summary{
		Machines: len(w.machines), Products: len(w.products), Routes: len(w.routes),
		Movements: books.slips + books.documents, Payments: payments, WriteOffs: books.lines, Month: month, Bytes: out.bytes,
	}, nil
}

func (o Options) check() error {
	switch {
	case o.Machines < minMachines || o.Machines > maxMachines:
		return fmt.Errorf("a sample has %d to %d machines, not %d", minMachines, maxMachines, o.Machines)
	case o.Days < 1 || o.Days > maxDays:
		return fmt.Errorf("a sample has 1 to %d days, not %d", maxDays, o.Days)
	case o.Movements < 0 || o.Movements > maxMovements:
		return fmt.Errorf("a sample has 1 to %d movements a machine a day, not %d", maxMovements, o.Movements)
	case o.Payments < 0 || o.Payments > maxPayments || o.PaymentDays < 0:
		return fmt.Errorf("a sample has 0 to %d payments a day, not %d on %d days", maxPayments, o.Payments, o.paymentDays())
	case o.PaymentsBefore < 0 || o.PaymentsBefore > maxDays:
		return fmt.Errorf("a sample has payments on 0 to %d days before March, not %d", maxDays, o.PaymentsBefore)
	}
	return nil
}

func (o Options) paymentDays() int { return cmp.Or(o.PaymentDays, 7) }

func (o Options) handHeldLinesADay() int {
	switch {
	case o.Movements > 0:
		return o.Machines * o.Movements
	case o.Machines >= 10_000:
		return o.Machines * 25
	}
	return o.Machines
}

func checkEmpty(dir, name string) error {
	path := filepath.Join(dir, name)
	entries, err := os.ReadDir(path)
	if len(entries) > 0 {
		return fmt.Errorf("%s is not empty; remove it or name another folder", path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
