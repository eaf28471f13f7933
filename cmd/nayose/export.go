package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/writeoff"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) exportCommand() *cobra.Command {
	var day model.Date
	var retired bool
	var format, out string
	command := &cobra.Command{
		Use: "export crosswalk|ENTITY", Short: "Write the crosswalk, or an entity's golden records, as CSV, xlsx, JSON Lines or Parquet", Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			format := cmp.Or(format, formatOf(out), "csv")
			write := func(w io.Writer) error {
				if args[0] == "crosswalk" {
					return view.ExportCrosswalk(w, format)
				}
				return view.Export(w, format, args[0], day, retired)
			}
			switch named := formatOf(out); {
			case named != format && slices.Contains(hub.ExportFormats, named):
				return fmt.Errorf("%s would hold %s; change its extension, or leave out --format", out, format)
			case out != "":
				return writeFile(out, write)
			case (format == "xlsx" || format == "parquet") && cmd.OutOrStdout() == os.Stdout && term.IsTerminal(int(os.Stdout.Fd())):
				return fmt.Errorf("%s is not text; name a file with --out", format)
			}
			return write(cmd.OutOrStdout())
		}),
	}
	command.Flags().StringVar(&format, "format", "", strings.Join(hub.ExportFormats, ", ")+" (default the extension of --out, or csv)")
	command.Flags().StringVar(&out, "out", "", "the file to write, whole or not at all (default standard output)")
	command.Flags().Var(dateFlag{&day}, "valid-on", "the business date of dated values (default today)")
	command.Flags().BoolVar(&retired, "retired", false, "include records that no source holds any more")
	return command
}

func formatOf(path string) string {
	return strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
}

func (p *place) reportCommand() *cobra.Command {
	var month, out, language string
	command := &cobra.Command{
		Use: "writeoff --period 2026-03 --out FILE", Short: "Write a month's write-off workbook (.xlsx) or its stock lines (.csv)", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			return writeReport(cmd.OutOrStdout(), view, month, out, language)
		}),
	}
	command.Flags().StringVar(&month, "period", "", "the month, as YYYY-MM")
	command.Flags().StringVar(&out, "out", "", "the file to write; its extension picks the format")
	command.Flags().StringVar(&language, "lang", "en", "the workbook's language: en or ja")
	cobra.CheckErr(errors.Join(command.MarkFlagRequired("period"), command.MarkFlagRequired("out")))
	return group("report", "Write a report", command)
}

func writeReport(w io.Writer, view *hub.View, month, path, language string) error {
	period, err := model.ParseMonth(month)
	if err != nil {
		return err
	}
	render, err := hub.Render(formatOf(path), language)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	r, err := view.WriteOffs(period)
	if err != nil {
		return err
	}
	if err := writeFile(path, func(out io.Writer) error { return render(out, r) }); err != nil {
		return err
	}
	unvalued := 0
	for i := range r.Lines {
		if r.Lines[i].Status == writeoff.Unvalued {
			unvalued++
		}
	}
	fmt.Fprintf(w, "Wrote %s at revision %d: %s and %s.\n", path, r.Revision, counted(len(r.Lines), "stock line"), counted(len(r.Scrapped), "scrapped machine"))
	if unvalued+len(r.Quarantined)+len(r.Unapplied) > 0 {
		fmt.Fprintf(w, "Not in its figures: %s, %s, %s.\n", counted(unvalued, "unvalued line"),
			counted(len(r.Quarantined), "quarantined row"), counted(len(r.Unapplied), "unapplied load"))
	}
	return nil
}
