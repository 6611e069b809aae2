package db

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// tempVariable is the environment variable that moves SQLite's temporary files.
const tempVariable = "TMP"

func sqliteTempDir() string { return os.TempDir() }

// volumeOf measures the disk that holds dir, and reports whether it could.
func volumeOf(dir string) (volume, bool) {
	var free uint64
	name, err := windows.UTF16PtrFromString(dir + `\`) // a network share needs the backslash
	if err != nil || windows.GetDiskFreeSpaceEx(name, &free, nil, nil) != nil {
		return volume{}, false
	}
	return volume{id: strings.ToUpper(filepath.VolumeName(dir)), free: int64(free)}, true
}
