package main

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) loadRawCommand() *cobra.Command {
	return &cobra.Command{
		Use: "raw LOAD > FILE", Short: "Print a load's file, byte for byte as it was delivered", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			id, err := parseNumber[model.LoadID]("a load", args[0])
			if err != nil {
				return err
			}
			file, err := owner.RawFile(cmd.Context(), id)
			if err != nil {
				return err
			}
			_, err = io.Copy(cmd.OutOrStdout(), file)
			return errors.Join(err, file.Close())
		}),
	}
}
