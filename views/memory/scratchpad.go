package memory

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/memory"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// scratchpad is the section for the checklist of the work in hand.
type scratchpad struct {
	noteSection[memory.Checklist]
	wanted string // the item to select when the list has been read
}

func newScratchpad(env views.Env) *scratchpad {
	p := new(scratchpad)
	p.Base = section.NewBase[memory.Checklist](env, p.layout)
	p.Solo = true
	return p
}

func (p *scratchpad) layout() { p.List.Resize(len(p.Data.Items), p.Rows()) }

func (p *scratchpad) Label() string { return "Scratchpad" }

func (p *scratchpad) Detect() tea.Cmd {
	return func() tea.Msg {
		list, err := p.Env.Memory.Scratchpad()
		return noteDetected[memory.Checklist](p.Env.Memory.Rules().KeepsNotes || err != nil || len(list.Items) > 0)
	}
}

func (p *scratchpad) Status() string { return p.usage(p.Data.Used, p.Data.Limit) }

func (p *scratchpad) Seek(ref, passage string) bool {
	if ref != "scratchpad/" && ref != "scratchpad" {
		return false
	}
	p.wanted = passage
	return true
}

func (p *scratchpad) Init() tea.Cmd { return p.Load(p.Env.Memory.Scratchpad) }

func (p *scratchpad) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.List.Move(msg)
	case views.Reply[memory.Checklist]:
		if text := cmp.Or(p.wanted, p.selected().Text); p.Accept(msg) {
			p.layout()
			at := slices.IndexFunc(p.Data.Items, func(item memory.Item) bool { return item.Text == text })
			if at >= 0 && p.selected().Text != text {
				p.List.Select(at)
			}
			p.wanted = ""
		}
	case noteDetected[memory.Checklist]:
		p.inUse = bool(msg)
	case noteWritten[memory.Checklist]:
		return p.report(msg)
	}
	return nil
}

// selected returns the item under the cursor. Its text is empty if there is none.
func (p *scratchpad) selected() memory.Item { return widget.Selected(p.List, p.Data.Items) }

func (p *scratchpad) Actions() []views.Action {
	item, verb := p.selected(), "tick"
	if item.Done {
		verb = "untick"
	}
	onItem := func(action views.Action) views.Action {
		return action.Unless(item.Text == "", "No item is selected; a adds one")
	}
	read := views.Sender(views.AskText(p.Theme, "Item", item.Text))
	tick := func() tea.Cmd { return p.mark(item.Text, !item.Done) }
	return slices.Concat([]views.Action{
		p.Writing(onItem(views.Action{Key: views.Key(verb, " "), Title: "Tick or untick the item", Run: tick})),
		p.Writing(views.Action{
			Key: views.Key("add", "a"), Asks: true, Title: "Add an item",
			Run: p.prompt("Add to the scratchpad", "something to do", p.add),
		}),
		p.Writing(views.Action{Key: views.Key("delete ticked", "d"), Title: "Delete the ticked items", Run: p.clearDone}),
		onItem(views.Action{Key: views.Key("read", "enter"), Title: "Read the whole item", Quiet: true, Run: read}),
	}, undoActions(p.Env), []views.Action{section.CopyAction("the item", item.Text)})
}

// Commands implements [views.Commander].
func (p *scratchpad) Commands() []views.Command {
	return []views.Command{{Name: "/scratchpad", Help: "Show the checklist; or add, done, undo TEXT, clear_done", Run: p.slash}}
}

func (p *scratchpad) slash(argument string) tea.Cmd {
	verb, text, _ := strings.Cut(argument, " ")
	var do tea.Cmd
	switch verb = strings.ToLower(verb); verb {
	case "", "list":
	case "add":
		do = p.add(text)
	case "done", "undo":
		do = p.mark(text, verb == "done")
	case "clear_done", "clear":
		do = p.clearDone()
	default:
		return views.Fail(store.Errorf(store.BadArguments, "/scratchpad has no action %q", verb).
			Hintf("use add TEXT, done TEXT, undo TEXT, clear_done or list"))
	}
	return tea.Batch(views.Send(views.Goto{Tab: views.Memory, Ref: "scratchpad"}), do)
}

func (p *scratchpad) add(text string) tea.Cmd {
	return p.write(text, func(ctx context.Context) (memory.File, error) { return summaryOf(p.Env.Memory.AddItem(ctx, text)) })
}

func (p *scratchpad) mark(text string, done bool) tea.Cmd {
	return p.write("", func(ctx context.Context) (memory.File, error) {
		return summaryOf(p.Env.Memory.MarkItem(ctx, text, done))
	})
}

func (p *scratchpad) clearDone() tea.Cmd {
	return p.write("", func(ctx context.Context) (memory.File, error) { return summaryOf(p.Env.Memory.ClearDone(ctx)) })
}

func summaryOf(list memory.Checklist, err error) (memory.File, error) {
	return memory.File{Summary: list.Summary}, err
}

func (p *scratchpad) View() string {
	theme, width, items := p.Theme, p.ListWidth(), p.Data.Items
	open := len(p.Data.Open())
	pane := widget.Pane{Title: fmt.Sprintf("%d open · %d done", open, len(items)-open)}
	pane.Lines = p.List.Lines(func(i int, selected bool) []string {
		row := "[ ] " + themes.Line(items[i].Text)
		if items[i].Done {
			row = theme.Success.Render("[x] ") + theme.Muted.Render(themes.Line(items[i].Text))
		}
		return []string{widget.Row(theme, selected, row, "", width)}
	})
	if len(items) == 0 {
		pane.Lines = p.EmptyList("The scratchpad is a checklist of the work in hand. Press a to add an item.")
	}
	return p.Frame.View("", pane, widget.Pane{})
}
