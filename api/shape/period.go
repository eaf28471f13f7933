package shape

import (
	"time"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// CloseFigures are what one person asks for and another approves.
type CloseFigures struct {
	Lines        int    `json:"lines"`
	Scrapped     int    `json:"scrapped"`
	Adjustments  int    `json:"adjustments"`
	Amount       string `json:"amount"`
	Loss         string `json:"loss"`
	Adjusted     string `json:"adjusted"`
	AdjustedLoss string `json:"adjustedLoss"`
}

func figuresOf(f writeoff.Figures) *CloseFigures {
	return &CloseFigures{f.Lines, f.Scrapped, f.Adjustments, f.Amount.String(), f.Loss.String(), f.Adjusted.String(), f.AdjustedLoss.String()}
}

// A CloseBlocker is a reason to think that a month is not complete.
type CloseBlocker struct {
	Kind        string  `json:"kind" enum:"missing_delivery,unapplied_delivery,quarantined_rows,unvalued_lines"`
	Description string  `json:"description"`
	Feed        *string `json:"feed"`
	Load        *int64  `json:"load"`
	Date        *string `json:"date" format:"date"`
	Count       *int    `json:"count"`
}

func blockerOf(b writeoff.Blocker) *CloseBlocker {
	return &CloseBlocker{string(b.Obstacle), b.String(), Optional(b.Feed), Optional(int64(b.Load)), Optional(b.Day.String()), Optional(b.Count)}
}

// A CloseCheck is what closing a month would freeze, and what stands in its way.
type CloseCheck struct {
	Figures  *CloseFigures   `json:"figures"`
	Blockers []*CloseBlocker `json:"blockers"`
}

// CheckClose tells what closing a month would do.
func CheckClose(v *hub.View, month, bottler string) (*CloseCheck, error) {
	check, err := v.CheckClose(hub.CloseRequest{Month: month, Bottler: bottler})
	if err != nil {
		return nil, err
	}
	return &CloseCheck{figuresOf(check.Figures), Each(check.Blockers, blockerOf)}, nil
}

// A PeriodClose is the request to close one bottler's month, and what became of it.
type PeriodClose struct {
	ID         int64           `json:"id"`
	Month      string          `json:"month"`
	Bottler    *string         `json:"bottler"`
	Status     string          `json:"status" enum:"waiting,closed,rejected"`
	Figures    *CloseFigures   `json:"figures"`
	Digest     string          `json:"digest"`
	AskedBy    string          `json:"askedBy"`
	AskedAt    time.Time       `json:"askedAt"`
	Override   *string         `json:"override"`
	Overridden []*CloseBlocker `json:"overridden"`
	ApprovedBy *string         `json:"approvedBy"`
	ClosedAt   *time.Time      `json:"closedAt"`
	Revision   *int64          `json:"revision"`
	Reference  *string         `json:"reference" doc:"That of its journal."`
	RejectedBy *string         `json:"rejectedBy"`
	Cause      *string         `json:"cause"`
}

// CloseOf converts what the hub answers with a close.
func CloseOf(c *hub.Close, err error) (*PeriodClose, error) {
	if err != nil {
		return nil, err
	}
	return closeOf(c), nil
}

func closeOf(c *hub.Close) *PeriodClose {
	shaped := &PeriodClose{
		ID: c.ID, Month: model.MonthName(c.Month), Bottler: Optional(c.Bottler), Status: string(c.Status), Figures: figuresOf(c.Figures),
		Digest: c.Digest, AskedBy: c.AskedBy, AskedAt: c.AskedAt, Override: Optional(c.Override), Overridden: Each(c.Overridden, blockerOf),
		ApprovedBy: Optional(c.ApprovedBy), Revision: Optional(int64(c.Revision)), Reference: Optional(c.Reference),
		RejectedBy: Optional(c.Reviewer), Cause: Optional(c.Cause),
	}
	if c.Status == hub.CloseDone {
		shaped.ClosedAt = &c.ClosedAt
	}
	return shaped
}

// PeriodCloses returns every close that the subject sees, newest first.
func PeriodCloses(v *hub.View) ([]*PeriodClose, error) {
	closes, err := v.PeriodCloses()
	return Each(closes, closeOf), err
}

// A Workbook is built in the background, and kept.
type Workbook struct {
	ID int64 `json:"id"`
	WriteOffQuery
	Language string    `json:"lang"`
	AskedBy  string    `json:"askedBy"`
	AskedAt  time.Time `json:"askedAt"`
	Status   string    `json:"status" enum:"queued,building,ready,failed"`
	Percent  int       `json:"percent"`
	Cause    *string   `json:"cause"`
	Revision *int64    `json:"revision"`
	Size     *int64    `json:"size"`
	Hash     *string   `json:"hash" doc:"The file's SHA-256."`
}

// WorkbookOf converts a workbook.
func WorkbookOf(w *hub.Workbook) *Workbook {
	return &Workbook{
		w.ID, WriteOffQuery{w.Period, w.Bottler, w.Branch, w.Route, w.Machine, w.Product}, w.Language, w.AskedBy, w.AskedAt, w.Status, w.Percent,
		Optional(w.Cause), Optional(int64(w.Revision)), Optional(w.Size), Optional(w.Hash),
	}
}

// Workbooks returns a page of the workbooks of the subject's view, newest first.
func Workbooks(v *hub.View, cursor string, limit int) (Page[*Workbook], error) {
	return numbered(cursor, limit, func(w *Workbook) int64 { return w.ID }, func(past int64, limit int) ([]*Workbook, error) {
		workbooks, err := v.Workbooks(past, limit)
		return Each(workbooks, WorkbookOf), err
	})
}
