// Package engrams is the Memory tab's section for the PLUR store: its engrams, an editor for them, and its episodes.
package engrams

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/plur"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// view lists the engrams.
type view struct {
	section.Base[listing]
	locate func() (*plur.Store, error) // does I/O the first time
	setUp  bool

	filter *widget.Field
	rows   []*item // those that pass the filter
	wanted string  // the id to select when the store has been read
	draft  *draft  // nil unless the editor is open
}

// listing is the store as it was last read.
type listing struct {
	all      []item // by validity, then strongest first
	invalid  []plur.Invalid
	warnings []string
	project  string // its scope, or ""
}

// item is an engram, ready to be listed.
type item struct {
	plur.Engram
	validity   validity
	searchText string // what the filter looks in
}

// validity is whether agents are still given an engram.
type validity int

const (
	current validity = iota
	superseded
	inactive // retired, dormant, a candidate or expired
)

// detectedMsg says whether there is a store.
type detectedMsg bool

// New returns the section.
func New(env views.Env) section.Section {
	v := &view{
		locate: sync.OnceValues(func() (*plur.Store, error) { return plur.Locate(env.Home, "") }),
		filter: widget.NewField(env.Theme, "/ ", "words, tags or a scope"),
	}
	v.Base = section.NewBase[listing](env, v.layout)
	return v
}

func (v *view) Label() string { return "Engrams" }

func (v *view) Available() bool { return v.setUp }

func (v *view) Detect() tea.Cmd {
	return func() tea.Msg {
		plurStore, err := v.locate()
		return detectedMsg(store.Is(err, store.BadArguments) || err == nil && plurStore.Exists())
	}
}

func (v *view) Seek(ref, _ string) bool {
	id, ok := strings.CutPrefix(ref, "engrams/")
	if ok && id != "" {
		v.wanted, v.Inside = id, v.Single()
		v.filter.Set("")
	}
	return ok
}

func (v *view) Init() tea.Cmd {
	return v.Load(func() (listing, error) {
		plurStore, err := v.locate()
		if err != nil {
			return listing{}, err
		}
		listed, err := plurStore.List(plur.Filter{All: true})
		return listing{all: sortedItems(listed.Engrams), invalid: listed.Invalid, warnings: listed.Warnings, project: plurStore.Scope()}, err
	})
}

// sortedItems puts the engrams in order. Of two that are as strong, the newer comes first.
func sortedItems(listed []plur.Engram) []item {
	active := make(map[string]bool, len(listed))
	for _, e := range listed {
		active[e.ID] = e.Status == "active" && !e.Expired
	}
	all := make([]item, 0, len(listed))
	for _, e := range slices.Backward(listed) {
		l := item{Engram: e}
		if e.Status != "active" || e.Expired {
			l.validity = inactive
		} else if slices.ContainsFunc(e.SupersededBy, func(id string) bool { return active[id] }) {
			l.validity = superseded
		}
		l.searchText = strings.ToLower(strings.Join(append([]string{e.Statement, e.ID, e.Scope, e.Type, e.Domain, l.state()}, e.Tags...), " "))
		all = append(all, l)
	}
	slices.SortStableFunc(all, func(a, b item) int {
		return cmp.Or(cmp.Compare(a.validity, b.validity), cmp.Compare(b.Strength, a.Strength))
	})
	return all
}

// state names what sets l apart from an ordinary current engram, if anything.
func (l *item) state() string {
	switch {
	case l.validity == superseded:
		return "superseded"
	case l.Status != "active":
		return l.Status
	case l.Expired:
		return "expired"
	case l.Pinned:
		return "pinned"
	default:
		return ""
	}
}

func (v *view) Typing() bool { return v.draft != nil || v.filter.Focused() }

func (v *view) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		v.press(msg)
	case detectedMsg:
		v.setUp = bool(msg)
	case views.Reply[listing]:
		if was := v.selected(); v.Accept(msg) {
			v.applyFilter()
			v.reselect(was)
		}
	case views.Callback:
		return msg.RunFor(v)
	case writtenMsg:
		return v.onWritten(msg)
	}
	return nil
}

func (v *view) press(msg tea.KeyMsg) {
	switch {
	case v.draft != nil:
		if !v.draft.saving {
			v.draft.Edit(msg)
		}
	case v.filter.Focused() && !widget.MovesList(msg):
		if v.filter.Edit(msg) {
			v.refilter()
		}
	default:
		v.Move(msg)
	}
}

// applyFilter keeps the engrams that hold every word of the filter, in any case.
func (v *view) applyFilter() {
	words := strings.Fields(strings.ToLower(v.filter.Value()))
	v.rows = v.rows[:0]
	for i := range v.Data.all {
		if l := &v.Data.all[i]; !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(l.searchText, word) }) {
			v.rows = append(v.rows, l)
		}
	}
	v.List.Resize(len(v.rows), v.listRows())
}

func (v *view) refilter() {
	v.applyFilter()
	v.List.Select(0)
	v.Preview.Goto(0)
	v.layout()
}

// reselect puts the cursor on the engram that is wanted, or keeps it on the one that it was on, unless
// that has been retired to the end of the list.
func (v *view) reselect(was *item) {
	at := slices.IndexFunc(v.rows, func(l *item) bool {
		if v.wanted != "" {
			return l.ID == v.wanted
		}
		return was != nil && l.ID == was.ID && (l.validity != inactive || was.validity == inactive)
	})
	if !v.List.SelectFound(at) || v.wanted != "" {
		v.Preview.Goto(0)
	}
	v.wanted = ""
	v.layout()
}

// selected returns the engram under the cursor, or nil.
func (v *view) selected() *item { return widget.Selected(v.List, v.rows) }
