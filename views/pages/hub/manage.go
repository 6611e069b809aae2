package hub

import (
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/skills/hub"
	"cairn/skills/hub/source"
	"cairn/store"
	"cairn/store/sys/textfmt"
	"cairn/views"
	"cairn/views/internal/widget"
)

func (p *page) installedActions() []views.Action {
	s := widget.Selected(p.List, p.installed)
	all := p.rowAction("A", "update all", "Update every skill, keeping local edits", func() tea.Cmd { return p.update() })
	all.Quiet = true
	return []views.Action{
		views.Action{Key: views.Key("check for updates", "c"), Title: "Ask the sources for updates", Run: p.check}.
			Unless(len(p.rows) == 0, "the list is empty"),
		p.rowAction("U", "update", "Update the skill, keeping local edits", func() tea.Cmd { return p.update(s.Name) }),
		all,
		p.rowAction("d", "uninstall", "Uninstall the skill", func() tea.Cmd { return p.confirmUninstall(s) }),
	}
}

// confirmUninstall asks, after looking up the scheduled jobs that load the skill.
func (p *page) confirmUninstall(s hub.Skill) tea.Cmd {
	env := p.env
	uninstall := p.change("Uninstalling "+s.Name, func(ctx context.Context) (hub.Result, error) { return p.hub.Uninstall(ctx, s.Name) })
	return func() tea.Msg {
		catalog, err := skills.Load(env.Ctx, env.Home, skills.Options{})
		if err != nil {
			return views.Failure{Err: err}
		}
		text := "Its folder goes. If you have edited it, a copy is kept."
		if risk := catalog.JobsAtRisk(s.Path); risk != "" {
			text = "Still in use: " + risk + ".\n\n" + text
		}
		return views.Confirm(env.Theme, "Uninstall "+s.Name+"?", text, "uninstall", func() tea.Cmd { return uninstall })
	}
}

func (p *page) quarantineActions() []views.Action {
	s := widget.Selected(p.List, p.held)
	return []views.Action{
		p.rowAction("R", "install anyway", "Install the skill in spite of the scan", func() tea.Cmd {
			return p.confirm(
				"Install "+s.Name+" anyway?",
				s.Reason+"\n\nOnce it is installed, the agent may follow it and run its scripts.",
				"install it anyway",
				p.change("Installing "+s.Name, func(ctx context.Context) (hub.Result, error) { return p.hub.Release(ctx, s.Name) }),
			)
		}),
		p.rowAction("d", "delete", "Delete the quarantined skill", func() tea.Cmd {
			return p.confirm("Remove "+s.Name+"?", "Its files in quarantine are deleted.", "remove",
				p.change("Removing "+s.Name, func(ctx context.Context) (hub.Result, error) { return p.hub.Remove(ctx, s.Name) }))
		}),
	}
}

func (p *page) tapActions() []views.Action {
	tap := widget.Selected(p.List, p.taps)
	edit := func(title, done string, work func(context.Context, store.Progress) (source.TapList, error)) tea.Cmd {
		return task(p, title, work, func(source.TapList) tea.Cmd { return tea.Batch(p.Init(), views.Notify("%s", done)) })
	}
	add := func(text string) tea.Cmd {
		repo, dir, _ := strings.Cut(text, " ")
		return edit("Adding a source", "Added the source", func(ctx context.Context, _ store.Progress) (source.TapList, error) {
			return p.sources.AddTap(ctx, repo, strings.TrimSpace(dir))
		})
	}
	return []views.Action{
		views.Action{Key: views.Key("add", "a"), Asks: true, Title: "Add a repository to search", Run: func() tea.Cmd {
			return views.Send(views.Prompt(p.Theme, "Add a source", "OWNER/REPO or a git URL, then a folder if you like", "", add))
		}}.Writes(p.env.Home),
		p.rowAction("d", "delete", "Delete the source from this list", func() tea.Cmd {
			return p.confirm("Remove the source?", tap.Repo+" is no longer searched. Skills that came from it stay.", "remove",
				edit("Removing a source", "Removed the source", func(ctx context.Context, _ store.Progress) (source.TapList, error) {
					return p.sources.RemoveTap(ctx, tap.Repo)
				}))
		}),
	}
}

func (p *page) check() tea.Cmd {
	return task(p, "Checking for updates", func(ctx context.Context, report store.Progress) (hub.Listing, error) {
		return p.hub.Check(ctx, nil, report)
	}, func(listing hub.Listing) tea.Cmd {
		count := map[hub.Status]int{}
		for _, s := range listing.Skills {
			p.checked[s.Path] = s
			count[s.Status]++
		}
		summary := textfmt.Count(count[hub.UpdateAvailable], "update", "updates") + " available"
		if unknown := len(listing.Skills) - count[hub.UpdateAvailable] - count[hub.UpToDate]; unknown > 0 {
			summary += fmt.Sprintf("; %d could not be checked", unknown)
		}
		return tea.Batch(p.Init(), views.Notify("%s", summary))
	})
}

// update brings the named skills up to date, or all of them.
func (p *page) update(names ...string) tea.Cmd {
	return task(p, "Updating", func(ctx context.Context, report store.Progress) (hub.Updates, error) {
		return p.hub.Update(ctx, names, false, report)
	}, func(updates hub.Updates) tea.Cmd { return p.reportResults(updates.Skills...) })
}

// change runs an operation on one skill, and then selects the skill in the section that now holds it.
func (p *page) change(title string, work func(context.Context) (hub.Result, error)) tea.Cmd {
	run := func(ctx context.Context, _ store.Progress) (hub.Result, error) { return work(ctx) }
	return task(p, title, run, func(result hub.Result) tea.Cmd {
		p.wanted = result.Name
		switch result.Status {
		case hub.Installed, hub.Updated:
			p.show(inInstalled)
		case hub.Quarantined:
			p.show(inQuarantine)
		default:
			p.show(p.section)
		}
		return p.reportResults(result)
	})
}

// reportResults shows the results: in the status bar if they take one line, or else in a dialog.
func (p *page) reportResults(results ...hub.Result) tea.Cmd {
	reload := views.Send(views.Changed{Tab: views.Skills})
	var lines []string
	for _, result := range results {
		if result.Status != hub.Skipped {
			delete(p.checked, result.Path)
		}
		lines = append(lines, result.Name+": "+statusText(result.Status))
		if result.Reason != "" && (result.Status != hub.Quarantined || p.section != inQuarantine) {
			lines = append(lines, "  "+result.Reason)
		}
		if len(result.Kept) > 0 {
			lines = append(lines, "  Your edits are kept in "+strings.Join(result.Kept, ", "))
		}
		if result.Backup != "" {
			lines = append(lines, "  A copy as it was is in "+result.Backup)
		}
		lines = slices.Concat(lines, widget.Indent("  ! ", result.Warnings))
	}
	if len(lines) == 1 {
		return tea.Batch(reload, views.Notify("%s", lines[0]))
	}
	return tea.Batch(reload, p.showLines("What happened", lines))
}

// showLines shows lines in a dialog. Those that start with two spaces stay indented as they wrap.
func (p *page) showLines(title string, texts []string) tea.Cmd {
	return views.Send(views.Ask(p.Theme, title, func(r widget.Renderer) (lines []string) {
		for _, text := range texts {
			if detail, ok := strings.CutPrefix(text, "  "); ok {
				lines = append(lines, r.Note(" ", detail, r.Theme.Muted)...)
			} else {
				lines = append(lines, r.Text(text)...)
			}
		}
		return lines
	}))
}
