package main

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

const recordHelp = "A RECORD is a golden ID such as machine-12, or ENTITY/SOURCE:KEY such as machine/host:00975934."

// find returns the record that an argument names, as of a revision unless that is zero.
func find(view *hub.View, name string, day model.Date, revision model.Revision) (record *hub.Record, err error) {
	entity := entityOf(name)
	if entity == name {
		return nil, fmt.Errorf("%q names no record. %s", name, recordHelp)
	}
	if revision != 0 {
		if view, err = view.At(revision); err != nil {
			return nil, err
		}
	}
	_, key, byKey := strings.Cut(name, "/")
	if byKey {
		var matches []*hub.Match
		if matches, err = view.ByKey(entity, day, model.ParseReference(key)); err == nil && matches[0] != nil {
			record = matches[0].Record
		}
	} else {
		var records []*hub.Record
		if records, err = view.ByID(entity, name); err == nil {
			record = records[0]
		}
	}
	switch {
	case record != nil || err != nil:
		return record, err
	case revision != 0:
		return nil, fmt.Errorf("there was no %s at revision %d", name, revision)
	case byKey:
		return nil, fmt.Errorf("no %s has the key %s", entity, key)
	}
	return nil, fmt.Errorf("there is no %s", name)
}

func entityOf(name string) string {
	if end := strings.IndexAny(name, "-/"); end >= 0 {
		return name[:end]
	}
	return name
}

// revisionOf reads a revision's number, or a time. Nothing is zero.
func revisionOf(view *hub.View, text string) (model.Revision, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n > 0 || text == "" {
		return model.Revision(n), nil
	}
	at, err := view.ParseTime(text)
	if err != nil {
		return 0, fmt.Errorf("%q is neither a revision nor a time", text)
	}
	revision, err := view.RevisionAt(at)
	if err == nil && revision == 0 {
		err = fmt.Errorf("the hub had no revision by %s", clock(at))
	}
	return revision, err
}

func (p *place) showCommand() *cobra.Command {
	var day model.Date
	var knownAt string
	command := &cobra.Command{
		Use: "show RECORD", Short: "Show a golden record, and where each value came from", Long: "Show a golden record.\n\n" + recordHelp, Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			revision, err := revisionOf(view, knownAt)
			if err != nil {
				return err
			}
			record, err := find(view, args[0], day, revision)
			if err == nil {
				printRecord(cmd.OutOrStdout(), record, day)
			}
			return err
		}),
	}
	command.Flags().Var(dateFlag{&day}, "valid-on", "the business date of keys and dated values (default today)")
	command.Flags().StringVar(&knownAt, "known-at", "", "show it as it was at this revision or time")
	return command
}

func printRecord(w io.Writer, record *hub.Record, day model.Date) {
	title := fmt.Sprintf("%s, as of revision %d", record.ID, record.Revision)
	if scope := strings.TrimSpace(record.Scope.Bottler + " " + record.Scope.Branch); scope != "" {
		title += ", " + scope
	}
	if record.Retired() {
		title += ", retired"
	}
	fmt.Fprintln(w, plain(title)+"\n")
	values := table{{"ATTRIBUTE", "VALUE", "SOURCE", "RULE", "FROM"}}
	for _, value := range record.Values(day) {
		origin, from := value.Source+":"+value.Key, ""
		if value.Act != 0 {
			origin, from = value.Source, "act "+number(value.Act)
		} else if value.Load != 0 {
			from = "load " + number(value.Load)
		}
		values.add(value.Attribute.Name, value.Text, origin, value.Rule, from)
	}
	values.print(w, "")
	fmt.Fprintln(w)
	keys := table{{"SOURCE", "KEY", "VALID FROM", "VALID TO", "RETIRED"}}
	for _, key := range record.Keys() {
		keys.add(key.Source, key.Key, key.Valid.From.String(), key.Valid.To.String(), key.Retired.String())
	}
	keys.print(w, "")
	printEchoes(w, record)
}

