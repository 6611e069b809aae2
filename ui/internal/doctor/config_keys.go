package doctor

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// kind is what Hermes expects under a key.
type kind int

const (
	anything kind = iota
	section
	limit // a number without which no memory loads
	whole
	toggle
	list
	dead
)

type setting struct {
	key   string
	kind  kind
	words string // the values that it may have, if they are few
}

// settings are Hermes's keys that bear on memory, skills and conversations.
var settings = []setting{
	{key: "memory", kind: section},
	{key: "memory.memory_enabled", kind: toggle},
	{key: "memory.user_profile_enabled", kind: toggle},
	{key: "memory.memory_char_limit", kind: limit},
	{key: "memory.user_char_limit", kind: limit},
	{key: "memory.write_approval", kind: toggle},
	{key: "memory.provider"},
	{key: "memory.nudge_interval", kind: whole},
	{key: "memory.flush_min_turns", kind: dead},
	{key: "skills", kind: section},
	{key: "skills.external_dirs", kind: list},
	{key: "skills.disabled", kind: list},
	{key: "skills.platform_disabled"},
	{key: "skills.creation_nudge_interval", kind: whole},
	{key: "skills.template_vars", kind: toggle},
	{key: "skills.inline_shell", kind: toggle},
	{key: "skills.inline_shell_timeout", kind: whole},
	{key: "skills.guard_agent_created", kind: toggle},
	{key: "skills.write_approval", kind: toggle},
	{key: "sessions", kind: section},
	{key: "sessions.auto_prune", kind: toggle},
	{key: "sessions.retention_days", kind: whole},
	{key: "sessions.vacuum_after_prune", kind: toggle},
	{key: "sessions.min_interval_hours", kind: whole},
	{key: "sessions.write_json_snapshots", kind: toggle},
	{key: "display", kind: section},
	{key: "display.resume_display", words: "full minimal"},
	{key: "display.resume_exchanges", kind: whole},
	{key: "display.resume_max_user_chars", kind: whole},
	{key: "display.resume_max_assistant_chars", kind: whole},
	{key: "display.resume_max_assistant_lines", kind: whole},
	{key: "display.resume_skip_tool_only", kind: toggle},
	{key: "display.memory_notifications"},
	{key: "session_reset", kind: section},
	{key: "session_reset.mode", words: "none idle daily both"},
	{key: "session_reset.idle_minutes", kind: whole},
	{key: "session_reset.at_hour", kind: whole},
	{key: "session_reset.notify", kind: toggle},
	{key: "group_sessions_per_user", kind: toggle},
	{key: "thread_sessions_per_user", kind: toggle},
}

// place returns the section of a setting, with its dot, and its name there.
func (s setting) place() (prefix, name string) {
	i := strings.LastIndexByte(s.key, '.') + 1
	return s.key[:i], s.key[i:]
}

// keyName returns words for a key. One that is not Hermes's may be the person's own text.
func keyName(key string) string {
	for _, s := range settings {
		if _, name := s.place(); name == key {
			return "the key " + key
		}
	}
	return "the key"
}

// checkKeys looks in a section for keys that were meant to be one of settings. Any other key that
// it does not know may be from a newer Hermes, and is let be.
func (e *exam) checkKeys(node *yaml.Node, prefix string) {
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		if i := slices.IndexFunc(settings, func(s setting) bool { return s.key == prefix+key && !strings.Contains(key, ".") }); i >= 0 {
			if settings[i].kind == section && pair[1].Kind == yaml.MappingNode {
				e.checkKeys(pair[1], key+".")
			}
		} else if meant := meantKey(prefix, key); meant != "" {
			e.warn("config.agent", "%s line %d has a key that Hermes ignores; it looks like %s, misspelt or misplaced", configFile, pair[0].Line, meant).
				next("write it as %s", strings.Replace(meant, ".", ": and, indented below that, ", 1)+":")
		}
	}
}

func meantKey(prefix, key string) string {
	key = strings.NewReplacer("-", "_", " ", "_").Replace(strings.ToLower(key))
	best, least := "", 4
	for _, s := range settings {
		within, name := s.place()
		if prefix == "" && (key == s.key || key == name && strings.Contains(name, "_")) {
			return s.key
		}
		if within == prefix && len(key) < 2*len(name) {
			if d := distance(key, name); d < least && d <= 1+len(name)/8 {
				best, least = s.key, d
			}
		}
	}
	return best
}

// distance counts the letters to add, drop, change or swap that make a into b.
func distance(a, b string) int {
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
