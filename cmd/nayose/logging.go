package main

import (
	"cmp"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"github.com/nayose-mdm/nayose/api/shape"
	"github.com/nayose-mdm/nayose/internal/logs"
)

// logging is what the flags say of the log.
type logging struct{ format, level string }

// addTo gives a command, and all under it, the flags and the log that they ask for.
func (l *logging) addTo(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.StringVar(&l.format, "log-format", "", "text or json (default $NAYOSE_LOG_FORMAT, or else text)")
	flags.StringVar(&l.level, "log-level", "", "debug, info, warn or error (default $NAYOSE_LOG_LEVEL, or else info for serve and warn for the rest)")
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		// Other commands print their own results.
		level := slog.LevelWarn
		if cmd.Name() == "serve" {
			level = slog.LevelInfo
		}
		if name := cmp.Or(l.level, os.Getenv("NAYOSE_LOG_LEVEL")); name != "" && level.UnmarshalText([]byte(name)) != nil {
			return fmt.Errorf("there is no log level %q; give debug, info, warn or error", name)
		}
		if l.format = cmp.Or(l.format, os.Getenv("NAYOSE_LOG_FORMAT"), "text"); l.format != "text" && !l.json() {
			return fmt.Errorf("there is no log format %q; give text or json", l.format)
		}
		slog.SetDefault(slog.New(logs.Handler(os.Stderr, l.json(), level, shape.RequestID)))
		return nil
	}
}

func (l *logging) json() bool { return l.format == "json" }

// complain tells why a command failed.
func (l *logging) complain(err error) {
	if l.json() {
		slog.Error("failed", "error", err)
	} else {
		fmt.Fprintln(os.Stderr, "nayose:", plain(logs.Redact(err.Error())))
	}
}
