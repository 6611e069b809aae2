package interop

import "sync"

type object = map[string]any

// script holds the replies that a stand-in model will give, and what it was sent for the latest one.
type script struct {
	mu      sync.Mutex
	replies []object
	last    string
}

func (s *script) queue(reply object) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.replies = append(s.replies, reply)
}

// next records sent and returns the next reply. It returns aside if none is queued, or the request is no turn of the
// conversation, as one for a title or a summary is not.
func (s *script) next(isTurn bool, sent string, aside object) object {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !isTurn || len(s.replies) == 0 {
		return aside
	}
	reply := s.replies[0]
	s.replies, s.last = s.replies[1:], sent
	return reply
}

// wire returns the text that was sent for the latest turn.
func (s *script) wire() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.last
}
