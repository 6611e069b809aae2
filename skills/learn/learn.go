// Package learn drafts new skills from past conversations.
package learn

import (
	"context"
	"fmt"
	"slices"

	"cairn/skills"
	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/tidy"
)

const (
	// complexTaskCalls is the number of tool calls that makes a task complex.
	complexTaskCalls = 5
	// recentConversations is how many conversations are searched for skills.
	recentConversations = 200
	// minWorkflowSteps is the fewest commands that make a workflow distinctive.
	minWorkflowSteps = 3
	// maxSmallTalkWords is the length up to which a later message does not replace the request.
	maxSmallTalkWords = 4
)

// Trigger says why a conversation is worth a skill.
type Trigger string

// The triggers.
const (
	ComplexTask      Trigger = "complex_task"
	ErrorRecovered   Trigger = "error_recovered"
	UserCorrection   Trigger = "user_correction"
	RepeatedWorkflow Trigger = "repeated_workflow"
)

// Draft is a new skill that a conversation suggests.
type Draft struct {
	SessionID string        `json:"session_id"`
	MessageID int64         `json:"message_id"` // where the work began; 0 if no tool was used
	Title     string        `json:"title"`
	Time      sessions.Time `json:"time"`
	Triggers  []Trigger     `json:"triggers"`
	ToolCalls int           `json:"tool_calls"`
	AlsoIn    []string      `json:"also_in"` // other conversations with the same workflow
	Name      string        `json:"name"`    // of the skill
	Patch     bool          `json:"patch"`   // always false: an existing skill is never rewritten
	Similar   string        `json:"similar"` // an existing skill that may be a better place for it, or ""
	Draft     string        `json:"draft"`   // all of SKILL.md
	Polished  bool          `json:"polished"`

	// What the person said in the conversation, with secrets masked.
	Request     string   `json:"-"`
	Corrections []string `json:"-"`

	origin string
}

// Drafts lists the skills that some conversations suggest.
type Drafts struct {
	Suggestions   []Draft  `json:"suggestions"`   // the latest first
	Conversations int      `json:"conversations"` // how many were considered
	Warnings      []string `json:"warnings,omitempty"`
}

// Suggest drafts, without a model, skills from the conversation that ref names, or from the
// recent ones if it is empty. Conversations that share a workflow give one draft, and those that have
// their skill give none. It fails as [sessions.DB.Show] and [skills.Load] do.
func Suggest(ctx context.Context, home store.Home, db *sessions.DB, ref string) (Drafts, error) {
	clean := sanitizer(home)
	conversations, err := readConversations(ctx, db, ref, clean)
	if err != nil {
		return Drafts{}, err
	}
	installed, err := loadInstalled(ctx, home)
	if err != nil {
		return Drafts{}, err
	}
	taken, err := skills.TakenNames(home)(ctx)
	if err != nil {
		return Drafts{}, err
	}
	found, groups, named := Drafts{Suggestions: []Draft{}, Conversations: len(conversations)}, groupByWorkflow(conversations), ref != ""
	if named {
		found.Conversations, groups = 1, groups[:1]
	}
	for _, g := range groups {
		if !g.worthDrafting(installed, named) {
			continue
		}
		title := oneLine(clean(g.title()), maxTitle)
		if similar, ok := installed.closest(g, title); !ok || g.addsTo(similar.content) {
			found.Suggestions = append(found.Suggestions, g.draft(title, similar.Name, taken))
		}
	}
	return found, nil
}

// readConversations reads the conversation that ref names, if any, and then the recent ones.
func readConversations(ctx context.Context, db *sessions.DB, ref string, clean func(string) string) (all []*conversation, _ error) {
	named := ""
	if ref != "" {
		t, err := db.Show(ctx, ref, sessions.ShowOptions{})
		if err != nil {
			return nil, err
		}
		all, named = append(all, readConversation(t, clean)), t.Session.ID
	}
	page, err := db.List(ctx, sessions.Filter{Order: sessions.ByActivity, BeforeNew: true})
	if err != nil {
		return nil, err
	}
	recent := slices.DeleteFunc(page.Sessions, func(s sessions.Session) bool { return tidy.Unattended(s) || s.ID == named })
	for _, session := range recent[:min(len(recent), recentConversations)] {
		t, err := db.Show(ctx, session.ID, sessions.ShowOptions{})
		if store.Is(err, store.NotFound) {
			continue // deleted since it was listed
		} else if err != nil {
			return nil, err
		}
		all = append(all, readConversation(t, clean))
	}
	return all, nil
}

func groupByWorkflow(conversations []*conversation) (groups []group) {
	for _, conv := range conversations {
		if i := slices.IndexFunc(groups, func(g group) bool { return g[0].sameWorkflow(conv) }); i >= 0 {
			groups[i] = append(groups[i], conv)
		} else {
			groups = append(groups, group{conv})
		}
	}
	return groups
}

func (g group) triggers() (triggers []Trigger) {
	if g[0].calls >= complexTaskCalls {
		triggers = append(triggers, ComplexTask)
	}
	if slices.ContainsFunc(g, (*conversation).recovered) {
		triggers = append(triggers, ErrorRecovered)
	}
	if slices.ContainsFunc(g, func(conv *conversation) bool { return len(conv.corrections) > 0 }) {
		triggers = append(triggers, UserCorrection)
	}
	if len(g) > 1 {
		triggers = append(triggers, RepeatedWorkflow)
	}
	return triggers
}

// worthDrafting reports whether a group meets a trigger and is not already in a skill. A conversation that the user
// named is also drafted if the skill that it wrote is gone, or if it holds only a correction.
func (g group) worthDrafting(installed installedSkills, named bool) bool {
	conv := g[0]
	switch {
	case len(g.triggers()) == 0 || installed.learned[conv.id()]:
		return false
	case len(conv.wrote) > 0 && (!named || slices.ContainsFunc(installed.skills, func(s installedSkill) bool { return s.hasName(conv.wrote) })):
		return false
	}
	return len(conv.steps()) > 0 || len(conv.corrections) > 0 && (named || len(conv.loaded) > 0)
}

// draft drafts a new skill, and adds its name to taken.
func (g group) draft(title, similar string, taken map[string]bool) Draft {
	conv := g[0]
	d := Draft{
		SessionID: conv.session.ID, MessageID: conv.start, Title: title, Time: conv.session.LastActive,
		Triggers: g.triggers(), ToolCalls: conv.calls, AlsoIn: []string{}, origin: g.origin(),
		Similar: similar, Request: oneLine(conv.request, maxQuote),
	}
	for _, said := range conv.corrections {
		d.Corrections = append(d.Corrections, oneLine(said, maxQuote))
	}
	for _, other := range g[1:] {
		d.AlsoIn = append(d.AlsoIn, other.session.ID)
	}
	d.Name = tidy.SkillName(title, taken)
	d.Draft, taken[d.Name] = g.document(d.Name, title), true
	return d
}

// Reasons gives the draft's triggers in words.
func (d Draft) Reasons() (words []string) {
	for _, trigger := range d.Triggers {
		switch trigger {
		case ComplexTask:
			words = append(words, fmt.Sprintf("%d tool calls", d.ToolCalls))
		case ErrorRecovered:
			words = append(words, "an error was overcome")
		case UserCorrection:
			words = append(words, "you corrected it")
		case RepeatedWorkflow:
			words = append(words, fmt.Sprintf("done %d times", len(d.AlsoIn)+1))
		}
	}
	return words
}
