package skills

import (
	"path/filepath"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/pages/hub"
	"cairn/views/pages/learn"
)

func (t *tab) Actions() []views.Action {
	if t.query.Focused() {
		return []views.Action{
			views.Action{Key: views.Key("move", "↑↓")}.Unless(t.selected() == nil, "no skill matches"),
			views.Action{Key: views.Key("read", "enter"), Title: "Read the skill", Run: t.openSkill}.Unless(t.selected() == nil, "no skill matches"),
			{Key: views.Key("leave the field", "esc"), Title: "Leave the filter on", Run: t.leaveQuery},
		}
	}
	none := t.selected() == nil
	showWarnings := func() tea.Cmd { return views.ShowWarnings(t.env.Theme, "Warnings", t.listing.Warnings.Messages()) }
	common := []views.Action{
		t.forward().Unless(none, "there is no skill to open"),
		t.toggleAction(),
		t.backward(),
		views.Action{Key: views.Key("filter", "/"), Title: "Filter skills by name or description", Run: t.enterQuery}.
			Unless(len(t.sorted) == 0, "there are no skills to filter"),
		t.clearOutAction(),
		t.unusedAction(),
		t.whyAction(),
	}
	upkeep := []views.Action{t.historyAction()}
	if !skills.OwnRules(t.env.Home) {
		upkeep = append(upkeep, t.archiveAction(), t.pinAction(), t.setupAction())
	}
	return slices.Concat(common, t.writeActions(), upkeep, []views.Action{
		{
			Key:   views.Key("install", "i"),
			Title: "Find, install and update skills in the hub",
			Quiet: t.stage != inCatalog,
			Run:   t.env.Opener(hub.New),
		},
		t.auditAction(),
		{Key: views.Key("suggestions", "L"), Title: "Suggest skills from recent conversations", Run: func() tea.Cmd { return learn.Open(t.env) }},
		t.hiddenToggle().Unless(t.listing.Hidden+len(t.archived) == 0, "no skill is hidden from the agent"),
		t.sourceToggle().Unless(!t.showsMarkdown(), "only an open Markdown file has a source view"),
		t.copyAction().Unless(none, "there is no skill to copy"),
		views.Action{Key: views.Key("copy path", "Y"), Title: "Copy the file's path", Run: t.copyPath, Quiet: true}.
			Unless(none, "there is no skill to copy"),
		views.Action{Key: views.Key("preview", "p"), Title: "Show one pane or two", Run: t.toggleSolo, Quiet: true}.
			Unless(t.frame.Narrow(), "this terminal has room for one pane only"),
		views.Action{Key: views.Key("warnings", "!"), Title: "Show what is wrong with the skills' set-up", Run: showWarnings}.
			Unless(len(t.listing.Warnings) == 0, "nothing is wrong with the skills' set-up"),
	})
}

func (t *tab) forward() views.Action {
	switch t.stage {
	case inCatalog:
		return views.Action{Key: views.ReadKey(), Title: "Read the skill", Run: t.openSkill}
	case inSkill:
		return views.Action{Key: views.Key("files", "enter", "l", "right"), Title: "Browse the skill's files", Run: t.goTo(inFiles)}
	default:
		return views.Action{Key: views.ReadKey(), Title: "Read the file", Run: t.goTo(inFile)}.
			Unless(t.stage == inFile, "the file is open; esc goes back")
	}
}

func (t *tab) backward() views.Action {
	keys := []string{"esc", "h", "left"}
	if t.stage != inCatalog {
		return views.Action{Key: views.Key("back", keys...), Title: "Go back a level", Run: t.goTo(t.stage - 1)}
	}
	return views.Action{Key: views.Key("clear filter", keys...), Title: "Clear the filter", Run: func() tea.Cmd {
		t.query.Set("")
		t.refilter(t.selected())
		return nil
	}}.Unless(t.query.Value() == "", "this is the top level; q quits")
}

