package sessions

import "time"

// WaitForLocks sets how long a store that is not yet open waits for another program's lock.
func (db *DB) WaitForLocks(d time.Duration) { db.readWait, db.writeWait = d, d }
