package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) trainCommand() *cobra.Command {
	var out string
	command := &cobra.Command{
		Use: "train ENTITY --out FILE", Short: "Learn a scored matching model from the records and stewards' decisions", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			training, err := owner.Train(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			if err := writeFile(out, training.Write); err != nil {
				return err
			}
			var fields []string
			for _, field := range training.Scored.Fields {
				fields = append(fields, field.Name)
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s from %s and %s, comparing %s.\nName it under entities.%s.model, then run nayose plan and nayose apply.\n",
				out, counted(training.Records, "record"), counted(training.Labels, "decided pair"), strings.Join(fields, ", "), args[0])
			return nil
		}),
	}
	command.Flags().StringVar(&out, "out", "", "the YAML file to write")
	cobra.CheckErr(command.MarkFlagRequired("out"))
	return command
}
