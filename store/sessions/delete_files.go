package sessions

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// removeTranscripts removes the files that the agent keeps in sessions/ for deleted sessions, except
// the file at keep, and returns a warning for each that stays. It matches the names in the folder
// against the ids, so no id is ever made into a path.
func (db *DB) removeTranscripts(ctx context.Context, ids []string, keep string) (warnings []string) {
	if len(ids) == 0 {
		return nil
	}
	entries, err := os.ReadDir(db.home.Path("sessions"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return []string{fmt.Sprintf("the agent's transcript files were not removed: %v", err)}
	}
	gone := idSet(ids)
	kept, _ := os.Stat(keep) // nil, which is no file, if there is none
	for _, entry := range entries {
		owners := transcriptOwners(entry.Name())
		if entry.IsDir() || !slices.ContainsFunc(owners, func(id string) bool { return gone[id] }) {
			continue
		}
		if info, err := entry.Info(); err != nil || os.SameFile(info, kept) {
			continue
		}
		if err := db.removeUnowned(ctx, entry.Name(), owners); err != nil {
			warnings = append(warnings, fmt.Sprintf("a transcript file was not removed: %v", err))
		}
	}
	return warnings
}

// removeUnowned removes a file from sessions/, unless one of its possible owners is in the store.
func (db *DB) removeUnowned(ctx context.Context, name string, owners []string) error {
	return db.read(ctx, func(tx *txn) error {
		owner, err := tx.first(ctx, "SELECT id FROM sessions WHERE id IN (SELECT value FROM json_each(?))", jsonList(owners))
		if owner != "" || err != nil {
			return err
		}
		return os.Remove(db.home.Path("sessions", name))
	})
}

// transcriptOwners returns the ids of the sessions to which a file in sessions/ may belong. The name
// of a request dump does not show where its id ends.
func transcriptOwners(name string) []string {
	if id, ok := strings.CutSuffix(name, ".jsonl"); ok {
		return []string{id}
	}
	stem, ok := strings.CutSuffix(name, ".json")
	if !ok || name == "sessions.json" { // the gateway's table of chats
		return nil
	}
	owners := []string{stem}
	if id, ok := strings.CutPrefix(stem, "session_"); ok {
		owners = append(owners, id)
	}
	if rest, ok := strings.CutPrefix(stem, "request_dump_"); ok {
		for i, r := range rest {
			if r == '_' {
				owners = append(owners, rest[:i])
			}
		}
	}
	return owners
}
