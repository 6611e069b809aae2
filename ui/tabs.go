package ui

import (
	"slices"

	"cairn/skills"
	"cairn/store/memory"
	"cairn/store/plur"
	"cairn/store/seroprompt"
	"cairn/store/sessions"
	"cairn/views"
	"cairn/views/contexttab"
	"cairn/views/memorytab"
	"cairn/views/sessionstab"
	"cairn/views/skillstab"
)

// tab is a view, and what the root knows about it.
type tab struct {
	name  views.Tab
	title string
	view  views.View
	watch []string // the files whose change is a [views.Changed] for it
}

// openTabs wires the tabs to their stores, which open nothing until they are used.
func openTabs(env views.Env) ([]tab, *sessions.DB) {
	mem, db := memory.New(env.Home), sessions.New(env.Home)
	remembered := slices.Concat(mem.NotePaths(env.Now()), mem.Watched(), []string{env.Home.Path("config.yaml")})
	if engrams, err := plur.Locate(env.Home, ""); err == nil { // or else the tabs say why
		remembered = append(remembered, engrams.Paths()...)
	}
	return []tab{
		{views.Memory, "Memory", memorytab.New(env, mem, db), slices.Concat(remembered, []string{mem.PendingDir()})},
		{views.Skills, "Skills", skillstab.New(env, db), skills.Watched(env.Home)},
		{views.Sessions, "Sessions", sessionstab.New(env, db), []string{env.Home.Path("state.db"), env.Home.Path("state.db-wal")}},
		{views.Context, "Context", contexttab.New(env, mem, db), slices.Concat(remembered, skills.Watched(env.Home), seroprompt.Watched(env.Home))},
	}, db
}
