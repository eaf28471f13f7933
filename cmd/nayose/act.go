package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/internal/hub"
)

// An actForm is how one kind of act is written on the command line.
type actForm struct {
	kind, arguments, short string
	least                  int
	// records counts the leading arguments that name records; -1 is all. Rest reads the others.
	records int
	rest    func(*hub.Request, []string) error
}

var actForms = []actForm{
	{model.ActMerge, "RECORD RECORD...", "Make several golden records one", 2, -1, nil},
	{model.ActNotAMatch, "RECORD RECORD...", "Keep golden records apart", 2, -1, nil},
	{model.ActUnmerge, "RECORD SOURCE:KEY...", "Take source records out of a golden record", 2, 1, readKeys},
	{model.ActPin, "RECORD ATTRIBUTE=VALUE...", "Fix values, whatever the sources say", 2, 1, readValues},
	{model.ActClear, "RECORD ATTRIBUTE...", "Blank values, whatever the sources say", 2, 1, func(r *hub.Request, args []string) error {
		r.Values = map[string]string{}
		for _, attribute := range args {
			r.Values[attribute] = ""
		}
		return nil
	}},
	{model.ActCreate, "ENTITY ATTRIBUTE=VALUE...", "Create a record that no source has", 2, 0, func(r *hub.Request, args []string) error {
		r.Entity = args[0]
		return readValues(r, args[1:])
	}},
	{model.ActMapKey, "RECORD SOURCE:KEY", "Make an unknown key name a golden record", 2, 1, readKeys},
	{model.ActCorrect, "LOAD ROW [FIELD=VALUE...]", "Correct a quarantined row, now and whenever it comes again", 2, 0, func(r *hub.Request, args []string) (err error) {
		if r.Load, err = parseNumber[model.LoadID]("a load", args[0]); err != nil {
			return err
		}
		if r.Row, err = parseNumber[int64]("a row", args[1]); err != nil {
			return err
		}
		return readValues(r, args[2:])
	}},
	{model.ActUndo, "ACT", "Take back an act", 1, 0, func(r *hub.Request, args []string) (err error) {
		if len(args) > 1 {
			return fmt.Errorf("undo takes one act, not %d", len(args))
		}
		r.Undoes, err = parseNumber[model.ActID]("an act", args[0])
		return err
	}},
}

func readKeys(r *hub.Request, args []string) error {
	for _, arg := range args {
		if r.Keys = append(r.Keys, model.ParseReference(arg)); !strings.Contains(arg, ":") {
			return fmt.Errorf("%q is not of the form SOURCE:KEY", arg)
		}
	}
	return nil
}

func readValues(r *hub.Request, args []string) error {
	r.Values = map[string]string{}
	for _, arg := range args {
		name, value, found := strings.Cut(arg, "=")
		if !found {
			return fmt.Errorf("%q is not of the form NAME=VALUE", arg)
		}
		r.Values[name] = value
	}
	return nil
}

func (p *place) actCommand() *cobra.Command {
	commands := []*cobra.Command{p.actListCommand(), p.actReviewCommand("approve"), p.actReviewCommand("reject")}
	for _, form := range actForms {
		commands = append(commands, p.actFormCommand(form))
	}
	return group("act", "Merge, unmerge, pin, correct and undo, with who, when and why on record", commands...)
}

func (p *place) actFormCommand(form actForm) *cobra.Command {
	request := hub.Request{Kind: form.kind}
	command := &cobra.Command{
		Use: strings.ReplaceAll(form.kind, "_", "-") + " " + form.arguments + " --reason WHY", Short: form.short, Args: cobra.MinimumNArgs(form.least),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			err := withView(cmd.Context(), owner, func(view *hub.View) error { return form.read(view, &request, args) })
			if err != nil {
				return err
			}
			act, err := owner.Act(cmd.Context(), request)
			if err == nil {
				printAct(cmd.OutOrStdout(), act)
			}
			return err
		}),
	}
	flags := command.Flags()
	flags.StringVar(&request.Reason, "reason", "", "why, for the record")
	if form.records != 0 {
		command.Long = form.short + ".\n\n" + recordHelp
		flags.Int64Var((*int64)(&request.Seen), "seen", 0, "the revision that you looked at; the act is refused if a record has changed since")
	}
	switch form.kind {
	case model.ActPin, model.ActClear, model.ActMapKey:
		flags.Var(dateFlag{&request.During.From}, "from", "the first day on which it holds")
		flags.Var(dateFlag{&request.During.To}, "to", "the last day on which it holds")
	case model.ActCorrect:
		flags.BoolVar(&request.Discard, "discard", false, "skip the row")
	}
	return command
}

