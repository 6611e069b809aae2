package memory

import (
	"context"
	"slices"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// callDelay is how long to wait for the agent to store a call, which it does after writing the file.
const callDelay = 3 * time.Second

// origins is where the entries came from, as far as has been traced.
type origins struct {
	answers map[entryKey]history.Answer
	err     error

	asked     [][]string // the entries of each file when the last trace began
	traces    views.Latest[[]history.Answer]
	retracing bool // a retraceMsg is scheduled
	hidden    bool // another tab is on the screen
}

// retraceMsg says that a call which was missing may have been stored by now.
type retraceMsg struct{}

type entryKey struct {
	target memory.Target
	text   string
}

func (o *origins) of(target memory.Target, entry string) (history.Answer, bool) {
	a, ok := o.answers[entryKey{target, entry}]
	return a, ok
}

// written returns when an entry last changed or, if that is not exact, when it is known to have been there. It is zero if unknown.
func (o *origins) written(target memory.Target, entry string) (at time.Time, exact bool) {
	switch a, _ := o.of(target, entry); {
	case len(a.Versions) > 0:
		return a.Versions[0].Time.Time, true
	case a.FirstSeen != nil && a.FirstSeen.SessionID != "":
		return a.FirstSeen.Time.Time, false
	default:
		return time.Time{}, false
	}
}

// trace looks up the origin of every entry in the background, unless the entries are unchanged or the tab is hidden.
func (t *tab) trace() tea.Cmd {
	o := &t.origins
	var files []memory.File
	var texts [][]string
	for _, f := range t.files {
		files, texts = append(files, f.File), append(texts, f.Texts())
	}
	if o.hidden || slices.EqualFunc(texts, o.asked, slices.Equal) || len(slices.Concat(texts...)) == 0 {
		return nil
	}
	o.asked = texts
	s, db := t.env.Memory, t.env.Sessions
	return o.traces.Start(t.env.Ctx, func(ctx context.Context) ([]history.Answer, error) { return history.TraceRecent(ctx, s, db, files...) })
}

// updateOrigins handles the messages that bear on where entries came from.
func (t *tab) updateOrigins(msg tea.Msg) tea.Cmd {
	o := &t.origins
	switch msg := msg.(type) {
	case views.Reply[[]history.Answer]:
		if o.traces.Accept(msg) {
			o.answers, o.err = make(map[entryKey]history.Answer, len(msg.Value)), msg.Err
			for _, a := range msg.Value {
				o.answers[entryKey{a.Target, a.Stored()}] = a
			}
			if t.order == oldestFirst {
				t.rearrange()
			}
			t.layout()
		}
	case views.Shown:
		o.hidden = msg.Tab != views.Memory
		return t.trace()
	case views.Changed:
		if msg.Tab == views.Sessions && !o.retracing && (o.err != nil || t.hasUntracedEntry()) {
			o.retracing = true
			return t.env.After(callDelay, retraceMsg{})
		}
	case retraceMsg:
		o.retracing, o.asked = false, nil
		return t.trace()
	}
	return nil
}

// hasUntracedEntry reports whether an entry has arrived from outside whose call, or its result, is not stored yet.
func (t *tab) hasUntracedEntry() bool {
	return slices.ContainsFunc(t.files, func(f *file) bool {
		return slices.ContainsFunc(f.Entries, func(e memory.Entry) bool {
			a, _ := t.origins.of(f.Target, e.Text)
			return f.external[e.Text] && (len(a.Versions) == 0 || a.Versions[0].Unconfirmed)
		})
	})
}

func (t *tab) whyAction() views.Action {
	return t.onEntry(views.Action{Key: views.Key("why", "w"), Title: "Show the conversation that wrote the entry", Run: t.why})
}

func (t *tab) why() tea.Cmd {
	s, db, target, entry := t.env.Memory, t.env.Sessions, t.file().Target, t.file().selected().Text
	// A history that starts with a replacement, or with an entry that was already there, may go back further than the quick trace looked.
	if a, _ := t.origins.of(target, entry); len(a.Origins) > 0 && a.FirstSeen == nil && a.Versions[len(a.Versions)-1].Replaced == "" {
		return t.explain(a)
	}
	search := func(ctx context.Context, _ store.Progress) (tea.Msg, error) {
		a, err := history.Why(ctx, s, db, target, entry)
		return views.Callback{Page: t, Run: func() tea.Cmd { return t.explain(a) }}, err
	}
	return views.Send(views.Task{Title: "Looking through the conversations", Run: search})
}

// explain opens the conversation if the entry was written only once, and otherwise a page of its versions.
func (t *tab) explain(a history.Answer) tea.Cmd {
	if len(a.Origins) == 1 && len(a.Versions) == 1 && a.Origins[0].Replaced == "" && !a.Origins[0].SessionDeleted {
		return openConversation(a.Origins[0])
	}
	page := &whyPage{tab: t, answer: a}
	page.Browser = widget.NewReader(t.Theme, page.layout)
	return views.Send(views.Open{Page: page})
}

// openConversation opens a conversation at the call that wrote an entry.
func openConversation(o history.Origin) tea.Cmd {
	to := views.Goto{Tab: views.Sessions, Ref: o.SessionID, Message: o.MessageID, From: views.Memory}
	if o.Said != "" {
		to.Caption = "You had just said: " + quoted(o.Said)
	}
	return views.Send(to)
}

// age returns the time since an entry last changed. A trailing + marks a lower bound, which the entry's origin spells out.
func (t *tab) age(entry string) string {
	at, exact := t.origins.written(t.file().Target, entry)
	switch now := t.env.Now(); {
	case exact:
		return widget.Age(at, now)
	case at.IsZero() || now.Sub(at) < time.Minute:
		return ""
	default:
		return widget.Age(at, now) + "+"
	}
}

// origin says where an entry came from and what w does about it, in about width cells.
func (t *tab) origin(entry memory.Entry, width int) string {
	f, now := t.file(), t.env.Now()
	about := themes.Line(widget.Dotted(entry.Type, entry.Delivery, entry.ID))
	if f.external[entry.Text] {
		about = widget.Dotted("New since you opened cairn", about)
	}
	var origin, key string
	switch a, ok := t.origins.of(f.Target, entry.Text); {
	case t.origins.err != nil:
		origin = "Its origin cannot be traced: " + store.Explain(t.origins.err).Message
	case !ok:
	case len(a.Versions) == 0:
		origin, key = "No record of who wrote this", "w looks for it"
		if at, _ := t.origins.written(f.Target, entry.Text); t.age(entry.Text) != "" {
			origin = "Already there " + widget.Ago(at, now) + ", writer unknown"
		}
	default:
		o := a.Versions[0]
		if origin = o.Description() + " " + widget.Ago(o.Time.Time, now); o.Name != "" {
			room := width - widget.Width(widget.Dotted(about, origin)+", in “”")
			origin += ", in " + quoted(widget.Cut(themes.Line(o.Name), max(room, 8)))
		}
		switch {
		case len(a.Versions) > 1:
			key = "w shows " + textfmt.Count(len(a.Versions), "version", "versions")
		case o.SessionDeleted:
			key = "that conversation has been deleted"
		case o.SessionID != "":
			key = "w opens it there"
		}
	}
	text := widget.Dotted(about, themes.Line(origin))
	if whole := widget.Dotted(text, key); widget.Width(whole) <= width {
		return whole
	}
	return text
}