func printEchoes(w io.Writer, record *hub.Record) {
	rows := table{{"ECHO OF", "VALUE", "FIRST FROM", "BACK FROM", "IN"}}
	for _, source := range record.Sources() {
		for _, echo := range source.Echoes {
			rows.add(echo.Attribute.Name, echo.Text, echo.Source, source.String(), "load "+number(echo.Load))
		}
	}
	if len(rows) > 1 {
		fmt.Fprintln(w)
		rows.print(w, "")
	}
}

func (p *place) historyCommand() *cobra.Command {
	var from, to string
	var limit int
	command := &cobra.Command{
		Use: "history RECORD", Short: "List a record's changes, or the difference between two revisions of it",
		Long: "List a record's changes, newest first. With --from, show the difference between two revisions.\n\n" + recordHelp, Args: cobra.ExactArgs(1),
		RunE: p.viewing(func(cmd *cobra.Command, args []string, view *hub.View) error {
			first, err1 := revisionOf(view, from)
			last, err2 := revisionOf(view, to)
			if err := errors.Join(err1, err2); err != nil {
				return err
			}
			entity, id := entityOf(args[0]), args[0]
			if model.ParseGoldenID(entity, id) == 0 {
				record, err := find(view, args[0], 0, 0)
				if err != nil {
					return err
				}
				id = record.ID
			}
			if first != 0 {
				differences, err := view.Diff(entity, id, first, last)
				printDifferences(cmd.OutOrStdout(), differences, "")
				return err
			}
			events, err := view.History(entity, id, last, limit)
			if err == nil && len(events) == 0 {
				return fmt.Errorf("%s has no history", id)
			}
			for _, event := range events {
				printEvent(cmd.OutOrStdout(), event)
			}
			return err
		}),
	}
	command.Flags().StringVar(&from, "from", "", "the earlier revision or time to compare")
	command.Flags().StringVar(&to, "to", "", "the later revision or time (default now)")
	command.Flags().IntVar(&limit, "limit", 50, "how many changes")
	return command
}

func printEvent(w io.Writer, event hub.Event) {
	what := event.Kind
	if event.Related != nil {
		what += " (" + strings.Join(event.Related, ", ") + ")"
	}
	cause := event.Cause
	for _, load := range event.Loads {
		cause += " " + number(load)
	}
	if event.Act != 0 {
		cause = fmt.Sprintf("act %d, %s", event.Act, event.Cause)
	}
	fmt.Fprintln(w, plain(fmt.Sprintf("Revision %d, %s: %s by %s, from %s", event.Revision, clock(event.At), what, cause, event.Actor)))
	if event.After != nil {
		printDifferences(w, hub.Differences(event.Before, event.After), "  ")
	}
}

func printDifferences(w io.Writer, differences []hub.Difference, indent string) {
	var t table
	for _, d := range differences {
		t.add(fieldFrom(d), d.Old, "→", d.New)
	}
	t.print(w, indent)
}

func (p *place) qualityCommand() *cobra.Command {
	return &cobra.Command{
		Use: "quality [ENTITY...]", Short: "Score each source and attribute against the quality rules",
		RunE: p.viewing(func(cmd *cobra.Command, entities []string, view *hub.View) error {
			if len(entities) == 0 {
				for _, entity := range view.Entities() {
					entities = append(entities, entity.Name)
				}
			}
			t := table{{"ENTITY", "SOURCE", "ATTRIBUTE", "CHECK", "SCORE", "FAILED", "SUCH AS"}}
			for _, entity := range entities {
				scores, err := view.Quality(entity)
				if err != nil {
					return err
				}
				for _, s := range scores {
					// Rounding down keeps 100% for a source with no failure.
					tenths := s.Passed * 1000 / s.Checked
					t.add(s.Entity, s.Source, s.Attribute, s.Check, fmt.Sprintf("%d.%d%%", tenths/10, tenths%10),
						count(s.Checked-s.Passed)+" of "+count(s.Checked), strings.Join(s.Examples[:min(3, len(s.Examples))], " "))
				}
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
}
