package memory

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
)

// engrams is the section for the lessons in the PLUR store.
type engrams struct {
	sheet[lessons]
	locate func() (*plur.Store, error) // does I/O the first time
	setUp  bool

	filter  *widget.Field
	rows    []*lesson // those that pass the filter
	list    widget.List
	preview widget.Pager
	wanted  string       // the id to select when the store has been read
	draft   *lessonDraft // nil unless the editor is open
}

// lessons is the store as it was last read.
type lessons struct {
	all      []lesson // by standing, then strongest first
	invalid  []plur.Invalid
	warnings []string
	project  string // its scope, or ""
}

// lesson is an engram, ready to be listed.
type lesson struct {
	plur.Engram
	standing standing
	words    string // what the filter looks in
}

// standing is whether agents are still given an engram.
type standing int

const (
	inForce standing = iota
	superseded
	setAside // retired, dormant, a candidate or expired
)

// engramsFound says whether there is a store.
type engramsFound bool

func newEngrams(env views.Env) *engrams {
	return &engrams{
		sheet:  newSheet[lessons](env, env.Memory),
		locate: sync.OnceValues(func() (*plur.Store, error) { return plur.Locate(env.Home, "") }),
		filter: widget.NewField(env.Theme, "/ ", "words, tags or a scope"),
	}
}

func (g *engrams) label() label { return label{"Engrams", "Engrams", "Engrams"} }

func (g *engrams) present() bool { return g.setUp }

func (g *engrams) look() tea.Cmd {
	return func() tea.Msg {
		shared, err := g.locate()
		return engramsFound(store.Is(err, store.BadArguments) || err == nil && shared.Exists())
	}
}

func (g *engrams) seek(ref, _ string) bool {
	id, ok := strings.CutPrefix(ref, "engrams/")
	if ok && id != "" {
		g.wanted, g.frame.Inside = id, g.frame.Single()
		g.filter.Set("")
	}
	return ok
}

func (g *engrams) Init() tea.Cmd {
	return g.read(func() (lessons, error) {
		shared, err := g.locate()
		if err != nil {
			return lessons{}, err
		}
		listed, err := shared.List(plur.Filter{All: true})
		return lessons{all: arrange(listed.Engrams), invalid: listed.Invalid, warnings: listed.Warnings, project: shared.Scope()}, err
	})
}

// arrange puts the engrams in order. Of two that are as strong, the newer comes first.
func arrange(listed []plur.Engram) []lesson {
	active := make(map[string]bool, len(listed))
	for _, e := range listed {
		active[e.ID] = e.Status == "active" && !e.Expired
	}
	all := make([]lesson, 0, len(listed))
	for _, e := range slices.Backward(listed) {
		l := lesson{Engram: e}
		if e.Status != "active" || e.Expired {
			l.standing = setAside
		} else if slices.ContainsFunc(e.SupersededBy, func(id string) bool { return active[id] }) {
			l.standing = superseded
		}
		l.words = strings.ToLower(strings.Join(append([]string{e.Statement, e.ID, e.Scope, e.Type, e.Domain, l.state()}, e.Tags...), " "))
		all = append(all, l)
	}
	slices.SortStableFunc(all, func(a, b lesson) int {
		return cmp.Or(cmp.Compare(a.standing, b.standing), cmp.Compare(b.Strength, a.Strength))
	})
	return all
}

// state names what sets l apart from an ordinary engram in force, if anything.
func (l *lesson) state() string {
	switch {
	case l.standing == superseded:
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

func (g *engrams) Typing() bool { return g.draft != nil || g.filter.Focused() }

func (g *engrams) Resize(width, height int) tea.Cmd {
	g.frame.Width, g.frame.Height = width, height
	g.layout()
	return nil
}

func (g *engrams) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		g.press(msg)
	case engramsFound:
		g.setUp = bool(msg)
	case sheetRead[lessons]:
		if was := g.selected(); g.adopt(msg) {
			g.narrow()
			g.follow(was)
		}
	case engramEdited:
		msg.draft.Set(strings.TrimRight(msg.text, "\n"))
	case engramWritten:
		return g.finished(msg)
	}
	return nil
}

func (g *engrams) press(msg tea.KeyMsg) {
	switch {
	case g.draft != nil:
		if !g.draft.saving {
			g.draft.Edit(msg)
		}
	case g.filter.Focused() && !widget.Steers(msg):
		if g.filter.Edit(msg) {
			g.refilter()
		}
	case g.frame.Browse(msg, &g.list, &g.preview):
		g.layout()
	}
}

// narrow keeps the engrams that hold every word of the filter, in any case.
func (g *engrams) narrow() {
	words := strings.Fields(strings.ToLower(g.filter.Value()))
	g.rows = g.rows[:0]
	for i := range g.data.all {
		if l := &g.data.all[i]; !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(l.words, word) }) {
			g.rows = append(g.rows, l)
		}
	}
	g.list.Resize(len(g.rows), g.listRows())
}

func (g *engrams) refilter() {
	g.narrow()
	g.list.Select(0)
	g.preview.Goto(0)
	g.layout()
}

// follow puts the cursor on the engram that is wanted, or keeps it on the one that it was on, unless
// that has been retired to the end of the list.
func (g *engrams) follow(was *lesson) {
	at := slices.IndexFunc(g.rows, func(l *lesson) bool {
		if g.wanted != "" {
			return l.ID == g.wanted
		}
		return was != nil && l.ID == was.ID && (l.standing != setAside || was.standing == setAside)
	})
	if at >= 0 {
		g.list.Select(at)
	}
	if g.wanted != "" || at < 0 {
		g.preview.Goto(0)
	}
	g.wanted = ""
	g.layout()
}

// selected returns the engram under the cursor, or nil.
func (g *engrams) selected() *lesson {
	if len(g.rows) == 0 {
		return nil
	}
	return g.rows[g.list.Index()]
}
