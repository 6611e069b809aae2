package store

import (
	"context"
	"io/fs"
	"os"
	"slices"
	"time"
)

const watchInterval = 200 * time.Millisecond

// Watch signals when any of the files at paths changes, appears or vanishes after the call. Changes
// that come before a signal is received share it. The channel is closed when ctx ends.
//
// It polls stat, which follows links, needs no folder to exist and works on network mounts.
// Notifications do none of that, and on macOS they open the file, which cancels SQLite's locks on it.
func Watch(ctx context.Context, paths ...string) <-chan struct{} {
	changed := make(chan struct{}, 1)
	last := statAll(paths)
	go func() {
		defer close(changed)
		ticker := time.NewTicker(watchInterval)
		defer ticker.Stop()
		for {
			select {
			case <-ctx.Done():
				return
			case <-ticker.C:
			}
			now := statAll(paths)
			if !slices.EqualFunc(last, now, sameVersion) && len(changed) == 0 {
				changed <- struct{}{}
			}
			last = now
		}
	}()
	return changed
}

// statAll describes each path, with nil for one that cannot be reached.
func statAll(paths []string) []fs.FileInfo {
	infos := make([]fs.FileInfo, len(paths))
	for i, path := range paths {
		infos[i], _ = os.Stat(path)
	}
	return infos
}

func sameVersion(a, b fs.FileInfo) bool {
	if a == nil || b == nil {
		return a == nil && b == nil
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.Mode() == b.Mode() && a.ModTime().Equal(b.ModTime())
}
