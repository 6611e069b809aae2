package skills_test

import (
	"strings"
	"testing"

	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
)

func TestANamedSkillIsTurnedOffInFourKeys(t *testing.T) {
	t.Parallel()
	for _, leave := range []string{"enter", "esc"} {
		home := storetest.Home(t, map[string]string{
			"skills/a/song-writing/SKILL.md": skill("song-writing", "Write one.", "Rhyme."),
			"skills/b/song/SKILL.md":         skill("song", "Sing one.", "Breathe."),
			"skills/.bundled_manifest":       "song:x\n",
		})
		s := uitest.Start(t, ui.Options{Home: home}).Press("2", "/").Type("song").Press(leave, " ").Shows("Turned off song ·", "turned off")
		if got := home.Config().Strings("skills.disabled"); strings.Join(got, " ") != "song" {
			t.Errorf("after %s, the disabled skills are %q", leave, got)
		}
		s.Press(" ").Shows("Turned on song").Hides("turned off")
	}
}

func TestUndoTakesBackAToggleAndNotAnEarlierEdit(t *testing.T) {
	t.Parallel()
	s := start(t, sampleHome(t)).Press("d", "y").Shows("Deleted pull-request")
	s.Press("j", " ").Shows("Turned off deploy").Press("u").Shows("Turned on deploy").Hides("> pull-request")
	s.Press("u").Shows("Undid: Deleted pull-request")
}

func TestUnusedSkillsArePutAwayTogetherAndBroughtBack(t *testing.T) {
	t.Parallel()
	s := start(t, sampleHome(t)).Press("c").Shows("In use (2)", "Never used (3)", "unused: ≈", "> pull-request")
	s.Press("Z").Shows("Put away 2 unused skills?", "pull-request, 周报").Press("z").Shows("Archived 2 skills", "Archived (2)")
	s.Press("u").Shows("Restored 2 skills").Hides("Archived (")
	s.Press("z").
		Shows("Archived pull-request").
		Press("G", "d").
		Shows("z restores it").
		Press("z").
		Shows("Restored pull-request", "> pull-request")
	s.Press("P").Shows("Pinned pull-request", "New or needed (1)", "it is pinned")
}

func TestTakingASkillAwayAsksWhileTheJobsCannotBeRead(t *testing.T) {
	t.Parallel()
	home := storetest.Home(t, map[string]string{"skills/gifs/SKILL.md": skill("gifs", "Find one.", "Search."), "cron/jobs.json": "{"})
	s := start(t, home).Press(" ").Shows("cron/jobs.json cannot be read", "Turn off gifs?").Press("esc").Hides("turned off")
	s.Press("z").Shows("Archive gifs?").Press("y").Shows("Archived gifs")
}

func TestRecentAndOwnSkillsComeBeforeTheBundledOnes(t *testing.T) {
	t.Parallel()
	home := storetest.Home(t, map[string]string{
		"skills/art/draw/SKILL.md":  skill("draw", "Draw it.", "Lines."),
		"skills/work/ship/SKILL.md": skill("ship", "Ship it.", "Test."),
		"skills/zoo/feed/SKILL.md":  skill("feed", "Feed them.", "Hay."),
		"skills/.bundled_manifest":  "draw:x\nfeed:x\n",
		"skills/.usage.json":        `{"feed": {"last_patched_at": "2999-01-01T00:00:00+00:00"}}`,
	})
	text := start(t, home).Shows("changed uses tokens", "> feed").Text()
	recent, own, bundled := strings.Index(text, "Recently changed"), strings.Index(text, "Yours · work"), strings.Index(text, "Bundled · art")
	if recent < 0 || own < recent || bundled < own {
		t.Errorf("the groups are out of order:\n%s", text)
	}
}
