package sessions

import (
	"cmp"
	"maps"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
	"cairn/views"
)

func (t *tab) markAction() views.Action {
	row, found := t.selected()
	id := conversationID(row.Session)
	_, marked := t.marked[id]
	toggle := func() tea.Cmd {
		if t.marked[id] = row.Session; marked {
			delete(t.marked, id)
		}
		t.list.Select(t.list.Index() + 1)
		return t.layout()
	}
	title := "Mark or unmark it, to export " + either(t.db.Changeable() == nil, "or delete several", "several")
	mark := views.Action{Key: views.Key(either(marked, "unmark", "mark"), " "), Title: title, Run: t.picking(toggle)}
	return mark.Unless(!found, noConversation)
}

func (t *tab) unmarkAll() tea.Cmd {
	clear(t.marked)
	return nil
}

// onMarked reports whether export and delete act on the marked conversations. In the reader they act on the one that is open.
func (t *tab) onMarked() bool { return len(t.marked) > 0 && !t.reading }

// hasTargets reports whether export and delete have anything to act on.
func (t *tab) hasTargets() bool {
	_, found := t.selected()
	return t.onMarked() || found && !t.awaitingRow
}

// targets returns the ids of the conversations that export and delete act on, the last used first, and what to call them.
func (t *tab) targets() (ids []string, name string) {
	row, _ := t.selected()
	list := []sessions.Session{row.Session}
	if t.onMarked() {
		list = slices.SortedFunc(maps.Values(t.marked), func(a, b sessions.Session) int {
			return cmp.Or(b.LastActive.Compare(a.LastActive.Time), cmp.Compare(a.ID, b.ID))
		})
	}
	for _, s := range list {
		ids = append(ids, s.ID)
	}
	return ids, either(len(list) == 1, "“"+list[0].Name()+"”", textfmt.Count(len(list), "conversation", "conversations"))
}
