package db

import "time"

// WaitForLocks sets how long a store that is not yet open waits for another program's lock.
func (db *DB) WaitForLocks(d time.Duration) { db.readWait, db.writeWait = d, d }

// PretendDisks gives the store's folder and SQLite's temporary folder a disk each, with so many bytes free.
func (db *DB) PretendDisks(home, temp int64) {
	db.volumeOf = func(dir string) (volume, bool) {
		if dir == sqliteTempDir() {
			return volume{id: "temp", free: temp}, true
		}
		return volume{id: "home", free: home}, true
	}
}
