package main

import (
	"fmt"
	"os"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/matchfiles"
)

func matchCommand() *cobra.Command {
	var out string
	var options matchfiles.Options
	command := &cobra.Command{
		Use:   "match FILE.csv... --out FILE",
		Short: "Cluster the rows of plain files, with no hub and no configuration",
		Long: "Cluster the rows of plain files, with no hub and no configuration.\n\n" +
			"Each file's first column is the ID, and its name without the extension is the source.\n" +
			"The result has source,id,cluster for every row.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			if err := checkNotAmong(out, paths); err != nil {
				return err
			}
			// Nearly all of the heap lives to the end, so letting it double would only waste memory.
			defer debug.SetGCPercent(debug.SetGCPercent(30))
			result, err := matchfiles.Match(paths, options)
			if err != nil {
				return err
			}
			if err := writeFile(out, result.Write); err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "Wrote %s: %s in %s, with %s left apart.\n", out,
				counted(len(result.Keys), "row"), counted(len(result.Clusters), "cluster"), counted(len(result.Doubts), "doubtful pair"))
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&out, "out", "", "the CSV file to write")
	flags.BoolVar(&options.UniqueSources, "unique-sources", false, "no file holds one thing twice")
	flags.StringVar(&options.Encoding, "encoding", "", "the files' code page, such as CP932 (default UTF-8)")
	_ = command.MarkFlagRequired("out")
	return command
}

// checkNotAmong refuses to write over an input.
func checkNotAmong(out string, inputs []string) error {
	target, err := os.Stat(out)
	if err != nil {
		return nil
	}
	for _, path := range inputs {
		if input, err := os.Stat(path); err == nil && os.SameFile(input, target) {
			return fmt.Errorf("%s is one of the files to match; give --out another name", out)
		}
	}
	return nil
}
