package memory

import (
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/plur"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// episodes is the page of what the agents that share a PLUR store have noted as happening.
type episodes struct {
	sheet[plur.Timeline]
	locate  func() (*plur.Store, error)
	list    widget.List
	preview widget.Pager
}

func (p *episodes) Init() tea.Cmd {
	return p.read(func() (plur.Timeline, error) {
		shared, err := p.locate()
		if err != nil {
			return plur.Timeline{}, err
		}
		return shared.Episodes("")
	})
}

func (p *episodes) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height = width, height
	p.layout()
	return nil
}

func (p *episodes) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if p.frame.Browse(msg, &p.list, &p.preview) {
			p.layout()
		}
	case views.Changed:
		if msg.Tab == views.Memory {
			return p.Init()
		}
	case sheetRead[plur.Timeline]:
		if was := p.selected().ID; p.adopt(msg) {
			p.list.Resize(len(p.data.Episodes), p.frame.Rows())
			if at := slices.IndexFunc(p.data.Episodes, func(e plur.Episode) bool { return e.ID == was }); at >= 0 && was != "" {
				p.list.Select(at)
			}
			p.layout()
		}
	}
	return nil
}

// selected returns the episode under the cursor, or the zero Episode.
func (p *episodes) selected() plur.Episode {
	if len(p.data.Episodes) == 0 {
		return plur.Episode{}
	}
	return p.data.Episodes[p.list.Index()]
}

func (p *episodes) Actions() []views.Action {
	e := p.selected()
	focus := func(inside bool) func() tea.Cmd {
		return func() tea.Cmd {
			p.frame.Inside = inside
			return nil
		}
	}
	open := views.Action{Key: views.Key("conversation", "enter"), Title: "Open the episode's conversation", Run: func() tea.Cmd {
		return views.Send(views.Goto{Tab: views.Sessions, Ref: e.SessionID, From: views.Memory})
	}}.Unless(e.SessionID == "", "This episode names no conversation")
	actions := []views.Action{open, copyAction("the episode", e.Summary)}
	if p.frame.Inside {
		return append(actions, views.Action{Key: views.Key("back", "esc", "h", "left"), Title: "Go back to the list", Run: focus(false)})
	}
	return append(actions, views.Action{Key: views.Key("read", "l", "right"), Title: "Read the episode", Run: focus(true)}, views.Back(p))
}

func (p *episodes) layout() {
	p.list.Resize(len(p.data.Episodes), p.frame.Rows())
	r, e := p.frame.Renderer(), p.selected()
	lines := slices.Concat(r.Text(e.Summary), []string{""}, r.Labelled("Agent", widget.Dotted(e.Agent, e.Channel)),
		r.Labelled("Tags", strings.Join(e.Tags, ", ")), r.Labelled("Record", e.ID))
	if e.SessionID != "" {
		lines = slices.Concat(lines, []string{""}, r.Note("→", "Conversation "+e.SessionID, r.Theme.Accent))
	}
	for _, warning := range p.data.Warnings {
		lines = slices.Concat(lines, []string{""}, r.Note("!", warning, r.Theme.Warning))
	}
	p.preview.Set(lines, p.frame.Rows())
}

func (p *episodes) View() string {
	theme, width, all := p.env.Theme, p.frame.ListWidth(), p.data.Episodes
	pane := widget.Pane{Title: widget.Count(len(all), "episode", "episodes")}
	pane.Lines = p.list.Lines(func(i int, selected bool) []string {
		var age string
		if all[i].Time != nil {
			age = widget.Age(*all[i].Time, p.env.Now())
		}
		return []string{widget.Row(theme, selected, themes.Line(all[i].Summary), theme.Muted.Render(age), width)}
	})
	if len(all) == 0 {
		pane.Lines = widget.Indent(" ", p.nothing(widget.Renderer{Theme: theme, Width: width - 1},
			"An episode is an agent's note of what happened in a conversation. There is none yet."))
	}
	var when string
	if at := p.selected().Time; at != nil {
		when = at.In(p.env.Now().Location()).Format(time.DateOnly + " 15:04")
	}
	return p.frame.View(
		" "+theme.Selected.Render("Episodes")+theme.Muted.Render(" of every agent that shares the store"),
		pane,
		p.preview.Pane(when),
	)
}
