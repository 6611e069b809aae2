package ui

import (
	"path/filepath"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store/agent"
	"cairn/store/plur"
	"cairn/views"
	"cairn/views/changes"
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
	// more, if set, lists those of the files that come and go.
	more func() []string
	// eager is set if it reads its own files even while hidden: Memory journals each version of them,
	// and the skills' commands and the count of changes are offered on every tab.
	eager    bool
	deferred []views.Changed // while it was hidden
}

// openTabs returns the tabs, with the files that each one watches.
func openTabs(env views.Env) []tab {
	mem := env.Memory
	memoryPaths := slices.Concat(mem.NotePaths(env.Now()), []string{env.Home.ConfigPath()})
	if engrams, err := plur.Locate(env.Home, ""); err == nil { // or else the tabs say why
		memoryPaths = append(memoryPaths, engrams.Paths()...)
	}
	contextPaths := slices.Concat(memoryPaths, skills.Watched(env.Home))
	for _, file := range env.Home.Layout().PromptInputs {
		contextPaths = append(contextPaths, env.Home.Path(file))
	}
	if reader, ok := env.Home.Agent.(agent.ProjectReader); ok && env.Home.Project != "" {
		for _, file := range reader.ProjectFiles() {
			contextPaths = append(contextPaths, filepath.Join(env.Home.Project, file))
		}
	}
	var sessionPaths []string
	for _, m := range env.All {
		sessionPaths = append(sessionPaths, m.DB.Watched()...)
	}
	return []tab{
		{
			name:  views.Memory,
			title: "Memory",
			view:  memory.New(env),
			eager: true,
			watch: append(memoryPaths, mem.PendingDir()),
			more:  mem.Watched,
		},
		{name: views.Skills, title: "Skills", view: skillstab.New(env), eager: true, watch: skills.Watched(env.Home)},
		{name: views.Sessions, title: "Sessions", view: sessions.New(env), watch: sessionPaths},
		{name: views.Context, title: "Context", view: context.New(env), watch: contextPaths, more: mem.Watched},
		{name: views.Changes, title: "Changes", view: changes.New(env), eager: true, more: env.Changes.Watched},
	}
}

// watched returns the files whose change concerns the tab, as they are now.
func (t tab) watched() []string {
	if t.more == nil {
		return t.watch
	}
	return slices.Concat(t.watch, t.more())
}

// changed passes a change on to the active tab, and defers it for hidden tabs until they are shown, since a running agent
// writes every second.
func (m *Model) changed(msg views.Changed) tea.Cmd {
	var cmds []tea.Cmd
	for i := range m.tabs {
		switch t := &m.tabs[i]; {
		case i == m.active || t.eager && t.name == msg.Tab:
			cmds = append(cmds, m.sendToTab(i, msg))
		case !slices.Contains(t.deferred, msg):
			t.deferred = append(t.deferred, msg)
		}
	}
	return tea.Batch(cmds...)
}

// syncActiveTab announces a switch of tabs, if there was one, and delivers the changes deferred for the new tab.
func (m *Model) syncActiveTab() tea.Cmd {
	t := &m.tabs[m.active]
	if m.shown == t.name {
		return nil
	}
	m.shown = t.name
	cmds := []tea.Cmd{m.broadcast(views.Shown{Tab: t.name})}
	for _, msg := range t.deferred {
		cmds = append(cmds, m.sendToTab(m.active, msg))
	}
	t.deferred = nil
	return tea.Batch(cmds...)
}

// sendToTab gives a message to one tab and its pages.
func (m *Model) sendToTab(index int, msg tea.Msg) tea.Cmd {
	cmds := []tea.Cmd{m.tabs[index].view.Update(msg)}
	for _, page := range m.pages[index] {
		cmds = append(cmds, page.Update(msg))
	}
	return tea.Batch(cmds...)
}
