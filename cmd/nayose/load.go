package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) loadCommand() *cobra.Command {
	var feed, at string
	var dryRun bool
	var rows int
	command := &cobra.Command{
		Use:   "load PATH...",
		Short: "Load files or folders: records first, then movements",
		Long: `Load files or folders. A file's name picks its feed and gives its time.

Each file is applied whole or not at all, and sending it again changes nothing. The command fails if a file is refused
or held, after loading the others. Quarantined rows do not fail it.`,
		Args: cobra.MinimumNArgs(1),
		RunE: p.withHub(func(cmd *cobra.Command, paths []string, h *hub.Hub) error {
			ctx, owner := cmd.Context(), h.Owner(userName())
			files, err := owner.Files(ctx, paths, feed, at)
			if err != nil {
				return err
			}
			if len(files) == 0 {
				return fmt.Errorf("there is no file to load in %s", strings.Join(paths, ", "))
			}
			run := &loading{owner: owner, out: cmd.OutOrStdout(), errs: cmd.ErrOrStderr()}
			if dryRun {
				return run.try(ctx, files, rows)
			}
			// What an earlier run acknowledged and did not live to apply goes first.
			if err := h.Resume(ctx); err != nil {
				return err
			}
			return run.load(ctx, files)
		}),
	}
	command.Flags().StringVar(&feed, "feed", "", "the feed of all the files, whatever their names")
	command.Flags().StringVar(&at, "time", "", "the source's time of all the files, such as 2026-03-01 or \"2026-03-01 09:30\"")
	command.Flags().BoolVar(&dryRun, "dry-run", false, "show the mapped rows and what would change, and keep nothing")
	command.Flags().IntVar(&rows, "rows", 10, "how many mapped rows a dry run shows of each file")
	command.AddCommand(p.loadSubcommands()...)
	return command
}

// A loading is one run of the load command.
type loading struct {
	owner     *hub.Caller
	out, errs io.Writer
	total     hub.Load
	// done counts the files that were applied now, repeats those applied before, and failed the rest.
	done, repeats, failed int
	quiet                 bool
}

const shownQuarantined = 5

func (l *loading) load(ctx context.Context, files []*hub.File) error {
	began := time.Now()
	bar := newProgress(files)
	defer l.owner.Attend(ctx)()
	ctx, cancel := context.WithCancel(ctx)
	jobs := start(ctx, l.owner, files, bar)
	defer func() {
		cancel()
		for j := range jobs {
			<-j.done
		}
	}()
	for j := range jobs {
		bar.showUntil(j.done, j.Name)
		if j.err != nil && j.Err == nil && !errors.As(j.err, new(*hub.Error)) {
			return fmt.Errorf("%s: the hub could not store it: %w; nothing is half loaded, so mend that and run the command again", j.Path, j.err)
		}
		if l.report(j.File, j.load, j.err) && j.load.Quarantined > 0 {
			if err := l.showQuarantine(ctx, j.File, j.load); err != nil {
				return err
			}
		}
	}
	fmt.Fprintf(l.out, "Loaded %s in %s: %s", counted(l.done, "file"), time.Since(began).Round(10*time.Millisecond), account(&l.total))
	if l.repeats > 0 {
		fmt.Fprintf(l.out, "; %s loaded before", counted(l.repeats, "file"))
	}
	fmt.Fprintln(l.out)
	return l.outcome(len(files), "not loaded")
}

func (l *loading) outcome(files int, what string) error {
	if l.failed > 0 {
		return fmt.Errorf("%s of %s %s", count(l.failed), counted(files, "file"), what)
	}
	return nil
}

