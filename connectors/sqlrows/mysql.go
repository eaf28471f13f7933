package sqlrows

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"database/sql"
	"encoding/hex"
	"errors"
	"fmt"
	"math/big"
	mathrand "math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-sql-driver/mysql"
)

type mySQL struct{}

func (mySQL) port() string { return "3306" }

func (mySQL) open(s *Spec, address, password string, trust *tls.Config) (*sql.DB, error) {
	config := mysql.NewConfig()
	config.Net, config.Addr, config.DBName, config.User, config.Passwd = "tcp", address, s.Database, s.User, password
	config.TLS, config.Timeout, config.Logger = trust, dialTimeout, &mysql.NopLogger{}
	// A TIMESTAMP comes in the session's zone without saying which. The other two limits cut a result short in silence.
	config.Params = map[string]string{"time_zone": "'+00:00'", "sql_select_limit": "18446744073709551615", "group_concat_max_len": "16777216"}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}

func (mySQL) quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func exact(databaseType string) bool {
	return strings.HasSuffix(databaseType, "INT") || databaseType == "DECIMAL"
}

func (mySQL) zoneless() string { return "DATETIME" }

func (mySQL) compare(column, databaseType string, overlap time.Duration) (comparison, bool) {
	c := comparison{column: column, highest: "CAST(MAX(" + column + ") AS CHAR)", timed: slices.Contains([]string{"DATE", "DATETIME", "TIMESTAMP"}, databaseType)}
	// Left as text, a number would be compared as a float.
	as := "DECIMAL(65, 30)"
	if c.timed {
		as, c.highest = "DATETIME(6)", fmt.Sprintf("CAST(LEAST(MAX(%s), NOW(6)) - INTERVAL %d MICROSECOND AS CHAR)", column, overlap.Microseconds())
	}
	c.parameter = func(int) string { return "CAST(? AS " + as + ")" }
	return c, c.timed || exact(databaseType)
}

const needsPrivilege = 1227

// transactions reads a list that the server caches. It is fresh if it has this very statement in it.
func (mySQL) transactions(ctx context.Context, conn *sql.Conn) ([]string, error) {
	if _, err := conn.ExecContext(ctx, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"); err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, "START TRANSACTION READ ONLY, WITH CONSISTENT SNAPSHOT"); err != nil {
		return nil, err
	}
	defer func() { _, _ = conn.ExecContext(ctx, "ROLLBACK") }()
	for range 25 {
		open, err := texts(conn.QueryContext(ctx, `SELECT IF(trx_query LIKE '%`+rand.Text()+`%', 'own', CONCAT(trx_mysql_thread_id, ' ', trx_started))
			FROM information_schema.innodb_trx`))
		if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == needsPrivilege {
			return nil, fmt.Errorf("%w without the privilege PROCESS; grant that, or set overlap to the longest transaction", errBlind)
		} else if err != nil {
			return nil, err
		}
		if own := slices.Index(open, "own"); own >= 0 {
			return slices.Delete(open, own, own+1), nil
		}
		time.Sleep(lookPause + mathrand.N(lookPause))
	}
	return nil, fmt.Errorf("%w, as the server's list stays stale; set overlap to the longest transaction", errBlind)
}

func (mySQL) selection() string { return alias + ".*" }

func (mySQL) encoder(columns []*sql.ColumnType) encoder {
	names, writers := make([][]byte, len(columns)), make([]func(dst, value []byte) []byte, len(columns))
	for i, column := range columns {
		names[i], writers[i] = append(appendText(nil, []byte(column.Name())), ':'), writerOf(column.DatabaseTypeName())
	}
	return func(dst []byte, values []sql.RawBytes) []byte {
		dst = append(dst, '{')
		for i, value := range values {
			if dst = append(dst, names[i]...); value == nil {
				dst = append(dst, "null"...)
			} else {
				dst = writers[i](dst, value)
			}
			dst = append(dst, ',')
		}
		dst[len(dst)-1] = '}'
		return dst
	}
}

func writerOf(databaseType string) func(dst, value []byte) []byte {
	switch {
	case exact(databaseType), databaseType == "FLOAT", databaseType == "DOUBLE", databaseType == "YEAR":
		return func(dst, value []byte) []byte {
			// ZEROFILL pads a DECIMAL, which JSON forbids.
			for len(value) > 1 && value[0] == '0' && value[1] != '.' {
				value = value[1:]
			}
			return append(dst, value...)
		}
	case databaseType == "BIT":
		return func(dst, value []byte) []byte { return new(big.Int).SetBytes(value).Append(dst, 10) }
	case databaseType == "JSON":
		return appendJSON
	case databaseType == "TIMESTAMP":
		return func(dst, value []byte) []byte {
			if dst = append(append(dst, '"'), value...); value[0] != '0' {
				dst = append(dst, 'Z')
			}
			return append(dst, '"')
		}
	case strings.HasSuffix(databaseType, "BLOB"), strings.HasSuffix(databaseType, "BINARY"), databaseType == "GEOMETRY":
		return func(dst, value []byte) []byte { return append(hex.AppendEncode(append(dst, `"\\x`...), value), '"') }
	}
	return appendText
}

// appendText writes U+FFFD for bytes that are not UTF-8, at which a feed quarantines the row.
func appendText(dst, value []byte) []byte {
	dst, _ = jsontext.AppendQuote(dst, value)
	return dst
}

func (mySQL) redact(err error) error {
	// These classes are about connections, sign-in, names and rights.
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && !strings.Contains("08 28 3D 42", string(refusal.SQLState[:2])) {
		return fmt.Errorf("the query failed with error %d, whose message can quote a row", refusal.Number)
	}
	return err
}
