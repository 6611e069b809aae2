package skills_test

import "testing"

func TestUnusedSkillsAreArchivedAndRestoredFromOnePage(t *testing.T) {
	s := start(t, sampleHome(t)).Shows("7×").Press("c").Shows("never used", "Unused skills cost", "retired")
	s.Press(" ").Shows("1 selected · saves").Press(" ", "a").Shows("Archived 2 skills", "archived ─").Hides("never used")
	s.Press("G", "A", "u").Shows("Restored 2 skills", "never used").Hides("archived ─")
	s.Press("G", "e").Shows("Enabled 1 skill").Hides("disabled ─")
}
