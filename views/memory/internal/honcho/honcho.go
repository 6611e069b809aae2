// Package honcho is the Memory tab's section for the cards and conclusions that a Honcho server keeps about the user.
package honcho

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
	"cairn/views/memory/internal/section"
)

// maxConclusions is how many of the newest conclusions are listed.
const maxConclusions = 1000

// view lists what Honcho has concluded about the user. It contacts the server only while it is shown.
type view struct {
	widget.Browser
	env   views.Env
	setUp bool

	listing
	err   error // of the last load
	loads views.Latest[listing]

	answers  []item // to the questions of this run, newest first
	wanted   string // the id of a conclusion to select when it has been read
	question string // typed text that failed, from which the next prompt starts
	draft    string
}

// listing is what the server holds.
type listing struct {
	rows []item
	more bool // older conclusions were left out
}

// item is one row: a card, a conclusion or an answer.
type item struct {
	card       *honcho.Card
	conclusion honcho.Conclusion
	answer     honcho.Answer
}

type (
	detectedMsg  bool
	answeredMsg  honcho.Answer
	concludedMsg honcho.Conclusion
	deletedMsg   string
)

// New returns the section.
func New(env views.Env) section.Section {
	v := &view{env: env}
	v.Browser = widget.NewBrowser(env.Theme, v.layout)
	return v
}

func (v *view) Label() string   { return "Honcho" }
func (v *view) Available() bool { return v.setUp }

func (v *view) Seek(ref, _ string) bool { return ref == "honcho" || ref == "honcho/" }

func (v *view) Detect() tea.Cmd {
	return func() tea.Msg { return detectedMsg(honcho.Load(v.env.Home).SetUp) }
}

func (v *view) Init() tea.Cmd {
	return v.loads.Start(v.env.Ctx, func(ctx context.Context) (listing, error) { return fetch(ctx, v.env.Home) })
}

func fetch(ctx context.Context, home store.Home) (listing, error) {
	client, err := honcho.Open(home)
	if err != nil {
		return listing{}, err
	}
	cards, err := client.Cards(ctx)
	if err != nil {
		return listing{}, err
	}
	var rows []item
	for _, card := range cards {
		rows = append(rows, item{card: &card})
	}
	found, err := client.Conclusions(ctx, "", maxConclusions)
	for _, conclusion := range found.Conclusions {
		rows = append(rows, item{conclusion: conclusion})
	}
	return listing{rows, found.More}, err
}

func (v *view) Update(msg tea.Msg) (cmd tea.Cmd) {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		v.Move(msg)
		return nil
	case detectedMsg:
		v.setUp = bool(msg)
		return nil
	case views.Reply[listing]:
		cmd = v.onLoaded(msg)
	case answeredMsg:
		v.answers, v.question = slices.Insert(v.answers, 0, item{answer: honcho.Answer(msg)}), ""
		v.List.Select(0)
		v.Preview, v.Inside = widget.Pager{}, v.Single()
	case concludedMsg:
		v.wanted, v.draft = msg.ID, ""
		cmd = tea.Batch(v.Init(), views.Notify("Added to Honcho"))
	case deletedMsg:
		v.rows = slices.DeleteFunc(v.rows, func(row item) bool { return row.conclusion.ID == string(msg) })
		v.Inside = false
		cmd = tea.Batch(v.Init(), views.Notify("Deleted from Honcho"))
	default:
		return nil
	}
	v.layout()
	return cmd
}

// onLoaded shows the result of a load. After a failure the last good rows stay.
func (v *view) onLoaded(reply views.Reply[listing]) tea.Cmd {
	if !v.loads.Accept(reply) {
		return nil
	}
	if v.err = reply.Err; reply.Err != nil {
		if len(v.all()) > 0 {
			return views.Fail(reply.Err)
		}
		return nil
	}
	id := cmp.Or(v.wanted, v.selected().conclusion.ID)
	v.listing, v.wanted = reply.Value, ""
	v.List.Resize(len(v.all()), v.Rows())
	if id != "" {
		v.List.SelectFound(slices.IndexFunc(v.all(), func(row item) bool { return row.conclusion.ID == id }))
	}
	return nil
}

