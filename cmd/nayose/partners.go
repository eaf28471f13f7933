package main

import (
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) partnersCommand() *cobra.Command {
	return group("partners", "Release each month's indicators to the owners of sites",
		p.partnerMonthsCommand(), p.releaseMonthCommand(), p.restateMonthCommand())
}

func (p *place) partnerMonthsCommand() *cobra.Command {
	return &cobra.Command{
		Use: "months", Short: "List the months that partners see, and why the others wait", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			released, waiting, err := view.Releases()
			if err != nil {
				return err
			}
			rows := table{{"MONTH", "STATUS", "WHY"}}
			for _, e := range slices.Backward(released) {
				if e.Number == 1 {
					rows.add(e.Month, "released", "")
				} else {
					rows.add(e.Month, "restated", fmt.Sprint("edition ", e.Number))
				}
			}
			for _, m := range waiting {
				switch {
				case view.Today() < m.Due:
					rows.add(m.Month, "waiting", "it is due on "+m.Due.String())
				case m.Obstacle != "":
					rows.add(m.Month, "waiting", m.Obstacle)
				default:
					rows.add(m.Month, "due", "a serving hub releases it once its payments have been quiet")
				}
			}
			rows.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
}

func (p *place) releaseMonthCommand() *cobra.Command {
	var anyway bool
	command := &cobra.Command{
		Use: "release YYYY-MM", Short: "Show partners a month now, which cannot be taken back", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			made, err := owner.ReleaseMonth(cmd.Context(), args[0], anyway)
			if err == nil {
				printReleased(cmd.OutOrStdout(), "Released", made)
			}
			return err
		}),
	}
	command.Flags().BoolVar(&anyway, "anyway", false, "release it though it is not due, or looks incomplete")
	return command
}

func (p *place) restateMonthCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restate YYYY-MM", Short: "Correct partners' own totals in a released month, and leave its comparisons as they are", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			made, err := owner.RestateMonth(cmd.Context(), args[0])
			if err == nil {
				printReleased(cmd.OutOrStdout(), "Restated", made)
			}
			return err
		}),
	}
}

func printReleased(w io.Writer, verb string, r hub.Released) {
	fmt.Fprintf(w, "%s %s to %s: %s at %s in %s, of which %d can be compared.\n",
		verb, r.Month, counted(r.Partners, "partner"), counted(r.Sales, "sale"), counted(r.Sites, "site"), counted(r.Groups, "group"), r.Compared)
}
