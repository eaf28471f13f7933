package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/access"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) policyCommand() *cobra.Command {
	var q hub.Question
	var attrs []string
	explain := &cobra.Command{
		Use:   "explain (--token NAME | --attr role=finance) ACTION [RECORD|ENTITY]",
		Short: "Say which policies allow or deny a request, and why the others do not apply",
		Long:  "Say which policies in force allow or deny a request, and why the others do not apply.\n\n" + recordHelp,
		Args:  cobra.RangeArgs(1, 2),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) (err error) {
			if (q.Token == "") == (attrs == nil) {
				return errors.New("name the subject with either --token or --attr")
			}
			if q.Claims, err = parseClaims(attrs); err != nil {
				return err
			}
			if q.Action = access.Action(args[0]); len(args) == 2 {
				if q.Entity = entityOf(args[1]); q.Entity != args[1] {
					if q.Record, err = find(view, args[1], 0, 0); err != nil {
						return err
					}
				}
			}
			answer, err := view.ExplainPolicies(q)
			if err == nil {
				printAnswer(cmd.OutOrStdout(), q, answer)
			}
			return err
		}),
	}
	explain.Flags().StringVar(&q.Token, "token", "", "the name of the subject's token")
	explain.Flags().StringArrayVar(&attrs, "attr", nil, "one of the subject's claims, as NAME=VALUE; repeat it for more")
	explain.Flags().StringVar(&q.Source, "source", "", "the source (default each in turn)")
	explain.Flags().StringVar(&q.Attribute, "attribute", "", "the attribute (default the record itself)")
	return group("policy", "Explain access decisions", explain)
}

func printAnswer(w io.Writer, q hub.Question, answer *hub.Answer) {
	var t table
	t.add("subject", answer.Claims.String())
	if answer.Barred != nil {
		t.add("cannot sign in", answer.Barred.Error())
	}
	if answer.Scope != nil {
		t.add("record", fmt.Sprintf("%s, of bottler %s and branch %s", q.Record.ID, cmp.Or(answer.Scope.Bottler, "unknown"), cmp.Or(answer.Scope.Branch, "unknown")))
	}
	t.print(w, "")
	for _, ruling := range answer.Rulings {
		verdict, because := "Denied", "no policy allows it"
		if ruling.Allowed {
			verdict, because = "Allowed", "a policy allows it and none denies it"
		}
		var findings table
		for _, f := range ruling.Findings {
			if findings.add(string(f.Effect), f.Policy, f.Why); f.Effect == access.Denying {
				because = "a policy denies it, which always wins"
			}
		}
		if ruling.Sources != nil {
			verdict += " for " + strings.Join(ruling.Sources, ", ")
		}
		fmt.Fprintf(w, "\n%s: %s.\n", verdict, because)
		findings.print(w, "  ")
	}
}
