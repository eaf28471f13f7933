package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) deliveryCommand() *cobra.Command {
	return group("delivery", "Tell which deliveries have come, and which are late", p.deliveryStatusCommand(), p.deliveryMissingCommand())
}

func (p *place) deliveryStatusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show each feed's last load, when the next is due, and what is late or stopped", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			states, err := view.FeedStates()
			if err != nil {
				return err
			}
			t := table{{"FEED", "SOURCE", "LAST LOAD", "DATED", "RECEIVED", "NEXT DUE", "LATE", "PENDING", "HELD", "REFUSED", "FAILING"}}
			for _, s := range states {
				last := cmp.Or(s.Last, &hub.Load{})
				t.add(s.Feed, s.Source, number(last.ID), clock(last.Time), clock(last.Received), clock(s.NextDue),
					count(len(s.Late)), count(s.Pending), count(s.Held), count(s.Refused), count(s.Failing))
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
}

func (p *place) deliveryMissingCommand() *cobra.Command {
	var dates model.Period
	command := &cobra.Command{
		Use: "missing --from DATE --to DATE", Short: "List the deliveries that are expected for some dates and have no standing load", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			missing, err := view.MissingDeliveries(dates)
			if err != nil {
				return err
			}
			t := table{{"FEED", "SOURCE", "DATE", "DUE", "HAS"}}
			for _, m := range missing {
				t.add(m.Feed, m.Source, m.Date.String(), clock(m.Due), m.Lacks)
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
	command.Flags().Var(dateFlag{&dates.From}, "from", "the first business date")
	command.Flags().Var(dateFlag{&dates.To}, "to", "the last")
	return command
}
