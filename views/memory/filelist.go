package memory

import (
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// loadings are the groups of files, in the order in which they are listed.
var loadings = []memory.Loading{memory.AtStart, memory.OnDemand, memory.Never}

var groupTitles = map[memory.Loading]string{
	memory.AtStart: "At the start, in this order", memory.OnDemand: "Only on demand", memory.Never: "Never loaded",
}

// markdown reports whether the agent loads Markdown files, of which there can be any number, and not a fixed few.
func (t *tab) markdown() bool {
	return t.env.Home.Layout().Guest || slices.ContainsFunc(t.files, func(f *file) bool { return f.Markdown() })
}

// sidebarWidth is the cells that the list of files takes beside the entries, or 0 if they are named in the header instead.
func (t *tab) sidebarWidth() int {
	if !t.markdown() || t.fullWidth < 100 {
		return 0
	}
	return min(t.fullWidth*30/100, 44)
}

// withSidebar puts the list of files to the left of a drawn pane.
func (t *tab) withSidebar(view string) string {
	width, lines := t.sidebarWidth(), strings.Split(view, "\n")
	if width == 0 {
		return view
	}
	var rows []string
	selected := 0
	row := func(position int, name, state string) {
		if position == t.shown {
			selected = len(rows)
		}
		name = cutMiddle(themes.Line(name), width-6-widget.Width(state))
		line := widget.Row(t.Theme, position == t.shown, name, state, width-3)
		if !t.Typing() { // a click would type its keys
			line = widget.OptionAt(position-t.shown, line)
		}
		rows = append(rows, line)
	}
	for i, f := range t.files {
		if !f.loaded && f.Path == "" { // until the files are read, neither their names nor their groups are known
			continue
		}
		if i == 0 || f.Loading != t.files[i-1].Loading {
			rows = append(rows, t.Theme.Muted.Render(" "+groupTitles[f.Loading]))
		}
		row(i, f.Name(), t.state(f))
	}
	for i, sec := range t.sections.listed() {
		if i == 0 {
			rows = append(rows, t.Theme.Muted.Render(" Kept elsewhere"))
		}
		row(len(t.files)+i, sec.Label(), "")
	}
	height := t.Rows()
	top := max(min(selected+3-height, len(rows)-height), 0) // the next rows show too
	pane := widget.Pane{Title: "Files", Columns: "] next · o find", Lines: rows[top:], Note: outOfView(top, len(rows)-top-height, false)}
	frame := widget.Frame{Theme: t.Theme, Width: width, Height: t.Height}
	for i, line := range frame.Side(pane) {
		if i+1 < len(lines) {
			lines[i+1] = line + lines[i+1]
		}
	}
	return strings.Join(lines, "\n")
}

// state says in a word how much of a file the agent gets.
func (t *tab) state(f *file) string {
	switch {
	case !f.loaded:
		return ""
	case f.err != nil:
		return t.Theme.Danger.Render("unreadable")
	case f.Cut:
		return t.Theme.Danger.Render("cut")
	case !f.Exists:
		return t.Theme.Muted.Render("none yet")
	case len(f.Entries) == 0:
		return t.Theme.Muted.Render("empty")
	case f.Unlimited || f.Loading != memory.AtStart:
		return ""
	}
	return t.Theme.Muted.Render(fmt.Sprintf("%d%%", f.Percent(f.Used)))
}

// cutMiddle shortens a path, and keeps both the folder that it starts in and its name.
func cutMiddle(path string, width int) string {
	if widget.Width(path) <= width {
		return path
	}
	tail := []rune(path)
	for len(tail) > 0 && widget.Width(string(tail)) > width*2/3 {
		tail = tail[1:]
	}
	return widget.Cut(path, width-widget.Width(string(tail))) + string(tail)
}

// overview counts the files by when they are loaded.
func (t *tab) overview() string {
	if !t.file().loaded {
		return ""
	}
	count := map[memory.Loading]int{}
	for _, f := range t.files {
		if f.Loaded || f.Exists && f.Loading != memory.AtStart {
			count[f.Loading]++
		}
	}
	text := t.env.Home.Agent.Name() + " starts with " + textfmt.Count(count[memory.AtStart], "file", "files")
	if n := count[memory.OnDemand]; n > 0 {
		text = widget.Dotted(text, widget.Number(n)+" on demand")
	}
	return text
}

// pickFile asks for one of the files that pass a test.
func (t *tab) pickFile(title string, offered func(*file) bool, run func(memory.Target) tea.Cmd) tea.Cmd {
	var choices []views.Choice
	for _, f := range t.files {
		if target := f.Target; offered(f) {
			choices = append(choices, views.Choice{Label: f.Name(), Detail: f.Traits(), Run: func(string) tea.Cmd { return run(target) }})
		}
	}
	return views.Send(views.Pick(t.Theme, title, choices))
}

func (t *tab) findFileAction() views.Action {
	return views.Action{Key: views.Key("find a file", "o"), Title: "Open a memory file by its name", Run: func() tea.Cmd {
		return t.pickFile("Open a memory file", func(*file) bool { return true }, func(target memory.Target) tea.Cmd {
			t.sections.open = nil
			t.show(target)
			return nil
		})
	}}
}

// place says where a Markdown file is and what kind it is, in about width cells.
func (f *file) place(width int) string {
	traits := widget.Dotted(map[bool]string{true: "generated"}[f.Generated], map[bool]string{true: "in git"}[f.InGit])
	path := themes.Line(files.AbbreviateHome(f.Path))
	return widget.Dotted(cutMiddle(path, max(width-widget.Width(traits)-3, 12)), traits)
}
