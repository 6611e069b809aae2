package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/memory"
	"cairn/store/sys/lazy"
	"cairn/views"
	"cairn/views/internal/widget"
)

// days is the dates that have a log, and the log of one of them.
type days struct {
	dates []string
	log   memory.Note
}

// daily is the section for the daily logs.
type daily struct {
	sheet[days]
	date   string // of the log to show; "" for the newest
	wanted string // the passage to scroll to when that log has been read
	list   widget.List
	pager  widget.Pager
}

func (d *daily) label() label { return label{"Daily logs", "Daily logs", "Daily"} }

func (d *daily) gauge() string {
	if len(d.data.dates) == 0 {
		return ""
	}
	return d.env.Theme.Muted.Render(widget.Count(len(d.data.log.Entries), "record", "records"))
}

func (d *daily) seek(ref, passage string) bool {
	date, ok := strings.CutPrefix(ref, "daily/")
	date = strings.TrimSuffix(date, ".md")
	if _, err := time.Parse(time.DateOnly, date); !ok || err != nil {
		return ok && date == ""
	}
	d.date, d.wanted, d.frame.Inside = date, passage, d.frame.Single()
	return true
}

func (d *daily) Init() tea.Cmd {
	mem, date := d.store, d.date
	return d.read(func() (days, error) {
		dates, err := mem.DailyDates()
		if err != nil || len(dates) == 0 {
			return days{}, err
		}
		if !slices.Contains(dates, date) {
			date = dates[0]
		}
		log, err := mem.Daily(date)
		return days{dates, log}, err
	})
}

func (d *daily) Resize(width, height int) tea.Cmd {
	d.frame.Width, d.frame.Height = width, height
	d.layout()
	return nil
}

func (d *daily) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if !d.pager.Move(msg, d.frame.Inside) && d.list.Move(msg) {
			d.date = d.data.dates[d.list.Index()]
			return d.Init()
		}
	case sheetRead[days]:
		if was := d.data.log.Date; d.adopt(msg) {
			d.date = d.data.log.Date
			d.layout()
			d.list.Select(slices.Index(d.data.dates, d.date))
			if d.date != was {
				d.pager.Goto(0)
			}
			d.pager.Reveal(d.wanted)
			d.wanted = ""
		}
	case sheetWritten[days]:
		if msg.err == nil {
			d.date = "" // today's is the newest
		}
		return d.report(msg)
	}
	return nil
}

func (d *daily) Actions() []views.Action {
	focus := func(inside bool) func() tea.Cmd {
		return func() tea.Cmd {
			d.frame.Inside = inside
			return nil
		}
	}
	move := views.Action{Key: views.Key("read", "enter", "l", "right"), Title: "Read the log", Run: focus(true)}.
		Unless(len(d.data.dates) == 0, "There is no log yet; a starts today's")
	if d.frame.Inside {
		move = views.Action{Key: views.Key("back", "esc", "h", "left"), Title: "Go back to the dates", Run: focus(false)}
	}
	add := views.Action{
		Key: views.Key("add to today", "a"), Asks: true, Title: "Add to today's log",
		Run: d.prompt("Add to today's log", "what happened", d.add),
	}
	return slices.Concat(
		[]views.Action{move, add.Writes(d.env.Home)},
		d.undoActions(),
		[]views.Action{copyAction("the log", d.data.log.Content)},
	)
}

func (d *daily) add(text string) tea.Cmd {
	mem := d.store
	return d.write(text, func(ctx context.Context) (memory.File, error) {
		log, err := mem.AppendDaily(ctx, "today", text)
		return memory.File{Summary: log.Summary}, err
	})
}

func (d *daily) layout() {
	d.list.Resize(len(d.data.dates), d.frame.Rows())
	r := d.frame.Renderer()
	lines := records(r, d.data.log.Content, d.env.Now().Location())
	if len(lines) == 0 && len(d.data.dates) > 0 {
		lines = d.nothing(r, "This log is empty.")
	}
	d.pager.Set(lines, d.frame.Rows())
}

var (
	recordStamp = lazy.Regexp(`(?m)^[ \t]*<!-- (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) -->[ \t]*$`)
	handoffMark = lazy.Regexp(`(?m) <!-- session: \S+ -->$`)
)

// records draws a log, with each record under its time.
func records(r widget.Renderer, log string, zone *time.Location) []string {
	draw := r.Markdown
	if len(log) > maxMarkdown {
		draw = r.Text
	}
	var lines []string
	stamps := recordStamp().FindAllStringSubmatch(log, -1)
	for i, text := range recordStamp().Split(log, -1) {
		if text = strings.TrimSpace(handoffMark().ReplaceAllString(text, "")); text == "" {
			continue
		}
		if i > 0 {
			if at, err := time.Parse(time.DateTime, stamps[i-1][1]); err == nil { // stamps are in UTC
				lines = append(lines, r.Theme.Accent.Render(at.In(zone).Format("15:04")))
			}
		}
		lines = append(append(lines, draw(text)...), "")
	}
	return lines[:max(len(lines)-1, 0)]
}

func (d *daily) View() string {
	theme, width, dates := d.env.Theme, d.frame.ListWidth(), d.data.dates
	now := d.env.Now().In(d.store.Zone())
	recent := map[string]string{now.Format(time.DateOnly): "today", now.AddDate(0, 0, -1).Format(time.DateOnly): "yesterday"}
	pane := widget.Pane{Title: widget.Count(len(dates), "day", "days")}
	pane.Lines = d.list.Lines(func(i int, selected bool) []string {
		day, _ := time.Parse(time.DateOnly, dates[i]) // the store lists nothing else
		return []string{widget.Row(theme, selected, dates[i], theme.Muted.Render(cmp.Or(recent[dates[i]], day.Weekday().String())), width)}
	})
	if len(dates) == 0 {
		pane.Lines = widget.Indent(" ", d.nothing(widget.Renderer{Theme: theme, Width: width - 1},
			"A daily log records what was done that day. Press a to start today's."))
	}
	return d.frame.View("", pane, d.pager.Pane(d.data.log.Date))
}
