package memory

import (
	"strings"

	"cairn/store/guard"
)

// Secrets returns the secrets of the store's home, as [store.Home.Secrets] does.
func (s *Store) Secrets() *guard.Secrets { return s.home.Secrets() }

// Requote returns the summary of a change with its quotation of entry taken from masked instead.
// The summary itself cannot be masked, since the quotation may end in the middle of a secret.
func Requote(summary, entry, masked string) string {
	return strings.ReplaceAll(summary, excerpt(entry), excerpt(masked))
}
