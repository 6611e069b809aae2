//go:build !linux && !darwin && !freebsd && !windows

package db

import "os"

// tempVariable is the environment variable that moves SQLite's temporary files.
const tempVariable = "SQLITE_TMPDIR"

func sqliteTempDir() string { return os.TempDir() }

// volumeOf reports that this system's disks cannot be measured.
func volumeOf(string) (volume, bool) { return volume{}, false }
