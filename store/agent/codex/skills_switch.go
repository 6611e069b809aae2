package codex

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sys/lazy"
	"cairn/store/sys/plainjson"
)

// skillSettings is what config.toml says of skills.
type skillSettings struct {
	Window int `toml:"model_context_window"`
	Skills struct {
		Rules     []skillRule `toml:"config"`
		MaxTokens int         `toml:"max_context_tokens"`
		Include   bool        `toml:"include_instructions"`
		Bundled   struct{ Enabled bool }
	}
}

// skillRule is one [[skills.config]] table. It names a skill by its path or by its name, and the last that matches wins.
type skillRule struct {
	Path, Name string
	Enabled    *bool
}

func parseSkillSettings(text string) (settings skillSettings, err error) {
	settings.Skills.Include, settings.Skills.Bundled.Enabled = true, true
	return settings, decodeTOML(text, &settings)
}

// decodeTOML is [toml.Unmarshal] with the line in its error.
func decodeTOML(text string, v any) error {
	err := toml.Unmarshal([]byte(strings.TrimPrefix(text, "\ufeff")), v)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		return fmt.Errorf("line %d: %s", line, strings.TrimPrefix(syntax.Error(), "toml: "))
	}
	return err
}

// budget returns the tokens that the list may take: by default, a fiftieth of the model's window.
func (s skillSettings) budget() int {
	const defaultWindow = 272_000
	return cmp.Or(s.Skills.MaxTokens, cmp.Or(s.Window, defaultWindow)/50)
}

// ruleFor returns the index of the rule that decides a skill, or -1.
func (s skillSettings) ruleFor(home store.Home, skill agent.Skill) int {
	for i, rule := range slices.Backward(s.Skills.Rules) {
		path, _ := files.ExpandHome(rule.Path)
		byName := rule.Path == "" && strings.TrimSpace(rule.Name) == skill.Name
		if rule.Enabled != nil && (byName || rule.Name == "" && store.SamePath(files.Abs(home.Dir, path), skill.File())) {
			return i
		}
	}
	return -1
}

func (s skillSettings) enables(home store.Home, skill agent.Skill) bool {
	i := s.ruleFor(home, skill)
	return i < 0 || *s.Skills.Rules[i].Enabled
}

// SwitchSkill edits the home's config.toml. It names the skill by its path, so that a namesake stays as it is.
// A plug-in's goes by its name, since its path changes with each version.
func (Agent) SwitchSkill(home store.Home, skill agent.Skill, on bool) ([]agent.SettingsEdit, error) {
	apply := func(text string) (string, error) { return switchInConfig(home, text, skill, on) }
	return []agent.SettingsEdit{{Path: home.Path(configFile), Apply: apply}}, nil
}

var (
	// ruleTable matches a rule as cairn and Codex write it, with the blank line before it.
	ruleTable   = lazy.Regexp(`(?m:^\r?\n)?\[\[skills\.config\]\]\r?\n(?:path|name) = "(?:[^"\\\n]|\\.)*"\r?\nenabled = false(?:\r?\n|\z)`)
	enabledWord = lazy.Regexp(`enabled["']?\s*=\s*(true|false)`)
)

// switchInConfig removes or reverses the rule that decides a skill, or else adds a last one. TOML has several ways to write
// a rule, and a string or a comment can look like one, so each edit that might do is parsed until one gives just that change.
func switchInConfig(home store.Home, text string, skill agent.Skill, on bool) (string, error) {
	settings, err := parseSkillSettings(text)
	if err != nil || settings.enables(home, skill) == on {
		return text, err
	}
	if i := settings.ruleFor(home, skill); i >= 0 && (settings.Skills.Rules[i].Path != "" || !skill.Namesakes) {
		var removals, reversals []string
		for _, at := range ruleTable().FindAllStringIndex(text, -1) {
			head := text[:at[0]]
			if !strings.HasSuffix(text[:at[1]], "\n") { // the file had no last line break, and gains none
				head = strings.TrimSuffix(strings.TrimSuffix(head, "\n"), "\r")
			}
			removals = append(removals, head+text[at[1]:])
		}
		for _, at := range enabledWord().FindAllStringSubmatchIndex(text, -1) {
			reversals = append(reversals, fmt.Sprint(text[:at[2]], on, text[at[3]:]))
		}
		settings.Skills.Rules = settings.Skills.Rules[:i]
		edited, ok := firstEquivalent(text, removals, func(rules []any) []any { return slices.Delete(rules, i, i+1) })
		if ok && settings.enables(home, skill) == on {
			return edited, nil
		}
		reverse := func(rules []any) []any {
			if rule, ok := rules[i].(map[string]any); ok {
				rule["enabled"] = on
			}
			return rules
		}
		if edited, ok := firstEquivalent(text, reversals, reverse); ok {
			return edited, nil
		}
	}
	key, value := "path", skill.File()
	if skill.Root.Plugin != "" && !skill.Namesakes {
		key, value = "name", skill.Name
	}
	add := func(rules []any) []any { return append(rules, map[string]any{key: value, "enabled": on}) }
	if edited, ok := firstEquivalent(text, additions(text, key+" = "+plainjson.Quote(value), on), add); ok {
		return edited, nil
	}
	return "", errors.New("its skills table is written in a way that cairn cannot edit safely")
}

// additions returns text with a new rule: as a last table, and then at the end of whatever may be an inline list or table.
func additions(text, which string, on bool) []string {
	table := fmt.Sprintf("[[skills.config]]\n%s\nenabled = %t\n", which, on)
	if body := strings.TrimPrefix(text, "\ufeff"); strings.HasSuffix(body, "\n") {
		table = "\n" + table
	} else if body != "" {
		table = "\n\n" + strings.TrimSuffix(table, "\n")
	}
	if strings.Contains(text, "\r\n") {
		table = strings.ReplaceAll(table, "\n", "\r\n")
	}
	edits, inline := []string{text + table}, fmt.Sprintf("{ %s, enabled = %t }", which, on)
	for at, r := range text {
		if addition, closes := map[rune]string{']': inline, '}': "config = [" + inline + "]"}[r]; closes {
			edits = append(edits, text[:at]+addition+text[at:], text[:at]+", "+addition+text[at:])
		}
	}
	return edits
}

// firstEquivalent returns the first of edits that means what text does once change has been made to its rules.
func firstEquivalent(text string, edits []string, change func(rules []any) []any) (string, bool) {
	want := canonical(text, change)
	i := slices.IndexFunc(edits, func(edit string) bool { return bytes.Equal(canonical(edit, slices.Clone), want) })
	if i < 0 || want == nil {
		return "", false
	}
	return edits[i], true
}

// canonical returns the settings in text, with change made to their rules, in one fixed spelling. It is nil if text does not parse.
func canonical(text string, change func(rules []any) []any) []byte {
	all := map[string]any{}
	if decodeTOML(text, &all) != nil {
		return nil
	}
	skills, _ := all["skills"].(map[string]any)
	if skills == nil {
		skills = map[string]any{}
	}
	rules, _ := skills["config"].([]any)
	if settings, err := parseSkillSettings(text); err != nil || len(settings.Skills.Rules) != len(rules) {
		return nil
	}
	all["skills"], skills["config"] = skills, append([]any{}, change(rules)...)
	data, _ := toml.Marshal(all) // what was decoded encodes
	return data
}
