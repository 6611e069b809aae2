// Package learn drafts new skills, and patches to existing ones, from past conversations.
package learn

import (
	"context"
	"slices"
	"strings"

	"cairn/skills"
	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/tidy"
)

const (
	// manyCalls is the number of tool calls that makes a task complex.
	manyCalls = 5
	// lessonWindow is how many recent conversations are searched for skills.
	lessonWindow = 200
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

// Draft is a new skill, or a patch to one, that a conversation suggests.
type Draft struct {
	SessionID string        `json:"session_id"`
	MessageID int64         `json:"message_id"` // where the work began; 0 if no tool was used
	Title     string        `json:"title"`
	Time      sessions.Time `json:"time"`
	Triggers  []Trigger     `json:"triggers"`
	ToolCalls int           `json:"tool_calls"`
	AlsoIn    []string      `json:"also_in"` // other conversations with the same workflow
	Name      string        `json:"name"`    // of the skill
	Patch     bool          `json:"patch"`   // the skill exists
	Draft     string        `json:"draft"`   // all of SKILL.md as it would be
	Polished  bool          `json:"polished"`

	path, base string // of the skill to patch, and its text
	origin     string
}

// Drafts is what some conversations teach that no skill holds.
type Drafts struct {
	Suggestions   []Draft  `json:"suggestions"`   // the latest first
	Conversations int      `json:"conversations"` // how many were considered
	Warnings      []string `json:"warnings,omitempty"`
}

// Suggest drafts, without a model, skills from the conversation that ref names, or from the
// recent ones if it is empty. Conversations that share a workflow give one draft, and those that have
// their skill give none. It fails as [sessions.DB.Show] and [skills.Load] do.
func Suggest(ctx context.Context, home store.Home, db *sessions.DB, ref string) (Drafts, error) {
	clean := cleaner(home)
	episodes, err := readEpisodes(ctx, db, ref, clean)
	if err != nil {
		return Drafts{}, err
	}
	installed, err := readShelf(ctx, home)
	if err != nil {
		return Drafts{}, err
	}
	taken, err := skills.TakenNames(home)(ctx)
	if err != nil {
		return Drafts{}, err
	}
	found, lessons, named := Drafts{Suggestions: []Draft{}, Conversations: len(episodes)}, groupLessons(episodes), ref != ""
	if named {
		found.Conversations, lessons = 1, lessons[:1]
	}
	for _, l := range lessons {
		if !l.worthDrafting(installed, named) {
			continue
		}
		if d := l.draft(oneLine(clean(l.title()), longestTitle), installed, taken); d.Draft != d.base {
			found.Suggestions = append(found.Suggestions, d)
		}
	}
	return found, nil
}

// readEpisodes reads the conversation that ref names, if any, and then the recent ones.
func readEpisodes(ctx context.Context, db *sessions.DB, ref string, clean func(string) string) (episodes []*episode, err error) {
	named := ""
	if ref != "" {
		t, err := db.Show(ctx, ref, sessions.ShowOptions{})
		if err != nil {
			return nil, err
		}
		episodes, named = append(episodes, readEpisode(t, clean)), t.Session.ID
	}
	page, err := db.List(ctx, sessions.Filter{Order: sessions.ByActivity})
	if err != nil {
		return nil, err
	}
	recent := slices.DeleteFunc(page.Sessions, func(s sessions.Session) bool { return tidy.Unattended(s) || s.ID == named })
	for _, session := range recent[:min(len(recent), lessonWindow)] {
		t, err := db.Show(ctx, session.ID, sessions.ShowOptions{})
		if store.Is(err, store.NotFound) {
			continue // deleted since it was listed
		} else if err != nil {
			return nil, err
		}
		episodes = append(episodes, readEpisode(t, clean))
	}
	return episodes, nil
}

func groupLessons(episodes []*episode) (lessons []lesson) {
	for _, e := range episodes {
		if i := slices.IndexFunc(lessons, func(l lesson) bool { return l[0].repeats(e) }); i >= 0 {
			lessons[i] = append(lessons[i], e)
		} else {
			lessons = append(lessons, lesson{e})
		}
	}
	return lessons
}

func (l lesson) triggers() (triggers []Trigger) {
	if l[0].calls >= manyCalls {
		triggers = append(triggers, ComplexTask)
	}
	if slices.ContainsFunc(l, (*episode).recovered) {
		triggers = append(triggers, ErrorRecovered)
	}
	if slices.ContainsFunc(l, func(e *episode) bool { return len(e.corrections) > 0 }) {
		triggers = append(triggers, UserCorrection)
	}
	if len(l) > 1 {
		triggers = append(triggers, RepeatedWorkflow)
	}
	return triggers
}

// worthDrafting reports whether a lesson meets a trigger and is still to be learned. A conversation
// that the person named is also drafted if its skill has gone, or if it is a correction and no more.
func (l lesson) worthDrafting(installed shelf, named bool) bool {
	e := l[0]
	switch {
	case len(l.triggers()) == 0 || installed.learned[e.id()]:
		return false
	case len(e.wrote) > 0 && (!named || slices.ContainsFunc(installed.skills, func(s shelved) bool { return s.called(e.wrote) })):
		return false
	}
	return len(e.steps()) > 0 || len(e.corrections) > 0 && (named || len(e.loaded) > 0)
}

// draft writes the lesson into the closest skill, or into a new one whose name it adds to taken.
func (l lesson) draft(title string, installed shelf, taken map[string]bool) Draft {
	e := l[0]
	d := Draft{
		SessionID: e.session.ID, MessageID: e.start, Title: title, Time: e.session.LastActive,
		Triggers: l.triggers(), ToolCalls: e.calls, AlsoIn: []string{}, origin: l.origin(),
	}
	for _, other := range l[1:] {
		d.AlsoIn = append(d.AlsoIn, other.session.ID)
	}
	if skill, ok := installed.closest(l, title); ok {
		d.Name, d.Patch, d.path, d.base, d.Draft = skill.Name, true, skill.Path, skill.content, l.amend(skill.content, title)
		return d
	}
	d.Name = tidy.SkillName(title, taken)
	d.Draft, taken[d.Name] = l.document(d.Name, title), true
	return d
}

// Changes returns the lines, other than blank ones, that saving the draft would remove and add.
func (d Draft) Changes() (removed, added []string) {
	return linesBeyond(d.base, d.Draft), linesBeyond(d.Draft, d.base)
}

func linesBeyond(text, other string) (lines []string) {
	left := map[string]int{}
	for line := range strings.SplitSeq(other, "\n") {
		left[line]++
	}
	for line := range strings.SplitSeq(text, "\n") {
		if left[line]--; left[line] < 0 && strings.TrimSpace(line) != "" {
			lines = append(lines, line)
		}
	}
	return lines
}
