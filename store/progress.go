package store

// Progress is told how far slow work has come: done out of total, which is 0 when unknown, and a few
// words on the step in hand. It may be called from any goroutine, and must return quickly.
type Progress func(done, total int, note string)

// Report calls p, if it is not nil.
func (p Progress) Report(done, total int, note string) {
	if p != nil {
		p(done, total, note)
	}
}
