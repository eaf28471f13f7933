package main

import (
	"errors"
	"fmt"
	"io"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) reportCommand() *cobra.Command {
	return group("report", "Write a report", p.writeOffCommand(), p.workbookListCommand(), p.workbookGetCommand())
}

func (p *place) writeOffCommand() *cobra.Command {
	var request hub.ReportRequest
	var out, language string
	var background bool
	command := &cobra.Command{
		Use: "writeoff --period 2026-03 --out FILE", Short: "Write a period's write-off workbook (.xlsx) or its stock lines (.csv)", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			if background {
				w, err := owner.AskForWorkbook(cmd.Context(), request, language)
				if err == nil {
					fmt.Fprintf(cmd.OutOrStdout(), "Workbook %d is %s. A serving hub builds it; then: nayose report get %[1]d --out FILE\n", w.ID, w.Status)
				}
				return err
			}
			// Nearly all that a report allocates stays in use, so collecting often only costs time.
			debug.SetGCPercent(250)
			return withView(cmd.Context(), owner, func(view *hub.View) error {
				return writeReport(cmd.OutOrStdout(), view, request, out, language)
			})
		}),
	}
	flags := command.Flags()
	flags.StringVar(&request.Period, "period", "", "a month (2026-03), fiscal quarter (FY2026-Q1) or year (FY2026), or two dates (2026-03-01..2026-03-15)")
	flags.StringVar(&request.Bottler, "bottler", "", "only this bottler, or - for the lines that have none")
	flags.StringVar(&request.Branch, "branch", "", "only this branch")
	flags.StringVar(&request.Route, "route", "", "only this route: a golden ID or source:key")
	flags.StringVar(&request.Machine, "machine", "", "only this machine: a golden ID or source:key")
	flags.StringVar(&request.Product, "product", "", "only this product: a golden ID or source:key")
	flags.StringVar(&out, "out", "", "the file to write; its extension picks the format")
	flags.StringVar(&language, "lang", "en", "the workbook's language: en or ja")
	flags.BoolVar(&background, "background", false, "have a serving hub build the workbook and keep it")
	cobra.CheckErr(command.MarkFlagRequired("period"))
	command.MarkFlagsOneRequired("out", "background")
	command.MarkFlagsMutuallyExclusive("out", "background")
	return command
}

func writeReport(w io.Writer, view *hub.View, request hub.ReportRequest, path, language string) error {
	r, err := view.WriteOffFile(request, formatOf(path), language)
	if err != nil {
		return err
	}
	if err := writeFile(path, r.Write); err != nil {
		return err
	}
	unvalued := 0
	for _, line := range r.Lines {
		if line.Status == writeoff.Unvalued {
			unvalued++
		}
	}
	fmt.Fprintf(w, "Wrote %s at revision %d: %s and %s.\n", path, r.Revision, counted(len(r.Lines), "stock line"), counted(len(r.Scrapped), "scrapped machine"))
	if !r.Open {
		fmt.Fprintln(w, "The period is closed.")
	}
	if len(r.Adjustments) > 0 {
		fmt.Fprintf(w, "It bears %s to closed months.\n", counted(len(r.Adjustments), "adjustment"))
	}
	if unvalued+len(r.Quarantined)+len(r.Unapplied) > 0 {
		fmt.Fprintf(w, "Not in its figures: %s, %s, %s.\n", counted(unvalued, "unvalued line"),
			counted(len(r.Quarantined), "quarantined row"), counted(len(r.Unapplied), "unapplied load"))
	}
	return nil
}

func (p *place) workbookListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the kept workbooks that show all, with their progress, newest first", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			workbooks, err := view.Workbooks(0, hub.MaxPage)
			if err != nil {
				return err
			}
			t := table{{"WORKBOOK", "PERIOD", "BOTTLER", "BRANCH", "ROUTE", "ASKED", "BY", "STATUS", "DONE", "REVISION", "CAUSE"}}
			for _, w := range workbooks {
				t.add(number(w.ID), w.Period, w.Bottler, w.Branch, w.Route, clock(w.AskedAt), w.AskedBy, w.Status,
					fmt.Sprintf("%d%%", w.Percent), number(w.Revision), w.Cause)
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
}

func (p *place) workbookGetCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use: "get WORKBOOK --out FILE", Short: "Copy a kept workbook to a file", Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(_ *cobra.Command, args []string, view *hub.View) error {
			id, err := parseNumber[int64]("a workbook", args[0])
			if err != nil {
				return err
			}
			if formatOf(out) != "xlsx" {
				return errors.New("a workbook's name must end in .xlsx")
			}
			_, write, err := view.WorkbookFile(id)
			if err != nil {
				return err
			}
			return writeFile(out, write)
		}),
	}
	command.Flags().StringVar(&out, "out", "", "the file to write")
	cobra.CheckErr(command.MarkFlagRequired("out"))
	return command
}
