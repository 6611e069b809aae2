package skills

import (
	"context"
	"fmt"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/store"
	"cairn/store/agent"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// measures gives the words for each measure, and the measure that takes it back.
var measures = map[skills.Measure]struct {
	verb, done string
	reverse    skills.Measure
}{
	skills.Disable: {"Turn off", "Turned off", skills.Enable},
	skills.Enable:  {"Turn on", "Turned on", skills.Disable},
	skills.Archive: {"Archive", "Archived", skills.Restore},
	skills.Restore: {"Restore", "Restored", skills.Archive},
	skills.Pin:     {"Pin", "Pinned", skills.Unpin},
	skills.Unpin:   {"Unpin", "Unpinned", skills.Pin},
}

// curatedMsg says that a measure was applied.
type curatedMsg struct {
	skills.Curation
	measure skills.Measure
	undone  bool // it took the last one back
}

func (t *tab) isArchived() bool { return widget.Selected(t.list, t.rows).group == archivedGroup }

// measureAction applies a measure to the selected skill or, if it already holds, the reverse.
func (t *tab) measureAction(key, title string, measure skills.Measure, holds func(skills.Skill) bool) views.Action {
	skill := t.selected()
	if skill != nil && holds(*skill) {
		measure = measures[measure].reverse
	}
	return views.Action{Key: views.Key(strings.ToLower(measures[measure].verb), key), Title: title, Run: func() tea.Cmd {
		return t.curate(measure, []skills.Skill{*skill})
	}}.Unless(skill == nil, "no skill is selected").Writes(t.env.Home).
		Unless(t.isArchived() && measure != skills.Restore, "this skill is archived; z restores it")
}

func (t *tab) toggleAction() views.Action {
	return t.measureAction(" ", "Turn the skill on or off", skills.Disable, skills.Skill.Disabled).
		Unless(t.stage >= inFiles, "a single file cannot be turned off; esc goes back to the skill")
}

func (t *tab) archiveAction() views.Action {
	return t.measureAction(
		"z",
		"Move the skill to the archive, or restore it",
		skills.Archive,
		func(skills.Skill) bool { return t.isArchived() },
	)
}

func (t *tab) pinAction() views.Action {
	return t.measureAction(
		"P",
		"Pin the skill so that it is never archived, or unpin it",
		skills.Pin,
		func(s skills.Skill) bool { return s.Pinned },
	)
}

func (t *tab) unusedAction() views.Action {
	label := "unused"
	if t.byUse {
		label = "yours first"
	}
	return views.Action{Key: views.Key(label, "c", "s"), Title: "Sort by use to find unused skills, or put yours first", Run: func() tea.Cmd {
		t.byUse = !t.byUse
		t.regroup(t.selected())
		return t.goTo(inCatalog)()
	}}.Unless(len(t.sorted) == 0, "there are no skills to sort")
}

// unused returns the listed skills that cost tokens and were never used, and what they cost.
func (t *tab) unused() (unused []*skills.Skill, cost int) {
	for _, r := range t.rows {
		if r.skill != nil && r.group == unusedGroup && r.skill.Tokens > 0 && r.skill.Scope != agent.PluginScope {
			unused, cost = append(unused, r.skill), cost+r.skill.Tokens
		}
	}
	return unused, cost
}

// clearOutAction names the unused skills that the filter leaves, and offers to turn them off or archive them.
func (t *tab) clearOutAction() views.Action {
	unused, cost := t.unused()
	run := func() tea.Cmd {
		var all, movable []skills.Skill
		var names, fixed []string
		for _, s := range unused {
			all, names = append(all, *s), append(names, s.Name)
			if t.catalog.Archivable(*s) == nil {
				movable = append(movable, *s)
			} else {
				fixed = append(fixed, s.Name)
			}
		}
		text := fmt.Sprintf("That saves %s in every request.\n\n%s", tokens(cost), strings.Join(names, ", "))
		if len(fixed) > 0 && !skills.OwnRules(t.env.Home) {
			text += "\n\nThese can only be turned off: " + strings.Join(fixed, ", ")
		}
		answers := []views.Action{{Key: views.Key("turn off", "t"), Run: func() tea.Cmd { return t.curate(skills.Disable, all) }}}
		if len(movable) > 0 {
			archive := func() tea.Cmd { return t.curate(skills.Archive, movable) }
			answers = append(answers, views.Action{Key: views.Key("archive", "z"), Run: archive})
		}
		title := "Put away " + textfmt.Count(len(all), "unused skill", "unused skills") + "?"
		return views.Send(views.AskText(t.env.Theme, title, text, answers...))
	}
	title := "Turn off or archive all the unused skills listed"
	if skills.OwnRules(t.env.Home) {
		title = "Turn off all the unused skills listed"
	}
	return views.Action{
		Key:   views.Key("put away unused", "Z"),
		Title: title,
		Asks:  true,
		Run:   run,
	}.
		Writes(t.env.Home).
		Unless(!t.byUse, "press c first, to see which skills are unused").
		Unless(t.uncounted || t.useCounter.Pending(), "the uses are still being counted").
		Unless(len(unused) == 0, "no unused skill is listed")
}

// curate applies a measure, and asks first if a scheduled job may need one of the skills.
func (t *tab) curate(measure skills.Measure, chosen []skills.Skill) tea.Cmd {
	start, verb := t.curateTask(measure, chosen, false), measures[measure].verb
	if measure == skills.Disable || measure == skills.Archive {
		if risk := t.catalog.JobsAtRisk(folders(chosen)...); risk != "" {
			title := verb + " " + describe(chosen) + "?"
			return views.Send(views.Confirm(t.env.Theme, title, "Still in use: "+risk+".", strings.ToLower(verb), start))
		}
	}
	return start()
}

func (t *tab) curateTask(measure skills.Measure, chosen []skills.Skill, undone bool) func() tea.Cmd {
	home := t.env.Home
	return views.Sender(views.Task{
		Title: measures[measure].verb + " " + describe(chosen),
		Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
			names := folders(chosen)
			if measure == skills.Restore && undone { // they have moved since
				for i, s := range chosen {
					names[i] = s.Name
				}
			}
			result, err := skills.Curate(ctx, home, measure, names...)
			return curatedMsg{result, measure, undone}, err
		},
	})
}

