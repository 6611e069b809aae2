package tidy

import (
	"testing"

	"cairn/store/memory"
)

func TestOutdatedNamesAnEntryThatIsMuchAlike(t *testing.T) {
	const (
		pnpm  = "This demo project uses pnpm and prefers small focused PRs."
		port  = "Staging Postgres listens on port 5432"
		short = "User prefers short answers"
	)
	file := memory.File{Entries: []memory.Entry{{Text: pnpm}, {Text: port}, {Text: short}}}
	for draft, want := range map[string]string{
		"This demo project now uses npm instead of pnpm.": pnpm,
		"Staging Postgres listens on port 5433":           port,
		"User prefers dark themes":                        "",
		"Deploys need the VPN":                            "",
		short:                                             "",
		"…":                                               "",
	} {
		if got := Outdated(file, draft); got != want {
			t.Errorf("%q outdates %q, want %q", draft, got, want)
		}
	}
}
