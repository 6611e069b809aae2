//go:build linux || darwin || freebsd

package files

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// DiskOf measures the disk that holds dir, and reports whether it could.
func DiskOf(dir string) (Disk, bool) {
	var disk unix.Statfs_t
	var folder unix.Stat_t
	if unix.Statfs(dir, &disk) != nil || unix.Stat(dir, &folder) != nil || disk.Blocks == 0 {
		return Disk{}, false
	}
	free := int64(disk.Bavail) * int64(disk.Bsize) //nolint:unconvert // the types differ by system
	return Disk{ID: fmt.Sprint(folder.Dev), Free: free}, true
}
