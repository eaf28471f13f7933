package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/match"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) reviewCommand() *cobra.Command {
	var offset, limit int
	command := &cobra.Command{
		Use: "review ENTITY", Short: "List the pairs of records that may be one, the most urgent first", Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			doubts, next, err := view.Review(args[0], offset, limit)
			if err != nil {
				return err
			}
			out := cmd.OutOrStdout()
			if len(doubts) == 0 {
				fmt.Fprintln(out, "Nothing to review.")
				return nil
			}
			t := table{{"RECORD", "", "AND", "", "CHANCE", "DOUBT", "DIFFERENT"}}
			for _, d := range doubts {
				var different []string
				for _, field := range d.Comparison.Fields {
					if field.Verdict == match.Differs {
						different = append(different, field.Name)
					}
				}
				t.add(d.A.ID, d.A.Title(), d.B.ID, d.B.Title(), fmt.Sprintf("%.0f%%", 100*d.Probability), d.Cause, strings.Join(different, " "))
			}
			t.print(out, "")
			fmt.Fprintf(out, "\nnayose explain shows the evidence; nayose act merge or not-a-match --seen %d decides.\n", view.Revision())
			if next != 0 {
				fmt.Fprintf(out, "The next page is at --offset %d.\n", next)
			}
			return nil
		}),
	}
	command.Flags().IntVar(&limit, "limit", 50, "how many")
	command.Flags().IntVar(&offset, "offset", 0, "where to start")
	return command
}

func (p *place) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use: "explain RECORD [RECORD]", Short: "Show, field by field, why a record's sources are linked, or two records are not",
		Long: "Compare each pair of a golden record's source records or, given two, each of one's with each of the other's.\n\n" + recordHelp,
		Args: cobra.RangeArgs(1, 2),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) (err error) {
			var records [2]*hub.Record
			for i, name := range args {
				if records[i], err = find(view, name, 0, 0); err != nil {
					return err
				}
			}
			comparisons, err := view.Explain(records[0], records[1])
			if err == nil && len(comparisons) == 0 {
				fmt.Fprintf(cmd.OutOrStdout(), "%s has one source record, %s.\n", records[0].ID, plain(keyList(records[0])))
			}
			for _, c := range comparisons {
				printComparison(cmd.OutOrStdout(), c)
			}
			return err
		}),
	}
}

func printComparison(w io.Writer, c hub.Comparison) {
	var verdicts []string
	if c.Decision != "" {
		verdicts = append(verdicts, fmt.Sprintf("%s by act %d", c.Decision, c.Act))
	}
	for _, rule := range c.Rules {
		verdicts = append(verdicts, fmt.Sprintf("linked by the rule %q", rule.Name))
	}
	for _, conflict := range c.Conflicts {
		verdicts = append(verdicts, "kept apart by "+conflict.Name)
	}
	if c.Score != nil {
		verdicts = append(verdicts, fmt.Sprintf("scored %.1f%% (%+.1f bits)", 100*c.Score.Probability, c.Score.Weight))
	}
	if verdicts == nil {
		verdicts = []string{"no rule links the two directly"}
	}
	fmt.Fprintln(w, plain(fmt.Sprintf("%s and %s: %s", c.A, c.B, strings.Join(verdicts, "; "))))
	var t table
	for _, field := range c.Fields {
		weight := ""
		if field.Weight != 0 {
			weight = fmt.Sprintf("%+.1f", field.Weight)
		}
		t.add(field.Name, string(field.Verdict), field.A, field.B, weight)
	}
	t.print(w, "  ")
}
