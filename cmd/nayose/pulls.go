package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) pullCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pull NAME...",
		Short: "Fetch what is new in a folder, on an SFTP server, in a bucket, a database or a topic, and load it",
		Long: `Run pulls once, and apply what they take. No server is needed, and one may be running.

The command fails if something could not be fetched or decrypted, or a load is refused or held, after loading the rest.
A file that is only waiting does not fail it.`,
		Args: cobra.MinimumNArgs(1),
		RunE: p.withHub(func(cmd *cobra.Command, names []string, h *hub.Hub) error {
			// What an earlier run acknowledged and did not live to apply goes first.
			if err := h.Resume(cmd.Context()); err != nil {
				return err
			}
			var failures []error
			for _, name := range names {
				run := &loading{owner: h.Owner(userName()), out: cmd.OutOrStdout(), errs: cmd.ErrOrStderr()}
				failures = append(failures, run.pull(cmd.Context(), name))
			}
			return errors.Join(failures...)
		}),
	}
	command.AddCommand(&cobra.Command{
		Use: "list", Short: "List the pulls, with each one's last run, position and errors", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			pulls, err := owner.Pulls(cmd.Context())
			if err == nil {
				printPulls(cmd.OutOrStdout(), pulls)
			}
			return err
		}),
	}, &cobra.Command{
		Use: "reset NAME", Short: "Forget what a pull has taken, so that it takes all that its source holds again", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			if err := owner.ResetPull(cmd.Context(), args[0]); err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The next run of %s takes all that its source holds\n", args[0])
			return nil
		}),
	})
	return command
}

// pull applies each load as it is taken, so that a backlog never piles up in the hub.
func (l *loading) pull(ctx context.Context, name string) error {
	began := time.Now()
	var unapplied error
	p, err := l.owner.RunPull(ctx, name, func(load *hub.Load) { unapplied = cmp.Or(unapplied, l.applyPulled(ctx, load)) })
	if err := cmp.Or(err, unapplied); err != nil {
		return err
	}
	printPullTroubles(l.errs, p)
	if l.done+l.repeats+l.failed+len(p.Troubles) == 0 {
		fmt.Fprintf(l.out, "%s has nothing new\n", name)
	} else if l.done > 0 {
		fmt.Fprintf(l.out, "Pulled %s from %s in %s: %s\n", counted(l.done, "load"), name, time.Since(began).Round(10*time.Millisecond), account(&l.total))
	}
	if failed := l.failed + len(p.Troubles); failed > 0 {
		return fmt.Errorf("the pull %s had %s", name, counted(failed, "failure"))
	}
	return nil
}

func (l *loading) applyPulled(ctx context.Context, load *hub.Load) (err error) {
	if load.Status == hub.Pending {
		if load, err = l.owner.Await(ctx, load.ID); err != nil {
			return err
		}
	}
	if file := (&hub.File{Path: load.File}); l.report(file, load, nil) && load.Quarantined > 0 {
		return l.showQuarantine(ctx, file, load)
	}
	return nil
}

func printPulls(out io.Writer, pulls []*hub.Pull) {
	var t table
	t.add("NAME", "KIND", "FEEDS", "RUNS", "LAST RUN", "LAST LOAD", "POSITION", "ERRORS")
	for _, p := range pulls {
		runs, last := cmp.Or(p.Schedule, "when asked"), cmp.Or(clock(p.Ended), "never")
		if p.Standing {
			runs = "all the time"
		}
		t.add(p.Name, p.Kind, strings.Join(p.Feeds, ","), runs, last, number(p.LastLoad), p.Position, number(int64(len(p.Troubles))))
	}
	t.print(out, "")
	for _, p := range pulls {
		printPullTroubles(out, p)
	}
}

func printPullTroubles(out io.Writer, p *hub.Pull) {
	subject := func(file string) string { return strings.TrimSuffix(p.Name+", "+file, ", ") }
	for _, w := range p.Waiting {
		fmt.Fprintln(out, plain(subject(w.File)+" waits for "+w.For))
	}
	for _, t := range p.Troubles {
		fmt.Fprintln(out, plain(subject(t.File)+", step "+t.Step+": "+t.Message))
	}
}
