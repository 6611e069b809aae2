package app

import (
	"path/filepath"
	"slices"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/agent/claude"
	"cairn/store/agent/codex"
	"cairn/store/agent/hermes"
	"cairn/store/agent/openclaw"
	"cairn/store/agent/sero"
)

// agents lists the agents that cairn supports. With no flag, the first that has a home is opened.
var agents = []agent.Agent{
	hermes.Agent{},
	sero.Agent{},
	claude.Agent{},
	codex.Agent{},
	openclaw.Agent{},
}

// Agents returns the supported agents.
func Agents() []agent.Agent { return slices.Clone(agents) }

// DefaultAgent returns the agent that is used when nothing chooses another. It owns an empty folder.
func DefaultAgent() agent.Agent { return agents[0] }

// AgentIDs returns the ids of the supported agents.
func AgentIDs() (ids []string) {
	for _, a := range agents {
		ids = append(ids, a.ID())
	}
	return ids
}

// AgentByID returns the agent with that id, or nil.
func AgentByID(id string) agent.Agent {
	for _, a := range agents {
		if a.ID() == id {
			return a
		}
	}
	return nil
}

// Installation says whether an agent has a home on this machine.
type Installation struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Home  string `json:"home"` // the folder that the agent would use
	Found bool   `json:"found"`
}

// Installed describes each supported agent. It needs no [App.Open], and after one with Demo it describes the samples.
func (a *App) Installed() (list []Installation) {
	for _, each := range agents {
		dir, found := locate(each)
		if a.opts.Demo {
			dir, found = samplePath(a.home, each)
		}
		list = append(list, Installation{ID: each.ID(), Name: each.Name(), Home: dir, Found: found})
	}
	return list
}

// samplePath returns the folder of a's sample home, which lies beside the open one, and whether there is one.
func samplePath(open store.Home, a agent.Agent) (dir string, found bool) {
	home := store.Home{Dir: filepath.Join(filepath.Dir(open.Root()), "."+a.ID())}
	return home.Dir, home.Exists()
}

// Profiles lists the profiles of the open home's agent, that home among them, and then those of the other agents.
// What cannot be read is left out and described in the warnings.
func Profiles(open store.Home) (profiles []store.Profile, warnings []string) {
	others := slices.DeleteFunc(Agents(), func(a agent.Agent) bool { return a.ID() == open.Agent.ID() })
	for _, a := range slices.Insert(others, 0, agent.Of(open)) {
		listed, err := a.Profiles(open)
		if err != nil {
			warnings = append(warnings, err.Error())
		}
		if dir, found := samplePath(open, a); open.Sealed && found && len(listed) == 0 {
			listed = []store.Profile{{Name: store.DefaultProfile, Agent: a.ID(), Path: dir, Active: true}}
		}
		// The default agent lists its usual folder even if another agent has been put there.
		profiles = append(profiles, slices.DeleteFunc(listed, func(p store.Profile) bool {
			owner, _ := recognize(p.Path)
			return owner.ID() != p.Agent
		})...)
	}
	at := slices.IndexFunc(profiles, func(p store.Profile) bool { return store.SamePath(p.Path, open.Dir) })
	if at < 0 {
		profiles, at = slices.Insert(profiles, 0, store.Profile{Name: filepath.Base(open.Dir), Agent: open.Agent.ID(), Path: open.Dir}), 0
	}
	profiles[at].Current = true
	return profiles, warnings
}
