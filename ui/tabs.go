package ui

import (
	"slices"

	"cairn/skills"
	"cairn/store"
	"cairn/store/plur"
	"cairn/views"
	"cairn/views/context"
	"cairn/views/memory"
	"cairn/views/sessions"
	skillstab "cairn/views/skills"
)

// tab is a view, and what the root knows about it.
type tab struct {
	name  views.Tab
	title string
	view  views.View
	watch []string // the files whose change is a [views.Changed] for it
	// eager is set if it reads its own files even while hidden: Memory journals each version of them,
	// and the palette offers the skills' commands on every tab.
	eager    bool
	deferred []views.Changed // while it was hidden
}

// openTabs returns the tabs, with the files that each one watches.
func openTabs(env views.Env) []tab {
	mem := env.Memory
	memoryPaths := slices.Concat(mem.NotePaths(env.Now()), mem.Watched(), []string{env.Home.ConfigPath()})
	if engrams, err := plur.Locate(env.Home, ""); err == nil { // or else the tabs say why
		memoryPaths = append(memoryPaths, engrams.Paths()...)
	}
	contextPaths := slices.Concat(memoryPaths, skills.Watched(env.Home), promptInputs(env.Home))
	return []tab{
		{name: views.Memory, title: "Memory", view: memory.New(env), eager: true, watch: append(memoryPaths, mem.PendingDir())},
		{name: views.Skills, title: "Skills", view: skillstab.New(env), eager: true, watch: skills.Watched(env.Home)},
		{name: views.Sessions, title: "Sessions", view: sessions.New(env), watch: env.Sessions.Watched()},
		{name: views.Context, title: "Context", view: context.New(env), watch: contextPaths},
	}
}

// promptInputs returns the files, beside memory and skills, that the Context tab watches.
func promptInputs(home store.Home) (paths []string) {
	for _, file := range home.Layout().PromptInputs {
		paths = append(paths, home.Path(file))
	}
	return paths
}
