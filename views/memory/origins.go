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
	"cairn/views"
	"cairn/views/internal/widget"
)

// callDelay is how long to wait for the agent to store a call, which it does after writing the file.
const callDelay = 3 * time.Second

// origins is where the entries came from, as far as has been traced.
type origins struct {
	answers []history.Answer
	err     error

	asked     [][]string // the entries of each file when the last trace began
	traces    views.Latest[[]history.Answer]
	retracing bool // a retraceMsg is scheduled
	hidden    bool // another tab is on the screen
}

// retraceMsg says that a call which was missing may have been stored by now.
type retraceMsg struct{}

func (o *origins) of(target memory.Target, entry string) (history.Answer, bool) {
	i := slices.IndexFunc(o.answers, func(a history.Answer) bool { return a.Target == target && a.Stored() == entry })
	if i < 0 {
		return history.Answer{}, false
	}
	return o.answers[i], true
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
			o.answers, o.err = msg.Value, msg.Err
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

// age returns the time since an entry last changed, for the list. A leading > marks a lower bound.
func (t *tab) age(entry string) string {
	a, _ := t.origins.of(t.file().Target, entry)
	if len(a.Versions) > 0 {
		return widget.Age(a.Versions[0].Time.Time, t.env.Now())
	}
	if a.FirstSeen != nil && a.FirstSeen.SessionID != "" && t.env.Now().Sub(a.FirstSeen.Time.Time) >= time.Minute &&
		!a.FirstSeen.Time.IsZero() {
		return ">" + widget.Age(a.FirstSeen.Time.Time, t.env.Now())
	}
	return ""
}

// provenance says, for the preview, where an entry came from.
func (t *tab) provenance(r widget.Renderer, entry string) []string {
	a, ok := t.origins.of(t.file().Target, entry)
	var lines []string
	switch {
	case t.origins.err != nil:
		lines = r.Styled("Its origin cannot be traced: "+store.Explain(t.origins.err).Message, r.Theme.Muted)
	case !ok:
		return nil
	case len(a.Versions) == 0:
		lines = r.Styled("No record of who wrote this. Press w to look for mentions.", r.Theme.Muted)
	default:
		o := a.Versions[0]
		lines = append(authorLines(r, o, t.env.Now()), userMessageLines(r, o, 3)...)
		if n := len(a.Versions); n > 1 {
			lines = append(lines, r.Styled("Press w for its "+textfmt.Count(n, "version", "versions")+".", r.Theme.Muted)...)
		} else if o.SessionDeleted {
			lines = append(lines, r.Styled(o.Caveat(), r.Theme.Muted)...)
		} else if o.SessionID != "" {
			lines = append(lines, r.Styled("Press w to read the conversation.", r.Theme.Muted)...)
		}
	}
	return append([]string{""}, lines...)
}
