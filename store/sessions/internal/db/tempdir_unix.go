//go:build linux || darwin || freebsd

package db

import (
	"os"

	"golang.org/x/sys/unix"
)

// sqliteTempDir returns the folder that SQLite chooses for temporary files, which is seldom Go's.
func sqliteTempDir() string {
	for _, dir := range []string{os.Getenv("SQLITE_TMPDIR"), os.Getenv("TMPDIR"), "/var/tmp", "/usr/tmp", "/tmp"} {
		if unix.Access(dir+"/", unix.W_OK|unix.X_OK) == nil && dir != "" {
			return dir
		}
	}
	return "."
}
