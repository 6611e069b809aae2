package hub

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/skills/hub"
	"cairn/skills/hub/source"
	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/lazy"
	"cairn/views"
	"cairn/views/internal/widget"
)

// address matches a URL or a path, which must not be sent to the registries as words to search for.
var address = lazy.Regexp(`^(\w[\w+]*://|[\w.-]+@[\w.-]+:|(~|\.\.?)?/)`)

func (p *page) findActions() []views.Action {
	inspectKey := views.Key("look inside", "enter", "l", "right", "i")
	inspect := func() tea.Cmd { return p.inspect(widget.Selected(p.List, p.found.Results).Identifier, hub.Placement{}) }
	return []views.Action{
		views.Action{Key: inspectKey, Title: "Fetch and scan the skill, without installing it", Run: inspect}.
			Unless(len(p.rows) == 0, "search with /, or give an address with a"),
		{Key: views.Key("search", "/"), Title: "Search the sources", Run: p.askQuery},
		{Key: views.Key("browse", "b"), Title: "Browse a source", Run: p.askSource},
		{Key: views.Key("add by address", "a"), Title: "Add a skill from a git URL or a folder, after a look inside", Run: p.askAddress},
		views.Action{Key: views.Key("warnings", "!"), Title: "Show which sources did not answer", Run: func() tea.Cmd {
			return p.showLines("Warnings", p.found.Warnings)
		}}.Unless(p.found == nil || len(p.found.Warnings) == 0, "no source has failed"),
	}
}

func (p *page) askQuery() tea.Cmd {
	return views.Send(views.Prompt(p.Theme, "Search the sources", "a few words", "", func(text string) tea.Cmd {
		if text == "" || address().MatchString(text) {
			return p.inspect(text, hub.Placement{})
		}
		return p.search(source.Query{Text: text})
	}))
}

func (p *page) askSource() tea.Cmd {
	var choices []views.Choice
	for _, name := range slices.Concat([]string{"all"}, source.Names()) {
		choices = append(choices, views.Choice{Label: name, Run: func(string) tea.Cmd { return p.search(source.Query{Source: name}) }})
	}
	return views.Send(views.Pick(p.Theme, "Browse which source?", choices))
}

func (p *page) askAddress() tea.Cmd {
	return views.Send(views.Prompt(p.Theme, "Add a skill from", "a git URL, a folder or OWNER/REPO/PATH", "", func(id string) tea.Cmd {
		return p.inspect(id, hub.Placement{})
	}))
}

func (p *page) search(query source.Query) tea.Cmd {
	query.Limit = maxResults
	return task(p, "Asking the sources", func(ctx context.Context, report store.Progress) (source.Results, error) {
		return p.sources.Search(ctx, query, report)
	}, func(found source.Results) tea.Cmd {
		p.query, p.found = query, &found
		p.show(inFind)
		p.List.Select(0)
		return nil
	})
}

// maxResults is the most results that are worth scrolling through.
const maxResults = 500

func (p *page) inspect(id string, place hub.Placement) tea.Cmd {
	if id == "" {
		return nil
	}
	id, _ = files.ExpandHome(id) // no shell has expanded it
	return task(p, "Fetching and scanning", func(ctx context.Context, report store.Progress) (*hub.Inspection, error) {
		return p.hub.Inspect(ctx, id, place, report)
	}, func(in *hub.Inspection) tea.Cmd {
		p.inspection, p.Preview = in, widget.Pager{}
		return nil
	})
}

func (p *page) inspectionActions() []views.Action {
	in := p.inspection
	run := p.change("Installing "+in.Name, func(ctx context.Context) (hub.Result, error) { return p.hub.Install(ctx, in, in.NeedsConsent()) })
	install := views.Action{Key: views.Key("install", "i"), Title: "Install the skill as it is shown", Run: func() tea.Cmd { return run }}
	if in.NeedsConsent() {
		install.Run = func() tea.Cmd {
			return p.confirm("Install "+in.Name+"?", "Its source is trusted, but "+in.Refusal+".", "install it anyway", run)
		}
	} else if in.Refusal != "" {
		install.Key, install.Title = views.Key("put in quarantine", "i"), "Keep the refused skill in quarantine, for review"
	}
	return []views.Action{
		install.Writes(p.env.Home).Unless(in.Obstacle != "", in.Obstacle),
		{Key: views.Key("other folder", "n"), Title: "Choose the skill's folder", Run: func() tea.Cmd {
			hint := "CATEGORY/NAME"
			if skills.OwnRules(p.env.Home) {
				hint = "NAME"
			}
			return views.Send(views.Prompt(p.Theme, "Install as", hint, in.Path, func(to string) tea.Cmd {
				slash := strings.LastIndex(to, "/")
				return p.inspect(in.Identifier, hub.Placement{Category: to[:max(slash, 0)], Name: to[slash+1:]})
			}))
		}},
	}
}
