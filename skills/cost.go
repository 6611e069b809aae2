package skills

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// WithHistory returns the catalog with the uses that stored conversations show: skill_view calls
// that did not fail, and slash commands. Hermes notes the same events in .usage.json, and either
// record can be the shorter, so a skill gets the larger count and the later time, never the sum.
// It also notes when a conversation last wrote a skill, and whether the prompt names it.
// If the conversations cannot be read, the catalog gains a warning instead.
func (c *Catalog) WithHistory(ctx context.Context, db *sessions.DB) *Catalog {
	if OwnRules(c.home) {
		return c.withIndexedUses(ctx, db)
	}
	counted := *c
	named, promptErr := namesInPrompt(ctx, c.home, db)
	uses, writes, err := storedCalls(ctx, db)
	if err = cmp.Or(err, promptErr); err != nil {
		counted.warnings = slices.Clone(c.warnings)
		counted.warnings.Addf(Unreadable, "uses come from .usage.json alone, for the conversations cannot be read: %v", err)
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
		s.inPrompt = named[strings.ToLower(s.Name)] || named[strings.ToLower(s.folder())]
		s.Changed = later(s.Changed, later(writes[s.Name], writes[s.folder()]))
		s.addUses(byFile[s.file()])
	}
	return &counted
}

func (s *Skill) addUses(times []time.Time) {
	s.Uses = max(s.Uses, len(times))
	for _, t := range times {
		if !t.IsZero() && (s.LastUsed == nil || t.After(*s.LastUsed)) {
			s.LastUsed = new(t.UTC().Truncate(time.Second))
		}
	}
}

// withIndexedUses is [Catalog.WithHistory] for an agent with its own rules, whose transcripts name a skill or give its file.
func (c *Catalog) withIndexedUses(ctx context.Context, db *sessions.DB) *Catalog {
	counted := *c
	counted.skills, counted.warnings = slices.Clone(c.skills), slices.Clone(c.warnings)
	uses, err := db.SkillUses(ctx)
	if err != nil {
		counted.warnings.Addf(Unreadable, "uses are not counted, for the conversations cannot be read: %v", err)
	}
	byKey := map[string][]time.Time{}
	for key, times := range uses {
		if filepath.IsAbs(key) {
			key = store.ResolveSymlinks(key)
		}
		byKey[key] = append(byKey[key], times...)
	}
	var instructions []string
	for _, spec := range agent.Of(c.home).Memory(c.home) {
		if spec.Loading == memory.AtStart {
			text, _ := store.ReadText(spec.Path) // the agent gets nothing from a file that cannot be read
			instructions = append(instructions, text.Text)
		}
	}
	named := mentionedNames(instructions)
	for i := range counted.skills {
		s := &counted.skills[i]
		s.inPrompt = named[strings.ToLower(s.Name)]
		file := store.ResolveSymlinks(s.file())
		s.addUses(slices.Concat(byKey[file], byKey[s.Name]))
		delete(byKey, file)
		delete(byKey, s.Name) // of namesakes, the first is the one that the name loads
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

// storedCalls returns, by skill name, the times of its uses and of the last write to it.
func storedCalls(ctx context.Context, db *sessions.DB) (uses map[string][]time.Time, writes map[string]time.Time, _ error) {
	calls, err := db.Calls(ctx, "skill_view", "skill_manage")
	if err != nil {
		return nil, nil, err
	}
	uses, writes = map[string][]time.Time{}, map[string]time.Time{}
	for _, call := range calls {
		var result struct {
			Success *bool
			Staged  bool // it waits for approval
		}
		if json.Unmarshal([]byte(call.Result), &result) == nil && (result.Staged || result.Success != nil && !*result.Success) {
			continue
		}
		for _, operation := range call.SkillOperations() {
			if call.Name == "skill_view" {
				uses[operation.Name] = append(uses[operation.Name], call.Time.Time)
			} else {
				writes[operation.Name] = later(writes[operation.Name], call.Time.Time)
			}
		}
	}
	commands, err := db.Invocations(ctx)
	for _, call := range commands {
		uses[call.Name] = append(uses[call.Name], call.Time.Time)
	}
	return uses, writes, err
}

// Disabled returns the skills that the settings turn off.
func (c *Catalog) Disabled() []Skill { return filter(c.skills, Skill.Disabled) }

// Disabled reports whether the settings turn the skill off.
func (s Skill) Disabled() bool { return store.Is(s.refusal, store.Unavailable) }
