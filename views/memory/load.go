package memory

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// snapshot is the result of reading every memory file once.
type snapshot struct {
	id    int
	files []memory.File
	errs  []error
	first memory.Target // the agent's default
}

// writtenMsg is the result of a write, with a snapshot taken after it.
type writtenMsg struct {
	snapshot
	result memory.File
	err    error
	draft  *draft // the draft that was being saved, if any
}

// change is one of the store's edits, ready to run.
type change func(context.Context) (memory.File, error)

func readSnapshot(s *memory.Store, id int) snapshot {
	r := snapshot{id: id, first: s.Default()}
	r.files, r.errs = s.ReadAll()
	return r
}

// journalTimeout is how long a locked journal may delay the showing of the files.
const journalTimeout = 300 * time.Millisecond

func (t *tab) read() tea.Cmd {
	t.requestID++
	ctx, s, id := t.env.Ctx, t.env.Memory, t.requestID
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(ctx, journalTimeout)
		defer cancel()
		_ = s.Observe(ctx) // the files can be shown without a journal, and the Changes tab reports its failure
		return readSnapshot(s, id)
	}
}

// write makes a change. Reloads are suppressed until it is done, since they would report it as a change made outside cairn.
func (t *tab) write(do change) tea.Cmd {
	t.requestID++
	t.writes++
	ctx, s, id, d := t.env.Ctx, t.env.Memory, t.requestID, t.draft
	return func() tea.Msg {
		result, err := do(ctx)
		return writtenMsg{readSnapshot(s, id), result, err, d}
	}
}

// storeFact is write for the Facts page, which reports the outcome itself.
func (t *tab) storeFact(write func() tea.Msg) tea.Cmd {
	t.requestID++
	t.writes++
	s, id := t.env.Memory, t.requestID
	return func() tea.Msg {
		reply := write()
		after := readSnapshot(s, id)
		return views.Callback{Page: t, Run: func() tea.Cmd {
			if t.writes--; id == t.requestID {
				t.applySnapshot(after)
			}
			return tea.Batch(views.Send(reply), views.Send(views.Changed{Tab: views.Memory}))
		}}
	}
}

// onLoaded shows a snapshot, and reports the changes made outside cairn.
func (t *tab) onLoaded(r snapshot) tea.Cmd {
	if r.id != t.requestID {
		return nil
	}
	var notices []string
	t.adopt(r)
	for i, later := range r.files {
		if f := t.fileOf(later.Target); f.loaded && f.err == nil && r.errs[i] == nil {
			notices = append(notices, f.markExternal(later))
		}
	}
	t.applySnapshot(r)
	if text := widget.Dotted(notices...); text != "" {
		return views.Notify("%s", text)
	}
	return nil
}

