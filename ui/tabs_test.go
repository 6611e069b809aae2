package ui

import (
	"slices"
	"testing"
	"time"

	"cairn/store/storetest"
	"cairn/themes"
	"cairn/ui/internal/app"
	"cairn/views"
)

func TestTheContextTabWatchesAllThatSeroReads(t *testing.T) {
	const global, entry = "workspaces/global/", "memory/entries/pinned/mem-0000aaaa.md"
	home := storetest.Home(t, map[string]string{global + entry: "text"})
	now := func() time.Time { return time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC) }
	tabs := openTabs(
		views.Env{
			Ctx:      t.Context(),
			Home:     home,
			Memory:   app.At(home, false).Memory(),
			Sessions: app.At(home, false).Sessions(),
			All:      app.At(home, false).AllSessions(),
			Changes:  app.At(home, false).Changes(),
			Theme:    &themes.Theme{},
			Now:      now,
		},
	)
	watched := tabs[slices.IndexFunc(tabs, func(t tab) bool { return t.name == views.Context })].watched()
	for _, path := range []string{
		global + entry, global + "memory/entries/unsorted", global + "memory/daily/2026-03-02.md",
		global + "IDENTITY.md", global + ".sero/apps/memory/scratchpad.md",
		"state/memory/config.json", "state/memory/entry-stats.json",
	} {
		if !slices.Contains(watched, home.Path(path)) {
			t.Errorf("a change to %s would not show", path)
		}
	}
}
