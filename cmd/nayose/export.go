package main

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/nayose-mdm/nayose/domain/model"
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
