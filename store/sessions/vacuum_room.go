package sessions

import (
	"context"
	"path/filepath"

	"github.com/dustin/go-humanize"

	"cairn/store"
)

// extent is how much room the store takes, in bytes.
type extent struct {
	total, free int64
	indexes     []string // those of [searchIndexes] that the file has
	merged      int64    // what merging them writes again
}

func (tx *txn) extent(ctx context.Context) (extent, error) {
	var e extent
	for _, index := range searchIndexes {
		if !tx.schema.has(index) || !tx.schema.has(index+"_data") {
			continue
		}
		var bytes int64
		if err := tx.row(ctx, "SELECT coalesce(sum(length(block)), 0) FROM "+index+"_data", nil, &bytes); err != nil {
			return e, err
		}
		e.indexes, e.merged = append(e.indexes, index), e.merged+bytes
	}
	err := tx.row(ctx, `SELECT page_count * page_size, freelist_count * page_size
		FROM pragma_page_count, pragma_page_size, pragma_freelist_count`, nil, &e.total, &e.free)
	return e, err
}

// volume is a disk, and the bytes on it that this user may fill.
type volume struct {
	id   string
	free int64
}

// checkRoom is Unavailable if a vacuum could fill a disk. A disk that cannot be measured passes, since
// SQLite undoes a vacuum that runs out of room.
func (db *DB) checkRoom(e extent) error {
	path, err := filepath.EvalSymlinks(db.path)
	if err != nil {
		return err
	}
	dir, scratchDir := filepath.Dir(path), sqliteTempDir()
	home, homeKnown := db.volumeOf(dir)
	scratch, scratchKnown := db.volumeOf(scratchDir)

	// SQLite builds a copy in its temporary folder, then writes it back through the log or journal. Before
	// that, the merged indexes lengthen the file by what its free pages cannot hold.
	copied := e.total - e.free
	needed := e.total + max(0, e.merged-e.free)
	if home.id == scratch.id {
		needed += copied
	}
	switch {
	case homeKnown && home.free < needed:
		return tooLittleRoom(dir, needed, home).Hintf("free %s on that disk and try again", byteSize(needed-home.free))
	case scratchKnown && scratch.free < copied:
		return tooLittleRoom(scratchDir, copied, scratch).Hintf("free some space there, or name another folder in %s", tempVariable)
	}
	return nil
}

func tooLittleRoom(dir string, needed int64, v volume) *store.Error {
	return store.Errorf(store.Unavailable, "shrinking needs up to %s of working space in %s, whose disk has %s free",
		byteSize(needed), dir, byteSize(v.free))
}

func byteSize(n int64) string { return humanize.IBytes(uint64(max(0, n))) }
