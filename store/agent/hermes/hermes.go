// Package hermes is the agent.Agent for Hermes: its homes and profiles, its § memory files and its prompt.
package hermes

import (
	"cairn/store"
	"cairn/store/memory"
)

// Agent is Hermes.
type Agent struct{}

// ID returns "hermes".
func (Agent) ID() string { return "hermes" }

// Name returns "Hermes".
func (Agent) Name() string { return "Hermes" }

// Layout names only the skills folder: Hermes locks its memory files and keeps its conversations in state.db.
func (Agent) Layout() store.Layout { return store.Layout{Skills: []string{"skills"}} }

// Describe returns the folder of the default profile, and the name of this one.
func (a Agent) Describe(home store.Home) (dir string, names []string) {
	return home.Root(), []string{a.Name(), home.Profile()}
}

func homeAt(dir string) store.Home { return store.Home{Dir: dir, Agent: Agent{}} }

// memoryFile says where Hermes keeps a target and which settings govern it.
type memoryFile struct {
	target       memory.Target
	title        string // of its block in the prompt
	limitKey     string
	enabledKey   string
	defaultLimit int
}

var memoryFiles = []memoryFile{
	{memory.Notes, "MEMORY (your personal notes)", "memory.memory_char_limit", "memory.memory_enabled", 2200},
	{memory.Profile, "USER PROFILE (who the user is)", "memory.user_char_limit", "memory.user_profile_enabled", 1375},
}

func (m memoryFile) path() string { return "memories/" + m.target.Name() }

// Memory describes MEMORY.md and USER.md, whose limits are in config.yaml.
func (Agent) Memory(home store.Home) (specs []memory.Spec) {
	for _, m := range memoryFiles {
		specs = append(specs, memory.Spec{
			Target: m.target, Path: m.path(), Delimited: true,
			Format: func(files map[string][]byte) memory.Content { return parseFile(home, m, files[m.path()]) },
			Settings: func() memory.Settings {
				config := home.Config()
				return memory.Settings{
					Limit: config.Int(
						m.limitKey,
						m.defaultLimit,
					),
					Disabled: !config.Bool(m.enabledKey, true) || !switchedOn(home.Dialect(), config, m.enabledKey),
					Warnings: config.Warnings(),
				}
			},
		})
	}
	return specs
}

// Rules gives the places of SOUL.md and of the notes that cairn keeps beside Hermes's memory.
func (Agent) Rules(home store.Home) memory.Rules {
	return memory.Rules{
		Identity: soulFile, Scratchpad: "memories/SCRATCHPAD.md", DailyDir: "memories/daily", TidiesToSkills: true,
		HiddenReason: func(target memory.Target, text string) string {
			if target == memory.Identity {
				if !scansSoul(home) {
					return ""
				}
				return home.Dialect().Scanner.SoulHiddenReason(withoutBOM(home.Dialect(), text))
			}
			return home.Dialect().Scanner.HiddenReason(text)
		},
	}
}
