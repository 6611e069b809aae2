// Package doctor is the page that shows a check-up of the home, and offers its repairs.
package doctor

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	tea "github.com/charmbracelet/bubbletea"
	"github.com/muesli/termenv"

	"cairn/store"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// redraw is how often the progress of a check-up is drawn.
const redraw = 150 * time.Millisecond

// Doctor is what the page presents.
type Doctor interface {
	// Examine runs every check.
	Examine(ctx context.Context, progress store.Progress) ([]store.Check, error)
	// Fix makes the agreed repairs, and returns those that it made.
	Fix(ctx context.Context, agreed []string) ([]string, error)
	// Undo takes back the last Fix, and says what became of each file.
	Undo(ctx context.Context) ([]string, error)
	// Report writes checks out, wrapped at width unless that is 0.
	Report(checks []store.Check, theme *themes.Theme, width int) string
}

type page struct {
	env    views.Env
	doctor Doctor

	frame widget.Frame
	list  widget.List
	top   int // the first check in view; rows differ in height, so the list cannot tell
	pager widget.Pager

	checks []store.Check // the gravest first; nil until the first check-up ends
	report string
	run    *run // the check-up in progress, if any
}

// run is one check-up. As a message, it asks for its progress to be drawn.
type run struct {
	cancel context.CancelFunc
	step   atomic.Pointer[step]
}

type step struct {
	done, total int
	note        string
}

type examined struct {
	run    *run
	checks []store.Check
	report string
	err    error
}

// treated is the end of a fix or an undo.
type treated struct {
	page *page
	tell tea.Cmd
}

// New returns the page, which begins a check-up as it opens.
func New(env views.Env, doctor Doctor) views.View {
	return &page{env: env, doctor: doctor, frame: widget.Frame{Theme: env.Theme}}
}

func (p *page) Init() tea.Cmd { return p.examine() }

func (p *page) Typing() bool { return false }

func (p *page) Resize(width, height int) tea.Cmd {
	p.frame.Width, p.frame.Height, p.top = width, height, 0
	p.layout()
	return nil
}

func (p *page) layout() {
	p.list.Resize(len(p.checks), p.frame.Rows()/2)
	at := p.list.Index()
	p.top = max(min(p.top, at), at-p.frame.Rows())
	for p.top < at && len(p.rows(at+1)) > p.frame.Rows() {
		p.top++
	}
	p.pager.Set(p.details(), p.frame.Rows())
}

func (p *page) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if p.frame.Browse(msg, &p.list, &p.pager) {
			p.layout()
		}
	case views.Changed:
		// A reload names every tab. Sessions alone change with each of the agent's messages, too often to follow.
		if msg.Tab == views.Memory {
			return p.examine()
		}
	case *run:
		if msg == p.run {
			return p.env.After(redraw, msg)
		}
	case examined:
		if msg.run == p.run {
			return p.received(msg)
		}
	case treated:
		if msg.page == p {
			return tea.Batch(msg.tell, p.examine())
		}
	}
	return nil
}

// examine starts a check-up, and supersedes the one in progress.
func (p *page) examine() tea.Cmd {
	p.stop()
	ctx, cancel := context.WithCancel(p.env.Ctx)
	r, doctor := &run{cancel: cancel}, p.doctor
	r.step.Store(&step{})
	p.run = r
	return tea.Batch(p.env.After(redraw, r), func() tea.Msg {
		checks, err := doctor.Examine(ctx, func(done, total int, note string) { r.step.Store(&step{done, total, note}) })
		return examined{r, checks, doctor.Report(checks, themes.New(themes.Mono, termenv.Ascii), 0), err}
	})
}

func (p *page) stop() {
	if p.run != nil {
		p.run.cancel()
		p.run = nil
	}
}

func (p *page) received(msg examined) tea.Cmd {
	if p.stop(); msg.err != nil {
		return views.Fail(msg.err)
	}
	p.checks, p.report = msg.checks, msg.report
	slices.SortStableFunc(p.checks, func(a, b store.Check) int { return slices.Index(gravity, a.Status) - slices.Index(gravity, b.Status) })
	p.layout()
	return nil
}

func (p *page) Actions() []views.Action {
	const busy = "The check-up is still running"
	back := views.Back(p)
	leave := back.Run
	back.Run = func() tea.Cmd {
		if p.frame.Inside {
			return p.focus(false)
		}
		p.stop()
		return leave()
	}
	return []views.Action{
		views.Action{Key: views.Key("fix", "f"), Asks: true, Title: "Make the safe repairs, after showing them", Run: p.offer}.
			Writes(p.env.Home).Unless(p.checks == nil, busy).Unless(len(p.repairs()) == 0, "There is nothing that cairn can safely repair"),
		views.Action{
			Key:   views.Key("details", "enter", "l"),
			Title: "Read the details",
			Quiet: !p.frame.Narrow() || p.frame.Inside,
			Run:   func() tea.Cmd { return p.focus(true) },
		}.
			Unless(
				p.checks == nil,
				busy,
			),
		views.Action{Key: views.Key("copy report", "y"), Title: "Copy the report, which holds no private text", Run: func() tea.Cmd {
			return views.Send(views.Clip{What: "the report", Text: p.report})
		}}.Unless(p.checks == nil, busy),
		{Key: views.Key("again", "r"), Title: "Check again", Run: p.examine},
		views.Action{Key: views.Key("undo fix", "u", "z"), Title: "Take back the last repairs", Run: p.undo}.Writes(p.env.Home),
		back,
	}
}

func (p *page) focus(details bool) tea.Cmd {
	p.frame.Inside = details
	p.layout()
	return nil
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

func (p *page) offer() tea.Cmd {
	repairs, theme := p.repairs(), p.env.Theme
	body := func(width int) (lines []string) {
		r := widget.Renderer{Theme: theme, Width: width}
		for _, repair := range repairs {
			lines = append(lines, r.Note("•", repair, theme.Text)...)
		}
		return slices.Concat(lines, []string{""}, r.Styled("Nothing is deleted, and u takes all of it back.", theme.Muted))
	}
	fix := views.Task{Title: "Repairing", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		made, err := p.doctor.Fix(ctx, repairs)
		return p.outcome("Made "+widget.Count(len(made), "repair", "repairs")+"; u undoes the fix", err), nil
	}}
	return views.Send(views.Ask(theme, "Make "+widget.Count(len(repairs), "repair", "repairs")+"?", body,
		views.Action{Key: views.Key("repair", "y", "Y"), Run: func() tea.Cmd { return views.Send(fix) }}))
}

func (p *page) undo() tea.Cmd {
	return views.Send(views.Task{Title: "Undoing the repairs", Run: func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		outcomes, err := p.doctor.Undo(ctx)
		if err != nil {
			return nil, err
		}
		return treated{p, views.Send(views.Ask(p.env.Theme, "The last fix is undone", func(width int) []string {
			return widget.Renderer{Theme: p.env.Theme, Width: width}.Text(strings.Join(outcomes, "\n"))
		}))}, nil
	}})
}

// outcome has the home checked again even after a failure, since some repairs may have been made.
func (p *page) outcome(notice string, err error) treated {
	if err != nil {
		return treated{p, views.Fail(err)}
	}
	return treated{p, views.Notify("%s", notice)}
}
