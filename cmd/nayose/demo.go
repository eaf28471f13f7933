package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/nayose-mdm/nayose/api"
	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/examples/vending"
	"github.com/nayose-mdm/nayose/internal/hub"
	"github.com/nayose-mdm/nayose/internal/sample"
)

// doubtfulMachines are made up to give a steward work: three pairs to review, and a row to correct.
//
//go:embed demo.jsonl
var doubtfulMachines []byte

func demoCommand() *cobra.Command {
	var address string
	command := &cobra.Command{
		Use:   "demo",
		Short: "Load a synthetic sample, write its workbook and serve it",
		Long:  "Load a synthetic sample, write its workbook and serve it. All it makes is in a new temporary folder, which it leaves for you.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listener, err := listen(address)
			if err != nil && !cmd.Flags().Changed("listen") {
				listener, err = listen("127.0.0.1:0")
			}
			if err != nil {
				return err
			}
			defer listener.Close()
			return demo(cmd.Context(), cmd.OutOrStdout(), cmd.ErrOrStderr(), listener)
		},
	}
	command.Flags().StringVar(&address, "listen", defaultAddress, "the address to serve on")
	return command
}

func demo(ctx context.Context, out, log io.Writer, listener net.Listener) (err error) {
	dir, err := os.MkdirTemp("", "nayose-demo-")
	if err != nil {
		return err
	}
	made, err := sample.Write(dir, sample.Options{Machines: 600, Days: 38, Seed: 1, Movements: smallSampleColumns, Readings: true, Payments: 1000, PaymentDays: 32, PaymentsBefore: 7})
	if err := errors.Join(err, os.CopyFS(dir, vending.Files)); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(dir, "files", "sap", "ZVMMAS_20260402.jsonl"), doubtfulMachines, 0o644); err != nil {
		return err
	}
	fmt.Fprintf(out, "Made a synthetic delivery from SAP, a mainframe and spreadsheets in %s\n", filepath.Join(dir, "files"))
	options := hub.Options{Data: filepath.Join(dir, "data"), Config: filepath.Join(dir, "nayose.yaml")}
	h, err := hub.Open(ctx, options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, h.Close()) }()

	owner := h.Owner(userName())
	files, err := owner.Files(ctx, []string{filepath.Join(dir, "files")}, "", "")
	if err != nil {
		return err
	}
	if err := (&loading{owner: owner, out: out, errs: log, quiet: true}).load(ctx, files); err != nil {
		return err
	}
	run, err := owner.PlanRefills(ctx, 0)
	if err != nil {
		return err
	}
	printRun(out, run)
	err = withView(ctx, owner, func(view *hub.View) error {
		return writeReport(out, view, hub.ReportRequest{Period: made.Month}, filepath.Join(dir, "writeoff-"+made.Month+".xlsx"), "en")
	})
	if err != nil {
		return err
	}
	token, err := owner.CreateToken(ctx, "demo", access.Claims{"role": {"admin"}}, 24*time.Hour)
	if err != nil {
		return err
	}
	approver, err := owner.CreateToken(ctx, "demo-finance", access.Claims{"role": {"finance"}}, 24*time.Hour)
	if err != nil {
		return err
	}
	partner, err := owner.CreateToken(ctx, "demo-partner", access.Claims{"role": {"partner"}, "partner": {sample.LargestPartner}}, 24*time.Hour)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, `
Sign in:  http://%[1]s/#token=%[2]s&period=%[3]s

Closing the month takes a second person, who signs in with the token %[6]s

To see it as the owner of some sites, sign out and open http://%[1]s/#token=%[7]s

Or, in another terminal:
  curl -H 'Authorization: Bearer %[2]s' http://%[1]s/graphql --json '{"query": "{ machines(first: 2) { nodes { id site keys { source key } } } }"}'
  export NAYOSE_CONFIG=%[4]s NAYOSE_DATA=%[5]s
  nayose show machine-100
  nayose forecast backtest

`, listener.Addr(), token, made.Month, options.Config, options.Data, approver, partner)
	// Partners' figures are ready before anyone can have signed out and in again.
	var releasing errgroup.Group
	releasing.Go(func() error {
		_, err := owner.ReleaseMonth(context.WithoutCancel(ctx), made.Month, true)
		return err
	})
	return errors.Join(serving{limits: api.DefaultLimits}.serve(ctx, log, h, listener), releasing.Wait())
}
