// Package sessions lists, reads, searches, titles and appends to the conversations in state.db, the SQLite
// file that Hermes keeps, while the agent goes on using it.
//
// Its subpackages act on a [DB] too: transfer exports and imports, prune deletes and shrinks, trash restores,
// and insights totals usage. The functions here that take a transaction are exported for them; its type is
// internal, so no other package can run SQL.
package sessions

import (
	"cairn/store"
	"cairn/store/sessions/internal/db"
)

// DB is a session store. It is safe for concurrent use. Any method may fail with Damaged, for a file that is
// truncated or is not a session store, and with Busy.
type DB struct{ *db.DB }

// Version identifies the state of the store at one moment. Compare two with ==.
type Version = db.Version

// DefaultPath returns the path of home's own session database.
func DefaultPath(home store.Home) string { return home.Path("state.db") }

// New returns the store in the database at path, with the settings of home. It opens nothing until it is
// used. A missing file reads as empty, and is picked up when it appears or is replaced.
func New(home store.Home, path string) *DB { return &DB{db.New(home, path)} }

// Watched returns the files that change when the store does.
func (db *DB) Watched() []string { return []string{db.Path, db.Path + "-wal"} }
