package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/suggest"
)

func (p *place) feedCommand() *cobra.Command {
	var options suggest.Options
	command := &cobra.Command{
		Use:   "suggest FILE",
		Short: "Print a starting configuration for a feed, from a sample of its files; needs no hub",
		Long: `Print a starting configuration for a feed: its format, name pattern, control file, key and typed attributes.

Given a configuration, by --config or NAYOSE_CONFIG, it prints only the parts to add, and maps fields to an existing
entity's attributes where their names agree. Otherwise it prints a whole configuration.`,
		Example: `  nayose feed suggest field/machines_20260225.csv --encoding CP932 > nayose.yaml
  nayose feed suggest host/VMMST_20260224.dat --layout VMMST.cpy --encoding IBM930
  nayose feed suggest crm/sites.xlsx --config nayose.yaml --entity machine`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Config = cmp.Or(p.Config, os.Getenv("NAYOSE_CONFIG"))
			return suggest.Write(cmd.OutOrStdout(), args[0], options)
		},
	}
	addFormatFlags(command, &options.Hints)
	command.Flags().StringVar(&options.Entity, "entity", "", "the `name` of the entity that the rows describe, existing or new (default: told from the file)")
	return group("feed", "Suggest a feed's configuration", command)
}
