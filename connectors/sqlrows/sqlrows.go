// Package sqlrows streams the rows of a query on PostgreSQL or MySQL as JSON objects.
package sqlrows

import (
	"cmp"
	"context"
	"crypto/tls"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/nayose-mdm/nayose/connectors"
	"github.com/nayose-mdm/nayose/connectors/endpoint"
	"github.com/nayose-mdm/nayose/domain/model"
)

// Spec is a query on another system's database. It runs in a read-only transaction.
type Spec struct {
	// postgres, or mysql, which is also for MariaDB.
	Driver string `yaml:"driver"`
	// The server's name, with :PORT unless that is the usual one.
	Host string `yaml:"host"`
	// The database.
	Database string `yaml:"database"`
	// The name to sign in with.
	User string `yaml:"user"`
	// Its password.
	Password *connectors.Secret `yaml:"password,omitempty"`
	// Whom to trust, and a client certificate. TLS is used without this too, unless the server is on loopback.
	TLS *connectors.TLS `yaml:"tls,omitempty"`
	// Turns TLS off beyond loopback, so that all that is sent travels unencrypted.
	Plaintext bool `yaml:"plaintext,omitempty"`
	// One SELECT, with no parameters. Its columns are the feed's fields.
	Query string `yaml:"query"`
	// A column of the query, a time or a number, that rises whenever a row is written. Left out, each pull reads every row.
	Watermark string `yaml:"watermark,omitempty"`
	// How late a row may show for a reason other than an open transaction, such as a writer's slow clock or a replica's lag. Unless set, 10m for a time, 70m for one with no zone, and 0s for a number.
	Overlap string `yaml:"overlap,omitempty"`
	// How long one pull may take. 1h unless set.
	Timeout string `yaml:"timeout,omitempty"`
}

// A dialect is what differs between servers.
type dialect interface {
	port() string
	open(s *Spec, address, password string, trust *tls.Config) (*sql.DB, error)
	quote(name string) string
	// compare returns how to work with a watermark of a type, if it can be one.
	compare(column, databaseType string, overlap time.Duration) (comparison, bool)
	// zoneless names the type of a time that has no zone.
	zoneless() string
	// transactions names those of other sessions that are open. It fails with errBlind if it cannot see them all.
	transactions(ctx context.Context, conn *sql.Conn) ([]string, error)
	// selection is what to select from the query for an encoder.
	selection() string
	encoder(columns []*sql.ColumnType) encoder
	// redact takes from an error what it may quote of a row.
	redact(err error) error
}

// An encoder appends a row as one JSON object with no line end.
type encoder func(dst []byte, values []sql.RawBytes) []byte

var dialects = map[string]dialect{"postgres": postgres{}, "mysql": mySQL{}}

// alias names the query's result.
const alias = "nayose_rows"

const dialTimeout = 30 * time.Second

// Check finds what is wrong without reading a secret or a file.
func (s *Spec) Check() error {
	switch {
	case dialects[s.Driver] == nil:
		return model.At(model.Unknown("driver", s.Driver, []string{"mysql", "postgres"}), "driver")
	case slices.Contains([]string{s.Host, s.Database, s.User, s.Query}, ""):
		return errors.New("it needs a host, a database, a user and a query")
	case s.Plaintext && s.TLS != nil:
		return errors.New("it has both tls and plaintext; keep one")
	case s.Overlap != "" && s.Watermark == "":
		return model.At(errors.New("it is for a pull that has a watermark"), "overlap")
	}
	_, err1 := connectors.Duration(s.Overlap, 0)
	_, err2 := connectors.Duration(s.Timeout, 0)
	return cmp.Or(model.At(err1, "overlap"), model.At(err2, "timeout"))
}

var finalSemicolon = regexp.MustCompile(`;\s*$`)

// from returns the clause that reads the query. The line end closes a comment.
func (s *Spec) from() string {
	return " FROM (" + finalSemicolon.ReplaceAllString(s.Query, "") + "\n) AS " + alias
}

