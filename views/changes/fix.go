package changes

import (
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/changes"
	"cairn/store"
	"cairn/store/memory"
	"cairn/views"
)

// fix opens what the selected change wrote in the editor of its own tab, and marks the change as seen.
func (t *tab) fix() tea.Cmd {
	c := t.selected()
	if c.Layer == changes.Skills {
		return t.leaveFor(c, views.EditSkill{Dir: c.Dir, File: c.File})
	}
	if !slices.Contains(t.env.Memory.Targets(), c.Target) { // the identity or a note, which has no entries
		return t.leaveFor(c, views.Goto{Tab: views.Memory, Ref: string(c.Target) + "/" + c.Date, Passage: c.Added[0]})
	}
	return t.pickEntry("Fix which entry?", c.Added, func(i int) tea.Cmd {
		return func() tea.Msg {
			entry, err := t.currentText(c, c.Added[i])
			if err != nil {
				return views.Failure{Err: err}
			}
			return views.Callback{Page: t, Run: func() tea.Cmd { return t.leaveFor(c, views.EditEntry{Text: entry, Target: c.Target}) }}
		}
	})
}

// leaveFor sends the message that opens an editor.
func (t *tab) leaveFor(c changes.Change, to tea.Msg) tea.Cmd {
	if c.Seen {
		return views.Send(to)
	}
	return tea.Batch(t.mark(markOne(c, true), t.successor()), views.Send(to))
}

// currentText returns the entry that c showed as shown, as its file has it now: with any secret, and with later rewordings.
func (t *tab) currentText(c changes.Change, shown string) (string, error) {
	file, err := t.env.Memory.Read(c.Target)
	if err != nil {
		return "", err
	}
	secrets := t.env.Home.Secrets()
	if at := slices.IndexFunc(file.Entries, func(e memory.Entry) bool { return secrets.Mask(e.Text) == shown }); at >= 0 {
		return file.Entries[at].Text, nil
	}
	if answer, err := t.history.WhyWords(t.env.Ctx, shown, c.Target); err == nil && !answer.Gone {
		return answer.Stored(), nil
	}
	return "", store.Errorf(store.NoMatch, "%s no longer has this entry", c.File).Hintf("b brings it back")
}

// pickEntry runs chosen with the index of one of entries, and asks which if there are several.
func (t *tab) pickEntry(question string, entries []string, chosen func(int) tea.Cmd) tea.Cmd {
	if len(entries) == 1 {
		return chosen(0)
	}
	var choices []views.Choice
	for i, entry := range entries {
		choices = append(choices, views.Choice{Label: entry, Run: func(string) tea.Cmd { return chosen(i) }})
	}
	return views.Send(views.Pick(t.Theme, question, choices))
}
