package memory

import "cairn/store/guard"

// Secrets returns the secrets of the store's home, as [store.Home.Secrets] does.
func (s *Store) Secrets() *guard.Secrets { return s.home.Secrets() }
