package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) auditCommand() *cobra.Command {
	return group("audit", "List and verify the audit log", p.auditListCommand(), p.auditVerifyCommand())
}

func (p *place) auditListCommand() *cobra.Command {
	var filter hub.AuditFilter
	command := &cobra.Command{
		Use: "list", Short: "List who changed, downloaded or was denied what, newest first", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			entries, err := view.AuditLog(filter)
			if err != nil {
				return err
			}
			t := table{{"ENTRY", "TIME", "SUBJECT", "VIA", "EVENT", "OBJECT", "DETAIL"}}
			for _, e := range entries {
				t.add(number(e.ID), clock(e.At), e.Subject, e.Via, e.Event, e.Object, e.Detail)
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
	command.Flags().StringVar(&filter.Subject, "subject", "", "only this subject's")
	command.Flags().StringVar(&filter.Event, "event", "", "only this event, such as denial")
	command.Flags().StringVar(&filter.Object, "object", "", `only those on this object, such as "load 12"`)
	command.Flags().Int64Var(&filter.Before, "before", 0, "only those before this entry")
	command.Flags().IntVar(&filter.Limit, "limit", 100, "how many")
	return command
}

func (p *place) auditVerifyCommand() *cobra.Command {
	var noted string
	command := &cobra.Command{
		Use: "verify [--noted HASH]", Short: "Check the log's chain of hashes, and print its head", Args: cobra.NoArgs,
		Long: `Check the log's chain of hashes, and print its head.

Keep the head outside the hub, and give it next time as --noted. Only that shows a log which has been cut short or
written anew.`,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			head, err := view.VerifyAuditLog(noted)
			if err != nil {
				return err
			}
			fmt.Fprintf(cmd.OutOrStdout(), "The chain is whole up to entry %d.\n", head.Entries)
			if head.Noted != 0 {
				fmt.Fprintf(cmd.OutOrStdout(), "The noted hash is that of entry %d.\n", head.Noted)
			}
			fmt.Fprintln(cmd.OutOrStdout(), "head", head.Hash)
			return nil
		}),
	}
	command.Flags().StringVar(&noted, "noted", "", "a head printed earlier, which must still be in the chain")
	return command
}
