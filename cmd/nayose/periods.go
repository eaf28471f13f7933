package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) periodCommand() *cobra.Command {
	return group("period", "Close a bottler's months, and get their journals",
		p.periodCheckCommand(), p.periodCostCommand(), p.periodCloseCommand(), p.periodApproveCommand(), p.periodRejectCommand(),
		p.periodListCommand(), p.periodJournalCommand(),
	)
}

func bottlerFlag(command *cobra.Command, bottler *string) *cobra.Command {
	command.Flags().StringVar(bottler, "bottler", "", "the bottler, or - for the lines that have none")
	cobra.CheckErr(command.MarkFlagRequired("bottler"))
	return command
}

func printFigures(w io.Writer, f writeoff.Figures, blockers []writeoff.Blocker, blocked string) {
	t := table{}
	t.add("Stock", f.Amount.String(), counted(f.Lines, "line"))
	t.add("Scrapped machines", f.Loss.String(), counted(f.Scrapped, "machine"))
	t.add("Adjustments", f.Adjusted.Add(f.AdjustedLoss).String(), counted(f.Adjustments, "line"))
	t.print(w, "  ")
	for _, b := range blockers {
		fmt.Fprintln(w, blocked+":", plain(b.String()))
	}
}

func (p *place) periodCheckCommand() *cobra.Command {
	var bottler string
	return bottlerFlag(&cobra.Command{
		Use: "check 2026-03 --bottler NAME", Short: "Show what closing a month would freeze, and fail if something blocks it", Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			check, err := view.CheckClose(hub.CloseRequest{Month: args[0], Bottler: bottler})
			if err != nil {
				return err
			}
			if printFigures(cmd.OutOrStdout(), check.Figures, check.Blockers, "Blocked"); len(check.Blockers) > 0 {
				return fmt.Errorf("%s has %s", args[0], counted(len(check.Blockers), "blocker"))
			}
			return nil
		}),
	}, &bottler)
}

func (p *place) periodCloseCommand() *cobra.Command {
	var request hub.CloseRequest
	command := &cobra.Command{
		Use: "close 2026-03 --bottler NAME", Short: "Ask to close a month, for a second person to approve", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			request.Month = args[0]
			c, err := owner.AskToClose(cmd.Context(), request)
			if err == nil {
				printClose(cmd.OutOrStdout(), c)
			}
			return err
		}),
	}
	command.Flags().StringVar(&request.Override, "override", "", "the reason for closing although something is missing")
	return bottlerFlag(command, &request.Bottler)
}

func bottlerName(c *hub.Close) string { return cmp.Or(c.Bottler, "unassigned lines") }

func printClose(w io.Writer, c *hub.Close) {
	what := plain(fmt.Sprintf("Close %d, of %s for %s,", c.ID, model.MonthName(c.Month), bottlerName(c)))
	switch c.Status {
	case hub.CloseWaiting:
		fmt.Fprintf(w, "%s waits for a second person: nayose period approve %d\n", what, c.ID)
	case hub.CloseDone:
		fmt.Fprintf(w, "%s is revision %d.\n", what, c.Revision)
	case hub.CloseRejected:
		fmt.Fprintln(w, what, "is turned down.")
		return
	}
	if printFigures(w, c.Figures, c.Overridden, "Overridden"); c.Reference != "" {
		fmt.Fprintf(w, "Its journal is %s: nayose period journal %d\n", plain(c.Reference), c.ID)
	}
}

// decidingClose makes a command that decides on the close whose number it is given.
func (p *place) decidingClose(decide func(*cobra.Command, *hub.Caller, int64) (*hub.Close, error)) runE {
	return p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
		id, err := parseNumber[int64]("a close", args[0])
		if err != nil {
			return err
		}
		c, err := decide(cmd, owner, id)
		if err == nil {
			printClose(cmd.OutOrStdout(), c)
		}
		return err
	})
}

func (p *place) periodApproveCommand() *cobra.Command {
	return &cobra.Command{
		Use: "approve CLOSE", Short: "Close the month for ever, at the figures that another person asked for", Args: cobra.ExactArgs(1),
		RunE: p.decidingClose(func(cmd *cobra.Command, owner *hub.Caller, id int64) (*hub.Close, error) {
			return owner.ApproveClose(cmd.Context(), id)
		}),
	}
}

func (p *place) periodRejectCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use: "reject CLOSE --reason TEXT", Short: "Turn down a close that waits", Args: cobra.ExactArgs(1),
		RunE: p.decidingClose(func(cmd *cobra.Command, owner *hub.Caller, id int64) (*hub.Close, error) {
			return owner.RejectClose(cmd.Context(), id, reason)
		}),
	}
	command.Flags().StringVar(&reason, "reason", "", "why")
	return command
}

func (p *place) periodListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List closes, newest first", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			closes, err := view.PeriodCloses()
			if err != nil {
				return err
			}
			t := table{{"CLOSE", "MONTH", "BOTTLER", "STATUS", "STOCK", "SCRAPPED", "ADJUSTMENTS", "ASKED BY", "DECIDED BY", "JOURNAL", "REASON"}}
			for _, c := range closes {
				f := c.Figures
				t.add(number(c.ID), model.MonthName(c.Month), bottlerName(c), string(c.Status), f.Amount.String(), f.Loss.String(),
					f.Adjusted.Add(f.AdjustedLoss).String(), c.AskedBy, cmp.Or(c.ApprovedBy, c.Reviewer), c.Reference, cmp.Or(c.Cause, c.Override))
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
}

func (p *place) periodJournalCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use: "journal CLOSE", Short: "Write a close's journal for the ERP, as CSV", Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			id, err := parseNumber[int64]("a close", args[0])
			if err != nil {
				return err
			}
			journal, err := view.Journal(id)
			switch {
			case err != nil:
				return err
			case out != "":
				return writeFile(out, journal.Write)
			}
			return journal.Write(cmd.OutOrStdout())
		}),
	}
	command.Flags().StringVar(&out, "out", "", "the file to write, whole or not at all (default standard output)")
	return command
}

func (p *place) periodCostCommand() *cobra.Command {
	var entry hub.CostEntry
	command := &cobra.Command{
		Use: "cost PRODUCT COST --from DATE --to DATE --reason TEXT", Short: "Enter the missing cost of a product, given as its ID or source:key", Args: cobra.ExactArgs(2),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			entry.Product, entry.Cost = args[0], args[1]
			act, err := owner.EnterCost(cmd.Context(), entry)
			if err == nil {
				printAct(cmd.OutOrStdout(), act)
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&entry.Per, "per", "", "the units that the cost is for (default 1)")
	flags.Var(dateFlag{&entry.During.From}, "from", "the first day on which it holds")
	flags.Var(dateFlag{&entry.During.To}, "to", "the last day on which it holds")
	flags.StringVar(&entry.Reason, "reason", "", "where the figure is from")
	cobra.CheckErr(errors.Join(command.MarkFlagRequired("from"), command.MarkFlagRequired("to"), command.MarkFlagRequired("reason")))
	return command
}
