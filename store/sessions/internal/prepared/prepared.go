// Package prepared makes database connections keep their queries compiled. SQLite takes longer to
// compile most of a search's queries than to run them, and [database/sql] can share a statement
// between transactions only by preparing it on a further connection.
package prepared

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
)

// most is how many idle statements a connection keeps.
const most = 96

// Connector returns c with connections that reuse the statement of a query that they have run before.
// An idle statement holds no lock, and SQLite compiles it anew if the schema changes.
func Connector(c driver.Connector) driver.Connector { return connector{c} }

type connector struct{ driver.Connector }

// fullConn is all that [database/sql] uses of SQLite's connections.
type fullConn interface {
	driver.Conn
	driver.ConnBeginTx
	driver.ConnPrepareContext
	driver.ExecerContext
	driver.SessionResetter
	driver.Validator
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	plain, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	full, ok := plain.(fullConn)
	if !ok {
		return nil, errors.Join(fmt.Errorf("%T cannot keep statements", plain), plain.Close())
	}
	return &conn{full, map[string]driver.Stmt{}}, nil
}

// conn needs no lock, since database/sql holds one around every call on it and on its rows.
type conn struct {
	fullConn
	idle map[string]driver.Stmt // by their SQL; one that is running is not here, so queries can nest
}

func (c *conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (_ driver.Rows, err error) {
	stmt, ok := c.idle[query]
	if ok {
		delete(c.idle, query)
	} else if stmt, err = c.PrepareContext(ctx, query); err != nil {
		return nil, err
	}
	result, err := stmt.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err != nil {
		_ = stmt.Close() // the first failure is the one to report
		return nil, err
	}
	return &rows{result, c, query, stmt}, nil
}

// keep makes a statement idle, in place of any other if there is no room.
func (c *conn) keep(query string, stmt driver.Stmt) error {
	if _, has := c.idle[query]; has {
		return stmt.Close()
	}
	var err error
	for other, old := range c.idle {
		if len(c.idle) < most {
			break
		}
		delete(c.idle, other)
		err = old.Close()
	}
	c.idle[query] = stmt
	return err
}

func (c *conn) Close() error {
	var errs []error
	for _, stmt := range c.idle {
		errs = append(errs, stmt.Close())
	}
	clear(c.idle)
	return errors.Join(append(errs, c.fullConn.Close())...)
}

type rows struct {
	driver.Rows
	conn  *conn
	query string
	stmt  driver.Stmt
}

func (r *rows) Close() error {
	if err := r.Rows.Close(); err != nil {
		_ = r.stmt.Close() // the first failure is the one to report
		return err
	}
	return r.conn.keep(r.query, r.stmt)
}
