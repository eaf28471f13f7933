package main

import (
	"cmp"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) targetCommand() *cobra.Command {
	return group("target", "Send golden records back to the systems, in their own keys and formats",
		p.targetListCommand(), p.targetShowCommand(), p.targetRunCommand())
}

func (p *place) targetListCommand() *cobra.Command {
	return &cobra.Command{
		Use: "list", Short: "List the targets with their last delivery, lag and errors", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			targets, err := owner.Targets(cmd.Context())
			if err == nil {
				printTargets(cmd.OutOrStdout(), targets...)
			}
			return err
		}),
	}
}

func printTargets(w io.Writer, targets ...*hub.TargetStatus) {
	rows := table{{"TARGET", "SYSTEM", "ENTITY", "LAST FILE", "DELIVERED", "LAG", "WAITING", "NO KEY", "UNWRITTEN", "ERROR"}}
	for _, t := range targets {
		file, delivered, lag := "", "", "none"
		if t.Last != nil {
			file, delivered = t.Last.Name, clock(t.Delivered)
		}
		if !t.Behind.IsZero() {
			lag = time.Since(t.Behind).Round(time.Second).String()
		}
		rows.add(t.Name, t.Source, t.Entity, file, delivered, lag, count(len(t.Waiting)), count(t.Keyless), count(t.Unwritten), t.Failure)
	}
	rows.print(w, "")
}

func (p *place) targetShowCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show TARGET", Short: "Show a target, with the records that its last run could not write", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			status, err := owner.Target(cmd.Context(), args[0])
			if err == nil {
				printTargets(cmd.OutOrStdout(), status)
				printUnwritten(cmd.OutOrStdout(), status.Problems)
			}
			return err
		}),
	}
}

func printUnwritten(w io.Writer, problems []hub.TargetProblem) {
	if len(problems) == 0 {
		return
	}
	rows := table{{"RECORD", "KEY", "FIELD", "CAUSE"}}
	for _, problem := range problems {
		rows.add(problem.ID, problem.Key, problem.Field, problem.Cause)
	}
	fmt.Fprintln(w)
	rows.print(w, "")
}

func (p *place) targetRunCommand() *cobra.Command {
	var run hub.TargetRun
	command := &cobra.Command{
		Use: "run TARGET", Short: "Send a system what it lacks; exits non-zero if a record cannot be written", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			outcome, err := owner.RunTarget(cmd.Context(), args[0], run)
			if outcome == nil {
				return err
			}
			w, verb := cmd.OutOrStdout(), "sent"
			if run.Trial {
				verb = "would send"
			}
			for _, file := range outcome.Files {
				fmt.Fprintf(w, "%s %s: %s\n", verb, plain(file.Name), counted(file.Records, "record"))
			}
			if len(outcome.Files) == 0 && err == nil {
				fmt.Fprintln(w, "nothing to send")
			}
			if outcome.Retirements > 0 {
				fmt.Fprintln(w, counted(outcome.Retirements, "retirement"), "among them")
			}
			if outcome.Keyless > 0 {
				fmt.Fprintln(w, counted(outcome.Keyless, "record"), "skipped, for which the system has no key")
			}
			if printUnwritten(w, outcome.Problems); outcome.Unwritten > 0 {
				return cmp.Or(err, fmt.Errorf("%s cannot be written; each is sent once it is mended", counted(outcome.Unwritten, "record")))
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.BoolVar(&run.Trial, "dry-run", false, "only tell what would be sent")
	flags.BoolVar(&run.Every, "all", false, "send every record, and not only changes")
	flags.StringVar(&run.Folder, "out", "", "deliver to this folder in place of the target's destination; the files count as sent")
	command.MarkFlagsMutuallyExclusive("dry-run", "out")
	return command
}
