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
	return WatchList(ctx, func() []string { return paths })
}

// WatchList is [Watch] for paths that can change. It calls list again after each change.
func WatchList(ctx context.Context, list func() []string) <-chan struct{} {
	changed, paths := make(chan struct{}, 1), list()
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
			if slices.EqualFunc(last, statAll(paths), sameVersion) {
				continue
			}
			paths = list()
			if last = statAll(paths); len(changed) == 0 {
				changed <- struct{}{}
			}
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
