package db

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"cairn/store"
)

const (
	foreignHint = "check --home; if it is right, restore the file from a backup or move it aside"
	busyHint    = "let it finish, or stop it, and try again"
)

var errNotSessionStore = errors.New("not a session store")

// extendedCode returns the extended result code of an error from SQLite, and 0 for any other.
func extendedCode(err error) int {
	if e, ok := errors.AsType[*sqlite.Error](err); ok {
		return e.Code()
	}
	return 0
}

// Code returns the primary result code of an error from SQLite, and 0 for any other.
func Code(err error) int { return extendedCode(err) & 0xff }

// MappingLost reports whether the -shm file was cut short while it was in use.
func MappingLost(err error) bool { return extendedCode(err) == sqlite3.SQLITE_IOERR_IN_PAGE }

// needsRollback reports whether a reader found the journal of an interrupted write. Only a writer can roll it back, and
// until then the file may be inconsistent.
func needsRollback(err error) bool { return extendedCode(err) == sqlite3.SQLITE_READONLY_ROLLBACK }

// plainError is an error from SQLite without its numeric code, which means nothing to a user.
type plainError struct{ error }

func (w plainError) Error() string {
	text, _, _ := strings.Cut(w.error.Error(), fmt.Sprintf(" (%d)", extendedCode(w.error)))
	return text
}

func (w plainError) Unwrap() error { return w.error }

// explain converts an error from SQLite to a [store.Error] with a hint. Other errors pass through.
func (db *DB) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if _, explained := errors.AsType[*store.Error](err); explained && db.Indexed() {
		return err
	}
	if needsRollback(err) {
		return store.Errorf(store.Unavailable, "a program stopped in the middle of writing %s", db.Path).
			Hintf("run `hermes sessions list`, which undoes the unfinished write, and try again")
	}
	code := Code(err)
	if errors.Is(err, errNotSessionStore) {
		code = sqlite3.SQLITE_NOTADB
	}
	if code != 0 {
		err = plainError{err}
	}
	if code != 0 && db.Indexed() {
		return store.Errorf(store.Unavailable, "the index of %s's conversations cannot be read: %w", db.Home.Agent.Name(), err).
			Hintf("try again; if it persists, delete %s, which cairn makes anew", db.Path)
	}
	switch code {
	case 0:
		return err
	case sqlite3.SQLITE_NOTADB:
		return store.Errorf(store.Damaged, "%s is not a Hermes session store", db.Path).Hintf(foreignHint)
	case sqlite3.SQLITE_CORRUPT:
		return store.Errorf(store.Damaged, "%s is damaged or cut short: %w", db.Path, err).
			Hintf("stop the agent, keep a copy of the file, then restore a backup or run `hermes sessions repair`")
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_PROTOCOL:
		return store.Errorf(store.Busy, "another program is keeping %s locked: %w", db.Path, err).Hintf(busyHint)
	case sqlite3.SQLITE_READONLY, sqlite3.SQLITE_PERM:
		return store.Errorf(store.ReadOnly, "%s cannot be written: %w", db.Path, err).
			Hintf("check the owner and permissions of the file and its folder")
	case sqlite3.SQLITE_CANTOPEN:
		return store.Errorf(store.Unavailable, "%s cannot be opened: %w", db.Path, err).
			Hintf("check the owner and permissions of the file and its folder")
	case sqlite3.SQLITE_FULL:
		return store.Errorf(store.Unavailable, "there is no room to write %s: %w", db.Path, err).
			Hintf("free some disk space and try again")
	case sqlite3.SQLITE_NOMEM:
		return store.Errorf(store.Unavailable, "there is not enough memory for this work on %s", db.Path).
			Hintf("the file is unharmed; free some memory, or raise the limit that `ulimit -v` shows, and try again")
	case sqlite3.SQLITE_IOERR:
		return store.Errorf(store.Unavailable, "%s cannot be read or written, as happens when its disk is full or failing: %w", db.Path, err).
			Hintf("check the disk and its free space, and try again")
	default:
		return store.Errorf(store.Unavailable, "%s: %w", db.Path, err).
			Hintf("try again; if it persists, check the file with `hermes doctor`")
	}
}

func (db *DB) errNoStore() error {
	return store.Errorf(store.NotFound, "there are no conversations in %s yet", db.Home.Dir).
		Hintf("talk to the agent first, or look around a sample with `cairn --demo`")
}

// NotFound returns the error for an id or title that matches no session.
func NotFound(ref string) error {
	return store.Errorf(store.NotFound, "no conversation has the id or title %q", ref).
		Hintf("find it with `cairn sessions list` or `cairn sessions search`")
}
