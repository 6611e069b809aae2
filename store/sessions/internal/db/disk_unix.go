//go:build linux || darwin || freebsd

package db

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// tempVariable is the environment variable that moves SQLite's temporary files.
const tempVariable = "SQLITE_TMPDIR"

// sqliteTempDir returns the folder that SQLite chooses for temporary files, which is seldom Go's.
func sqliteTempDir() string {
	for _, dir := range []string{os.Getenv(tempVariable), os.Getenv("TMPDIR"), "/var/tmp", "/usr/tmp", "/tmp"} {
		if unix.Access(dir+"/", unix.W_OK|unix.X_OK) == nil && dir != "" {
			return dir
		}
	}
	return "."
}

// volumeOf measures the disk that holds dir, and reports whether it could.
func volumeOf(dir string) (volume, bool) {
	var disk unix.Statfs_t
	var folder unix.Stat_t
	if unix.Statfs(dir, &disk) != nil || unix.Stat(dir, &folder) != nil || disk.Blocks == 0 {
		return volume{}, false
	}
	return volume{
		id:   fmt.Sprint(folder.Dev),
		free: int64(disk.Bavail) * int64(disk.Bsize),
	}, true //nolint:unconvert // the types differ by system
}
