package store

import (
	"database/sql/driver"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// Away reports whether an error is that of a database which cannot be reached, is restarting or takes no more clients.
func Away(err error) bool {
	if said, is := errors.AsType[*pgconn.PgError](err); is {
		// Beside the classes of connections and of shutdowns: too many clients, and a primary that has become a standby.
		return strings.HasPrefix(said.Code, "08") || strings.HasPrefix(said.Code, "57P") || said.Code == "53300" || said.Code == "25006"
	}
	return errors.As(err, new(*pgconn.ConnectError)) || errors.As(err, new(*net.OpError)) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, pgconn.ErrConnClosed) || errors.Is(err, io.ErrUnexpectedEOF)
}
