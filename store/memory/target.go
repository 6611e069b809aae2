package memory

import (
	"path"
	"strings"

	"cairn/store"
	"cairn/store/internal/sero"
)

// Target names one of the agent's memory files.
type Target string

// The targets, spelled as the agent's memory tool spells them.
const (
	Notes   Target = "memory" // MEMORY.md: what the agent has learned about its work
	Profile Target = "user"   // USER.md: what it knows about its user
)

// layout says where a target is kept and which settings govern it.
type layout struct {
	path         string // from the home
	limitKey     string
	enabledKey   string
	defaultLimit int
	seroPath     string
	seroLimit    int
}

var layouts = map[Target]layout{
	Notes:   {"memories/MEMORY.md", "memory.memory_char_limit", "memory.memory_enabled", 2200, sero.MemoryPath, sero.MemoryCapacity},
	Profile: {"memories/USER.md", "memory.user_char_limit", "memory.user_profile_enabled", 1375, sero.UserPath, sero.ProfileCapacity},
}

// Targets lists every target, in the order of the agent's prompt.
func Targets() []Target { return []Target{Notes, Profile} }

// Name returns the name of the target's file, such as MEMORY.md.
func (t Target) Name() string { return path.Base(layouts[t].path) }

// Other returns the target that t is not.
func (t Target) Other() Target {
	if t == Notes {
		return Profile
	}
	return Notes
}

// MarshalText implements [encoding.TextMarshaler].
func (t Target) MarshalText() ([]byte, error) { return []byte(t), nil }

// UnmarshalText accepts a target or the name of its file, in any case. Anything else is [store.BadArguments].
func (t *Target) UnmarshalText(text []byte) error {
	parsed := Target(strings.TrimSuffix(strings.ToLower(string(text)), ".md"))
	if parsed.check() != nil {
		return Target(text).check()
	}
	*t = parsed
	return nil
}

func (t Target) check() error {
	if _, ok := layouts[t]; !ok {
		return store.Errorf(store.BadArguments, "%q is not a memory target", string(t)).Hintf("use %s or %s", Notes, Profile)
	}
	return nil
}
