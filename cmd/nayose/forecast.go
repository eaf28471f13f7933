package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/domain/forecast"
	"github.com/nayose-mdm/nayose/domain/model"
	"github.com/nayose-mdm/nayose/domain/refill"
	"github.com/nayose-mdm/nayose/internal/hub"
)

func (p *place) forecastCommand() *cobra.Command {
	return group("forecast", "Forecast demand, and plan each route's refills", p.forecastRunCommand(), p.forecastShowCommand(), p.backtestCommand())
}

func (p *place) forecastRunCommand() *cobra.Command {
	var day model.Date
	command := &cobra.Command{
		Use: "run", Short: "Make and keep a day's plans now, as a serving hub does each night", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			run, err := owner.PlanRefills(cmd.Context(), day)
			if err == nil {
				printRun(cmd.OutOrStdout(), run)
			}
			return err
		}),
	}
	command.Flags().Var(dateFlag{&day}, "day", "the day to plan (default today or, from noon, tomorrow; with no recent sales, the day after the last)")
	return command
}

func printRun(w io.Writer, run *hub.RefillRun) {
	var total refill.Summary
	routes := len(run.Entries)
	for _, e := range run.Entries {
		if total.Add(&e.Summary); e.ID == 0 {
			routes--
			fmt.Fprintf(w, "%s with no route forecast, and not planned.\n", counted(e.Forecast, "machine"))
		}
	}
	fmt.Fprintf(w, "Planned %s for %s, from the sales of %s to %s: %s in %s.\n",
		counted(routes, "route"), run.Day, run.History.From, run.History.To, counted(total.Pairs, "pair"), counted(total.Forecast, "machine"))
	fmt.Fprintf(w, "%s and %s save about %s within %s. Stock will expire in %s.\n", counted(total.Stops, "stop"), counted(total.Cases, "case"),
		counted(int64(total.Saves.Float()), "sale"), counted(run.Horizon, "day"), counted(total.Flags, "column"))
	printLacks(w, &total)
	printUnmatched(w, run.Unmatched)
}

func printLacks(w io.Writer, s *refill.Summary) {
	if lacks := s.Lacks().English; lacks != "" {
		fmt.Fprintln(w, lacks)
	}
}

func printUnmatched(w io.Writer, lines int64) {
	if lines > 0 {
		fmt.Fprintf(w, "Passed over %s with an unknown machine, product or case size, or no likely quantity.\n", counted(lines, "line"))
	}
}

func (p *place) forecastShowCommand() *cobra.Command {
	var day model.Date
	var within model.Scope
	var route, machine, out, language string
	command := &cobra.Command{
		Use: "show", Short: "List a day's plans, show a route's or a machine's, or write them as a workbook", Args: cobra.NoArgs,
		RunE: p.viewing(func(cmd *cobra.Command, _ []string, view *hub.View) error {
			plans, err := view.RefillPlans(day)
			switch w := cmd.OutOrStdout(); {
			case err != nil:
				return err
			case out != "":
				return writeRefills(w, plans.Within(within), route, out, language)
			case route != "":
				return printRoute(w, plans, route)
			case machine != "":
				return printMachine(w, plans, machine)
			default:
				return printRoutes(w, plans.Within(within))
			}
		}),
	}
	flags := command.Flags()
	flags.Var(dateFlag{&day}, "day", "the day that was planned (default today, or else the latest)")
	flags.StringVar(&within.Bottler, "bottler", "", "only this bottler's routes")
	flags.StringVar(&within.Branch, "branch", "", "only this branch's routes")
	flags.StringVar(&route, "route", "", "this route: a golden ID or source:key")
	flags.StringVar(&machine, "machine", "", "this machine: a golden ID or source:key")
	flags.StringVar(&out, "out", "", "write a workbook (.xlsx) with a page for each route")
	flags.StringVar(&language, "lang", "en", "the workbook's language: en or ja")
	command.MarkFlagsMutuallyExclusive("machine", "route")
	command.MarkFlagsMutuallyExclusive("machine", "out")
	return command
}

func writeRefills(w io.Writer, plans *hub.RefillPlans, route, path, language string) error {
	if formatOf(path) != "xlsx" {
		return fmt.Errorf("plans are written as a workbook, so %s must end in .xlsx", path)
	}
	write, err := plans.Workbook(route, language)
	if err == nil {
		err = writeFile(path, write)
	}
	if err == nil {
		fmt.Fprintf(w, "Wrote the refill plans for %s to %s\n", plans.Day, path)
	}
	return err
}

func printRoutes(w io.Writer, plans *hub.RefillPlans) error {
	names, err := plans.Name(plans.Routes...)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "Plans for %s, from the sales of %s to %s\n\n", plans.Day, plans.History.From, plans.History.To)
	rows := table{{"ROUTE", "NAME", "BOTTLER", "BRANCH", "MACHINES", "STOPS", "SAVES", "CASES", "WILL EXPIRE"}}
	for _, r := range plans.Routes {
		rows.add(names[r.ID].ID, names[r.ID].Title, r.Scope.Bottler, r.Scope.Branch, count(r.Forecast), count(r.Stops), r.Saves.String(), count(r.Cases), count(r.Flags))
	}
	rows.print(w, "")
	printLacks(w, new(plans.Total()))
	return nil
}

