package app

import (
	"path/filepath"
	"slices"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/agent/hermes"
	"cairn/store/agent/sero"
)

// agents lists the agents that cairn supports. The first that recognises a folder owns it, so the
// default agent, which accepts an empty folder, comes last.
var agents = []agent.Agent{sero.Agent{}, hermes.Agent{}}

// Agents returns the supported agents, in the order in which they are asked to recognise a folder.
func Agents() []agent.Agent { return slices.Clone(agents) }

// DefaultAgent returns the agent that is used when nothing chooses another.
func DefaultAgent() agent.Agent { return agents[len(agents)-1] }

// AgentByID returns the agent with that id, or nil.
func AgentByID(id string) agent.Agent {
	for _, a := range agents {
		if a.ID() == id {
			return a
		}
	}
	return nil
}

// recognize returns the agent that owns dir. If none does, it returns the default agent and its reason.
func recognize(dir string) (owner agent.Agent, err error) {
	for _, owner = range agents {
		if err = owner.Recognize(dir); err == nil {
			break
		}
	}
	return owner, err
}

// discover finds the home to use when none is named: the default agent's, unless that is not installed and another is.
func discover(profile string) (store.Home, error) {
	if usual, err := DefaultAgent().Locate(store.DefaultProfile); err == nil && !homeInEnvironment() && !usual.Exists() {
		for _, a := range agents {
			if home, err := a.Locate(profile); !store.Is(err, store.NotFound) {
				return home, err
			}
		}
	}
	return DefaultAgent().Locate(profile)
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
