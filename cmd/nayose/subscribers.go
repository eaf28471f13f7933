package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) subscriberCommand() *cobra.Command {
	list := &cobra.Command{
		Use: "list", Short: "List the subscribers, with their lag", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			all, err := owner.Subscribers(cmd.Context())
			if err == nil {
				printSubscribers(cmd.OutOrStdout(), all...)
			}
			return err
		}),
	}
	return group("subscriber", "Watch and steer the systems that are sent change events", list,
		p.steering("pause NAME", "Stop sending, and keep the subscriber's place", 1, func(ctx context.Context, owner *hub.Caller, args []string) error {
			return owner.PauseSubscriber(ctx, args[0], true)
		}),
		p.steering("resume NAME", "Go on from where it was paused", 1, func(ctx context.Context, owner *hub.Caller, args []string) error {
			return owner.PauseSubscriber(ctx, args[0], false)
		}),
		p.steering("replay NAME REVISION", "Send events again, from a revision on", 2, func(ctx context.Context, owner *hub.Caller, args []string) error {
			from, err := parseNumber[model.Revision]("a revision", args[1])
			if err != nil {
				return err
			}
			return owner.ReplaySubscriber(ctx, args[0], from)
		}),
		p.steering("snapshot NAME", "Send every record as it is now, in place of the changes that wait", 1, func(ctx context.Context, owner *hub.Caller, args []string) error {
			return owner.SnapshotSubscriber(ctx, args[0])
		}),
		p.steering("skip NAME EVENT", "Give up the event that the receiver will not take", 2, func(ctx context.Context, owner *hub.Caller, args []string) error {
			return owner.SkipEvent(ctx, args[0], args[1])
		}),
	)
}

// steering makes a command that does something to the subscriber that it names first, and then prints it.
func (p *place) steering(use, short string, words int, steer func(context.Context, *hub.Caller, []string) error) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(words),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			if err := steer(cmd.Context(), owner, args); err != nil {
				return err
			}
			s, err := owner.Subscriber(cmd.Context(), args[0])
			if err == nil {
				printSubscribers(cmd.OutOrStdout(), s)
			}
			return err
		}),
	}
}

func printSubscribers(w io.Writer, all ...hub.Subscriber) {
	t := table{{"SUBSCRIBER", "VIA", "STATE", "REVISION", "BEHIND", "LAG", "DETAIL"}}
	for _, s := range all {
		var detail string
		switch {
		case s.Trouble != nil && s.Trouble.Event != "":
			detail = fmt.Sprintf("event %s %s: %s", s.Trouble.Event, s.Trouble.Record, s.Trouble.Cause)
		case s.Trouble != nil:
			detail = s.Trouble.Cause
		case s.Unswept > 0:
			detail = counted(s.Unswept, "ID") + " to go"
		case s.State == hub.SubscriberBlind:
			detail = "no policy lets its subject read"
		}
		t.add(s.Name, s.Via, string(s.State), number(s.Revision), count(s.Behind), s.Lag.String(), detail)
	}
	t.print(w, "")
}
