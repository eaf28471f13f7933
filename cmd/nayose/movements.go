package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) movementCommands() []*cobra.Command {
	return []*cobra.Command{group("movements", "Sum, list and export movements, and tidy their files", p.tidyCommand())}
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
