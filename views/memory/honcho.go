package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/honcho"
	"cairn/views"
	"cairn/views/internal/widget"
)

// beliefLimit is how many of the newest conclusions are listed.
const beliefLimit = 1000

// beliefs is the section for what Honcho has concluded about the user. It asks the server only while
// it is shown.
type beliefs struct {
	env   views.Env
	frame widget.Frame
	setUp bool

	rows    []belief
	more    bool  // older conclusions were left out
	err     error // of the last reading
	waiting bool
	reads   int // numbers each reading, so that a late one loses
	cancel  context.CancelFunc

	answers  []belief // to the questions of this run, newest first
	wanted   string   // the id of a conclusion to select when it has been read
	question string   // typed text that failed, from which the next prompt starts
	draft    string

	list    widget.List
	preview widget.Pager
}

// belief is a row: a card, a conclusion or an answer.
type belief struct {
	card       *honcho.Card
	conclusion honcho.Conclusion
	answer     honcho.Answer
}

type (
	honchoFound bool
	beliefsRead struct {
		number int
		rows   []belief
		more   bool
		err    error
	}
	honchoAnswered  honcho.Answer
	honchoConcluded honcho.Conclusion
	honchoForgot    string
)

func newBeliefs(env views.Env) *beliefs {
	return &beliefs{env: env, frame: widget.Frame{Theme: env.Theme}, cancel: func() {}}
}

func (b *beliefs) label() label  { return label{"Honcho", "Honcho", "Honcho"} }
func (b *beliefs) present() bool { return b.setUp }
func (b *beliefs) Typing() bool  { return false }

func (b *beliefs) seek(ref, _ string) bool { return ref == "honcho" || ref == "honcho/" }

func (b *beliefs) look() tea.Cmd {
	home := b.env.Home
	return func() tea.Msg { return honchoFound(honcho.Load(home).SetUp) }
}

func (b *beliefs) Init() tea.Cmd {
	b.cancel()
	ctx, cancel := context.WithCancel(b.env.Ctx)
	b.reads, b.cancel, b.waiting = b.reads+1, cancel, true
	home, number := b.env.Home, b.reads
	return func() tea.Msg {
		defer cancel()
		rows, more, err := readBeliefs(ctx, home)
		return beliefsRead{number, rows, more, err}
	}
}

func readBeliefs(ctx context.Context, home store.Home) (rows []belief, more bool, err error) {
	client, err := honcho.Open(home)
	if err != nil {
		return nil, false, err
	}
	cards, err := client.Cards(ctx)
	if err != nil {
		return nil, false, err
	}
	for _, card := range cards {
		rows = append(rows, belief{card: &card})
	}
	found, err := client.Conclusions(ctx, "", beliefLimit)
	for _, conclusion := range found.Conclusions {
		rows = append(rows, belief{conclusion: conclusion})
	}
	return rows, found.More, err
}

func (b *beliefs) Resize(width, height int) tea.Cmd {
	b.frame.Width, b.frame.Height = width, height
	b.layout()
	return nil
}

func (b *beliefs) Update(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if !b.frame.Browse(msg, &b.list, &b.preview) {
			return nil
		}
	case honchoFound:
		b.setUp = bool(msg)
		return nil
	case beliefsRead:
		cmd = b.adopt(msg)
	case honchoAnswered:
		b.answers, b.question = slices.Insert(b.answers, 0, belief{answer: honcho.Answer(msg)}), ""
		b.list.Select(0)
		b.preview, b.frame.Inside = widget.Pager{}, b.frame.Single()
	case honchoConcluded:
		b.wanted, b.draft = msg.ID, ""
		cmd = tea.Batch(b.Init(), views.Notify("Added to Honcho"))
	case honchoForgot:
		b.rows = slices.DeleteFunc(b.rows, func(row belief) bool { return row.conclusion.ID == string(msg) })
		b.frame.Inside = false
		cmd = tea.Batch(b.Init(), views.Notify("Deleted from Honcho"))
	default:
		return nil
	}
	b.layout()
	return cmd
}

// adopt takes in a reading. After a failure the last good rows stay.
func (b *beliefs) adopt(read beliefsRead) tea.Cmd {
	if read.number != b.reads {
		return nil
	}
	if b.waiting, b.err = false, read.err; read.err != nil {
		if len(b.all()) > 0 {
			return views.Fail(read.err)
		}
		return nil
	}
	id := cmp.Or(b.wanted, b.selected().conclusion.ID)
	b.rows, b.more, b.wanted = read.rows, read.more, ""
	b.list.Resize(len(b.all()), b.frame.Rows())
	if at := slices.IndexFunc(b.all(), func(row belief) bool { return row.conclusion.ID == id }); id != "" && at >= 0 {
		b.list.Select(at)
	}
	return nil
}

