package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/sample"
)

// smallSampleColumns gives a small sample enough to plan with, and keeps it quick to load.
const smallSampleColumns = 10

func sampleCommand() *cobra.Command {
	var options sample.Options
	command := &cobra.Command{
		Use:   "sample DIR",
		Short: "Write a synthetic delivery to DIR/files and its truth to DIR/expected",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if !command.Flags().Changed("payments") && options.Machines < 10_000 {
				options.Payments = options.Machines
			}
			if options.Movements == 0 && options.Machines < 10_000 {
				options.Movements = smallSampleColumns
			}
			s, err := sample.Write(args[0], options)
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(command.OutOrStdout(), "%s: %d machines, %d products, %d routes, %d movements, %d payments, %d write-off lines in %s (%.1f MB)\n",
				args[0], s.Machines, s.Products, s.Routes, s.Movements, s.Payments, s.WriteOffs, s.Month, float64(s.Bytes)/1e6)
			return err
		},
	}
	flags := command.Flags()
	flags.IntVar(&options.Machines, "machines", 600, "number of machines")
	flags.IntVar(&options.Days, "days", 38, "number of days with movements, in and around March 2026")
	flags.IntVar(&options.Movements, "movements", 0, "columns, and hand-held lines a day, for each machine (default 25 from 10,000 machines up, else 10)")
	flags.BoolVar(&options.Readings, "readings", true, "write the stock that fillers count at each visit")
	flags.IntVar(&options.Payments, "payments", 0, "cashless payments a day (default none from 10,000 machines up, else one a machine)")
	flags.IntVar(&options.PaymentDays, "payment-days", 7, "most days with payments, from 1 March 2026")
	flags.IntVar(&options.PaymentsBefore, "payments-before", 0, "days with payments before March, from which cards can return")
	flags.Uint64Var(&options.Seed, "seed", 1, "the same seed gives the same bytes")
	return command
}
