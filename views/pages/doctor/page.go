// Package doctor is the page that shows a check-up of the home, and offers its repairs.
package doctor

import (
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"cairn/store"
	"cairn/store/doctor"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// redrawInterval is how often the progress of a check-up is drawn.
const redrawInterval = 150 * time.Millisecond

type page struct {
	widget.Browser
	env     views.Env
	doctor  doctor.Doctor
	version string // cairn's, for the head of the report

	top int // the first check in view; rows differ in height, so the list cannot tell

	request  views.Latest[checkup]
	progress *views.Progress // of the latest request; sent as a message, it asks for a redraw
	checkup
}

type checkup struct {
	checks []store.Check // the most severe first; nil until the first check-up ends
	report string
}

// New returns the page, which begins a check-up as it opens.
func New(env views.Env, d doctor.Doctor, version string) views.View {
	p := &page{env: env, doctor: d, version: version}
	p.Browser = widget.NewBrowser(env.Theme, p.layout)
	return p
}

func (p *page) Resize(width, height int) tea.Cmd {
	p.top = 0
	return p.Browser.Resize(width, height)
}

func (p *page) layout() {
	p.Fill(len(p.checks), 2, p.details)
	at := p.List.Index()
	p.top = max(min(p.top, at), at-p.Rows())
	for p.top < at && len(p.rows(at+1)) > p.Rows() {
		p.top++
	}
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		p.Move(msg)
	case views.Changed:
		// A reload names every tab. Sessions alone change with each of the agent's messages, too often to follow.
		if msg.Tab == views.Memory {
			return p.Init()
		}
	case *views.Progress:
		if msg == p.progress && p.request.Pending() {
			return p.env.After(redrawInterval, msg)
		}
	case views.Reply[checkup]:
		if !p.request.Accept(msg) {
			return nil
		}
		if msg.Err != nil {
			return views.Fail(msg.Err)
		}
		p.checkup = msg.Value
		slices.SortStableFunc(p.checks, func(a, b store.Check) int { return slices.Index(statuses, a.Status) - slices.Index(statuses, b.Status) })
		p.layout()
	case views.Callback:
		return msg.RunFor(p)
	}
	return nil
}

// Init starts a check-up, and cancels the one in progress.
func (p *page) Init() tea.Cmd {
	progress := new(views.Progress)
	p.progress = progress
	return tea.Batch(p.env.After(redrawInterval, progress), p.request.Start(p.env.Ctx, func(ctx context.Context) (checkup, error) {
		checks, err := p.doctor.Examine(ctx, progress.Report)
		return checkup{checks, Report(p.doctor, p.version, checks, themes.New(themes.Mono, termenv.Ascii), 0)}, err
	}))
}

func (p *page) Actions() []views.Action {
	const busy = "The check-up is still running"
	back, clip := views.Back(p), views.Clip{What: "the report", Text: p.report}
	leave := back.Run
	back.Run = func() tea.Cmd {
		if p.Inside {
			return p.Focus(false)()
		}
		p.request.Cancel()
		return leave()
	}
	return []views.Action{
		views.Action{Key: views.Key("fix", "f"), Asks: true, Title: "Make the safe repairs, after showing them", Run: p.confirmFix}.
			Writes(p.env.Home).Unless(p.checks == nil, busy).Unless(len(p.repairs()) == 0, "There is nothing that cairn can safely repair"),
		views.Read(&p.Browser, views.Key("details", "enter", "l"), "Read the details").Unless(p.checks == nil, busy),
		views.Action{Key: views.Key("copy report", "y"), Title: "Copy the report, which holds no private text", Run: views.Sender(clip)}.
			Unless(p.checks == nil, busy),
		{Key: views.Key("check again", "r"), Title: "Check again", Run: p.Init},
		views.Action{Key: views.Key("undo fix", "u", "z"), Title: "Undo the last repairs", Run: p.undo}.Writes(p.env.Home),
		back,
	}
}

func (p *page) repairs() []string {
	var repairs []string
	for _, c := range p.checks {
		if c.Repair != "" {
			repairs = append(repairs, c.Repair)
		}
	}
	return repairs
}

func (p *page) confirmFix() tea.Cmd {
	repairs, theme := p.repairs(), p.Theme
	body := func(r widget.Renderer) []string {
		return widget.Paragraphs(r.Notes("•", theme.Text, repairs...), r.Styled("Nothing is deleted, and u takes all of it back.", theme.Muted))
	}
	fix := views.Task{Title: "Repairing", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		made, err := p.doctor.Fix(ctx, repairs)
		if err != nil { // check again all the same, since some repairs may have been made
			return p.repaired(views.Fail(err)), nil
		}
		return p.repaired(views.Notify("Made %s; u undoes the fix", textfmt.Count(len(made), "repair", "repairs"))), nil
	}}
	return views.Send(views.Ask(theme, "Make "+textfmt.Count(len(repairs), "repair", "repairs")+"?", body,
		views.Action{Key: views.Key("repair", "y", "Y"), Run: views.Sender(fix)}))
}

func (p *page) undo() tea.Cmd {
	return views.Send(views.Task{Title: "Undoing the repairs", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		outcomes, err := p.doctor.Undo(ctx)
		return p.repaired(views.Send(views.AskText(p.Theme, "The last fix is undone", strings.Join(outcomes, "\n")))), err
	}})
}

// repaired returns the message that ends a fix or an undo: it shows the report, and checks again.
func (p *page) repaired(report tea.Cmd) tea.Msg {
	return views.Callback{Page: p, Run: func() tea.Cmd { return tea.Batch(report, p.Init()) }}
}

// IsPage reports whether view was made by [New].
func IsPage(view views.View) bool {
	_, ok := view.(*page)
	return ok
}
