//go:build !linux && !darwin && !freebsd

package profile

// freeBytes reports that the disk is not measured on this system. A write to a full one still fails cleanly.
func freeBytes(string) (free int64, known bool) { return 0, false }
