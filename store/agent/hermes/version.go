package hermes

import (
	"context"
	"database/sql"
	"os"
	"sync"

	_ "modernc.org/sqlite" // the driver

	"cairn/store"
	"cairn/store/files"
	"cairn/store/guard"
)

// lastOldSchema is the schema number of the store of Hermes 0.18.2.
const lastOldSchema = 21

// The two dialects: that of 0.18.2 and earlier, and that of every later version.
var (
	oldDialect     = store.Dialect{Scanner: guard.OldScanner}
	currentDialect = store.Dialect{
		Scanner:   guard.CurrentScanner,
		StripsBOM: true, EditsUntidy: true, LoadsApart: true, TextSwitches: true, HintsAtTarget: true, TrustsSoul: true,
		QuotedLists: true, TieredSkills: true, SkillGates: true, CutsAtWords: true, CompactIndex: true, SkillLocks: true,
		RestoresModel: true, ChainsAgentsFiles: true, ConfinesProjectFiles: true, NamesCutSections: true, SkillsAfterProject: true,
		ProjectSkills:   []string{".hermes/skills", ".agents/skills"},
		SkippedFolders:  []string{".curator_backups", ".locks", ".hermes-dist"},
		EssentialSkills: []string{"hermes-agent"},
	}
)

// Dialect returns the behaviour of the Hermes that wrote the home's state.db. It is the current one if there is
// no store, or if only cairn has written it.
func (Agent) Dialect(home store.Home) store.Dialect {
	if isOld(home) {
		return oldDialect
	}
	return currentDialect
}

// storeStamp changes whenever a store or its log does.
type storeStamp [2]struct{ size, modified int64 }

// storeVersion is what a store showed when it had the stamp.
type storeVersion struct {
	stamp storeStamp
	old   bool
}

// versions maps the path of each state.db that has been read to its storeVersion.
var versions sync.Map

// isOld reports whether Hermes 0.18.2 or an earlier one was the last to open the home's store.
func isOld(home store.Home) bool {
	path := store.ResolveSymlinks(home.Path("state.db"))
	var stamp storeStamp
	for i, file := range []string{path, path + "-wal"} {
		if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
			stamp[i].size, stamp[i].modified = info.Size(), info.ModTime().UnixNano()
		}
	}
	if stamp[0].size == 0 {
		return false
	}
	cached, _ := versions.Load(path)
	known, _ := cached.(storeVersion)
	if known.stamp == stamp {
		return known.old
	}
	// An ordinary reader would create the log and its index, so it is used only where they exist. It then sees
	// what the log holds, and closing it cannot release the locks of this process's other connections.
	live := files.IsRegular(path+"-wal") && files.IsRegular(path+"-shm")
	old, err := queryOld(path, live)
	if err != nil && live {
		return known.old // the store is busy, so ask again next time
	}
	versions.Store(path, storeVersion{stamp, old})
	return old
}

// queryOld reads the schema number. cairn gives a new store the number of 0.18.2 too, but not the table
// compression_locks, which Hermes makes whenever it opens one.
func queryOld(path string, live bool) (old bool, err error) {
	const query = `SELECT max(version) < ?1 OR max(version) = ?1 AND EXISTS (SELECT 1 FROM sqlite_master WHERE name = 'compression_locks')
		FROM schema_version`
	options := "mode=ro&immutable=1"
	if live {
		options = "mode=ro&_pragma=busy_timeout(200)"
	}
	db, err := sql.Open("sqlite", files.URL(path, options))
	if err != nil {
		return false, err
	}
	defer db.Close()
	err = db.QueryRowContext(context.Background(), query, lastOldSchema).Scan(&old)
	return old, err
}
