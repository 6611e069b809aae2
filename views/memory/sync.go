package memory

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/tidy"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// reading is every file, as it stood on disk.
type reading struct {
	number int
	files  []memory.File
	errs   []error

	waiting waiting
	repeats []map[string]tidy.Proposal // for each file
}

// written is the outcome of a change, with the reading that followed it.
type written struct {
	reading
	result memory.File
	err    error
	draft  *draft // the draft that was being saved, if any
}

// change is one of the store's edits, ready to run.
type change func(context.Context) (memory.File, error)

func readAll(s *memory.Store, number int) reading {
	r := reading{number: number, waiting: readWaiting(s)}
	for _, target := range memory.Targets() {
		file, err := s.Read(target)
		file.Target = target
		r.files, r.errs = append(r.files, file), append(r.errs, err)
		r.repeats = append(r.repeats, repeatsIn(file))
	}
	return r
}

// journalPatience is how long a locked journal may delay the showing of the files.
const journalPatience = 300 * time.Millisecond

func (t *tab) read() tea.Cmd {
	t.readings++
	ctx, s, number := t.env.Ctx, t.store, t.readings
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(ctx, journalPatience)
		defer cancel()
		_ = s.Observe(ctx) // the files can be shown without a journal, and the history page reports its failure
		return readAll(s, number)
	}
}

// write makes a change. Readings are set aside until it is done, or they would show it as the agent's.
func (t *tab) write(do change) tea.Cmd {
	t.readings++
	t.writes++
	ctx, s, number, d := t.env.Ctx, t.store, t.readings, t.draft
	return func() tea.Msg {
		result, err := do(ctx)
		return written{readAll(s, number), result, err, d}
	}
}

// factStored is the outcome of a write by the Facts page, with the reading that followed it.
type factStored struct {
	reading
	outcome tea.Msg
}

// storeFact is write for the Facts page, which reports the outcome itself.
func (t *tab) storeFact(write func() tea.Msg) tea.Cmd {
	t.readings++
	t.writes++
	s, number := t.store, t.readings
	return func() tea.Msg {
		outcome := write()
		return factStored{readAll(s, number), outcome}
	}
}

func (t *tab) tookFact(msg factStored) tea.Cmd {
	t.writes--
	if msg.number == t.readings {
		t.adopt(msg.reading)
	}
	return tea.Batch(views.Send(msg.outcome), views.Send(views.Changed{Tab: views.Memory}))
}

// received shows changes made outside cairn.
func (t *tab) received(r reading) tea.Cmd {
	if r.number != t.readings {
		return nil
	}
	var news []string
	for i, f := range t.files {
		if f.loaded && f.err == nil && r.errs[i] == nil {
			news = append(news, f.note(r.files[i]))
		}
	}
	if t.file().loaded {
		news = append(news, t.waiting.news(r.waiting))
	}
	t.adopt(r)
	if text := widget.Dotted(news...); text != "" {
		return views.Notify("%s", text)
	}
	return nil
}

// note marks what is new in a later reading of f, and describes the change.
func (f *file) note(later memory.File) string {
	added, removed := missingFrom(f.File, later), missingFrom(later, f.File)
	if f.arrived == nil {
		f.arrived = map[string]bool{}
	}
	for _, text := range added {
		f.arrived[text] = true
	}
	verb := "changed"
	switch {
	case len(added)+len(removed) == 0:
		return ""
	case len(removed) == 0:
		verb = "added"
	case len(added) == 0:
		verb = "removed"
	}
	return fmt.Sprintf("%s: %s %s outside cairn", f.Name(), widget.Count(max(len(added), len(removed)), "entry", "entries"), verb)
}

// adopt takes in a reading. The cursor and the draft stay with their entries, wherever those are now.
func (t *tab) adopt(r reading) {
	t.waiting, t.adopted = r.waiting, r.number
	for i, f := range t.files {
		if f.loaded, f.err = true, r.errs[i]; f.err != nil {
			continue
		}
		later := r.files[i]
		selected := f.Follow(f.selected().Text, later)
		if t.draft != nil && i == t.shown {
			t.draft.follow(f.File, later)
		}
		f.File, f.repeats = later, r.repeats[i]
		if f.number(t.wanted) > 0 {
			t.filter.Set("")
			t.shown, selected = i, t.wanted
		}
		f.narrow(t.filter.Value(), t.frame.Rows())
		f.choose(selected)
	}
	t.wanted = ""
	t.layout()
}

// finished shows the outcome of a change. One that failed leaves the draft as it was.
func (t *tab) finished(w written) tea.Cmd {
	t.writes--
	saving := w.draft != nil && w.draft == t.draft && t.draft.saving
	if saving && w.err == nil {
		t.closeDraft()
	}
	if w.err == nil && t.draft == nil {
		t.show(w.result.Target)
		if added := missingFrom(t.file().File, w.result); len(added) > 0 {
			t.wanted = added[0]
		}
	}
	var again tea.Cmd
	if w.number == t.readings {
		t.adopt(w.reading)
	}
	if t.writes == 0 {
		again = views.Send(views.Changed{Tab: views.Memory}) // for pages, and for what happened outside while readings were set aside
	}
	switch {
	case w.err == nil:
		return tea.Batch(again, views.Notify("%s", outcome(w.result, t.frame.Width-2)))
	case saving:
		return tea.Batch(again, t.refused(w.err))
	default:
		return tea.Batch(again, views.Fail(w.err))
	}
}

// outcome says what a change did, on one line of at most width cells.
func outcome(result memory.File, width int) string {
	when := ""
	switch {
	case result.DroppedSecret:
		when = " · H then X purges the secret"
	case result.Changed:
		when = " · applies next session"
	}
	return widget.Cut(themes.Line(result.Summary), width-widget.Width(when)) + when
}

// refused keeps the draft, and offers the ways on.
func (t *tab) refused(err error) tea.Cmd {
	d := t.draft
	d.saving, d.blocked = false, store.Is(err, store.Blocked)
	t.layout()
	switch {
	case store.Is(err, store.Conflict) && !errors.Is(err, memory.ErrDuplicate):
		return views.Send(t.conflict())
	case d.blocked:
		refusal := *store.Explain(err)
		refusal.Hint = strings.Replace(refusal.Hint, "--force", keyForce.Help().Key, 1)
		return views.Fail(&refusal)
	case store.Is(err, store.OverBudget):
		refusal := *store.Explain(err)
		return views.Fail(refusal.Hintf("shorten the draft, or press %s to tidy and make room", keyMakeRoom.Help().Key))
	default:
		return views.Fail(err)
	}
}
