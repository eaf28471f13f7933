package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func describeBackup(b *hub.BackupContents) string {
	return fmt.Sprintf("revision %d as of %s: %s and %s", b.Revision, b.TakenAt.Format(time.RFC3339), counted(b.Rows, "row"), counted(b.Blobs, "file"))
}

func (p *place) backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Copy a running hub to one file", Args: cobra.ExactArgs(1),
		Long: "Copy a running hub to one new file, which is read back before it gets its name. The hub goes on taking loads.\n\n" +
			"To rehearse its restore, run: nayose verify FILE",
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := p.options()
			if err != nil {
				return err
			}
			b, err := hub.Backup(cmd.Context(), options, userName(), args[0])
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Copied %s.\n", describeBackup(b))
			return checkWhole(cmd.OutOrStdout(), b)
		},
	}
}

func checkWhole(w io.Writer, b *hub.BackupContents) error {
	for _, fault := range b.Examples {
		fmt.Fprintln(w, plain(fault))
	}
	if b.Faults > 0 {
		return fmt.Errorf("the backup has all that was there, but the hub had lost or damaged %s; keep older backups, and check --data and --blobs", counted(b.Faults, "file"))
	}
	return nil
}

func (p *place) restoreCommand() *cobra.Command {
	var how hub.Restoring
	var verify bool
	command := &cobra.Command{
		Use: "restore FILE", Short: "Copy a backup into an empty hub, and verify it", Args: cobra.ExactArgs(1),
		Long: "Copy a backup into an empty hub, on any database and blob store, and verify it.\n\n" +
			"The first hub may have gone on after the backup. So subscribers get a snapshot in a new epoch, targets get every\n" +
			"record, and IDs, revisions and the numbers of files and IDocs leap ahead. A server sends and pulls nothing until the\n" +
			"restore's alert is acknowledged. --moved says that none of this is needed.",
		RunE: func(cmd *cobra.Command, args []string) error {
			options, err := p.options()
			if err != nil {
				return err
			}
			b, err := hub.Restore(cmd.Context(), options, args[0], how)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Restored %s.\n", describeBackup(b))
			err = withRestored(cmd, options, func(owner *hub.Caller) error {
				if alert, err := owner.HeldBackBy(cmd.Context()); err != nil {
					return err
				} else if alert != 0 {
					fmt.Fprintf(cmd.OutOrStdout(), "Subscribers, targets, pulls and ALEAUD wait. Once the hub has what came after the backup, run: nayose alert acknowledge %d\n", alert)
				}
				if err := owner.NoteRestore(cmd.Context(), b, how); err != nil || !verify {
					return err
				}
				return verifyHub(cmd, owner)
			})
			if err != nil {
				err = fmt.Errorf("the hub is restored, but has not passed nayose verify: %w", err)
			}
			return errors.Join(checkWhole(cmd.OutOrStdout(), b), err)
		},
	}
	flags := command.Flags()
	flags.BoolVar(&how.Moved, "moved", false, "the first hub was stopped before the backup, and will never run again")
	flags.StringToInt64Var(&how.LastFiles, "last-file", nil, "TARGET=NUMBER: the last file that a target has had, from which its numbers go on with no leap")
	flags.BoolVar(&verify, "verify", true, "verify the hub afterwards")
	command.MarkFlagsMutuallyExclusive("moved", "last-file")
	return command
}

// withRestored opens a hub under its own configuration, which no file must replace unasked.
func withRestored(cmd *cobra.Command, options hub.Options, use func(*hub.Caller) error) error {
	options.Config = ""
	h, err := hub.Open(cmd.Context(), options)
	if err != nil {
		return err
	}
	return errors.Join(use(h.Owner(userName())), h.Close())
}

// verifyBackup restores a file into a temporary folder, and verifies that.
func (p *place) verifyBackup(cmd *cobra.Command, file string) error {
	given, err := p.options()
	if err != nil {
		return err
	}
	aside := hub.Options{Secret: given.Secret, SecretFile: given.SecretFile}
	if aside.Data, err = os.MkdirTemp("", "nayose-verify-"); err != nil {
		return err
	}
	defer os.RemoveAll(aside.Data)
	b, err := hub.Restore(cmd.Context(), aside, file, hub.Restoring{Moved: true})
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.OutOrStdout(), "The backup holds %s.\n", describeBackup(b))
	return errors.Join(checkWhole(cmd.OutOrStdout(), b), withRestored(cmd, aside, func(owner *hub.Caller) error { return verifyHub(cmd, owner) }))
}

func (p *place) pruneCommand() *cobra.Command {
	var trial bool
	command := &cobra.Command{
		Use: "prune", Short: "Remove the raw files and history that the retention settings no longer keep", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			done, err := owner.Prune(cmd.Context(), trial)
			if err != nil {
				return err
			}
			w, did, is := cmd.OutOrStdout(), "Removed", "is"
			if trial {
				did, is = "Would remove", "would be"
			}
			fmt.Fprintf(w, "%s %s of %s, and %s.\n", did, counted(done.Files, "raw file"), counted(done.Bytes, "byte"), counted(done.Versions, "old version"))
			if done.Horizon != 0 {
				fmt.Fprintf(w, "The oldest revision that can be read %s %d.\n", is, done.Horizon)
			}
			if done.FaultyFiles > 0 {
				fmt.Fprintf(w, "Kept for quarantined or corrected rows: %s.\n", counted(done.FaultyFiles, "old file"))
			}
			if done.HeldBy != "" {
				fmt.Fprintf(w, "Older history is kept until the %s has had it.\n", done.HeldBy)
			}
			if done.Postponed {
				fmt.Fprintln(w, "A backup is under way, so the files' room is freed by the next run.")
			}
			return nil
		}),
	}
	command.Flags().BoolVar(&trial, "dry-run", false, "count what would go, and remove nothing")
	return command
}
