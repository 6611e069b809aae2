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
	"cairn/store/sys/textfmt"
	"cairn/views"
	"cairn/views/internal/widget"
	"cairn/views/memory/internal/section"
)

// days is the dates that have a log, and the log of one of them.
type days struct {
	dates []string
	log   memory.Note
}

// daily is the section for the daily logs.
type daily struct {
	noteSection[days]
	date   string // of the log to show; "" for the newest
	wanted string // the passage to scroll to when that log has been read
}

func newDaily(env views.Env) *daily {
	d := new(daily)
	d.Base = section.NewBase[days](env, d.layout)
	return d
}

func (d *daily) Label() string { return "Daily logs" }

func (d *daily) Detect() tea.Cmd {
	return func() tea.Msg {
		rules := d.Env.Memory.Rules()
		dates, err := d.Env.Memory.DailyDates()
		return noteDetected[days](rules.KeepsNotes && !rules.DailyUnread || err != nil || len(dates) > 0)
	}
}

func (d *daily) Status() string {
	if len(d.Data.dates) == 0 {
		return ""
	}
	return d.Theme.Muted.Render(textfmt.Count(len(d.Data.log.Entries), "record", "records"))
}

func (d *daily) Seek(ref, passage string) bool {
	date, ok := strings.CutPrefix(ref, "daily/")
	date = strings.TrimSuffix(date, ".md")
	if _, err := time.Parse(time.DateOnly, date); !ok || err != nil {
		return ok && date == ""
	}
	d.date, d.wanted, d.Inside = date, passage, d.Single()
	return true
}

func (d *daily) Init() tea.Cmd {
	mem, date := d.Env.Memory, d.date
	return d.Load(func() (days, error) {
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

func (d *daily) Update(msg tea.Msg) tea.Cmd {
	switch msg := msg.(type) {
	case tea.KeyMsg:
		if !d.Preview.Move(msg, d.Inside) && d.List.Move(msg) {
			d.date = d.Data.dates[d.List.Index()]
			return d.Init()
		}
	case views.Reply[days]:
		if was := d.Data.log.Date; d.Accept(msg) {
			d.date = d.Data.log.Date
			d.layout()
			d.List.Select(slices.Index(d.Data.dates, d.date))
			if d.date != was {
				d.Preview.Goto(0)
			}
			d.Preview.Reveal(d.wanted)
			d.wanted = ""
		}
	case noteDetected[days]:
		d.inUse = bool(msg)
	case noteWritten[days]:
		if msg.err == nil {
			d.date = "" // today's is the newest
		}
		return d.report(msg)
	}
	return nil
}

func (d *daily) Actions() []views.Action {
	move := views.Action{Key: views.ReadKey(), Title: "Read the log", Run: d.Focus(true)}.
		Unless(len(d.Data.dates) == 0, "There is no log yet; a starts today's")
	if d.Inside {
		move = views.Action{Key: views.BackKey(), Title: "Go back to the dates", Run: d.Focus(false)}
	}
	add := views.Action{
		Key: views.Key("add to today", "a"), Asks: true, Title: "Add to today's log",
		Run: d.prompt("Add to today's log", "what happened", d.add),
	}
	return slices.Concat([]views.Action{move, add.Writes(d.Env.Home)},
		undoActions(d.Env), []views.Action{section.CopyAction("the log", d.Data.log.Content)})
}

func (d *daily) add(text string) tea.Cmd {
	return d.write(text, func(ctx context.Context) (memory.File, error) {
		log, err := d.Env.Memory.AppendDaily(ctx, "today", text)
		return memory.File{Summary: log.Summary}, err
	})
}

func (d *daily) layout() {
	d.List.Resize(len(d.Data.dates), d.Rows())
	r := d.Renderer()
	lines := records(r, d.Data.log.Content, d.Env.Memory.Rules().StampZone, d.Env.Now().Location())
	if len(lines) == 0 && len(d.Data.dates) > 0 {
		lines = d.Placeholder(r, "This log is empty.")
	}
	d.Preview.Set(lines, d.Rows())
}

var (
	recordStamp = lazy.Regexp(`(?m)^[ \t]*<!-- (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) -->[ \t]*$`)
	handoffMark = lazy.Regexp(`(?m) <!-- session: \S+ -->$`)
)

// records draws a log, with each record under its time in zone.
func records(r widget.Renderer, log string, stampZone, zone *time.Location) []string {
	draw := r.Markdown
	if len(log) > section.MaxMarkdown {
		draw = r.Text
	}
	var lines []string
	stamps := recordStamp().FindAllStringSubmatch(log, -1)
	for i, text := range recordStamp().Split(log, -1) {
		if text = strings.TrimSpace(handoffMark().ReplaceAllString(text, "")); text == "" {
			continue
		}
		if i > 0 {
			if at, err := time.ParseInLocation(time.DateTime, stamps[i-1][1], stampZone); err == nil {
				lines = append(lines, r.Theme.Accent.Render(at.In(zone).Format("15:04")))
			}
		}
		lines = append(append(lines, draw(text)...), "")
	}
	return lines[:max(len(lines)-1, 0)]
}

func (d *daily) View() string {
	theme, width, dates := d.Theme, d.ListWidth(), d.Data.dates
	now := d.Env.Now().Local()
	recent := map[string]string{now.Format(time.DateOnly): "today", now.AddDate(0, 0, -1).Format(time.DateOnly): "yesterday"}
	pane := widget.Pane{Title: textfmt.Count(len(dates), "day", "days")}
	pane.Lines = d.List.Lines(func(i int, selected bool) []string {
		day, _ := time.Parse(time.DateOnly, dates[i]) // the store lists nothing else
		return []string{widget.Row(theme, selected, dates[i], theme.Muted.Render(cmp.Or(recent[dates[i]], day.Weekday().String())), width)}
	})
	if len(dates) == 0 {
		pane.Lines = d.EmptyList("A daily log records what was done that day. Press a to start today's.")
	}
	return d.Draw("", pane, d.Data.log.Date)
}
