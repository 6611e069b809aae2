package sessions

import (
	"fmt"
	"sync"
	"time"
)

// quietWait is how long a write waits before it says so. The agent's ordinary writes are far shorter.
const quietWait = 500 * time.Millisecond

// OnWait has tell called, on any goroutine, with a notice for the person when a write is kept waiting
// for the store's lock, and with "" when that wait is over.
func (db *DB) OnWait(tell func(notice string)) { db.onWait.Store(&tell) }

// beginWait gives notice unless end is called soon. Nothing more is told once end has returned, and
// it may be called again.
func (db *DB) beginWait() (end func()) {
	tell := db.onWait.Load()
	if tell == nil || *tell == nil {
		return func() {}
	}
	told := make(chan struct{})
	timer := time.AfterFunc(quietWait, func() {
		defer close(told)
		(*tell)(fmt.Sprintf("Waiting up to %.0f s for another program to unlock state.db…", db.writeWait.Seconds()))
	})
	return sync.OnceFunc(func() {
		if !timer.Stop() {
			<-told
			(*tell)("")
		}
	})
}
