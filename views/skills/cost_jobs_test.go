package skills_test

import (
	"testing"

	"cairn/store/storetest"
)

func TestArchivingAsksWhileTheJobsCannotBeRead(t *testing.T) {
	home := storetest.Home(t, map[string]string{"skills/gifs/SKILL.md": skill("gifs", "Find one.", "Search."), "cron/jobs.json": "{"})
	start(t, home).Press("c").Press("a").Shows("cron/jobs.json cannot be read").Hides("Archived 1").Press("y").Shows("Archived 1 skill")
}
