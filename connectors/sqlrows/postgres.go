package sqlrows

import (
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

type postgres struct{}

func (postgres) port() string { return "5432" }

func (postgres) open(s *Spec, address, password string, trust *tls.Config) (*sql.DB, error) {
	config, err := pgx.ParseConfig((&url.URL{Scheme: "postgres", Host: address, RawQuery: "sslmode=disable"}).String())
	if err != nil {
		return nil, err
	}
	// Each is set, since the environment's settings are for the hub's own database.
	config.Database, config.User, config.Password, config.TLSConfig = s.Database, s.User, password, trust
	config.ConnectTimeout, config.ValidateConnect = dialTimeout, nil
	config.RuntimeParams = map[string]string{"application_name": "nayose", "client_encoding": "UTF8", "DateStyle": "ISO", "extra_float_digits": "3"}
	return stdlib.OpenDB(*config), nil
}

func (postgres) quote(name string) string { return pgx.Identifier{name}.Sanitize() }

func (postgres) zoneless() string { return "TIMESTAMP" }

func (postgres) compare(column, databaseType string, overlap time.Duration) (comparison, bool) {
	c, now := comparison{column: column, highest: "max(" + column + ")::text"}, ""
	switch databaseType {
	case "INT2", "INT4", "INT8", "NUMERIC":
	case "TIMESTAMPTZ":
		now = "now()"
	case "TIMESTAMP", "DATE":
		now, databaseType = "localtimestamp", "TIMESTAMP"
	default:
		return c, false
	}
	if c.timed = now != ""; c.timed {
		c.highest = fmt.Sprintf("CASE WHEN max(%s) IS NOT NULL THEN (least(max(%[1]s), %s) - interval '%d microseconds')::text END", column, now, overlap.Microseconds())
	}
	c.parameter = func(n int) string { return fmt.Sprintf("$%d::text::%s", n, databaseType) }
	return c, true
}

// transactions reads locks, which any user may. A transaction holds one on its virtual ID from its start, when now() is
// fixed, whereas it has a real ID only from its first write.
func (postgres) transactions(ctx context.Context, conn *sql.Conn) ([]string, error) {
	var standby bool
	if err := conn.QueryRowContext(ctx, "SELECT pg_is_in_recovery()").Scan(&standby); err != nil {
		return nil, err
	} else if standby {
		return nil, fmt.Errorf("%w on a standby; read the primary, or set overlap to its longest transaction and the lag", errBlind)
	}
	return texts(conn.QueryContext(ctx, `
		SELECT virtualxid FROM pg_locks JOIN pg_stat_activity USING (pid)
		WHERE locktype = 'virtualxid' AND mode = 'ExclusiveLock' AND pid <> pg_backend_pid() AND datname = current_database() AND usesysid IS NOT NULL
		UNION ALL SELECT transaction::text FROM pg_prepared_xacts WHERE database = current_database()`))
}

func (postgres) selection() string { return "row_to_json(" + alias + ".*)::text" }

func (postgres) encoder([]*sql.ColumnType) encoder {
	return func(dst []byte, values []sql.RawBytes) []byte { return appendJSON(dst, values[0]) }
}

// appendJSON appends JSON on one line. A line end can stand only between its tokens.
func appendJSON(dst, text []byte) []byte {
	start := len(dst)
	dst = append(dst, text...)
	for i, b := range dst[start:] {
		if b == '\n' || b == '\r' {
			dst[start+i] = ' '
		}
	}
	return dst
}

func (postgres) redact(err error) error {
	// These classes are about connections, sign-in, names, rights and resources.
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && !strings.Contains("08 28 3D 42 53 57", refusal.Code[:min(2, len(refusal.Code))]) {
		return fmt.Errorf("the query failed with SQLSTATE %s; the server's log has the message, which can quote a row", refusal.Code)
	}
	return err
}
