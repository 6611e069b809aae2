package changes

import (
	"context"
	"slices"
	"sync/atomic"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills/changes"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
)

// mark says that some changes have been seen, or have not.
type mark struct {
	changes []changes.Change
	seen    bool
}

// step is something that the person did in this tab.
type step struct {
	marked mark           // the marks that it set
	wrote  bool           // it changed memory or a skill,
	change changes.Change // on account of this change,
	failed atomic.Bool    // unless the write, which runs on another goroutine, was refused
}

func isOwn(c changes.Change) bool { return c.By == store.ByCairn }

func markOne(c changes.Change, seen bool) mark { return mark{[]changes.Change{c}, seen} }

func isApplied(c changes.Change) bool { return c.Pending == nil }

func (t *tab) toggleSeen() tea.Cmd {
	c := t.selected()
	m, notice := markOne(c, !c.Seen), "Kept · u undoes it"
	if c.Seen {
		notice = "Marked as new"
	}
	t.steps = append(t.steps, &step{marked: m})
	return tea.Batch(t.mark(m, t.successor()), views.Notify("%s", notice))
}

func (t *tab) keepAll() tea.Cmd {
	m := mark{seen: true}
	for _, c := range t.rows[:t.unseen] {
		if isApplied(c) {
			m.changes = append(m.changes, c)
		}
	}
	t.steps = append(t.steps, &step{marked: m})
	return tea.Batch(t.mark(m, ""), views.Notify("Kept %s · u undoes it", textfmt.Count(len(m.changes), "change", "changes")))
}

// mark shows m at once, with the cursor on the change that has the given id, and saves it after the marks before it.
func (t *tab) mark(m mark, id string) tea.Cmd {
	ids := map[string]bool{}
	for _, c := range m.changes {
		ids[c.ID] = true
	}
	for i := range t.list.Changes {
		if c := &t.list.Changes[i]; c.Seen != m.seen && ids[c.ID] {
			if c.Seen = m.seen; m.seen {
				t.list.Unseen--
			} else {
				t.list.Unseen++
			}
		}
	}
	t.arrange(id)
	t.stale = t.stale || t.request.Pending()
	t.request.Cancel() // it would bring back the old marks
	if t.marks = append(t.marks, m); len(t.marks) > 1 {
		return nil
	}
	return t.saveMark()
}

func (t *tab) saveMark() tea.Cmd {
	ctx, log, m := t.env.Ctx, t.env.Changes, t.marks[0]
	return func() tea.Msg {
		err := log.Mark(ctx, m.seen, m.changes...)
		return views.Callback{Page: t, Run: func() tea.Cmd {
			var cmds []tea.Cmd
			if err != nil {
				cmds = append(cmds, views.Fail(err))
			}
			if t.marks = t.marks[1:]; len(t.marks) > 0 {
				cmds = append(cmds, t.saveMark())
			} else if err != nil {
				cmds = append(cmds, t.load())
			} else if t.stale {
				cmds = append(cmds, t.loadAfter(startDelay))
			}
			return tea.Batch(cmds...)
		}}
	}
}

func (t *tab) approve() tea.Cmd {
	c, log := t.selected(), t.env.Changes
	return t.write(c, t.record(c, mark{}), func(ctx context.Context) (string, error) {
		message, err := log.ApproveListed(ctx, c)
		return message, withForce(err, "approve", c)
	})
}

func (t *tab) revert() tea.Cmd {
	c, log := t.selected(), t.env.Changes
	var marked mark
	if !c.Seen && c.Pending == nil {
		marked = markOne(c, true)
	}
	return t.write(c, t.record(c, marked), func(ctx context.Context) (string, error) {
		message, err := log.RevertListed(ctx, c)
		if c.Pending != nil {
			message = "Rejected the write"
		}
		return message + " · u undoes it", withForce(err, "revert", c)
	})
}

// withForce names the command that overrides a refusal of dangerous text, which no key does.
func withForce(err error, verb string, c changes.Change) error {
	if !store.Is(err, store.Blocked) {
		return err
	}
	refusal := *store.Explain(err)
	return refusal.Hintf("if you trust it, run `cairn changes %s --force %s`", verb, store.ShellQuote(c.ID))
}

// record notes a write that is about to be made on account of c.
func (t *tab) record(c changes.Change, marked mark) *step {
	s := &step{marked: marked, wrote: true, change: c}
	t.steps = append(t.steps, s)
	return s
}

// undo takes back the last step. If there is none, it takes back the person's last edit, as u does in the other tabs.
func (t *tab) undo() tea.Cmd {
	t.steps = slices.DeleteFunc(t.steps, func(s *step) bool { return s.failed.Load() })
	last := &step{wrote: true, change: changes.Change{Layer: changes.Memory}}
	if n := len(t.steps); n > 0 {
		last, t.steps = t.steps[n-1], t.steps[:n-1]
	} else if at := slices.IndexFunc(t.list.Changes, func(c changes.Change) bool { return isOwn(c) && t.inScope(c) }); at >= 0 {
		last.change = t.list.Changes[at]
	}
	log, marked := t.env.Changes, last.marked.changes
	if !last.wrote {
		notice := textfmt.Count(len(marked), "change is", "changes are") + " new again"
		if !last.marked.seen {
			notice = "Marked as seen again"
		}
		return tea.Batch(t.mark(mark{marked, !last.marked.seen}, marked[0].ID), views.Notify("%s", notice))
	}
	t.List.SelectFound(t.index(last.change.ID))
	t.layout()
	return t.write(last.change, new(step), func(ctx context.Context) (string, error) {
		message, err := log.Undo(ctx, last.change)
		if err == nil {
			err = log.Mark(ctx, false, marked...)
		}
		return message, err
	})
}

// write runs do, which changes the layer of c and says what it did.
func (t *tab) write(c changes.Change, s *step, do func(context.Context) (string, error)) tea.Cmd {
	if c.Layer == changes.Memory {
		return writeMemory(s, func(ctx context.Context) (memory.File, error) {
			message, err := do(ctx)
			return memory.File{Target: c.Target, Summary: message}, err
		})
	}
	ctx := t.env.Ctx
	return func() tea.Msg {
		message, err := do(ctx)
		s.failed.Store(err != nil)
		outcome := views.Notify("%s", themes.Line(message))
		if err != nil {
			outcome = views.Fail(err)
		}
		return tea.BatchMsg{outcome, views.Send(views.Changed{Tab: views.Skills}), views.Send(views.Changed{Tab: views.Changes})}
	}
}

func writeMemory(s *step, do views.MemoryWrite) tea.Cmd {
	return views.Send(views.MemoryWrite(func(ctx context.Context) (memory.File, error) {
		file, err := do(ctx)
		s.failed.Store(err != nil)
		return file, err
	}))
}
