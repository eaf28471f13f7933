package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/reconcile"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) reconciliationCommand() *cobra.Command {
	return group("reconcile", "Compare payments in real time with their processor's file",
		p.reconcileRunCommand(), p.reconcileShowCommand(), p.reconcileBreaksCommand(), p.reconcileWorkbookCommand())
}

func addDayFlags(command *cobra.Command, period *model.Period) *cobra.Command {
	command.Flags().Var(dateFlag{&period.From}, "from", "the first day (default the earliest)")
	command.Flags().Var(dateFlag{&period.To}, "to", "the last day (default the latest)")
	return command
}

func (p *place) reconcileRunCommand() *cobra.Command {
	return &cobra.Command{
		Use: "run NAME", Short: "Bring the results up to date, doing only the steps that are not yet done", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			err := owner.Reconcile(cmd.Context(), args[0], func(step hub.ReconciliationStep) {
				fmt.Fprintf(cmd.ErrOrStderr(), "%s %s: done in %s\n", step.Day, step.Name, step.Took.Round(time.Millisecond))
			})
			if err != nil {
				return err
			}
			return withView(cmd.Context(), owner, func(view *hub.View) error {
				return printReconciliation(cmd.OutOrStdout(), view, args[0], model.Period{})
			})
		}),
	}
}

func (p *place) reconcileShowCommand() *cobra.Command {
	var period model.Period
	return addDayFlags(&cobra.Command{
		Use: "show NAME", Short: "Print the totals by outcome", Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			return printReconciliation(cmd.OutOrStdout(), view, args[0], period)
		}),
	}, &period)
}

func printReconciliation(w io.Writer, view *hub.View, name string, period model.Period) error {
	r, err := view.Reconciliation(name, period)
	if err != nil {
		return err
	}
	rows, totals := table{{"OUTCOME", "PAYMENTS", "LIVE LINES", "LIVE AMOUNT", "FINAL LINES", "FINAL AMOUNT"}}, r.Totals()
	add := func(label string, t reconcile.Tally) {
		rows.add(label, count(t.Payments), count(t.LiveLines), r.Rules.Money(t.LiveAmount), count(t.FinalLines), r.Rules.Money(t.FinalAmount))
	}
	for _, outcome := range reconcile.Outcomes {
		add(string(outcome), totals[outcome])
	}
	add("total", totals.Sum(reconcile.Outcomes))
	rows.print(w, "")
	warnIfStale(w, name, r.Stale())
	return nil
}

func warnIfStale(w io.Writer, name string, stale bool) {
	if stale {
		fmt.Fprintf(w, "Some days' results are out of date or missing; run nayose reconcile run %s\n", name)
	}
}

func (p *place) reconcileBreaksCommand() *cobra.Command {
	var filter hub.BreakFilter
	command := addDayFlags(&cobra.Command{
		Use: "breaks NAME", Short: "Print the payments that do not match, as CSV", Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			stale, err := view.ExportBreaks(cmd.OutOrStdout(), args[0], filter)
			warnIfStale(cmd.ErrOrStderr(), args[0], stale)
			return err
		}),
	}, &filter.Period)
	command.Flags().StringVar((*string)(&filter.Outcome), "outcome", "", "corrected, only_final, only_live, duplicated or reversed")
	command.Flags().StringArrayVar(&filter.Key, "key", nil, "a payment's key, given once for each of its parts")
	command.Flags().StringVar(&filter.Machine, "machine", "", "a machine's golden ID")
	return command
}

func (p *place) reconcileWorkbookCommand() *cobra.Command {
	var period model.Period
	var out, language string
	command := addDayFlags(&cobra.Command{
		Use: "workbook NAME --out FILE.xlsx", Short: "Write the breaks by machine and route, with totals that tie to both feeds", Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			if formatOf(out) != "xlsx" {
				return fmt.Errorf("%s would hold a workbook; end its name with .xlsx", out)
			}
			r, write, err := view.ReconciliationWorkbook(args[0], period, language)
			if err != nil {
				return err
			}
			if err := writeFile(out, write); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s at revision %d: %s.\n", out, r.Revision, counted(r.Totals().Sum(reconcile.Breaks).Payments, "break"))
			warnIfStale(cmd.OutOrStdout(), args[0], r.Stale())
			return nil
		}),
	}, &period)
	command.Flags().StringVar(&out, "out", "", "the file to write")
	command.Flags().StringVar(&language, "lang", "en", "the workbook's language: en or ja")
	cobra.CheckErr(command.MarkFlagRequired("out"))
	return command
}