func (f actForm) read(view *hub.View, request *hub.Request, args []string) error {
	records := f.records
	if records < 0 {
		records = len(args)
	}
	for _, name := range args[:records] {
		record, err := find(view, name, 0, 0)
		if err != nil {
			return err
		}
		request.Entity, request.IDs = record.Entity, append(request.IDs, record.ID)
	}
	if f.rest == nil {
		return nil
	}
	return f.rest(request, args[records:])
}

func printAct(w io.Writer, act *hub.Act) {
	switch {
	case act.Status == hub.Held:
		fmt.Fprintf(w, "Act %d waits for a second person: nayose act approve %[1]d\n", act.ID)
	case act.Status != hub.Applied:
		fmt.Fprintf(w, "Act %d is %s.\n", act.ID, act.Status)
	case act.Result != "":
		fmt.Fprintf(w, "Act %d is revision %d, and gave %s.\n", act.ID, act.Revision, act.Result)
	default:
		fmt.Fprintf(w, "Act %d is revision %d.\n", act.ID, act.Revision)
	}
}

func (p *place) actReviewCommand(verb string) *cobra.Command {
	var reason string
	command := &cobra.Command{
		Use: verb + " ACT", Short: strings.ToUpper(verb[:1]) + verb[1:] + " an act that waits for a second person", Args: cobra.ExactArgs(1),
		RunE: p.asOwner(func(cmd *cobra.Command, args []string, owner *hub.Caller) error {
			id, err := parseNumber[model.ActID]("an act", args[0])
			var act *hub.Act
			if err == nil && verb == "approve" {
				act, err = owner.Approve(cmd.Context(), id)
			} else if err == nil {
				act, err = owner.Reject(cmd.Context(), id, reason)
			}
			if err == nil {
				printAct(cmd.OutOrStdout(), act)
			}
			return err
		}),
	}
	if verb == "reject" {
		command.Flags().StringVar(&reason, "reason", "", "why, for the record")
	}
	return command
}

func (p *place) actListCommand() *cobra.Command {
	var status string
	var before int64
	var limit int
	command := &cobra.Command{
		Use: "list", Short: "List acts, newest first", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			acts, err := view.Acts(hub.Status(status), model.ActID(before), limit)
			if err != nil {
				return err
			}
			t := table{{"ACT", "WHEN", "WHO", "WHAT", "WHY", "STATUS"}}
			for _, act := range acts {
				status := string(act.Status)
				if act.Reviewer != "" {
					status += ", reviewed by " + act.Reviewer
				}
				if act.Cause != "" {
					status += ": " + act.Cause
				}
				t.add(number(act.ID), clock(act.At), act.Actor, describeAct(act), act.Reason, status)
			}
			t.print(cmd.OutOrStdout(), "")
			return nil
		}),
	}
	command.Flags().StringVar(&status, "status", "", "only those that are held, applied, refused or discarded")
	command.Flags().Int64Var(&before, "before", 0, "only those before this act")
	command.Flags().IntVar(&limit, "limit", 100, "how many")
	return command
}

func describeAct(act *hub.Act) string {
	words := append([]string{act.Kind}, act.IDs...)
	for _, key := range act.Keys {
		words = append(words, key.String())
	}
	if act.Kind == model.ActCorrect {
		words = append(words, fmt.Sprintf("load %d row %d", act.Load, act.Row))
	}
	for _, name := range slices.Sorted(maps.Keys(act.Values)) {
		words = append(words, name+"="+act.Values[name])
	}
	if act.During != (model.Period{}) {
		words = append(words, act.During.From.String()+".."+act.During.To.String())
	}
	return strings.TrimSpace(strings.Join(append(words, number(act.Undoes)), " "))
}
