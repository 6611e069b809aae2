package reliability

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"
)

// checkIntegrity has SQLite verify the pages, the foreign keys and both search indexes.
func checkIntegrity(t *testing.T, db *sql.DB) {
	t.Helper()
	if faults := column(t, db, "PRAGMA integrity_check"); !slices.Equal(faults, []string{"ok"}) {
		t.Errorf("integrity_check: %q", faults)
	}
	if tables := column(t, db, `SELECT "table" FROM pragma_foreign_key_check`); len(tables) > 0 {
		t.Errorf("foreign keys are broken in %q", tables)
	}
	for _, index := range []string{"messages_fts", "messages_fts_trigram"} {
		if _, err := db.ExecContext(t.Context(), fmt.Sprintf("INSERT INTO %[1]s(%[1]s, rank) VALUES ('integrity-check', 1)", index)); err != nil {
			t.Errorf("%s: %v", index, err)
		}
	}
}

// column returns the answer to a query that selects one text.
func column(t *testing.T, db *sql.DB, query string) (texts []string) {
	t.Helper()
	rows, err := db.QueryContext(t.Context(), query)
	must(t, err)
	defer rows.Close()
	for rows.Next() {
		var text string
		must(t, rows.Scan(&text))
		texts = append(texts, text)
	}
	must(t, rows.Err())
	return texts
}
