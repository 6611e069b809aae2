package engrams

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/plur"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// episodes is the page of what the agents that share a PLUR store have noted as happening.
type episodes struct {
	section.Base[plur.Timeline]
	locate func() (*plur.Store, error)
}

func (v *view) openEpisodes() tea.Cmd {
	p := &episodes{locate: v.locate}
	p.Base = section.NewBase[plur.Timeline](v.Env, p.layout)
	return views.Send(views.Open{Page: p})
}

func (p *episodes) Init() tea.Cmd {
	return p.Load(func() (plur.Timeline, error) {
		plurStore, err := p.locate()
		if err != nil {
			return plur.Timeline{}, err
		}
		return plurStore.Episodes("")
	})
}

func (p *episodes) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case views.Changed:
		if msg.Tab == views.Memory {
			return p.Init()
		}
	case views.Reply[plur.Timeline]:
		if was := p.selected().ID; p.Accept(msg) {
			p.List.Resize(len(p.Data.Episodes), p.Rows())
			p.List.SelectFound(slices.IndexFunc(p.Data.Episodes, func(e plur.Episode) bool { return was != "" && e.ID == was }))
			p.layout()
		}
	}
	return nil
}

// selected returns the episode under the cursor, or the zero Episode.
func (p *episodes) selected() plur.Episode { return widget.Selected(p.List, p.Data.Episodes) }

func (p *episodes) Actions() []views.Action {
	e := p.selected()
	visit := views.Sender(views.Goto{Tab: views.Sessions, Ref: e.SessionID, From: views.Memory})
	open := views.Action{Key: views.Key("conversation", "enter"), Title: "Open the episode's conversation", Run: visit}.
		Unless(e.SessionID == "", "This episode names no conversation")
	actions := []views.Action{open, section.CopyAction("the episode", e.Summary)}
	if p.Inside {
		return append(actions, views.Action{Key: views.BackKey(), Title: "Go back to the list", Run: p.Focus(false)})
	}
	return append(actions, views.Action{Key: views.Key("read", "l", "right"), Title: "Read the episode", Run: p.Focus(true)}, views.Back(p))
}

func (p *episodes) layout() {
	p.List.Resize(len(p.Data.Episodes), p.Rows())
	r, e := p.Renderer(), p.selected()
	lines := slices.Concat(r.Text(e.Summary), []string{""}, r.Labelled("Agent", widget.Dotted(e.Agent, e.Channel)),
		r.Labelled("Tags", strings.Join(e.Tags, ", ")), r.Labelled("Record", e.ID))
	if e.SessionID != "" {
		lines = slices.Concat(lines, []string{""}, r.Note("→", "Conversation "+e.SessionID, r.Theme.Accent))
	}
	for _, warning := range p.Data.Warnings {
		lines = slices.Concat(lines, []string{""}, r.Note("!", warning, r.Theme.Warning))
	}
	p.Preview.Set(lines, p.Rows())
}

func (p *episodes) View() string {
	theme, width, all := p.Theme, p.ListWidth(), p.Data.Episodes
	pane := widget.Pane{Title: textfmt.Count(len(all), "episode", "episodes")}
	pane.Lines = p.List.Lines(func(i int, selected bool) []string {
		age := widget.Age(widget.OrZero(all[i].Time), p.Env.Now())
		return []string{widget.Row(theme, selected, themes.Line(all[i].Summary), theme.Muted.Render(age), width)}
	})
	if len(all) == 0 {
		pane.Lines = p.EmptyList("An episode is an agent's note of what happened in a conversation. There is none yet.")
	}
	var when string
	if at := p.selected().Time; at != nil {
		when = at.In(p.Env.Now().Location()).Format(time.DateOnly + " 15:04")
	}
	return p.Draw(" "+theme.Selected.Render("Episodes")+theme.Muted.Render(" of every agent that shares the store"), pane, when)
}
