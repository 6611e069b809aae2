//go:build !linux && !darwin && !freebsd && !windows

package files

// DiskOf reports that this system's disks cannot be measured. A write to a full one still fails cleanly.
func DiskOf(string) (Disk, bool) { return Disk{}, false }