func (b *beliefs) all() []belief { return slices.Concat(b.answers, b.rows) }

func (b *beliefs) selected() belief {
	if all := b.all(); b.list.Index() < len(all) {
		return all[b.list.Index()]
	}
	return belief{}
}

func (b *beliefs) layout() {
	b.list.Resize(len(b.answers)+len(b.rows), b.frame.Rows())
	if b.frame.Width > 0 {
		b.preview.Set(b.details(), b.frame.Rows())
	}
}

func (b *beliefs) Actions() []views.Action {
	row, theme := b.selected(), b.env.Theme
	focus := views.Action{Key: views.Key("read", "enter", "l", "right"), Title: "Read it in full", Quiet: !b.frame.Single()}.
		Unless(row == belief{}, "There is nothing to read yet")
	if b.frame.Inside {
		focus = views.Action{Key: views.Key("back", "esc", "h", "left"), Title: "Go back to the list"}
	}
	focus.Run = func() tea.Cmd {
		b.frame.Inside = !b.frame.Inside
		return nil
	}
	reload := views.Action{Key: views.Key("refresh", "r"), Title: "Read from Honcho again", Run: b.Init, Quiet: b.err == nil}
	if b.err != nil {
		reload.Key = views.Key("retry", "r")
	}
	return []views.Action{
		reload, focus,
		{Key: views.Key("ask", "i"), Title: "Ask Honcho a question about you", Run: func() tea.Cmd {
			return views.Send(views.Prompt(theme, "Ask Honcho", "a question about you", b.question, b.ask))
		}},
		views.Action{Key: views.Key("add", "a"), Asks: true, Title: "Add a conclusion", Run: func() tea.Cmd {
			return views.Send(views.Prompt(theme, "Add a conclusion to Honcho", "something true of you", b.draft, b.conclude))
		}}.Writes(b.env.Home),
		views.Action{Key: views.Key("delete", "d"), Asks: true, Title: "Delete the conclusion", Run: func() tea.Cmd {
			return views.Send(views.Confirm(theme, "Delete from Honcho for good?", row.conclusion.Content, "delete", func() tea.Cmd {
				return b.forget(row.conclusion.ID)
			}))
		}}.Writes(b.env.Home).Unless(row.conclusion.ID == "", "Select a conclusion to delete; Honcho writes the cards itself"),
		copyAction("the text", row.text()),
	}
}

// Commands implements [views.Commander].
func (b *beliefs) Commands() []views.Command {
	return []views.Command{{Name: "/honcho", Help: "Show what Honcho has concluded; or ask it a QUESTION", Run: func(question string) tea.Cmd {
		if strings.TrimSpace(question) == "" {
			return showBeliefs()
		}
		return tea.Batch(showBeliefs(), b.ask(question))
	}}}
}

func showBeliefs() tea.Cmd { return views.Send(views.Goto{Tab: views.Memory, Ref: "honcho"}) }

// task calls the server behind a dialog in which esc cancels.
func (b *beliefs) task(title string, call func(context.Context, *honcho.Client) (tea.Msg, error)) tea.Cmd {
	home := b.env.Home
	return views.Send(views.Task{Title: title, Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		client, err := honcho.Open(home)
		if err != nil {
			return nil, err
		}
		return call(ctx, client)
	}})
}

func (b *beliefs) ask(question string) tea.Cmd {
	b.question = question
	return b.task("Asking Honcho", func(ctx context.Context, client *honcho.Client) (tea.Msg, error) {
		answer, err := client.Ask(ctx, question, "")
		return honchoAnswered(answer), err
	})
}

func (b *beliefs) conclude(text string) tea.Cmd {
	b.draft = text
	return b.task("Adding to Honcho", func(ctx context.Context, client *honcho.Client) (tea.Msg, error) {
		made, err := client.Conclude(ctx, text)
		return honchoConcluded(made), err
	})
}

func (b *beliefs) forget(id string) tea.Cmd {
	return b.task("Deleting from Honcho", func(ctx context.Context, client *honcho.Client) (tea.Msg, error) {
		return honchoForgot(id), client.Forget(ctx, id)
	})
}
