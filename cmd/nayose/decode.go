package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/formats"
)

func decodeCommand() *cobra.Command {
	var hints formats.Hints
	command := &cobra.Command{
		Use:   "decode FILE",
		Short: "Print any supported file as JSON Lines; needs no hub",
		Long: `Print a file as JSON Lines, a line for each record or IDoc, with the layout's own field names.

A row that cannot be read is reported on standard error, reading goes on, and the exit status is not zero.`,
		Example: `  nayose decode VMMST.dat --layout VMMST.cpy --encoding IBM930
  nayose decode MATMAS.xml.gz
  nayose decode machines.csv --encoding CP932
  nayose decode machines.xlsx --set sheet=March`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := decodeFile(args[0], hints, command.OutOrStdout(), command.ErrOrStderr()); err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			return nil
		},
	}
	addFormatFlags(command, &hints)
	return command
}

// addFormatFlags adds the flags that describe a file which has no feed.
func addFormatFlags(command *cobra.Command, hints *formats.Hints) {
	flags := command.Flags()
	flags.StringArrayVar(&hints.Layouts, "layout", nil, "a copybook, a WE60 export (may be repeated), or a YAML `file` of fixed_width settings")
	flags.StringVar(&hints.Encoding, "encoding", "", "the code `page`, such as IBM930 or CP932 (default UTF-8, or IBM037 with a copybook)")
	flags.StringVar(&hints.Recfm, "recfm", "", "with a copybook, the record `format`: F, V, VB or text")
	flags.StringVar(&hints.Format, "format", "", "the `name` of the format, where it cannot be told: "+strings.Join(formats.Names(), ", "))
	flags.StringArrayVar(&hints.Settings, "set", nil, "any other setting of the format as `key=value`, lists and mappings in YAML (may be repeated)")
}

func decodeFile(name string, hints formats.Hints, stdout, stderr io.Writer) error {
	file, err := formats.Open(name, hints)
	if err != nil {
		return err
	}
	defer file.Close()

	out := bufio.NewWriterSize(stdout, 64<<10)
	tally := decodeTally{skips: map[string]*skippedRows{}}
	var line []byte
	for err == nil {
		var row *connectors.Row
		if row, err = file.Next(); err == nil && tally.count(name, row, stderr) {
			line = append(file.AppendJSON(line[:0]), '\n')
			_, err = out.Write(line)
		}
	}
	if flushErr := out.Flush(); flushErr != nil {
		return flushErr
	}
	for _, rule := range slices.Sorted(maps.Keys(tally.skips)) {
		// One header is what any reader expects.
		if s := tally.skips[rule]; rule != "header" || s.count > 1 {
			fmt.Fprintf(stderr, "%s: skipped %d as %s, the first at %s\n", name, s.count, rule, s.first)
		}
	}
	if errors.Is(err, io.EOF) {
		return tally.verdict()
	}
	return err
}

// A decodeTally accounts for the rows of one file.
type decodeTally struct {
	rows, faulty, undecodable int
	skips                     map[string]*skippedRows
}

type skippedRows struct {
	count int
	first connectors.Place
}

// count reports a row's faults, and whether the row is data to print.
func (t *decodeTally) count(name string, row *connectors.Row, stderr io.Writer) bool {
	if row.Skip != "" {
		if t.skips[row.Skip] == nil {
			t.skips[row.Skip] = &skippedRows{first: row.Place}
		}
		t.skips[row.Skip].count++
		return false
	}
	t.rows++
	for _, fault := range row.Faults {
		fmt.Fprintf(stderr, "%s %s, %s\n", name, row.Place, fault.Cause)
	}
	if slices.ContainsFunc(row.Faults, func(f connectors.Fault) bool { return f.Encoding }) {
		t.undecodable++
	}
	if len(row.Faults) > 0 {
		t.faulty++
	}
	return len(row.Faults) == 0
}

func (t *decodeTally) verdict() error {
	switch {
	case t.faulty == 0:
		return nil
	case 2*t.undecodable > t.faulty:
		return fmt.Errorf("%d of %d rows could not be read; if the file is in another code page, name it with --encoding", t.faulty, t.rows)
	}
	return fmt.Errorf("%d of %d rows could not be read", t.faulty, t.rows)
}
