package store

import (
	"slices"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// KeyKind is what Hermes expects under a key.
type KeyKind int

// The kinds of key.
const (
	AnyKey KeyKind = iota
	SectionKey
	LimitKey // a number without which no memory loads
	NumberKey
	SwitchKey
	ListKey
)

// ConfigKey is a key of Hermes's config.yaml.
type ConfigKey struct {
	Path    string
	Kind    KeyKind
	Choices string // the values that it may have, if they are few

	topic string // part of the name that marks another key as related to this one
}

// ConfigKeys are Hermes's keys that bear on memory, skills and conversations.
var ConfigKeys = []ConfigKey{
	{Path: "memory", Kind: SectionKey},
	{Path: "memory.memory_enabled", Kind: SwitchKey},
	{Path: "memory.user_profile_enabled", Kind: SwitchKey},
	{Path: "memory.memory_char_limit", Kind: LimitKey},
	{Path: "memory.user_char_limit", Kind: LimitKey},
	{Path: "memory.write_approval", Kind: SwitchKey, topic: "approv"},
	{Path: "memory.provider"},
	{Path: "memory.nudge_interval", Kind: NumberKey},
	{Path: "memory.flush_min_turns"}, // no longer read, but old installers wrote it
	{Path: "skills", Kind: SectionKey},
	{Path: "skills.external_dirs", Kind: ListKey},
	{Path: "skills.disabled", Kind: ListKey},
	{Path: "skills.platform_disabled"},
	{Path: "skills.creation_nudge_interval", Kind: NumberKey},
	{Path: "skills.template_vars", Kind: SwitchKey},
	{Path: "skills.inline_shell", Kind: SwitchKey},
	{Path: "skills.inline_shell_timeout", Kind: NumberKey},
	{Path: "skills.guard_agent_created", Kind: SwitchKey},
	{Path: "skills.write_approval", Kind: SwitchKey, topic: "approv"},
	{Path: "agent", Kind: SectionKey},
	{Path: "agent.disabled_toolsets"},
	{Path: "platform_toolsets", Kind: SectionKey},
	{Path: "context_file_max_chars", Kind: NumberKey},
	{Path: "sessions", Kind: SectionKey},
	{Path: "sessions.auto_prune", Kind: SwitchKey},
	{Path: "sessions.retention_days", Kind: NumberKey, topic: "retention"},
	{Path: "sessions.vacuum_after_prune", Kind: SwitchKey},
	{Path: "sessions.min_interval_hours", Kind: NumberKey},
	{Path: "sessions.write_json_snapshots", Kind: SwitchKey},
	{Path: "display", Kind: SectionKey},
	{Path: "display.resume_display", Choices: "full minimal"},
	{Path: "display.resume_exchanges", Kind: NumberKey},
	{Path: "display.resume_max_user_chars", Kind: NumberKey},
	{Path: "display.resume_max_assistant_chars", Kind: NumberKey},
	{Path: "display.resume_max_assistant_lines", Kind: NumberKey},
	{Path: "display.resume_skip_tool_only", Kind: SwitchKey},
	{Path: "display.memory_notifications"},
	{Path: "session_reset", Kind: SectionKey},
	{Path: "session_reset.mode", Choices: "none idle daily both"},
	{Path: "session_reset.idle_minutes", Kind: NumberKey},
	{Path: "session_reset.at_hour", Kind: NumberKey},
	{Path: "session_reset.notify", Kind: SwitchKey},
	{Path: "group_sessions_per_user", Kind: SwitchKey},
	{Path: "thread_sessions_per_user", Kind: SwitchKey},
}

// Name returns the key without its section.
func (k ConfigKey) Name() string { return k.Path[strings.LastIndexByte(k.Path, '.')+1:] }

func (k ConfigKey) section() string {
	return strings.TrimSuffix(strings.TrimSuffix(k.Path, k.Name()), ".")
}

// KnownKey returns the key that Hermes reads under name in section, which is "" at the top level.
func KnownKey(section, name string) (ConfigKey, bool) {
	i := slices.IndexFunc(ConfigKeys, func(k ConfigKey) bool { return k.section() == section && k.Name() == name })
	if i < 0 {
		return ConfigKey{}, false
	}
	return ConfigKeys[i], true
}

// Resembles reports whether name, an unknown key in section, looks like k misspelt or misplaced.
// Sections that cairn does not know may have keys of the same name, such as checkpoints.retention_days.
func (k ConfigKey) Resembles(section, name string) bool {
	switch _, known := KnownKey("", section); {
	case section == k.section(), k.section() != "" && SimilarName(section, k.section()):
		return SimilarName(name, k.Name()) || SimilarName(name, k.Path)
	case section == "" || known:
		return SimilarName(name, k.Path) || strings.Contains(k.Name(), "_") && SimilarName(name, k.Name())
	default:
		return false
	}
}

// SimilarName reports whether typed equals want apart from case, punctuation and one or two typos.
func SimilarName(typed, want string) bool {
	typed, want = letters(typed), letters(want)
	return len(typed) < 2*len(want) && editDistance(typed, want) <= min(1+len(want)/8, 3)
}

func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, s)
}

// editDistance counts the letters to add, drop, change or swap that make a into b.
func editDistance(a, b string) int {
	cost := make([][]int, len(a)+1)
	for i := range cost {
		cost[i] = make([]int, len(b)+1)
		for j := range cost[i] {
			switch {
			case i == 0 || j == 0:
				cost[i][j] = i + j
			case a[i-1] == b[j-1]:
				cost[i][j] = cost[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				cost[i][j] = 1 + min(cost[i-2][j-2], cost[i-1][j], cost[i][j-1])
			default:
				cost[i][j] = 1 + min(cost[i-1][j-1], cost[i-1][j], cost[i][j-1])
			}
		}
	}
	return cost[len(a)][len(b)]
}

// Keys returns the names in the section at key.
func (c *Config) Keys(key string) (names []string) {
	if node, _ := c.find(key); node != nil && node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			names = append(names, pair[0].Value)
		}
	}
	return names
}
