package skills

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sys/lazy"
)

const (
	// newFor is how long a skill counts as new after it was written or changed.
	newFor = 14 * 24 * time.Hour
	// copyTime is how close in time files must be to count as copied together.
	copyTime = 5 * time.Second
	// helpSkill is the skill that Hermes's built-in instructions tell the model to load.
	helpSkill = "hermes-agent"
)

// Unused returns the skills that cost tokens in every request, have no recorded use, and have no
// reason to stay (see [Skill.KeptFor]), most expensive first.
func (c *Catalog) Unused(now time.Time) []Skill {
	unused := filter(c.skills, func(s Skill) bool { return s.Tokens > 0 && !s.Used() && s.KeptFor(now) == "" })
	slices.SortStableFunc(unused, func(a, b Skill) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return unused
}

// Used reports whether any use of the skill is recorded.
func (s Skill) Used() bool { return s.Uses > 0 || s.LastUsed != nil }

// Recent reports whether the skill was written or changed in the two weeks before now.
func (s Skill) Recent(now time.Time) bool { return now.Sub(s.Changed) < newFor }

// KeptFor says, as a clause, why the skill does not count as unused even without a recorded use, or gives "".
func (s Skill) KeptFor(now time.Time) string {
	switch {
	case len(s.Jobs) > 0:
		return s.NeededBy()
	case s.inPrompt || s.seen.name == helpSkill && s.loaded == nil:
		return "the agent's own prompt names it"
	case s.Pinned:
		return "it is pinned"
	case s.Recent(now) || now.Sub(s.arrived) < newFor:
		return "it is new or just changed"
	}
	return ""
}

// dateByFiles dates the skills by their SKILL.md. Copying or installing a home gives all its files
// the same time, so the time that the oldest skills share says nothing about them. A bundled skill's
// file is also rewritten by an update of the agent, which makes it new but is nobody's change.
func dateByFiles(skills []Skill) {
	var times []time.Time
	for i := range skills {
		if s := &skills[i]; (s.tier == homeTier || s.Scope != "" && !s.ReadOnly()) && !s.arrived.IsZero() {
			times = append(times, s.arrived)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	copied := len(times) > 1 && times[1].Sub(times[0]) < copyTime
	for i := range skills {
		switch s := &skills[i]; {
		case copied && s.arrived.Sub(times[0]).Abs() < copyTime:
			s.arrived = time.Time{}
		case s.Origin != Bundled:
			s.Changed = later(s.Changed, s.arrived)
		}
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

var (
	indexBlock = lazy.Regexp(`(?s)<available_skills>.*?</available_skills>`)
	// A name can be an ordinary word, such as "plan", so a word counts only where it is written as a skill's name.
	skillMentions = []func() *regexp.Regexp{
		lazy.Regexp(`(?i)\bskill(?:_view)?\b[\s:(]+(?:name\s*=\s*)?` + "[`'\"*]*" + `([\pL\pN][\pL\pN_./:-]*)`),
		lazy.Regexp(`(?i)([\pL\pN_.-]+)` + "[`'\"*]*" + `\s+skill\b`),
		lazy.Regexp("`/?([^`\\s]+)`"),
		lazy.Regexp(`(?:^|\s)/([\pL\pN_-]+)`),
		lazy.Regexp(`([\pL\pN]+(?:[_-][\pL\pN]+)+)`),
	}
)

// namesInPrompt returns the words that may name a skill, in lower case, in the files that go into the
// agent's prompt and in the latest stored prompt. The index, which names every skill, is left out.
func namesInPrompt(ctx context.Context, home store.Home, db *sessions.DB) (map[string]bool, error) {
	const latest = 5 // a helper agent's or a job's session may have a shorter prompt
	prompts, err := db.LatestPrompts(ctx, "", latest)
	var texts []string
	for _, prompt := range prompts {
		texts = append(texts, indexBlock().ReplaceAllString(prompt.Text, ""))
	}
	for _, file := range []string{"SOUL.md", "memories/MEMORY.md", "memories/USER.md"} {
		text, _ := store.ReadText(home.Path(file)) // the agent gets nothing from a file that cannot be read
		texts = append(texts, text.Text)
	}
	return mentionedNames(texts), err
}

func mentionedNames(texts []string) map[string]bool {
	names := map[string]bool{}
	for _, text := range slices.Compact(texts) {
		for _, mention := range skillMentions {
			for _, match := range mention().FindAllStringSubmatch(text, -1) {
				name := strings.ToLower(strings.TrimRight(match[1], "./:"))
				names[name[strings.LastIndexAny(name, "/:")+1:]] = true
			}
		}
	}
	return names
}
