package logs

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"log/slog"
	"net/url"
	"strings"
	"testing"

	_ "github.com/jackc/pgx/v5/stdlib" // The driver.

	"github.com/nayose-mdm/nayose/testenv"
)

func TestRedact(t *testing.T) {
	for text, want := range map[string]string{
		`Post "https://sap:hunter2@sap.example.com/idoc": EOF`:      `Post "https://sap:xxxxx@sap.example.com/idoc": EOF`,
		`postgres://nayose:a/b@c@db/hub is away`:                    `postgres://nayose:xxxxx@db/hub is away`,
		`host=db password='a \' b' user=nayose`:                     `host=db password=xxxxx user=nayose`,
		`Get "https://s3/b?X-Amz-Signature=abc&x=1": EOF`:           `Get "https://s3/b?X-Amz-Signature=xxxxx&x=1": EOF`,
		`http://trino:8080?accessToken=abc`:                         `http://trino:8080?accessToken=xxxxx`,
		`Authorization: Basic YTpi was refused`:                     `Authorization: Basic xxxxx was refused`,
		`nys_ABCDEFGHIJKLMNOPQRSTUVWXYZ and eyJh.eyJz.c2ln`:         `nys_xxxxx and xxxxx`,
		`Could not convert string '090-1234' to INT32`:              `Could not convert string 'xxxxx' to INT32`,
		`http://127.0.0.1:8080/a: the bearer token of a@b has gone`: `http://127.0.0.1:8080/a: the bearer token of a@b has gone`,
	} {
		if got := Redact(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestWhatPostgreSQLsDriverQuotes(t *testing.T) {
	server := testenv.Variable(t, "NAYOSE_TEST_DATABASE")
	for _, c := range []struct{ database, query string }{
		{server, "SELECT $1::text::bigint"},
		{server, "SELECT $1::text::date"},
		{server, "SELECT $1::text"},
		{"host=127.0.0.1 password=two hunter2", "SELECT $1"},
	} {
		db, err := sql.Open("pgx", c.database)
		if err == nil {
			err = db.QueryRow(c.query, "hunter2").Scan(new(int64))
			db.Close()
		}
		if err == nil || strings.Contains(Redact(err.Error()), "hunter2") {
			t.Errorf("%s gives %v", c.query, err)
		}
	}
}

func TestEveryPartOfALineIsRedacted(t *testing.T) {
	const address = "https://a:hunter2@b"
	for _, json := range []bool{false, true} {
		var out bytes.Buffer
		log := slog.New(Handler(&out, json, slog.LevelInfo, func(context.Context) string { return "r-1" }))
		log.Debug("unseen")
		log.With("with", address).Info(address, "error", errors.New(address), "url", &url.URL{Scheme: "https", User: url.UserPassword("a", "hunter2"), Host: "b"})
		if line := out.String(); strings.Count(line, "a:xxxxx@b") != 4 || !strings.Contains(line, "r-1") || strings.Contains(line, "unseen") {
			t.Errorf("the log has %s", line)
		}
	}
}