// markExternal marks the entries that are new in a later version of f, and describes the change.
func (f *file) markExternal(later memory.File) string {
	added, removed := missingFrom(f.File, later), missingFrom(later, f.File)
	if f.external == nil {
		f.external = map[string]bool{}
	}
	for _, text := range added {
		f.external[text] = true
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
	return fmt.Sprintf("%s: %s %s outside cairn", f.Name(), textfmt.Count(max(len(added), len(removed)), "entry", "entries"), verb)
}

func (t *tab) fileOf(target memory.Target) *file {
	if i := slices.IndexFunc(t.files, func(f *file) bool { return f.Target == target }); i >= 0 {
		return t.files[i]
	}
	return nil
}

// adopt makes the list of files that of a snapshot, without taking their entries yet. A file that has gone stays while it is edited.
func (t *tab) adopt(r snapshot) {
	shown, listed := t.file(), []*file{}
	sorted := slices.Clone(r.files)
	if slices.ContainsFunc(sorted, memory.File.Markdown) {
		slices.SortStableFunc(sorted, func(a, b memory.File) int {
			return slices.Index(loadings, a.Loading) - slices.Index(loadings, b.Loading)
		})
	}
	for _, later := range sorted {
		listed = append(listed, cmp.Or(t.fileOf(later.Target), &file{File: later.Without(later.Texts()), loaded: shown.loaded}))
	}
	if len(listed) == 0 || t.draft != nil && !slices.Contains(listed, shown) {
		listed, shown.loaded = append(listed, shown), true
	}
	t.files, t.shown = listed, max(slices.Index(listed, shown), 0)
}

// applySnapshot shows a snapshot. The cursor and the draft stay with their entries, wherever those are now.
func (t *tab) applySnapshot(r snapshot) {
	t.shownID = r.id
	t.adopt(r)
	opening := !t.file().loaded
	for i, later := range r.files {
		f := t.fileOf(later.Target)
		if f.err = r.errs[i]; f.err != nil && f.loaded {
			continue
		}
		selected := f.Follow(f.selected().Text, later)
		if t.draft != nil && f == t.file() {
			t.draft.follow(f.File, later)
		}
		f.File, f.loaded = later, true
		t.arrange(f, selected)
	}
	if opening && t.draft == nil && t.markdown() {
		t.show(r.first)
		if at := slices.IndexFunc(t.files, func(f *file) bool { return f.Loaded }); at >= 0 && len(t.file().Entries) == 0 {
			t.shown = at
		}
	}
	if t.wantedIn != "" {
		t.show(t.wantedIn)
	}
	holder := slices.IndexFunc(t.files, func(f *file) bool { return f.holds(t.wanted) })
	found := holder >= 0
	if found && !t.file().holds(t.wanted) {
		t.shown = holder
	}
	if found {
		t.arrange(t.file(), t.wanted)
	}
	if found && t.filter.Value() != "" {
		t.setFilter("")
		t.arrange(t.file(), t.wanted)
	}
	if found && t.toEdit == t.wanted && t.draft == nil {
		t.draft = t.entryDraft(t.wanted)
	}
	t.wanted, t.wantedIn, t.toEdit = "", "", ""
	t.layout()
}

// onWritten shows the outcome of a change. One that failed leaves the draft as it was.
func (t *tab) onWritten(w writtenMsg) tea.Cmd {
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
	if w.id == t.requestID {
		t.applySnapshot(w.snapshot)
	}
	var again tea.Cmd
	if t.writes == 0 {
		again = views.Send(views.Changed{Tab: views.Memory}) // for pages, and for what happened outside while reloads were suppressed
	}
	switch {
	case w.err == nil:
		return tea.Batch(again, views.Notify("%s", summary(w.result, t.Width-2)))
	case saving:
		return tea.Batch(again, t.onSaveRefused(w.err))
	default:
		return tea.Batch(again, views.Fail(w.err))
	}
}

// summary says what a change did, on one line of at most width cells.
func summary(result memory.File, width int) string {
	when := ""
	switch {
	case result.DroppedSecret:
		when = " · H then X purges the secret"
	case result.Changed && result.Generated:
		when = " · the agent may write over it"
	case result.Changed && result.Loading == memory.AtStart:
		when = " · applies next session"
	}
	return widget.Cut(themes.Line(result.Summary), width-widget.Width(when)) + when
}

// onSaveRefused keeps the draft open, and says how it can be saved.
func (t *tab) onSaveRefused(err error) tea.Cmd {
	d := t.draft
	d.saving, d.blocked = false, store.Is(err, store.Blocked)
	t.layout()
	switch {
	case store.Is(err, store.Conflict) && !errors.Is(err, memory.ErrDuplicate):
		return views.Send(t.conflict())
	case d.blocked:
		return views.Fail(store.WithForce(err, keyForce.Help().Key))
	case store.Is(err, store.OverBudget):
		refusal := *store.Explain(err)
		return views.Fail(refusal.Hintf("shorten the draft, or press %s to make room", keyMakeRoom.Help().Key))
	default:
		return views.Fail(err)
	}
}
