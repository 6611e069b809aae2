package files

import (
	"path/filepath"
	"strings"

	"golang.org/x/sys/windows"
)

// DiskOf measures the disk that holds dir, and reports whether it could.
func DiskOf(dir string) (Disk, bool) {
	var free uint64
	name, err := windows.UTF16PtrFromString(dir + `\`) // a network share needs the backslash
	if err != nil || windows.GetDiskFreeSpaceEx(name, &free, nil, nil) != nil {
		return Disk{}, false
	}
	return Disk{ID: strings.ToUpper(filepath.VolumeName(dir)), Free: int64(free)}, true
}
