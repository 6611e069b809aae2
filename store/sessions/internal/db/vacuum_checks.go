package db

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/procs"
)

// ActiveWindow is how long after its last message an open session may have an agent in it. Older
// ones are mostly left open by a crash or a closed terminal.
const ActiveWindow = 15 * time.Minute

// CheckNotInUse fails with InUse if the system lists another process that has the store open. SQLite cannot detect that
// without a write-ahead log, as an idle connection then holds no lock.
func (db *DB) CheckNotInUse() error {
	others, _ := procs.Using(db.Path)
	if len(others) == 0 {
		return nil
	}
	names := strings.Join(conv.Map(others, func(p procs.Process) string { return fmt.Sprintf("%s (pid %d)", p.Name, p.PID) }), ", ")
	return store.Errorf(store.InUse, "%s is open in %s, and %s", db.Path, names, rewriteRisk).
		Hintf("stop %s (for Hermes's gateway, `hermes gateway stop`), then run `cairn sessions shrink`", names)
}

// checkNoRecentWrites fails with InUse if an agent has recently written to a store that has no write-ahead log. The
// agent may be idle in a container, or on a system that does not list the processes that have a file open.
func checkNoRecentWrites(ctx context.Context, conn *sql.Conn) error {
	return new(file).transact(ctx, conn, func(tx *Tx) error {
		id, err := tx.First(ctx, `SELECT s.id FROM pragma_journal_mode j CROSS JOIN sessions s
			WHERE j.journal_mode != 'wal' AND {s.ended_at} IS NULL AND `+ConfigValue(RecordedKey)+` IS NULL AND `+ActivitySQL+` > ?`,
			conv.Seconds(time.Now().Add(-ActiveWindow)))
		if id == "" || err != nil {
			return err
		}
		return store.Errorf(store.InUse, "session %s was used in the last %.0f minutes, and %s", id, ActiveWindow.Minutes(), rewriteRisk).
			Hintf("end it in the agent, then run `cairn sessions shrink`")
	})
}

// rewriteRisk is why a store that is in use is not rewritten.
const rewriteRisk = "the agent's writes would fail while the file is rewritten"

// Size is the disk usage of the store, in bytes.
type Size struct {
	Total, Free int64
	Indexes     []string // those of [SearchIndexes] that the file has
	merged      int64    // what merging them writes again
}

// Size measures the store.
func (tx *Tx) Size(ctx context.Context) (Size, error) {
	var size Size
	for _, index := range SearchIndexes {
		if !tx.Schema.Has(index) || !tx.Schema.Has(index+"_data") {
			continue
		}
		var bytes int64
		if err := tx.Row(ctx, "SELECT coalesce(sum(length(block)), 0) FROM "+index+"_data", nil, &bytes); err != nil {
			return size, err
		}
		size.Indexes, size.merged = append(size.Indexes, index), size.merged+bytes
	}
	err := tx.Row(ctx, `SELECT page_count * page_size, freelist_count * page_size
		FROM pragma_page_count, pragma_page_size, pragma_freelist_count`, nil, &size.Total, &size.Free)
	return size, err
}

// CheckDiskSpace fails with Unavailable if a vacuum could fill a disk. A disk that cannot be measured passes, since
// SQLite undoes a vacuum that runs out of room.
func (db *DB) CheckDiskSpace(size Size) error {
	path, err := filepath.EvalSymlinks(db.Path)
	if err != nil {
		return err
	}
	dir, scratchDir := filepath.Dir(path), sqliteTempDir()
	home, homeKnown := db.diskOf(dir)
	scratch, scratchKnown := db.diskOf(scratchDir)

	// SQLite builds a copy in its temporary folder, then writes it back through the log or journal. Before
	// that, the merged indexes lengthen the file by what its free pages cannot hold.
	copied := size.Total - size.Free
	needed := size.Total + max(0, size.merged-size.Free)
	if home.ID == scratch.ID {
		needed += copied
	}
	switch {
	case homeKnown && home.Free < needed:
		return errDiskSpace(dir, needed, home).Hintf("free %s on that disk and try again", conv.ByteSize(needed-home.Free))
	case scratchKnown && scratch.Free < copied:
		variable := "SQLITE_TMPDIR"
		if runtime.GOOS == "windows" {
			variable = "TMP"
		}
		return errDiskSpace(scratchDir, copied, scratch).Hintf("free some space there, or name another folder in %s", variable)
	}
	return nil
}

func errDiskSpace(dir string, needed int64, v files.Disk) *store.Error {
	return store.Errorf(store.Unavailable, "shrinking needs up to %s of working space in %s, whose disk has %s free",
		conv.ByteSize(needed), dir, conv.ByteSize(v.Free))
}
