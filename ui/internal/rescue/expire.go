package rescue

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"cairn/store"
	"cairn/views/external"
)

// lifetime is how long rescued text is kept. It may hold secrets, and is unlikely to be wanted after that.
const lifetime = 30 * 24 * time.Hour

const draftPrefix, panicPrefix = "cairn-draft-", "cairn-panic-"

// Expire removes the drafts, panic files and editor's copies that are over 30 days old. A read-only home is left alone.
func Expire(home store.Home, now time.Time) {
	expireTemporary(now)
	if !home.ReadOnly {
		expire(draftsDir(home), now, draftPrefix)
	}
}

func expireTemporary(now time.Time) {
	expire(os.TempDir(), now, draftPrefix, panicPrefix, external.DirPrefix)
}

// expire removes the old entries of dir that have one of the prefixes. It ignores failures, since the next run retries.
func expire(dir string, now time.Time, prefixes ...string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		for _, prefix := range prefixes {
			if !strings.HasPrefix(entry.Name(), prefix) {
				continue
			}
			if info, err := entry.Info(); err == nil && now.Sub(info.ModTime()) > lifetime {
				_ = os.RemoveAll(filepath.Join(dir, entry.Name()))
			}
		}
	}
}
