package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) movementCommand() *cobra.Command {
	return group("movements", "Sum, list and export movements, and tidy their files",
		p.movementFieldsCommand(), p.movementSumCommand(), p.movementLinesCommand(), p.movementExportCommand(), p.tidyCommand())
}

// selecting adds the flags that pick lines, and returns what reads them.
func selecting(command *cobra.Command) func() (hub.MovementSelection, error) {
	var days model.Period
	month := command.Flags().String("period", "", "the month, as YYYY-MM")
	command.Flags().Var(dateFlag{&days.From}, "from", "the first day")
	command.Flags().Var(dateFlag{&days.To}, "to", "the last day")
	where := command.Flags().StringArray("where", nil, "a condition such as kind=sale, or with !=, >= or <=; values given to one field with = are alternatives")
	return func() (hub.MovementSelection, error) { return hub.SelectMovements(*month, days, *where) }
}

// tabulating adds the flag that picks how a table is printed, and returns what prints one.
func tabulating(command *cobra.Command) func(*hub.MovementTable) error {
	format := command.Flags().String("format", "table", "table, csv or jsonl")
	return func(t *hub.MovementTable) error {
		if *format != "table" {
			return hub.WriteMovementTable(command.OutOrStdout(), *format, t)
		}
		var names []string
		for _, column := range t.Columns {
			names = append(names, column.Name)
		}
		printed := table{names}
		for _, row := range t.Rows {
			printed.add(row...)
		}
		printed.print(command.OutOrStdout(), "")
		return nil
	}
}

const fieldsUsage = "the fields to give (default the line's own, with golden IDs, bottler and branch)"

func (p *place) movementFieldsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "fields", Short: "List the movement types, and the fields that each can be grouped, filtered and summed by", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			var printed table
			for _, t := range view.MovementTypes() {
				for _, field := range t.Attributes {
					printed.add(t.Name, field.Name, string(field.Type))
				}
			}
			printed.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
}

func (p *place) movementSumCommand() *cobra.Command {
	var q hub.MovementQuestion
	command := &cobra.Command{Use: "sum TYPE", Short: "Count and sum the lines that stand, by any fields", Args: cobra.ExactArgs(1)}
	selection, show := selecting(command), tabulating(command)
	command.Flags().StringSliceVar(&q.By, "by", nil, "the fields to group by, such as day,bottler,product.name")
	command.Flags().StringSliceVar(&q.Measures, "measures", nil, "count, or numeric fields to sum (default count)")
	command.Flags().StringSliceVar(&q.Order, "order", nil, "some of --by and --measures, each with a minus sign to go from the greatest")
	command.Flags().IntVar(&q.Limit, "limit", hub.MaxFigures, "the most rows")
	command.Flags().IntVar(&q.Offset, "offset", 0, "the rows to skip")
	command.RunE = p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) (err error) {
		if q.Selection, err = selection(); err != nil {
			return err
		}
		t, err := view.SumMovements(args[0], q)
		if err != nil {
			return err
		}
		if t.More {
			defer fmt.Fprintf(cmd.ErrOrStderr(), "There are more; go on with --offset %d.\n", q.Offset+q.Limit)
		}
		return show(t)
	})
	return command
}

func (p *place) movementLinesCommand() *cobra.Command {
	command := &cobra.Command{Use: "lines TYPE", Short: "List a page of the lines behind a figure", Args: cobra.ExactArgs(1)}
	selection, show := selecting(command), tabulating(command)
	fields := command.Flags().StringSlice("fields", nil, fieldsUsage)
	after, limit := command.Flags().String("after", "", "the cursor to go on from"), command.Flags().Int("limit", 100, "the most lines")
	command.RunE = p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
		s, err := selection()
		if err != nil {
			return err
		}
		t, next, err := view.MovementLines(args[0], s, *fields, *after, *limit)
		if err != nil {
			return err
		}
		if t.More {
			defer fmt.Fprintf(cmd.ErrOrStderr(), "There are more; go on with --after %s.\n", next)
		}
		return show(t)
	})
	return command
}

func (p *place) movementExportCommand() *cobra.Command {
	var e hub.MovementExport
	command := &cobra.Command{Use: "export TYPE --out FOLDER", Short: "Write lines with their golden IDs as Parquet or CSV, in parts", Args: cobra.ExactArgs(1)}
	selection := selecting(command)
	out := command.Flags().String("out", "", "the folder to make, whole or not at all")
	command.Flags().StringSliceVar(&e.Fields, "fields", nil, fieldsUsage)
	command.Flags().StringVar(&e.Format, "format", "parquet", "parquet or csv")
	command.Flags().IntVar(&e.Rows, "rows", 1_000_000, "the most rows in a part, or 0 for one part")
	cobra.CheckErr(command.MarkFlagRequired("out"))
	command.RunE = p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) (err error) {
		if e.MovementSelection, err = selection(); err != nil {
			return err
		}
		e.Movement = args[0]
		return exportMovements(cmd.OutOrStdout(), view, e, filepath.Clean(*out))
	})
	return command
}

// exportMovements wants a new or empty folder, since parts left from a longer export would be read with the new ones.
func exportMovements(w io.Writer, view *hub.View, e hub.MovementExport, folder string) error {
	if entries, err := os.ReadDir(folder); len(entries) > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is in the way; name a new or empty folder", folder)
	}
	draft, err := os.MkdirTemp(filepath.Dir(folder), "."+filepath.Base(folder)+".*")
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", folder, errors.Unwrap(err))
	}
	defer os.RemoveAll(draft)
	parts := 0
	lines, err := view.ExportMovements(e, func(name string, write func(io.Writer) error) error {
		parts++
		return writeFile(filepath.Join(draft, name), write)
	})
	if err != nil {
		return err
	}
	_ = os.Remove(folder) // If it is there and stays, renaming says so.
	if err := os.Rename(draft, folder); err != nil {
		return err
	}
	fmt.Fprintf(w, "Wrote %s in %s to %s at revision %d.\n", counted(lines, "line"), counted(parts, "part"), folder, view.Revision())
	return nil
}

func (p *place) tidyCommand() *cobra.Command {
	var grace time.Duration
	command := &cobra.Command{
		Use: "tidy", Short: "Count repeated lines, compact small parts and remove unnamed files, as a serving hub does by itself", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			done, err := owner.TidyLedger(cmd.Context(), grace)
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "Checked %s, compacted %s into %s and removed %s; %s kept for readers.\n", counted(done.Checked, "part"),
					count(done.Compacted), count(done.Into), counted(done.Removed, "file"), counted(done.Waiting, "file"))
			}
			return err
		}),
	}
	command.Flags().DurationVar(&grace, "keep", hub.Grace, "how long a file stays after it is first found unnamed; less can fail a query or an export that is running")
	return command
}