func printRoute(w io.Writer, plans *hub.RefillPlans, route string) error {
	s, err := plans.Route(route)
	if err != nil {
		return err
	}
	fmt.Fprintf(w, "%s on %s: %s save about %s sales within %s\n", plain(s.Names[s.ID].Called()), s.Day, counted(s.Summary.Stops, "stop"), s.Saves, counted(s.Horizon, "day"))
	printLacks(w, &s.Summary)
	stops, load := table{{}, {"STOP", "MACHINE", "NAME", "SAVES", "FILL", "WHY"}}, table{{"PRODUCT", "NAME", "CASES", "WHY"}}
	for _, m := range s.Stops() {
		stops.add(count(m.Stop), s.Names[m.ID].ID, s.Names[m.ID].Title, m.Saves.String(), count(m.Fill), m.Why(s.Horizon).English)
	}
	stops.print(w, "")
	fmt.Fprintf(w, "\nLoad %s of the truck's %s\n\n", counted(s.Cases, "case"), count(s.Truck))
	for _, l := range s.Load {
		load.add(s.Names[l.Product].ID, s.Names[l.Product].String(), count(l.Cases), l.Why().English)
	}
	load.print(w, "")
	printExpiring(w, s)
	return nil
}

func printExpiring(w io.Writer, s *hub.RefillSheet) {
	if len(s.Expiring) == 0 {
		return
	}
	fmt.Fprint(w, "\nWill expire before it sells\n\n")
	rows := table{{"MACHINE", "PRODUCT", "BEST BEFORE", "UNSOLD", "WHY"}}
	for _, e := range s.Expiring {
		rows.add(s.Names[e.Machine].ID, s.Names[e.Product].String(), e.BestBefore.String(), e.Unsold.String(), e.Why().English)
	}
	rows.print(w, "")
}

func printMachine(w io.Writer, plans *hub.RefillPlans, machine string) error {
	s, err := plans.Machine(machine)
	if err != nil {
		return err
	}
	m := &s.Machines[0]
	fmt.Fprintf(w, "%s on %s\n%s\n\n", plain(s.Names[m.ID].String()), s.Day, m.Why(s.Horizon).English)
	rows := table{{"PRODUCT", "NAME", "A DAY", "STOCK", "FILL", "SAVES", "WHY"}}
	for _, c := range m.Columns {
		stock := ""
		if !c.Uncounted {
			stock = fmt.Sprintf("%s/%d", c.Stock, c.Capacity)
		}
		rows.add(s.Names[c.Product].ID, s.Names[c.Product].String(), c.Daily.String(), stock, count(c.Fill), c.Saves.String(), c.Why().English)
	}
	rows.print(w, "")
	printExpiring(w, s)
	return nil
}

func (p *place) backtestCommand() *cobra.Command {
	var until model.Date
	var weeks int
	var format string
	command := &cobra.Command{
		Use: "backtest", Short: "Score the forecast on this hub's own history, beside two baselines", Args: cobra.NoArgs,
		RunE: p.asOwner(func(cmd *cobra.Command, _ []string, owner *hub.Caller) error {
			if format != "table" && format != "csv" {
				return model.Unknown("format", format, []string{"csv", "table"})
			}
			b, err := owner.Backtest(cmd.Context(), until, weeks)
			if err != nil {
				return err
			}
			if format == "table" {
				printBacktest(cmd.OutOrStdout(), b)
				return nil
			}
			fmt.Fprintln(cmd.OutOrStdout(), "method,wape")
			for _, method := range []forecast.Method{forecast.Nayose, forecast.LastWeek, forecast.FourWeekMean} {
				fmt.Fprintf(cmd.OutOrStdout(), "%s,%.4f\n", method, b.All.WAPE(method))
			}
			return nil
		}),
	}
	flags := command.Flags()
	flags.StringVar(&format, "format", "table", "table or csv")
	flags.IntVar(&weeks, "weeks", 4, "the most weeks to score, each forecast from the days before it")
	flags.Var(dateFlag{&until}, "until", "the last day to read (default yesterday)")
	return command
}

func printBacktest(w io.Writer, b *hub.Backtest) {
	origins := make([]string, len(b.Origins))
	for i, origin := range b.Origins {
		origins[i] = origin.String()
	}
	fmt.Fprintf(w, "Sales of %s to %s. Forecast from the days before each: the weeks from %s.\n\n", b.History.From, b.History.To, strings.Join(origins, ", "))
	wape := func(s *forecast.Score, method forecast.Method) string {
		if s.Units == 0 {
			return "-"
		}
		return fmt.Sprintf("%.1f%%", 100*s.WAPE(method))
	}
	rows := table{{"METHOD", "WAPE", "BIAS", "WAPE OF DAILY REPORTS", "OF LONGER ONES"}}
	for method := range forecast.Methods {
		rows.add(method.String(), wape(&b.All, method), fmt.Sprintf("%+.1f%%", 100*b.All.Bias(method)), wape(&b.Daily, method), wape(&b.Longer, method))
	}
	rows.print(w, "")
	fmt.Fprintf(w, "\nWAPE is the absolute error over the units sold: %s in %s of one product in one machine.\n",
		count(int64(b.All.Units)), counted(b.All.Reports, "report"))
	fmt.Fprintln(w, "nayose is the median of each forecast, which suits that measure and runs low on slow sellers. Plans show its mean.")
	if b.All.SoldOut > 0 {
		fmt.Fprintf(w, "Left out for every method: %s that had sold out.\n", counted(b.All.SoldOut, "report"))
	}
	if b.Every > 1 {
		fmt.Fprintf(w, "All machines were learnt from, and one in %d was scored.\n", b.Every)
	}
	printUnmatched(w, b.Unmatched)
}
