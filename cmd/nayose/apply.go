package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) planCommand() *cobra.Command {
	return &cobra.Command{
		Use: "plan", Short: "Show what the changed configuration would merge, split and change", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error { return configure(cmd, owner, "", true) }),
	}
}

func (p *place) applyCommand() *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use: "apply", Short: "Put the changed configuration in force, and rebuild what it changes", Args: cobra.NoArgs,
		RunE: p.withHub(func(cmd *cobra.Command, _ []string, h *hub.Hub) error {
			if err := configure(cmd, h.Owner(userName()), reason, false); err != nil {
				return err
			}
			return h.Resume(cmd.Context())
		}),
	}
	command.Flags().StringVar(&reason, "reason", "", "why, for the record")
	return command
}

func configure(cmd *cobra.Command, owner *hub.Caller, reason string, trial bool) error {
	effects, err := owner.Configure(cmd.Context(), reason, trial)
	if effects != nil && err == nil {
		printEffects(cmd.OutOrStdout(), effects)
	} else if err == nil {
		fmt.Fprintln(cmd.OutOrStdout(), "The configuration is already in force.")
	}
	return err
}

func printEffects(w io.Writer, effects *hub.Effects) {
	switch {
	case effects.Revision == 0 && len(effects.Counts) == 0:
		fmt.Fprintln(w, "No golden record would change.")
	case effects.Revision == 0:
		fmt.Fprintln(w, "Golden records would change; nothing has been stored:")
	case len(effects.Counts) == 0:
		fmt.Fprintf(w, "Revision %d changed no golden record.\n", effects.Revision)
	default:
		fmt.Fprintf(w, "Revision %d changed golden records:\n", effects.Revision)
	}
	for _, n := range effects.Counts {
		fmt.Fprintf(w, "  %s %s: %s\n", n.Entity, n.Kind, count(n.Count))
		for _, event := range effects.Examples {
			if event.Entity == n.Entity && event.Kind == n.Kind {
				fmt.Fprintln(w, "    "+plain(summary(event)))
			}
		}
	}
	for _, r := range effects.Rereads {
		fmt.Fprintf(w, "Quarantined rows of load %d, %s: %s, from %s\n", r.Load, plain(r.File), count(r.After), count(r.Before))
	}
}

// summary says in one line what an event did.
func summary(event hub.Event) string {
	var parts []string
	if event.After == nil && event.Related != nil {
		parts = append(parts, "into "+event.Related[0])
	} else if event.Related != nil {
		parts = append(parts, "with records from "+strings.Join(event.Related, ", "))
	}
	if event.Before == nil || event.After == nil {
		record := event.Before
		if record == nil {
			record = event.After
		}
		parts = append(parts, strings.TrimSpace(record.Title()+" ("+keyList(record)+")"))
	} else {
		for _, d := range hub.Differences(event.Before, event.After) {
			parts = append(parts, fmt.Sprintf("%s %q → %q", fieldFrom(d), plain(d.Old), plain(d.New)))
		}
	}
	return event.ID + ": " + strings.Join(parts, "; ")
}

func fieldFrom(d hub.Difference) string {
	if d.From == 0 {
		return d.Field
	}
	return d.Field + " from " + d.From.String()
}

func keyList(record *hub.Record) string {
	var keys []string
	for _, key := range record.Keys() {
		keys = append(keys, key.String())
	}
	return strings.Join(keys, ", ")
}

func (p *place) verifyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "verify [BACKUP]", Short: "Rebuild golden state aside from the kept files, and compare", Args: cobra.MaximumNArgs(1),
		Long: "Rebuild golden state aside from the kept files, and compare.\n\n" +
			"Given a backup, restore that into a temporary folder and verify it there, touching no hub.",
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return p.verifyBackup(cmd, args[0])
			}
			return p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error { return verifyHub(cmd, owner) })(cmd, args)
		},
	}
}

func verifyHub(cmd *cobra.Command, owner *hub.Caller) error {
	verdict, err := owner.Verify(cmd.Context())
	if err != nil {
		return err
	}
	for _, difference := range verdict.Examples {
		fmt.Fprintln(cmd.OutOrStdout(), plain(difference))
	}
	if verdict.Differences > 0 {
		return fmt.Errorf("the hub is not as a rebuild would be: %s", counted(verdict.Differences, "difference"))
	}
	fmt.Fprintf(cmd.OutOrStdout(), "No difference: %s, %s in %s, %s.\n", counted(verdict.Loads, "load"),
		counted(verdict.Records, "source record"), counted(verdict.Goldens, "golden record"), counted(verdict.Parts, "ledger part"))
	if verdict.Dropped > 0 {
		fmt.Fprintf(cmd.OutOrStdout(), "Retention has removed the files of %s, whose lines were counted in the ledger.\n", counted(verdict.Dropped, "load"))
	}
	return nil
}
