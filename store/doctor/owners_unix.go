//go:build unix

package doctor

import (
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"cairn/store"
	"cairn/store/memory"
)

// usedByAgent are the files and folders of a home that its owner must be able to read.
var usedByAgent = []string{
	"memories", "SOUL.md", "config.yaml", ".env", "auth.json", "state.db", "state.db-wal", "state.db-shm",
	"skills", "pending", "cairn",
}

// checkOwners finds what the home's owner cannot read, as a run under sudo may leave it. Root itself would not notice.
func (r *run) checkOwners() {
	const name = "home.owner"
	home, err := os.Stat(r.Home.Dir)
	if err != nil {
		return
	}
	owner, ok := home.Sys().(*syscall.Stat_t)
	if !ok || owner.Uid == 0 {
		return
	}
	groups := []string{strconv.Itoa(int(owner.Gid))}
	if account, err := user.LookupId(strconv.Itoa(int(owner.Uid))); err == nil {
		more, _ := account.GroupIds() // the home's own group is the best guess without them
		groups = append(groups, more...)
	}
	for _, top := range memory.Distinct(append(slices.Clone(usedByAgent), r.Home.Layout().Workspace)) {
		_ = filepath.WalkDir(r.Home.Path(top), func(path string, entry fs.DirEntry, _ error) error {
			info, err := os.Stat(path)
			if err != nil || readable(info, owner.Uid, groups) {
				return nil //nolint:nilerr // the check of each file reports that it cannot be read
			}
			file := r.relative(path)
			r.Fail(name, "%s belongs to another user, and the home's owner (uid %d) cannot read it", file, owner.Uid).
				Hintf("in the home, run `sudo chown -R %d:%d %s`", owner.Uid, owner.Gid, store.ShellQuote(file))
			if entry != nil && entry.IsDir() {
				return filepath.SkipDir
			}
			return nil
		})
	}
}

// readable reports whether the user uid, who is in groups, owns a file or may read it.
func readable(info fs.FileInfo, uid uint32, groups []string) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok || stat.Uid == uid {
		return true
	}
	needed := fs.FileMode(0o004)
	if info.IsDir() {
		needed = 0o005
	}
	if slices.Contains(groups, strconv.Itoa(int(stat.Gid))) {
		needed <<= 3
	}
	return info.Mode()&needed == needed
}