func (t *tab) goTo(next stage) func() tea.Cmd {
	return func() tea.Cmd {
		t.stage = next
		return t.layout()
	}
}

func (t *tab) openSkill() tea.Cmd {
	t.query.Focus(false)
	t.setDoc(nil)
	t.file = nil
	t.docPage, t.filePage = widget.Pager{}, widget.Pager{}
	return tea.Batch(t.goTo(inSkill)(), t.scanOpenSkill())
}

func (t *tab) enterQuery() tea.Cmd {
	t.query.Focus(true)
	return t.goTo(inCatalog)()
}

func (t *tab) leaveQuery() tea.Cmd {
	t.query.Focus(false)
	return nil
}

func (t *tab) toggleSolo() tea.Cmd {
	t.frame.Solo = !t.frame.Solo
	return t.layout()
}

func (t *tab) hiddenToggle() views.Action {
	label := "omit hidden"
	if t.offeredOnly {
		label = "show hidden"
	}
	toggle := func() tea.Cmd {
		t.offeredOnly = !t.offeredOnly
		t.refilter(t.selected())
		return t.goTo(inCatalog)()
	}
	return views.Action{Key: views.Key(label, "."), Title: "List or leave out the hidden skills", Quiet: t.stage != inCatalog, Run: toggle}
}

func (t *tab) sourceToggle() views.Action {
	label := "source"
	if t.source {
		label = "rendered"
	}
	return views.Action{Key: views.Key(label, "v"), Title: "Show Markdown rendered or as written", Run: func() tea.Cmd {
		t.source = !t.source
		return t.read()
	}}
}

func (t *tab) showsMarkdown() bool {
	return t.stage == inSkill || t.stage >= inFiles && isMarkdown(t.entry().Path)
}

// copyAction copies what the level shows: a name, SKILL.md or a file.
func (t *tab) copyAction() views.Action {
	var clip views.Clip
	switch skill := t.selected(); {
	case t.stage == inCatalog && skill != nil:
		clip = views.Clip{What: "the skill's name", Text: skill.Name}
	case t.stage == inSkill && t.doc != nil:
		clip = views.Clip{What: "SKILL.md", Text: t.doc.Content}
	case t.stage >= inFiles && t.file != nil && !t.file.Binary:
		clip = views.Clip{What: t.file.Path, Text: t.file.Content}
	}
	return views.Action{Key: views.Key("copy", "y"), Title: "Copy the name, or the text that is open", Run: views.Sender(clip)}.
		Unless(clip.Text == "", "there is no text to copy")
}

func (t *tab) copyPath() tea.Cmd {
	skill := t.selected()
	path := filepath.Join(skill.Root, skill.Path)
	if t.stage >= inFiles {
		path = filepath.Join(skill.Dir(), t.entry().Path)
	}
	return views.Send(views.Clip{What: "the path", Text: path})
}

// Commands gives the palette the slash command of every skill that the agent is offered.
func (t *tab) Commands() []views.Command {
	var commands []views.Command
	for _, s := range t.listing.Skills {
		if name := string(s.Slash); name != "" && s.Hidden == "" && !skills.OwnRules(t.env.Home) {
			commands = append(commands, views.Command{Name: name, Help: s.Description, Run: func(text string) tea.Cmd {
				return t.invoke(name, text)
			}})
		}
	}
	return commands
}

// invoke shows the message that a command would give the agent.
func (t *tab) invoke(command, text string) tea.Cmd {
	env, catalog := t.env, t.catalog
	return func() tea.Msg {
		invocation, err := catalog.Invoke(env.Home, command+" "+text)
		if err != nil {
			return views.Failure{Err: err}
		}
		return views.AskText(env.Theme, command+" as the agent would receive it", invocation.Message,
			views.Action{Key: views.Key("copy", "y"), Run: views.Sender(views.Clip{What: "the message", Text: invocation.Message})})
	}
}