func (t *tab) onCurated(msg curatedMsg) tea.Cmd {
	notice := measures[msg.measure].done + " " + describe(msg.Skills)
	if len(msg.Warnings) > 0 {
		notice += ", but " + msg.Warnings[0]
	} else if msg.Saved > 0 && len(msg.Skills) > 1 {
		notice += " · saves " + tokens(msg.Saved) + " a request"
	}
	if t.curated = nil; !msg.undone {
		t.curated, notice = &msg, notice+" · u undoes it"
	}
	switch msg.measure {
	case skills.Archive:
		t.stage = inCatalog
	case skills.Restore:
		t.stage, t.selectNext = inCatalog, &msg.Skill
	default:
	}
	return tea.Batch(views.Notify("%s", notice), views.Send(views.Changed{Tab: views.Skills}))
}

// undoLast takes back the last measure or, if a skill's files were changed after it, that change.
func (t *tab) undoLast() tea.Cmd {
	if last := t.curated; last != nil && !skills.OwnRules(t.env.Home) { // otherwise the journal holds the measure too
		return t.curateTask(measures[last.measure].reverse, last.Skills, true)()
	}
	return t.undo(skills.Writer.Undo, false)()
}

func folders(chosen []skills.Skill) []string {
	dirs := make([]string, len(chosen))
	for i, s := range chosen {
		dirs[i] = s.Place()
	}
	return dirs
}

// describe names one skill, or counts several.
func describe(chosen []skills.Skill) string {
	if len(chosen) == 1 {
		return themes.Line(chosen[0].Name)
	}
	return textfmt.Count(len(chosen), "skill", "skills")
}
