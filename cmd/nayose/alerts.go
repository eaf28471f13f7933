package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) alertCommand() *cobra.Command {
	return group("alert", "List and acknowledge alerts, and test their channels", p.alertListCommand(), p.alertShowCommand(), p.alertAcknowledgeCommand(), p.alertTestCommand())
}

func (p *place) alertListCommand() *cobra.Command {
	var filter hub.AlertFilter
	command := &cobra.Command{
		Use: "list", Short: "List the alerts that are not resolved, newest first", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			alerts, err := owner.Alerts(cmd.Context(), filter)
			if err != nil {
				return err
			}
			t := table{{"ALERT", "STATE", "PRIORITY", "RAISED", "TIMES", "SOURCE", "FEED", "STEP", "MESSAGE"}}
			for _, a := range alerts {
				message, _, _ := strings.Cut(a.Message, "\n")
				t.add(number(a.ID), a.State, string(a.Priority), clock(a.Raised), count(a.Count), a.Source, a.Feed, a.Step, message)
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&filter.All, "all", false, "resolved ones too")
	flags.StringVar(&filter.Source, "source", "", "only this source's")
	flags.StringVar(&filter.Feed, "feed", "", "only this feed's")
	flags.StringVar((*string)(&filter.Priority), "priority", "", "only those of this priority: low, normal, high or critical")
	flags.Int64Var(&filter.Before, "before", 0, "only those before this alert")
	flags.IntVar(&filter.Limit, "limit", 100, "how many")
	return command
}

func (p *place) alertShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ALERT", Short: "Show an alert, with what it quotes of a file", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			id, err := parseNumber[int64]("an alert", args[0])
			if err != nil {
				return err
			}
			a, err := owner.Alert(cmd.Context(), id)
			if err != nil {
				return err
			}
			var t table
			for _, row := range [][]string{
				{"alert", number(a.ID)}, {"state", a.State}, {"priority", string(a.Priority)}, {"topic", a.Topic},
				{"source", a.Source}, {"feed", a.Feed}, {"load", number(a.Load)}, {"step", a.Step},
				{"raised", clock(a.Raised)}, {"times", count(a.Count)}, {"last raised", clock(a.Last)},
				{"acknowledged", clock(a.Acknowledged)}, {"acknowledged by", a.AcknowledgedBy}, {"resolved", clock(a.Resolved)},
				{"message", a.Message}, {"detail", a.Detail},
			} {
				if row[1] != "" {
					t.add(row...)
				}
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
}

func (p *place) alertAcknowledgeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "acknowledge ALERT...", Aliases: []string{"ack"}, Short: "Say that you see to alerts, which stops their reminders", Args: cobra.MinimumNArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			for _, arg := range args {
				id, err := parseNumber[int64]("an alert", arg)
				if err != nil {
					return err
				}
				a, err := owner.AcknowledgeAlert(cmd.Context(), id)
				if err != nil {
					return err
				}
				fmt.Fprintf(cmd.OutOrStdout(), "Alert %d is %s.\n", a.ID, a.State)
			}
			return nil
		}),
	}
}

func (p *place) alertTestCommand() *cobra.Command {
	return &cobra.Command{
		Use: "test [CHANNEL...]", Short: "Send a test to the channels in force, with no server running",
		RunE: p.asOwner(func(cmd *cobra.Command, channels []string, owner *hub.Caller) error {
			tests, err := owner.TestChannels(cmd.Context(), channels...)
			failed := 0
			for _, test := range tests {
				if test.Failure == "" {
					fmt.Fprintf(cmd.OutOrStdout(), "%s took the test.\n", test.Channel)
					continue
				}
				failed++
				fmt.Fprintln(cmd.ErrOrStderr(), plain(test.Failure))
			}
			if failed > 0 {
				return fmt.Errorf("%d of %s failed", failed, counted(len(tests), "channel"))
			}
			return err
		}),
	}
}