// report prints what became of a file, and returns whether it was applied just now.
func (l *loading) report(file *hub.File, load *hub.Load, err error) bool {
	switch {
	case err != nil:
		l.fail(file, "refused: "+err.Error())
	case load.Status == hub.Held:
		l.fail(file, fmt.Sprintf("held: %s; if that is right, run nayose load release %d", load.Cause, load.ID))
	case load.Status == hub.Undone:
		l.fail(file, fmt.Sprintf("it is load %d, which was undone; to put it back, run nayose load redo %[1]d", load.ID))
	case load.Status == hub.Discarded:
		l.fail(file, fmt.Sprintf("it is load %d, which was %s; to try it again, give it another name", load.ID, load.Cause))
	case load.Status != hub.Applied:
		l.fail(file, fmt.Sprintf("%s: %s (load %d)", load.Status, load.Cause, load.ID))
	case load.Repeat:
		l.repeats++
		fmt.Fprintf(l.out, "%s: already loaded as load %d; nothing changed\n", plain(file.Path), load.ID)
	default:
		l.done++
		t := &l.total
		t.Rows, t.Applied, t.Unchanged = t.Rows+load.Rows, t.Applied+load.Applied, t.Unchanged+load.Unchanged
		t.Skipped, t.Quarantined, t.Retired = t.Skipped+load.Skipped, t.Quarantined+load.Quarantined, t.Retired+load.Retired
		if !l.quiet {
			fmt.Fprintf(l.out, "%s: load %d, %s, %s\n", plain(file.Path), load.ID, load.Feed, account(load))
		}
		return true
	}
	return false
}

func (l *loading) fail(file *hub.File, why string) {
	l.failed++
	fmt.Fprintln(l.errs, plain(file.Path+": "+why))
}

// account says what became of every row.
func account(load *hub.Load) string {
	text := counted(load.Rows, "row") + ": " + count(load.Applied) + " applied"
	for _, part := range []struct {
		rows int64
		fate string
	}{{load.Unchanged, "unchanged"}, {load.Skipped, "skipped"}, {load.Quarantined, "quarantined"}} {
		if part.rows > 0 {
			text += ", " + count(part.rows) + " " + part.fate
		}
	}
	if load.Retired > 0 {
		text += "; " + counted(load.Retired, "record") + " retired"
	}
	if load.Repeated == nil && load.Revision != 0 {
		text += "; repeated lines not yet counted"
	} else if load.Repeated != nil && *load.Repeated > 0 {
		text += "; " + counted(*load.Repeated, "line") + " repeated"
	}
	return text
}

func (l *loading) showQuarantine(ctx context.Context, file *hub.File, load *hub.Load) error {
	view, err := l.owner.View(ctx)
	if err != nil {
		return err
	}
	defer view.Close()
	rows, err := view.Quarantine(load.ID, 0, shownQuarantined)
	for _, row := range rows {
		fmt.Fprintln(l.errs, plain(fmt.Sprintf("%s %s is quarantined: %s", file.Path, row.Place, row.Cause)))
	}
	if more := load.Quarantined - int64(len(rows)); more > 0 {
		fmt.Fprintf(l.errs, "%s has %s more; nayose load show %d lists them\n", plain(file.Path), count(more), load.ID)
	}
	return err
}

func (l *loading) try(ctx context.Context, files []*hub.File, rows int) error {
	var readable []*hub.File
	for _, file := range files {
		if file.Err != nil {
			l.fail(file, "would be refused: "+file.Err.Error())
		} else {
			readable = append(readable, file)
		}
	}
	effects, err := l.owner.TryFiles(ctx, readable, rows, func(file *hub.File, trial *hub.Trial) {
		if trial.Status == hub.Refused {
			l.fail(file, "would be refused: "+trial.Cause)
			return
		}
		if trial.Repeat {
			fmt.Fprintf(l.out, "%s: %s, loaded before; nothing would change\n", plain(file.Path), trial.Feed)
		} else {
			fmt.Fprintf(l.out, "%s: %s, %s\n", plain(file.Path), trial.Feed, account(trial.Load))
		}
		var t table
		for _, row := range append([][]string{trial.Columns}, trial.Rows...) {
			t.add(row...)
		}
		t.print(l.out, "  ")
		for _, row := range trial.Quarantine[:min(len(trial.Quarantine), max(rows, shownQuarantined))] {
			fmt.Fprintln(l.errs, plain(fmt.Sprintf("%s %s would be quarantined: %s", file.Path, row.Place, row.Cause)))
		}
		if trial.Status == hub.Held {
			l.fail(file, "would be held: "+trial.Cause)
		}
	})
	if err != nil {
		return err
	}
	printEffects(l.out, effects)
	return l.outcome(len(files), "would not be loaded")
}
