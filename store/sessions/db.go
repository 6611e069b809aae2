// Package sessions lists, reads, searches, titles and appends to the conversations in state.db, the SQLite
// file that Hermes keeps, while the agent goes on using it. For an agent that keeps transcripts, it reads
// the file of package index in the same way, and changes nothing.
//
// Its subpackages act on a [DB] too: transfer exports and imports, prune deletes and shrinks, trash restores,
// and insights totals usage. The functions here that take a transaction are exported for them; its type is
// internal, so no other package can run SQL.
package sessions

import (
	"errors"

	"cairn/store"
	"cairn/store/sessions/index"
	"cairn/store/sessions/internal/db"
	"cairn/store/transcript"
)

// DB is a session store. It is safe for concurrent use. Any method may fail with Damaged, for a file that is
// truncated or is not a session store, and with Busy.
type DB struct {
	*db.DB
	follower *follower // nil unless the store is an index
}

// Version identifies the state of the store at one moment. Compare two with ==.
type Version = db.Version

// DefaultPath returns the path of home's own session database.
func DefaultPath(home store.Home) string { return home.Path("state.db") }

// New returns the store in the database at path, with the settings of home. It opens nothing until it is
// used. A missing file reads as empty, and is picked up when it appears or is replaced.
func New(home store.Home, path string) *DB { return &DB{DB: db.New(home, path)} }

// Open returns the conversations of home: its own database or, if its agent keeps transcripts, the index of those.
// It touches no file until the first read, which waits for an index to be up to date.
func Open(home store.Home) *DB {
	agent, ok := home.Agent.(transcript.Agent)
	if !ok {
		return New(home, DefaultPath(home))
	}
	f := &follower{index: index.New(home, agent), name: home.Agent.Name()}
	sdb := New(home, f.index.Path())
	sdb.follower, sdb.Index = f, f
	return sdb
}

// Close releases the store, which must not be used afterwards. It may first have to erase deleted conversations from an index.
func (sdb *DB) Close() error {
	f := sdb.follower
	if f == nil {
		return sdb.DB.Close()
	}
	if f.stop != nil {
		f.stop()
	}
	err := sdb.DB.Close() // first, since a reader would keep the old pages in the file
	f.syncing.Lock()
	defer f.syncing.Unlock()
	if f.erase != nil {
		err, f.erase = errors.Join(err, f.erase()), nil
	}
	return err
}

// Watched returns the files that change when the store does.
func (sdb *DB) Watched() []string { return []string{sdb.Path, sdb.Path + "-wal"} }
