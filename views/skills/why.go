package skills

import (
	"context"
	"slices"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/skills"
	"cairn/skills/changes"
	"cairn/store/agent"
	"cairn/themes"
	"cairn/views"
	"cairn/views/internal/widget"
)

// history holds the recorded changes to each skill, newest first, by the skill's folder.
type history map[string][]changes.Change

func (t *tab) readHistory() tea.Cmd {
	return t.historian.Start(t.env.Ctx, func(ctx context.Context) (history, error) {
		list, err := t.env.Changes.List(ctx, changes.Query{All: true, Layer: changes.Skills})
		found := history{}
		for _, c := range list.Changes {
			if c.Pending == nil {
				found[c.Dir] = append(found[c.Dir], c)
			}
		}
		return found, err
	})
}

// lastChange returns the latest change to s, if its time is known.
func (h history) lastChange(s *skills.Skill) (changes.Change, bool) {
	recorded := h[s.Place()]
	if len(recorded) == 0 || recorded[0].TimeUnknown {
		return changes.Change{}, false
	}
	return recorded[0], true
}

// changed says when s was last changed and, if that is on record, by whom.
func (t *tab) changed(s *skills.Skill) string {
	if last, ok := t.history.lastChange(s); ok {
		return t.whenAndWho(last)
	}
	return widget.Ago(s.Changed, t.env.Now())
}

func (t *tab) whenAndWho(c changes.Change) string {
	when := widget.Ago(c.Time.Time, t.env.Now())
	switch {
	case when == "":
		when = "at a time that is not known"
	case c.TimeUnknown:
		when += " or earlier"
	}
	return when + ", by " + c.Who()
}

func (t *tab) historyAction() views.Action {
	return views.Action{
		Key:   views.Key("history", "H"),
		Title: "Show the skill's history, where a change can be reverted",
		Run: func() tea.Cmd {
			return views.Send(views.ChangesTo(views.Skills, t.selected().Name))
		},
	}.Unless(
		t.selected() == nil,
		"no skill is selected",
	)
}

func (t *tab) whyAction() views.Action {
	return views.Action{Key: views.Key("why", "w"), Title: "Show why the skill is there, and who last changed it", Run: t.why}.
		Unless(t.selected() == nil, "no skill is selected")
}

var originSentences = map[skills.Origin]string{
	skills.Local:    "You or the agent wrote it, or copied it in.",
	skills.Hub:      "It was installed from the hub.",
	skills.External: "It is in a project's folder, or in another that config.yaml names.",
	skills.Bundled:  "It comes with the agent.",
}

var scopeSentences = map[agent.Scope]string{
	agent.ProjectScope: "It is in the project's folder.",
	agent.PluginScope:  "It comes with a plug-in.",
	agent.ManagedScope: "Your administrator put it there.",
}

// why shows where the selected skill came from, with its first and last changes and the conversations behind them.
func (t *tab) why() tea.Cmd {
	skill, env, showHistory := *t.selected(), t.env, t.historyAction()
	return func() tea.Msg {
		list, err := env.Changes.SkillHistory(env.Ctx, skill.Place())
		if err != nil {
			return views.Failure{Err: err}
		}
		shown := slices.DeleteFunc(list.Changes, func(c changes.Change) bool { return c.Pending != nil })
		if slices.Reverse(shown); len(shown) > 2 {
			shown = slices.Delete(shown, 1, len(shown)-1)
		}
		talks, answers := make([]changes.Conversation, len(shown)), []views.Action{showHistory}
		secrets := env.Home.Secrets()
		for i, c := range shown {
			if talks[i], err = env.Changes.Conversation(env.Ctx, c, secrets); err != nil {
				return views.Failure{Err: err}
			}
			if c.SessionID != "" && !talks[i].Deleted {
				open := views.Goto{Tab: views.Sessions, Ref: string(c.SessionID), Message: c.MessageID, From: views.Skills}
				answers = []views.Action{{Key: views.Key("open the conversation", "enter", "w"), Run: views.Sender(open)}, showHistory}
			}
		}
		return views.Ask(env.Theme, "Why "+themes.Line(skill.Name)+" is there", func(r widget.Renderer) []string {
			var blocks [][]string
			if sentence := scopeSentences[skill.Scope]; sentence != "" {
				blocks = append(blocks, r.Text(sentence))
			} else if skill.Origin != skills.Local || len(shown) == 0 {
				blocks = append(blocks, r.Text(originSentences[skill.Origin]))
			}
			for i, c := range shown {
				blocks = append(blocks, slices.Concat(
					r.Styled(c.Summary, r.Theme.Strong),
					fact(r, "When", t.whenAndWho(c)),
					fact(r, "In", talks[i].Name),
					widget.Clip(fact(r, "You said", talks[i].Said), r.Width, 3),
					r.Notes("!", r.Theme.Muted, c.Note),
				))
			}
			if len(shown) == 0 {
				blocks = append(blocks, r.Styled("No change to it is on record.", r.Theme.Muted))
			}
			return widget.Paragraphs(append(blocks, fact(r, "Used", t.uses(skill)))...)
		}, answers...)
	}
}