func (v *view) all() []item { return slices.Concat(v.answers, v.rows) }

func (v *view) selected() item { return widget.Selected(v.List, v.all()) }

func (v *view) layout() {
	v.List.Resize(len(v.answers)+len(v.rows), v.Rows())
	if v.Width > 0 {
		v.Preview.Set(v.details(), v.Rows())
	}
}

func (v *view) Actions() []views.Action {
	row, theme := v.selected(), v.Theme
	focus := views.Action{Key: views.ReadKey(), Title: "Read it in full", Quiet: !v.Single()}.
		Unless(row == item{}, "There is nothing to read yet")
	if v.Inside {
		focus = views.Action{Key: views.BackKey(), Title: "Go back to the list"}
	}
	focus.Run = v.Focus(!v.Inside)
	reload := views.Action{Key: views.Key("refresh", "r"), Title: "Read from Honcho again", Run: v.Init, Quiet: v.err == nil}
	if v.err != nil {
		reload.Key = views.Key("retry", "r")
	}
	return []views.Action{
		reload, focus,
		{Key: views.Key("ask", "i"), Title: "Ask Honcho a question about you", Run: func() tea.Cmd {
			return views.Send(views.Prompt(theme, "Ask Honcho", "a question about you", v.question, v.ask))
		}},
		views.Action{Key: views.Key("add", "a"), Asks: true, Title: "Add a conclusion", Run: func() tea.Cmd {
			return views.Send(views.Prompt(theme, "Add a conclusion to Honcho", "something true of you", v.draft, v.conclude))
		}}.Writes(v.env.Home),
		views.Action{Key: views.Key("delete", "d"), Asks: true, Title: "Delete the conclusion", Run: func() tea.Cmd {
			return views.Send(views.Confirm(theme, "Delete from Honcho for good?", row.conclusion.Content, "delete", func() tea.Cmd {
				return v.forget(row.conclusion.ID)
			}))
		}}.Writes(v.env.Home).Unless(row.conclusion.ID == "", "Select a conclusion to delete; Honcho writes the cards itself"),
		section.CopyAction("the text", row.text()),
	}
}

// Commands implements [views.Commander].
func (v *view) Commands() []views.Command {
	return []views.Command{{Name: "/honcho", Help: "Show what Honcho has concluded; or ask it a QUESTION", Run: func(question string) tea.Cmd {
		show := views.Send(views.Goto{Tab: views.Memory, Ref: "honcho"})
		if strings.TrimSpace(question) == "" {
			return show
		}
		return tea.Batch(show, v.ask(question))
	}}}
}

// task calls the server behind a dialog in which esc cancels.
func (v *view) task(title string, call func(context.Context, *honcho.Client) (tea.Msg, error)) tea.Cmd {
	return views.Send(views.Task{Title: title, Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		client, err := honcho.Open(v.env.Home)
		if err != nil {
			return nil, err
		}
		return call(ctx, client)
	}})
}

func (v *view) ask(question string) tea.Cmd {
	v.question = question
	return v.task("Asking Honcho", func(ctx context.Context, client *honcho.Client) (tea.Msg, error) {
		answer, err := client.Ask(ctx, question, "")
		return answeredMsg(answer), err
	})
}

func (v *view) conclude(text string) tea.Cmd {
	v.draft = text
	return v.task("Adding to Honcho", func(ctx context.Context, client *honcho.Client) (tea.Msg, error) {
		made, err := client.Conclude(ctx, text)
		return concludedMsg(made), err
	})
}

func (v *view) forget(id string) tea.Cmd {
	return v.task("Deleting from Honcho", func(ctx context.Context, client *honcho.Client) (tea.Msg, error) {
		return deletedMsg(id), client.Forget(ctx, id)
	})
}
