package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// sections is the whole tab. It switches between the memory files and the sections that follow them.
type sections struct {
	entries *tab
	all     []section.Section
	open    section.Section // nil while a file of entries is shown
}

func (s *sections) current() views.View {
	if s.open != nil {
		return s.open
	}
	return s.entries
}

// listed returns the available sections. The open one stays listed until it is left.
func (s *sections) listed() []section.Section {
	return slices.DeleteFunc(slices.Clone(s.all), func(sec section.Section) bool { return !sec.Available() && sec != s.open })
}

func (s *sections) detect() tea.Cmd {
	var cmds []tea.Cmd
	for _, sec := range s.all {
		cmds = append(cmds, sec.Detect())
	}
	return tea.Batch(cmds...)
}

func (s *sections) Init() tea.Cmd { return tea.Batch(s.entries.Init(), s.detect()) }

func (s *sections) Typing() bool { return s.current().Typing() }

func (s *sections) Unsaved() bool {
	drafter, ok := s.current().(views.Drafter)
	return ok && drafter.Unsaved()
}

// Draft returns the unsaved text.
func (s *sections) Draft() string { return s.current().(views.Drafter).Draft() }

// LoadState reports whether the entries or the open section are loading, and any error of their last load.
func (s *sections) LoadState() (loading bool, failure error) {
	if open, ok := s.open.(interface{ LoadState() (bool, error) }); ok {
		loading, failure = open.LoadState()
	}
	for _, f := range s.entries.files {
		failure = cmp.Or(failure, f.err)
	}
	return loading || s.entries.shownID != s.entries.requestID, failure
}

func (s *sections) Resize(width, height int) tea.Cmd {
	cmds := []tea.Cmd{s.entries.Resize(width, height)}
	for _, sec := range s.all {
		cmds = append(cmds, sec.Resize(width, height))
	}
	return tea.Batch(cmds...)
}

func (s *sections) Update(msg tea.Msg) tea.Cmd {
	var cmds []tea.Cmd
	switch msg := msg.(type) {
	case tea.KeyMsg:
		return s.current().Update(msg)
	case views.Changed:
		if msg.Tab == views.Memory {
			cmds = append(cmds, s.detect())
		}
		if msg.Tab == views.Memory && s.open != nil {
			cmds = append(cmds, s.open.Init())
		}
	case views.Goto:
		if msg.Tab == views.Memory && msg.Ref != "" {
			if cmd := s.seek(msg.Ref, msg.Passage); s.open != nil {
				return cmd
			}
		}
	case writtenMsg: // an undo shows the file that it changed
		if msg.err == nil {
			cmds = append(cmds, s.seek(string(msg.result.Target)+"/", ""))
		}
	}
	for _, sec := range s.all {
		cmds = append(cmds, sec.Update(msg))
	}
	return tea.Batch(append(cmds, s.entries.Update(msg))...)
}

// seek opens the section that ref names, or else the entries. It does nothing while a draft is open.
func (s *sections) seek(ref, passage string) tea.Cmd {
	if s.entries.draft != nil || s.open != nil && s.open.Typing() {
		return nil
	}
	s.open = nil
	for _, sec := range s.all {
		if sec.Seek(ref, passage) {
			s.entries.filter.Focus(false)
			s.open = sec
			return sec.Init()
		}
	}
	return nil
}

// position returns the index of what is shown, counting the files and then the sections.
func (s *sections) position() int {
	if s.open == nil {
		return s.entries.shown
	}
	return len(s.entries.files) + slices.Index(s.listed(), s.open)
}

func (s *sections) switchTo(position int) tea.Cmd {
	if files := s.entries.files; position < len(files) {
		s.open = nil
		s.entries.show(files[position].Target)
		return nil
	}
	listed := s.listed() // which may be fewer than when the palette offered the action
	s.open = listed[min(position-len(s.entries.files), len(listed)-1)]
	return s.open.Init()
}

func (s *sections) Actions() []views.Action {
	if s.open == nil {
		return s.entries.Actions()
	}
	if s.open.Typing() {
		return s.open.Actions()
	}
	return append(s.open.Actions(), s.switchActions()...)
}

// switchActions turn to the next and the previous name in the header. The palette also opens any section, listed or not.
func (s *sections) switchActions() []views.Action {
	count := len(s.entries.files) + len(s.listed())
	turn := func(by int) func() tea.Cmd { return func() tea.Cmd { return s.switchTo((s.position() + by) % count) } }
	actions := []views.Action{
		{Key: views.Key("next file", "]"), Title: "Turn to the next file", Run: turn(1)},
		{Key: views.Key("previous file", "["), Title: "Turn to the previous file", Run: turn(count - 1), Quiet: true},
	}
	if s.entries.markdown() {
		actions = append(actions, s.entries.findFileAction())
	}
	for _, sec := range s.all {
		actions = append(actions, views.Action{Title: "Show " + sec.Label(), Run: func() tea.Cmd {
			s.open = sec
			return sec.Init()
		}})
	}
	return actions
}

func (s *sections) View() string {
	_, panes, _ := strings.Cut(s.current().View(), "\n")
	return s.header() + "\n" + panes
}

// Commands implements [views.Commander].
func (s *sections) Commands() []views.Command {
	commands := []views.Command{
		{Name: "/memory", Help: "Show memory; or add TEXT, user, identity, daily, words to filter by", Run: s.slashMemory},
		{Name: "/memory-log", Help: "Show the path of the debug log", Run: s.slashLog},
	}
	for _, sec := range s.all {
		if commander, ok := sec.(views.Commander); ok {
			commands = append(commands, commander.Commands()...)
		}
	}
	return commands
}

// slashMemory adds an entry, switches to the file that argument names, or filters the entries by it.
func (s *sections) slashMemory(argument string) tea.Cmd {
	t, arrive := s.entries, views.Send(views.Goto{Tab: views.Memory})
	if t.draft != nil || s.open != nil && s.open.Typing() {
		return tea.Batch(arrive, views.Notify("Save or cancel the draft first"))
	}
	word, rest, _ := strings.Cut(argument, " ")
	filter, target := "", t.env.Memory.Default()
	named, err := t.env.Memory.Resolve(word, memory.Identity, memory.Scratchpad, memory.Daily)
	switch word = strings.ToLower(word); {
	case word == "add", word == "write":
		return tea.Batch(arrive, t.write(func(ctx context.Context) (memory.File, error) { return t.env.Memory.Add(ctx, target, rest) }))
	case named.IsNote():
		return views.Send(views.Goto{Tab: views.Memory, Ref: string(named) + "/" + strings.TrimSpace(rest)})
	case word == "search":
		filter = rest
	case word == "list", word == "read":
	case err == nil:
		filter, target = rest, named
	default:
		filter = argument
	}
	s.open = nil
	t.setFilter(filter)
	t.show(target)
	return arrive
}

func (s *sections) slashLog(string) tea.Cmd {
	env := s.entries.env
	return func() tea.Msg {
		logs := env.Home.Logs()
		return views.Ask(env.Theme, "Debug log", func(r widget.Renderer) []string {
			lines := append(r.Text(themes.Line(logs.Path)), r.Styled("Events, codes and sizes; never text.", env.Theme.Muted)...)
			if logs.Agent != "" {
				lines = append(append(lines, ""), r.Text(themes.Line(logs.Agent))...)
				lines = append(lines, r.Styled("Sero's own logs, which may hold text.", env.Theme.Muted)...)
			}
			return lines
		}, views.Action{Key: views.Key("copy the path", "y"), Run: views.Sender(views.Clip{What: "the path", Text: logs.Path})})
	}
}
