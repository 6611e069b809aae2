package plur

import "time"

func (s *Store) SetClock(now time.Time) { s.now = func() time.Time { return now } }

func (s *Store) SetLockWait(wait time.Duration) { s.lockWait = wait }
