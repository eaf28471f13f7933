// Package logs writes a process's log as text or JSON, with the ID of the request at hand and with no secrets.
package logs

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"regexp"
)

// Handler returns a handler of the lines from a level up. requestID returns that of a context, or nothing.
func Handler(out io.Writer, json bool, level slog.Level, requestID func(context.Context) string) slog.Handler {
	options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if err, is := a.Value.Any().(error); is {
			a.Value = slog.StringValue(Redact(err.Error()))
		} else if a.Value.Kind() == slog.KindString {
			a.Value = slog.StringValue(Redact(a.Value.String()))
		} else if stringer, is := a.Value.Any().(fmt.Stringer); is && a.Value.Kind() == slog.KindAny && a.Key != slog.LevelKey {
			a.Value = slog.StringValue(Redact(stringer.String()))
		}
		return a
	}}
	if json {
		return identifying{slog.NewJSONHandler(out, options), requestID}
	}
	return identifying{slog.NewTextHandler(out, options), requestID}
}

type identifying struct {
	slog.Handler
	requestID func(context.Context) string
}

func (h identifying) Handle(ctx context.Context, r slog.Record) error {
	if id := h.requestID(ctx); id != "" {
		r = r.Clone()
		r.AddAttrs(slog.String("request", id))
	}
	return h.Handler.Handle(ctx, r)
}

func (h identifying) WithAttrs(attrs []slog.Attr) slog.Handler {
	return identifying{h.Handler.WithAttrs(attrs), h.requestID}
}

func (h identifying) WithGroup(name string) slog.Handler {
	return identifying{h.Handler.WithGroup(name), h.requestID}
}

// Errors returns a logger for a library, of which only errors reach the default logger as it is now.
func Errors() *slog.Logger { return slog.New(errorsOnly{slog.Default().Handler()}) }

type errorsOnly struct{ slog.Handler }

func (errorsOnly) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelError }

func (h errorsOnly) WithAttrs(attrs []slog.Attr) slog.Handler {
	return errorsOnly{h.Handler.WithAttrs(attrs)}
}

func (h errorsOnly) WithGroup(name string) slog.Handler { return errorsOnly{h.Handler.WithGroup(name)} }

// Each of these matches what must not be logged, between two groups that may.
var sensitive = []*regexp.Regexp{
	// Credentials in a URL, a connection string and a header, and the hub's own tokens and JWTs.
	regexp.MustCompile(`(://[^\s:/@]*:)[^\s"]+(@)`),
	regexp.MustCompile(`(?i)((?:password|passwd|pwd|secret|token|signature|credential|[?&]sig|[?&](?:api_?)?key)=)(?:'(?:[^'\\]|\\.)*'|[^\s&"]+)()`),
	regexp.MustCompile(`(?i)(authorization"?[:=] ?\[?"?(?:bearer|basic) )[\w.~+/=-]+()`),
	regexp.MustCompile(`(nys_)[A-Z2-7]{20,}()`),
	regexp.MustCompile(`()\beyJ[\w-]+\.[\w-]+\.[\w-]*()`),
	// What the drivers of PostgreSQL, MySQL, DuckDB and Trino, and database/sql, quote of settings and values.
	regexp.MustCompile("(?s)(cannot parse `).*(`)"),
	regexp.MustCompile(`(?s)((?:invalid input syntax for type [\w ]+|value out of range): ").*(")`),
	regexp.MustCompile(`(?s)(unable to encode ).*( into \w+ format)`),
	regexp.MustCompile(`(?s)((?:Could not convert string|Cannot cast|Duplicate entry|Incorrect \w+ value:) ['"]).*(['"])`),
	regexp.MustCompile(`(?s)(converting driver\.Value type \S+ \(").*("\))`),
}

// Redact removes the secrets and values that other programs' errors are known to quote. The hub's own errors quote none.
func Redact(text string) string {
	for _, pattern := range sensitive {
		text = pattern.ReplaceAllString(text, "${1}xxxxx${2}")
	}
	return text
}