func (s *Spec) connect() (*sql.DB, error) {
	d := dialects[s.Driver]
	host, port, err := net.SplitHostPort(s.Host)
	if err != nil {
		host, port = strings.Trim(s.Host, "[]"), d.port()
	}
	password, err1 := s.Password.Read()
	trust, err2 := s.TLS.Config()
	if err := errors.Join(err1, err2); err != nil {
		return nil, err
	}
	if trust.ServerName = host; s.Plaintext || s.TLS == nil && endpoint.Loopback(host) {
		trust = nil
	}
	return d.open(s, net.JoinHostPort(host, port), password, trust)
}

// Rows are those of one run of a query, as of one moment.
type Rows struct {
	// Mark is where the next run starts, once all these rows are safe.
	Mark Mark

	db     *sql.DB
	cancel context.CancelFunc
	ctx    context.Context
	rows   *sql.Rows
	encode encoder
	values []sql.RawBytes
	fields []any
	row    []byte
}

// Read runs the query, from a mark if it has a watermark. The zero mark is before all rows.
func (s *Spec) Read(ctx context.Context, from Mark) (_ *Rows, err error) {
	r := &Rows{}
	if r.db, err = s.connect(); err != nil {
		return nil, err
	}
	timeout, _ := connectors.Duration(s.Timeout, time.Hour) // It has been checked.
	r.ctx, r.cancel = context.WithTimeoutCause(ctx, timeout, fmt.Errorf("the query took more than %s; make it faster, or raise timeout", timeout))
	if err := r.start(s, from); err != nil {
		defer r.Close()
		return nil, cmp.Or(context.Cause(r.ctx), err)
	}
	return r, nil
}

func (r *Rows) start(s *Spec, from Mark) error {
	d, again, where, arguments := dialects[s.Driver], "1", "", []any(nil)
	if s.Watermark != "" {
		c, err := r.advance(s, from)
		if err != nil {
			return err
		}
		if r.Mark.Floor != "" {
			arguments = append(arguments, r.Mark.Floor)
			again = "CASE WHEN " + c.reaches(len(arguments)) + " THEN 1 ELSE 0 END"
		}
		if from.Floor != "" {
			arguments = append(arguments, from.Floor)
			where = " WHERE " + c.reaches(len(arguments))
		}
	}
	tx, err := r.db.BeginTx(r.ctx, readOnly)
	if err != nil {
		return err
	}
	// Only for a prepared statement does MySQL send every digit of a FLOAT.
	statement, err := tx.PrepareContext(r.ctx, "SELECT "+d.selection()+", "+again+s.from()+where)
	if err != nil {
		return err
	}
	if r.rows, err = statement.QueryContext(r.ctx, arguments...); err != nil { //nolint:rowserrcheck // They are checked as they are read.
		return err
	}
	columns, err := r.rows.ColumnTypes()
	if err != nil {
		return err
	}
	r.encode, r.values = d.encoder(columns[:len(columns)-1]), make([]sql.RawBytes, len(columns))
	for i := range r.values {
		r.fields = append(r.fields, &r.values[i])
	}
	return nil
}

var readOnly = &sql.TxOptions{ReadOnly: true, Isolation: sql.LevelRepeatableRead}

// Next returns a row as a line, which is valid until the following call, and whether the run from Mark reads it again.
// The row is nil, with no error, only once the server has said that there are no more.
func (r *Rows) Next() (row []byte, again bool, err error) {
	if !r.rows.Next() {
		return nil, false, cmp.Or(context.Cause(r.ctx), r.rows.Err())
	}
	if err := r.rows.Scan(r.fields...); err != nil {
		return nil, false, err
	}
	last := len(r.values) - 1
	r.row = append(r.encode(r.row[:0], r.values[:last]), '\n')
	return r.row, string(r.values[last]) == "1", nil
}

// Close ends the transaction, without waiting for rows that have not been read.
func (r *Rows) Close() {
	if r.cancel(); r.rows != nil {
		_ = r.rows.Close()
	}
	_ = r.db.Close()
}

// Redact takes from an error what it may quote of a row.
func (s *Spec) Redact(err error) error { return dialects[s.Driver].redact(err) }

func texts(rows *sql.Rows, err error) ([]string, error) {
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	var all []string
	for rows.Next() {
		var text string
		if err := rows.Scan(&text); err != nil {
			return nil, err
		}
		all = append(all, text)
	}
	return all, rows.Err()
}
