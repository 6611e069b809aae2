package skills_test

import (
	"strings"
	"testing"

	"cairn/store/storetest"
	"cairn/ui/uitest"
)

func TestSetUpStoresWhatItNeverShows(t *testing.T) {
	home := storetest.Home(t, map[string]string{
		"skills/gifs/SKILL.md": skill(
			"gifs",
			"Find one.",
			"Search.",
			"required_environment_variables: [{name: GIF_KEY, prompt: Your key}, LD_PRELOAD]",
		),
	})
	s := start(t, home).Shows("GIF_KEY (missing)").Press("S").Type("q1 hush")
	for _, size := range uitest.Sizes {
		s.Resize(size[0], size[1]).Shows("Your key", "•••••••").Hides("hush")
	}
	s.Resize(120, 35).Press("enter").Shows("Stored GIF_KEY", "GIF_KEY (set)").Press("S").Shows("LD_PRELOAD steers")
	if home.Env().Get("GIF_KEY") != "q1 hush" {
		t.Error("the value does not read back")
	}
}

func TestThePaletteShowsAndCopiesWhatASlashCommandSends(t *testing.T) {
	s := start(t, sampleHome(t)).Press(":").Type("/pull-request for the fix").Press("enter").Shows("[IMPORTANT:", "Branch first.").Press("y")
	if !strings.HasSuffix(s.Clipboard, "skill invocation: for the fix") {
		t.Errorf("copied %q", s.Clipboard)
	}
}
