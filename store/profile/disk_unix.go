//go:build linux || darwin || freebsd

package profile

import "golang.org/x/sys/unix"

// freeBytes returns the room that this user has on the disk of dir, and whether it could be measured.
func freeBytes(dir string) (free int64, known bool) {
	var disk unix.Statfs_t
	if unix.Statfs(dir, &disk) != nil || disk.Blocks == 0 {
		return 0, false
	}
	return int64(disk.Bavail) * int64(disk.Bsize), true //nolint:unconvert // the types differ by system
}
