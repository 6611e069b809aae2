//go:build unix

package doctor

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"cairn/store"
)

func TestAFileThatTheHomesOwnerCannotReadIsNamed(t *testing.T) {
	const owner = 10000
	d := newDoctor(t, files{"memories/MEMORY.md": "Likes tea", "memories/USER.md": "Uses vim"})
	home := d.Home
	for _, path := range []string{".", "memories", "memories/USER.md"} {
		if err := os.Chown(home.Path(path), owner, owner); err != nil {
			t.Skip("only root can give files away")
		}
	}
	if err := os.Chmod(home.Path("memories/MEMORY.md"), 0o600); err != nil {
		t.Fatal(err)
	}
	home.Log(t.Context(), "test", nil)
	if info, err := os.Stat(home.Logs().Path); err != nil || info.Sys().(*syscall.Stat_t).Uid != owner {
		t.Errorf("the debug log is not the owner's: %v", err)
	}
	checks, err := d.Examine(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var hints []string
	for _, c := range checks {
		if c.Name == "home.owner" && c.Status == store.StatusFail {
			hints = append(hints, c.Hint)
		}
	}
	if len(hints) != 1 || !strings.Contains(hints[0], "chown -R 10000:10000 memories/MEMORY.md") {
		t.Errorf("the next steps are %q", hints)
	}
}
