package ledger

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"strings"
	"time"

	client "github.com/trinodb/trino-go-client/trino"

	"github.com/nayose-mdm/nayose/internal/blob"
)

// ErrTrino is in the error of a query that Trino could not be asked, or that it failed for a cause outside the query.
var ErrTrino = errors.New("no answer from Trino")

// A trino is a cluster with a Hive catalog that reaches the ledger's bucket. It holds nothing that cannot be made again.
type trino struct {
	db *sql.DB
	// schema is its name, which need not exist.
	schema string
}

// UseTrino has sessions run on the cluster at a URL of the Trino driver's. It must come before any, and asks nothing yet.
func (l *Ledger) UseTrino(address string) error {
	if l.blobs.Bucket() == "" {
		return errors.New("a Trino reads the ledger from a bucket, so --trino needs --blobs")
	}
	// No error quotes the URL, which may hold a password.
	malformed := errors.New("the URL of Trino must be like https://USER@HOST:PORT?catalog=hive&schema=nayose, with a password only over https")
	if at, err := url.Parse(address); err != nil || at.Host == "" || at.User.Username() == "" || at.Scheme != "http" && at.Scheme != "https" {
		return malformed
	}
	config, err := client.ParseDSN(address)
	if err != nil || config.Catalog == "" {
		return malformed
	}
	config.Schema, config.Source = strings.ToLower(cmp.Or(config.Schema, "nayose")), cmp.Or(config.Source, "nayose")
	// A caller is better told to come back than kept waiting for minutes.
	config.TimeZone, config.RequestRetryTimeout = "UTC", cmp.Or(config.RequestRetryTimeout, new(10*time.Second))
	connector, err := client.NewConnector(config)
	if err != nil {
		return malformed
	}
	l.trino = &trino{sql.OpenDB(connector), config.Schema}
	return nil
}

// refusal returns Trino's name for why it failed a query, such as TABLE_NOT_FOUND, or nothing.
func refusal(err error) string {
	if said, is := errors.AsType[*client.ErrTrino](err); is {
		return said.ErrorName
	}
	return ""
}

// ask runs SQL that holds no mark.
func (t *trino) ask(ctx context.Context, query string, scan func(*sql.Rows) error) error {
	rows, err := t.db.QueryContext(ctx, query)
	return scanAll(rows, err, scan, func(err error) error {
		if said, is := errors.AsType[*client.ErrTrino](err); ctx.Err() != nil || is && said.ErrorType == "USER_ERROR" {
			return fmt.Errorf("reading the ledger on Trino: %w", cmp.Or(ctx.Err(), err))
		}
		return fmt.Errorf("%w: %w", ErrTrino, err)
	})
}

func (t *trino) run(ctx context.Context, statement string) error {
	return t.ask(ctx, statement, func(*sql.Rows) error { return nil })
}

// create runs a statement that makes a table, and first makes the schema if that is missing.
func (t *trino) create(ctx context.Context, statement string) error {
	err := t.run(ctx, statement)
	if name := refusal(err); name != "SCHEMA_NOT_FOUND" && name != "NOT_FOUND" {
		return err
	}
	// Of two replicas that make it at once, one may fail to.
	schemaErr := t.run(ctx, "CREATE SCHEMA IF NOT EXISTS "+Column(t.schema))
	if err = t.run(ctx, statement); err != nil {
		return errors.Join(schemaErr, err)
	}
	return nil
}

// A trinoSession keeps its own tables in the bucket, where the sweep finds those of a process that was killed.
type trinoSession struct {
	*trino
	ctx   context.Context
	local *duckSession
	// relations has the SQL of each list of files that Trino has been seen to find.
	relations map[string]string
	// kept are the tables, and sent the keys of the files, that end with the session.
	kept, sent []string
}

func (s *trinoSession) each(query string, scan func(*sql.Rows) error) error {
	query, err := spell(query, trinoMark, s.files)
	if err != nil {
		return err
	}
	return s.ask(s.ctx, query, scan)
}

func (s *trinoSession) stream(query string, scan func(*sql.Rows) error) error {
	return s.each(query, scan)
}

// table sends rows as a Parquet file, since a statement has room for few.
func (s *trinoSession) table(columns string, rows iter.Seq[[]any]) (string, error) {
	table, err := s.local.table(columns, rows)
	if err != nil {
		return "", err
	}
	key := derivedKey(rand.Text())
	s.sent = append(s.sent, key)
	_, err = s.local.save("SELECT * FROM "+table, key)
	return files(key), cmp.Or(err, s.local.run("DROP TABLE "+table))
}

// keptPrefix starts the name of a session's table. The time of its making follows.
const keptPrefix = "kept_"

func keptFolder(table string) string { return "ledger/kept/" + table }

func (s *trinoSession) keep(query string) (string, error) {
	query, err := spell(query, trinoMark, s.files)
	if err != nil {
		return "", err
	}
	name := fmt.Sprintf("%s%d_%s", keptPrefix, time.Now().Unix(), strings.ToLower(rand.Text()))
	s.kept = append(s.kept, name)
	return name, s.create(s.ctx, fmt.Sprintf("CREATE TABLE %s WITH (format = 'PARQUET', external_location = %s) AS %s",
		name, Literal(s.local.blobs.Path(keptFolder(name))), query))
}

// close leaves to the sweep what it cannot remove soon.
func (s *trinoSession) close() {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), 10*time.Second)
	defer cancel()
	blobs := s.local.blobs
	for _, table := range s.kept {
		_ = s.run(ctx, "DROP TABLE IF EXISTS "+table)
		_ = blobs.List(ctx, keptFolder(table), func(e blob.Entry) error {
			s.sent = append(s.sent, e.Key)
			return nil
		})
	}
	for _, key := range s.sent {
		blobs.Remove(key)
	}
	s.local.close()
}

// dropAbandoned drops the tables of sessions that were never closed.
func (t *trino) dropAbandoned(ctx context.Context) error {
	var abandoned []string
	err := t.ask(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = "+Literal(t.schema), func(rows *sql.Rows) error {
		var name string
		var made int64
		err := rows.Scan(&name)
		if n, _ := fmt.Sscanf(name, keptPrefix+"%d", &made); n == 1 && time.Since(time.Unix(made, 0)) > maxSession {
			abandoned = append(abandoned, name)
		}
		return err
	})
	for _, name := range abandoned {
		err = cmp.Or(err, t.run(ctx, "DROP TABLE IF EXISTS "+Column(name)))
	}
	return err
}
