package memory

import (
	"cmp"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/views"
	"cairn/views/internal/widget"
)

// section is a part of the tab that comes after MEMORY.md and USER.md. It is a view whose Init reads
// its data, and is called whenever it is turned to or may be stale. Its View leaves the first line
// empty for the line of state. It may also be a [views.Drafter] or a [views.Commander].
type section interface {
	views.View
	label() label
	// gauge is for the right of the line of state, and must leave room for the labels.
	gauge() string
	// seek reports whether the Ref of a [views.Goto], such as "daily/DATE", is in this section, and if so
	// makes it the place to show, with the passage in view if there is one.
	seek(ref, passage string) bool
}

// optional is a section that is in the tab only while what it shows is set up. It gets every
// message either way.
type optional interface {
	section
	// look finds out whether it is set up, and sends the answer to Update. It is called at the start
	// and after every change on disk, so it must be cheap.
	look() tea.Cmd
	// present gives the last answer, which is false before the first.
	present() bool
}

// label is the ways to name a file or a section, longest first.
type label [3]string

// book is the whole tab: the files of entries, and the sections that follow them.
type book struct {
	entries  *tab
	sections []section
	open     section // nil while a file of entries is shown
}

func (b *book) current() views.View {
	if b.open != nil {
		return b.open
	}
	return b.entries
}

// listed returns the sections that can be turned to. The open one stays until it is left.
func (b *book) listed() []section {
	return slices.DeleteFunc(slices.Clone(b.sections), func(s section) bool {
		o, ok := s.(optional)
		return ok && !o.present() && s != b.open
	})
}

func (b *book) look() tea.Cmd {
	var cmds []tea.Cmd
	for _, s := range b.sections {
		if o, ok := s.(optional); ok {
			cmds = append(cmds, o.look())
		}
	}
	return tea.Batch(cmds...)
}

func (b *book) Init() tea.Cmd { return tea.Batch(b.entries.Init(), b.look()) }

func (b *book) Typing() bool { return b.current().Typing() }

func (b *book) Unsaved() bool {
	drafter, ok := b.current().(views.Drafter)
	return ok && drafter.Unsaved()
}

// Draft returns the text of which [book.Unsaved] has told.
func (b *book) Draft() string { return b.current().(interface{ Draft() string }).Draft() }

// Reading reports on the latest reading of the entries, and of the open section.
func (b *book) Reading() (underWay bool, failure error) {
	if open, ok := b.open.(interface{ Reading() (bool, error) }); ok {
		underWay, failure = open.Reading()
	}
	for _, f := range b.entries.files {
		failure = cmp.Or(failure, f.err)
	}
	return underWay || b.entries.adopted != b.entries.readings, failure
}

func (b *book) Resize(width, height int) tea.Cmd {
	cmds := []tea.Cmd{b.entries.Resize(width, height)}
	for _, s := range b.sections {
		cmds = append(cmds, s.Resize(width, height))
	}
	return tea.Batch(cmds...)
}

func (b *book) Update(msg tea.Msg) tea.Cmd {
	var cmds []tea.Cmd
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return b.current().Update(msg)
	case views.Changed:
		if msg.Tab == views.Memory {
			cmds = append(cmds, b.look())
		}
		if msg.Tab == views.Memory && b.open != nil {
			cmds = append(cmds, b.open.Init())
		}
	case views.Goto:
		if msg.Tab == views.Memory && msg.Ref != "" {
			if cmd := b.seek(msg.Ref, msg.Passage); b.open != nil {
				return cmd
			}
		}
	case written: // an undo shows the file that it changed
		if msg.err == nil {
			cmds = append(cmds, b.seek(string(msg.result.Target)+"/", ""))
		}
	}
	for _, s := range b.sections {
		cmds = append(cmds, s.Update(msg))
	}
	return tea.Batch(append(cmds, b.entries.Update(msg))...)
}

// seek turns to the section that ref means, or else to the entries. A draft stays in sight.
func (b *book) seek(ref, passage string) tea.Cmd {
	if b.entries.draft != nil || b.open != nil && b.open.Typing() {
		return nil
	}
	b.open = nil
	for _, s := range b.listed() {
		if s.seek(ref, passage) {
			b.entries.filter.Focus(false)
			b.open = s
			return s.Init()
		}
	}
	return nil
}

