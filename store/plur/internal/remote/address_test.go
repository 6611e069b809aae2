package remote

import (
	"strings"
	"testing"

	"cairn/store"
)

func TestCredentialsAreNeitherShownNorRepeated(t *testing.T) {
	for given, want := range map[string]string{
		"https://me:hunter2@example.com/a.git":    "https://example.com/a.git",
		"https://hunter2@example.com/a.git":       "https://example.com/a.git",
		"https://me:hunter2/@x@example.com/a.git": "https://example.com/a.git",
		"https://example.com/a.git?key=hunter2":   "https://example.com/a.git",
		"ssh://git:hunter2@example.com/a.git":     "ssh://git@example.com/a.git",
		"git@example.com:team/a.git":              "git@example.com:team/a.git",
	} {
		a, err := Parse(" "+given+"\n", ".")
		if said := a.redact("cannot reach " + given); err != nil || a.String() != want || strings.Contains(said, "hunter2") {
			t.Errorf("%q is shown as %q and repeated as %q; error %v", given, a, said, err)
		}
	}
}

func TestOptionsAndHelpersAreNotAddresses(t *testing.T) {
	for _, given := range []string{" ", "--bare", " -v", "ext::true", "one\ntwo"} {
		if _, err := Parse(given, "."); !store.Is(err, store.BadArguments) {
			t.Errorf("%q: got %v", given, err)
		}
	}
}
