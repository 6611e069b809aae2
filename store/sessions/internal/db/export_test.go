package db

import (
	"time"

	"cairn/store/files"
)

// WaitForLocks sets how long a store that is not yet open waits for another program's lock.
func (db *DB) WaitForLocks(d time.Duration) { db.readWait, db.writeWait = d, d }

// PretendDisks gives the store's folder and SQLite's temporary folder a disk each, with so many bytes free.
func (db *DB) PretendDisks(home, temp int64) {
	db.diskOf = func(dir string) (files.Disk, bool) {
		if dir == sqliteTempDir() {
			return files.Disk{ID: "temp", Free: temp}, true
		}
		return files.Disk{ID: "home", Free: home}, true
	}
}
