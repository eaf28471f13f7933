// Command nayose is a master-data hub and integration gateway.
package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/signal"
	"os/user"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func main() {
	log := &logging{}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	if err := rootCommand(log).ExecuteContext(ctx); err != nil {
		if ctx.Err() != nil {
			err = errors.New("interrupted")
		}
		log.complain(err)
		os.Exit(1)
	}
}

func rootCommand(log *logging) *cobra.Command {
	root := &cobra.Command{
		Use:           "nayose",
		Short:         "Reconciles records from many systems into golden records, and reports on their movements",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	log.addTo(root)
	at := &place{}
	flags := root.PersistentFlags()
	flags.StringVar(&at.Config, "config", "", "configuration file (default $NAYOSE_CONFIG, or else the one stored in the hub)")
	flags.StringVar(&at.Data, "data", "", "the hub's folder (default $NAYOSE_DATA, or else nayose-data)")
	flags.StringVar(&at.Database, "database", "", "PostgreSQL URL, in place of SQLite in the hub's folder (default $NAYOSE_DATABASE, or the content of $NAYOSE_DATABASE_FILE)")
	flags.StringVar(&at.Blobs, "blobs", "", "s3://BUCKET/PREFIX, to keep files there in place of the hub's folder (default $NAYOSE_BLOBS)")
	flags.StringVar(&at.Trino, "trino", "", "URL of a Trino that runs the queries of movements (default $NAYOSE_TRINO, or the content of $NAYOSE_TRINO_FILE)")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Start here", []*cobra.Command{demoCommand(), initCommand(), sampleCommand(), versionCommand()}},
		{"Run a hub", []*cobra.Command{
			at.loadCommand(), at.serveCommand(log), at.planCommand(), at.applyCommand(), at.verifyCommand(),
		}},
		{"Connect it", []*cobra.Command{at.pullCommand(), at.subscriberCommand(), at.targetCommand(), at.alertCommand(), at.deliveryCommand()}},
		{"Guard it", []*cobra.Command{at.tokenCommand(), at.policyCommand(), at.auditCommand()}},
		{"Keep it safe", []*cobra.Command{at.backupCommand(), at.restoreCommand(), at.pruneCommand()}},
		{"Read it", []*cobra.Command{
			at.exportCommand(), at.reportCommand(), at.showCommand(), at.historyCommand(), at.explainCommand(), at.qualityCommand(),
		}},
		{"Keep its books", []*cobra.Command{at.movementCommand(), at.periodCommand(), at.reconciliationCommand()}},
		{"Put it to work", []*cobra.Command{at.forecastCommand(), at.partnersCommand()}},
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

func (p *place) options() (hub.Options, error) {
	database, databaseErr := secretSetting(p.Database, "NAYOSE_DATABASE")
	trino, trinoErr := secretSetting(p.Trino, "NAYOSE_TRINO")
	return hub.Options{
		Config:   cmp.Or(p.Config, os.Getenv("NAYOSE_CONFIG")),
		Data:     cmp.Or(p.Data, os.Getenv("NAYOSE_DATA"), "nayose-data"),
		Database: database, Blobs: cmp.Or(p.Blobs, os.Getenv("NAYOSE_BLOBS")), Trino: trino,
		// A secret has no flag, which any user of the machine could read.
		Secret: os.Getenv("NAYOSE_SECRET"), SecretFile: os.Getenv("NAYOSE_SECRET_FILE"),
	}, cmp.Or(databaseErr, trinoErr)
}

func (p *place) open(ctx context.Context) (*hub.Hub, error) {
	options, err := p.options()
	if err != nil {
		return nil, err
	}
	return hub.Open(ctx, options)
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
		return withView(cmd.Context(), owner, func(view *hub.View) error { return run(cmd, args, view) })
	})
}

func withView(ctx context.Context, owner *hub.Caller, read func(*hub.View) error) error {
	view, err := owner.View(ctx)
	if err != nil {
		return err
	}
	defer view.Close()
	return read(view)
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
