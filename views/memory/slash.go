package memory

import (
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// slashMemory adds an entry, switches to the file that argument names, or filters the entries by it.
func (s *sections) slashMemory(argument string) tea.Cmd {
	t, arrive := s.entries, views.Send(views.Goto{Tab: views.Memory})
	if t.draft != nil || s.open != nil && s.open.Typing() {
		return tea.Batch(arrive, views.Notify("Save or cancel the draft first"))
	}
	word, rest, _ := strings.Cut(argument, " ")
	filter, target := "", t.env.Memory.Targets()[0]
	switch word = strings.ToLower(word); word {
	case "add", "write":
		return tea.Batch(arrive, t.write(func(ctx context.Context) (memory.File, error) { return t.env.Memory.Add(ctx, target, rest) }))
	case string(memory.Identity), string(memory.Scratchpad), string(memory.Daily):
		return views.Send(views.Goto{Tab: views.Memory, Ref: word + "/" + strings.TrimSpace(rest)})
	case "search":
		filter = rest
	case "list", "read", string(target):
	default:
		filter = argument
		if named := memory.Target(word); slices.Contains(t.env.Memory.Targets(), named) {
			filter, target = rest, named
		}
	}
	s.open = nil
	t.filter.Set(filter)
	t.show(target)
	return arrive
}

func (s *sections) slashLog(string) tea.Cmd {
	env := s.entries.env
	return func() tea.Msg {
		logs := env.Home.Logs()
		return views.Ask(env.Theme, "Debug log", func(width int) []string {
			r := widget.Renderer{Theme: env.Theme, Width: width}
			lines := append(r.Text(themes.Line(logs.Path)), r.Styled("Events, codes and sizes; never text.", env.Theme.Muted)...)
			if logs.Agent != "" {
				lines = append(append(lines, ""), r.Text(themes.Line(logs.Agent))...)
				lines = append(lines, r.Styled("Sero's own logs, which may hold text.", env.Theme.Muted)...)
			}
			return lines
		}, views.Action{Key: views.Key("copy the path", "y"), Run: views.Sender(views.Clip{What: "the path", Text: logs.Path})})
	}
}
