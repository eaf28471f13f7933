package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) loadSubcommands() []*cobra.Command {
	return []*cobra.Command{
		p.loadListCommand(), p.loadShowCommand(), p.loadRawCommand(),
		p.loadVerdictCommand("release", "Apply a held load", (*hub.Caller).Release),
		p.loadVerdictCommand("retry", "Try a failed load's step now, or read a refused load again", (*hub.Caller).Retry),
		p.loadVerdictCommand("discard", "Turn down a held, refused or failing load", (*hub.Caller).Discard),
		p.loadUndoCommand("undo", "Take an applied load back out, however old it is", (*hub.Caller).UndoLoad),
		p.loadUndoCommand("redo", "Put an undone load back", (*hub.Caller).RedoLoad),
	}
}

func (p *place) loadListCommand() *cobra.Command {
	var filter hub.LoadFilter
	command := &cobra.Command{
		Use: "list", Short: "List loads, newest first", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			loads, err := view.Loads(filter)
			t := table{{"LOAD", "FEED", "FILE", "STATUS", "REVISION", "OUTCOME"}}
			for _, load := range loads {
				t.add(number(load.ID), load.Feed, load.File, string(load.Status), number(load.Revision), outcome(load))
			}
			if err == nil {
				t.print(cmd.OutOrStdout(), "")
			}
			return err
		}),
	}
	command.Flags().StringVar(&filter.Feed, "feed", "", "only this feed's")
	command.Flags().StringVar((*string)(&filter.Status), "status", "", "only those that are pending, held, refused, discarded or applied")
	command.Flags().Int64Var((*int64)(&filter.Before), "before", 0, "only those before this load")
	command.Flags().IntVar(&filter.Limit, "limit", 100, "how many")
	return command
}

func outcome(load *hub.Load) string {
	if load.Revision == 0 {
		return load.Cause
	}
	return account(load)
}

func (p *place) loadShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show LOAD", Short: "Show a load and its quarantined rows", Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			id, err := parseNumber[model.LoadID]("a load", args[0])
			if err != nil {
				return err
			}
			load, err := view.OpenLoad(id)
			if err != nil {
				return err
			}
			printLoad(cmd.OutOrStdout(), load)
			t := table{{"ROW", "PLACE", "KEY", "CAUSE"}}
			for after := int64(0); ; {
				rows, err := view.OpenQuarantine(id, after, hub.MaxPage)
				if err != nil {
					return err
				}
				if len(rows) == 0 {
					break
				}
				for _, row := range rows {
					t.add(number(row.Row), row.Place, row.Key, row.Cause)
					after = row.Row
				}
			}
			if len(t) > 1 {
				fmt.Fprintln(cmd.OutOrStdout(), "\nQuarantined; nayose act correct mends a row:")
				t.print(cmd.OutOrStdout(), "")
			}
			return nil
		}),
	}
}

func printLoad(w io.Writer, load *hub.Load) {
	var t table
	t.add("load", number(load.ID))
	t.add("file", fmt.Sprintf("%s, %s, SHA-256 %s", load.File, counted(load.Size, "byte"), load.SHA256))
	t.add("feed", load.Feed+", as of "+clock(load.Time))
	t.add("received", clock(load.Received)+" from "+load.Sender)
	t.add(string(load.Status), outcome(load))
	t.print(w, "")
}

func (p *place) loadVerdictCommand(verb, short string, decide func(*hub.Caller, context.Context, model.LoadID, string) (*hub.Load, error)) *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use: verb + " LOAD", Short: short, Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			id, err := parseNumber[model.LoadID]("a load", args[0])
			if err != nil {
				return err
			}
			load, err := decide(owner, cmd.Context(), id, reason)
			if err != nil {
				return err
			}
			if load.Status != hub.Applied && load.Status != hub.Discarded {
				return fmt.Errorf("load %d is %s: %s", id, load.Status, load.Cause)
			}
			printLoad(cmd.OutOrStdout(), load)
			return nil
		}),
	}
	command.Flags().StringVar(&reason, "reason", "", "why, for the record")
	return command
}

func (p *place) loadUndoCommand(verb, short string, do func(*hub.Caller, context.Context, model.LoadID, string, bool) (*hub.Effects, error)) *cobra.Command {
	var reason string
	var dryRun bool
	command := &cobra.Command{
		Use: verb + " LOAD", Short: short, Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			id, err := parseNumber[model.LoadID]("a load", args[0])
			if err != nil {
				return err
			}
			effects, err := do(owner, cmd.Context(), id, reason, dryRun)
			if err == nil {
				printEffects(cmd.OutOrStdout(), effects)
			}
			return err
		}),
	}
	command.Flags().StringVar(&reason, "reason", "", "why, for the record")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "only show what would change")
	return command
}
