// Command nayose is a master-data hub and integration gateway.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"os/user"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func main() {
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		fmt.Fprintln(os.Stderr, "nayose:", plain(err.Error()))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "nayose",
		Short:         "Reconciles records from many systems into golden records, and reports on their movements",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	at := &place{}
	flags := root.PersistentFlags()
	flags.StringVar(&at.Config, "config", "", "configuration file (default $NAYOSE_CONFIG, or else the one stored in the hub)")
	flags.StringVar(&at.Data, "data", "", "the hub's folder (default $NAYOSE_DATA, or else nayose-data)")
	flags.StringVar(&at.Database, "database", "", "PostgreSQL URL, in place of SQLite in the hub's folder (default $NAYOSE_DATABASE)")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Start here", []*cobra.Command{demoCommand(), sampleCommand()}},
		{"Run a hub", []*cobra.Command{
			at.loadCommand(), at.serveCommand(), at.planCommand(), at.applyCommand(), at.verifyCommand(),
		}},
		{"Connect it", slices.Concat(at.pullCommands(), at.subscriberCommands(), at.targetCommands(), at.alertCommands())},
		{"Guard it", []*cobra.Command{at.tokenCommand(), at.policyCommand(), at.auditCommand()}},
		{"Read it", []*cobra.Command{
			at.exportCommand(), at.reportCommand(), at.showCommand(), at.historyCommand(), at.explainCommand(), at.qualityCommand(),
		}},
		{"Keep its books", slices.Concat(at.movementCommands(), at.periodCommands(), at.reconciliationCommands())},
		{"Steward it", []*cobra.Command{at.reviewCommand(), at.actCommand(), at.trainCommand()}},
		{"Work on files, with no hub", []*cobra.Command{decodeCommand(), matchCommand(), at.feedCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	return root
}

// A place is where the flags say that the hub is.
type place struct{ hub.Options }

func (p *place) open(ctx context.Context) (*hub.Hub, error) {
	return hub.Open(ctx, hub.Options{
		Config:   cmp.Or(p.Config, os.Getenv("NAYOSE_CONFIG")),
		Data:     cmp.Or(p.Data, os.Getenv("NAYOSE_DATA"), "nayose-data"),
		Database: cmp.Or(p.Database, os.Getenv("NAYOSE_DATABASE")),
		// A secret has no flag, which any user of the machine could read.
		Secret: os.Getenv("NAYOSE_SECRET"), SecretFile: os.Getenv("NAYOSE_SECRET_FILE"),
	})
}

type runE = func(cmd *cobra.Command, args []string) error

// withHub makes a command that runs on the open hub.
func (p *place) withHub(run func(*cobra.Command, []string, *hub.Hub) error) runE {
	return func(cmd *cobra.Command, args []string) error {
		h, err := p.open(cmd.Context())
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, args, h), h.Close())
	}
}

// asOwner makes a command that runs as whoever holds the hub's files.
func (p *place) asOwner(run func(*cobra.Command, []string, *hub.Caller) error) runE {
	return p.withHub(func(cmd *cobra.Command, args []string, h *hub.Hub) error { return run(cmd, args, h.Owner(userName())) })
}

// viewing makes a command that reads one revision.
func (p *place) viewing(run func(*cobra.Command, []string, *hub.View) error) runE {
	return p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
		view, err := owner.View(cmd.Context())
		if err != nil {
			return err
		}
		defer view.Close()
		return run(cmd, args, view)
	})
}

// userName is the name under which the command line's acts are recorded.
func userName() string {
	if name := os.Getenv("NAYOSE_USER"); name != "" {
		return name
	}
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return "operator"
}

// group returns a command that only holds others. Unlike cobra's own, it fails on a word that it does not know.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	command.AddCommand(commands...)
	return command
}
