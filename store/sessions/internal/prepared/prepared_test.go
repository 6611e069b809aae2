package prepared

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"

	"modernc.org/sqlite"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestKeptStatementsNestHoldNoLockAndFollowTheSchema(t *testing.T) {
	c, err := sqlite.NewConnector(filepath.Join(t.TempDir(), "db"))
	must(t, err)
	reader, writer := sql.OpenDB(Connector(c)), sql.OpenDB(c)
	defer writer.Close()
	write := func(query string) {
		_, err := writer.ExecContext(t.Context(), query) // fails at once if the reader holds a lock
		must(t, err)
	}
	session, err := reader.Conn(t.Context())
	must(t, err)
	const query = "SELECT n FROM t WHERE n > ? ORDER BY rowid"
	first := func(query string, after int) (n int) {
		must(t, session.QueryRowContext(t.Context(), query, after).Scan(&n))
		return n
	}

	write("CREATE TABLE t (n); INSERT INTO t VALUES (1), (2), (3)")
	first(query, 0)
	outer, err := session.QueryContext(t.Context(), query, 0)
	must(t, err)
	defer outer.Close()
	got := ""
	for outer.Next() {
		var n int
		must(t, outer.Scan(&n))
		got += fmt.Sprint(n, first(query, 1), ";")
	}
	must(t, outer.Err())
	first(query, 0) // leaves rows unread
	write("DROP TABLE t; CREATE TABLE t (other, n); INSERT INTO t VALUES (0, 7)")
	if got += fmt.Sprint(first(query, 0)); got != "1 2;2 2;3 2;7" {
		t.Errorf("got %s", got)
	}

	for i := range 2 * most {
		first(fmt.Sprint(query, " LIMIT ", i+1), 0)
	}
	must(t, session.Raw(func(c any) error {
		if kept := len(c.(*conn).idle); kept != most {
			t.Errorf("%d statements are kept", kept)
		}
		return nil
	}))
	must(t, session.Close())
	must(t, reader.Close())
}