// place returns the position of what is shown, among the files and then the sections.
func (b *book) place() int {
	if b.open == nil {
		return b.entries.shown
	}
	return len(b.entries.files) + slices.Index(b.listed(), b.open)
}

func (b *book) turn(place int) tea.Cmd {
	if files := b.entries.files; place < len(files) {
		b.open = nil
		b.entries.show(files[place].Target)
		return nil
	}
	sections := b.listed() // which may be fewer than when the palette offered the turn
	b.open = sections[min(place-len(b.entries.files), len(sections)-1)]
	return b.open.Init()
}

func (b *book) Actions() []views.Action {
	if b.open == nil {
		return b.entries.Actions()
	}
	if b.open.Typing() {
		return b.open.Actions()
	}
	return append(b.open.Actions(), b.turnActions()...)
}

func (b *book) turnActions() []views.Action {
	labels := b.labels()
	next, previous := (b.place()+1)%len(labels), (b.place()+len(labels)-1)%len(labels)
	return []views.Action{
		{Key: views.Key(labels[next][1], "]"), Title: "Turn to the next file", Run: func() tea.Cmd { return b.turn(next) }},
		{Key: views.Key("previous file", "["), Title: "Turn to the previous file", Run: func() tea.Cmd { return b.turn(previous) }, Quiet: true},
	}
}

func (b *book) View() string {
	view := b.current().View()
	_, panes, _ := strings.Cut(view, "\n")
	switch width := b.entries.frame.Width; {
	case b.open != nil:
		gauge := b.open.gauge()
		names, _ := b.names(width - widget.Width(gauge) - 4)
		return widget.Fit(" "+widget.Spread(names, gauge, width-2), width) + "\n" + panes
	case b.entries.blank():
		names, _ := b.names(width - 2)
		return widget.Fit(" "+names, width) + "\n" + panes
	default:
		return view
	}
}

func (b *book) labels() []label {
	var labels []label
	for _, f := range b.entries.files {
		labels = append(labels, f.label())
	}
	for _, s := range b.listed() {
		labels = append(labels, s.label())
	}
	return labels
}

// names lists the files and sections by the longest labels that fit, or else those near the one shown.
// It reports whether it has listed them all.
func (b *book) names(room int) (string, bool) {
	theme, labels := b.entries.env.Theme, b.labels()
	shown := theme.Selected.Render("[" + labels[b.place()][1] + "]")
	names := make([]string, len(labels))
	for length := range len(label{}) {
		for i, l := range labels {
			names[i] = theme.Muted.Render(l[length])
		}
		names[b.place()] = shown
		if all := strings.Join(names, "  "); widget.Width(all) <= room {
			return all, true
		}
	}
	// Only the shortest labels are single words, which one space is enough to tell apart.
	if all := strings.Join(names, " "); widget.Width(all) <= room {
		return all, true
	}
	if b.Typing() {
		return shown, false
	}
	return around(names, b.place(), room, theme.Muted.Render("…")), false
}

// around joins as many names as fit, dropping those furthest from the one at place, and marks the gaps.
func around(names []string, place, room int, gap string) string {
	for from, to := 0, len(names); to-from > 1; {
		if place-from >= to-1-place {
			from++
		} else {
			to--
		}
		line := strings.Join(names[from:to], " ")
		if from > 0 {
			line = gap + " " + line
		}
		if to < len(names) {
			line += " " + gap
		}
		if widget.Width(line) <= room {
			return line
		}
	}
	return names[place]
}

// Commands implements [views.Commander].
func (b *book) Commands() []views.Command {
	commands := []views.Command{
		{Name: "/memory", Help: "Show memory; or add TEXT, user, identity, daily, words to filter by", Run: b.slashMemory},
		{Name: "/memory-log", Help: "Show the path of the debug log", Run: b.slashLog},
	}
	for _, s := range b.listed() {
		if commander, ok := s.(views.Commander); ok {
			commands = append(commands, commander.Commands()...)
		}
	}
	return commands
}
