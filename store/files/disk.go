package files

// Disk is a file system, as [DiskOf] measures it.
type Disk struct {
	ID   string // the same for all folders on it
	Free int64  // the bytes that this user may fill
}
