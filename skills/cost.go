package skills

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/sessions"
)

// WithHistory returns the catalog with the uses that stored conversations show: skill_view calls
// that did not fail, and slash commands. Hermes notes the same events in .usage.json, and either
// record can be the shorter, so a skill gets the larger count and the later time, never the sum.
// If the conversations cannot be read, the catalog gains a warning instead.
func (c *Catalog) WithHistory(ctx context.Context, db *sessions.DB) *Catalog {
	counted := *c
	uses, err := storedUses(ctx, db)
	if err != nil {
		counted.warnings = slices.Clone(c.warnings)
		counted.warnings.Addf(Unreadable, "uses come from .usage.json alone, for the conversations cannot be read: %v", err)
		return &counted
	}
	byFile := map[string][]time.Time{}
	for name, times := range uses {
		for _, s := range c.candidatesFor(name) {
			byFile[s.file()] = append(byFile[s.file()], times...)
		}
	}
	counted.skills = slices.Clone(c.skills)
	for i := range counted.skills {
		s := &counted.skills[i]
		times := byFile[s.file()]
		s.Uses = max(s.Uses, len(times))
		for _, t := range times {
			if !t.IsZero() && (s.LastUsed == nil || t.After(*s.LastUsed)) {
				s.LastUsed = new(t.UTC().Truncate(time.Second))
			}
		}
	}
	return &counted
}

// candidatesFor returns the skills that a name in a conversation may refer to. Skills with the same name share their uses.
func (c *Catalog) candidatesFor(name string) []Skill {
	var found []Skill
	for i := range c.skills {
		if s := &c.skills[i]; s.Name == name || s.seen.name == name {
			found = append(found, *s)
		}
	}
	if found == nil {
		if s, err := c.Find(name); err == nil {
			return []Skill{s}
		}
	}
	return found
}

func storedUses(ctx context.Context, db *sessions.DB) (map[string][]time.Time, error) {
	views, err := db.Calls(ctx, "skill_view")
	if err != nil {
		return nil, err
	}
	uses := map[string][]time.Time{}
	for _, call := range views {
		var args struct{ Name string }
		var result struct{ Success *bool }
		failed := json.Unmarshal([]byte(call.Result), &result) == nil && result.Success != nil && !*result.Success
		if !failed && json.Unmarshal([]byte(call.Arguments), &args) == nil && args.Name != "" {
			uses[args.Name] = append(uses[args.Name], call.Time.Time)
		}
	}
	commands, err := db.Invocations(ctx)
	for _, call := range commands {
		uses[call.Name] = append(uses[call.Name], call.Time.Time)
	}
	return uses, err
}

// Unused returns the skills that cost tokens in every request, have no recorded use and are
// neither pinned nor named by a scheduled job, most expensive first.
func (c *Catalog) Unused() []Skill {
	unused := filter(c.skills, func(s Skill) bool {
		return s.Tokens > 0 && s.Uses == 0 && s.LastUsed == nil && !s.Pinned && len(s.Jobs) == 0
	})
	slices.SortStableFunc(unused, func(a, b Skill) int { return cmp.Compare(b.Tokens, a.Tokens) })
	return unused
}

// Disabled returns the skills that config.yaml turns off.
func (c *Catalog) Disabled() []Skill { return filter(c.skills, Skill.disabled) }

func (s Skill) disabled() bool { return store.Is(s.refusal, store.Unavailable) }
