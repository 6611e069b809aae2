// Package hermes is the agent.Agent for Hermes: its homes and profiles, its § memory files and its prompt.
package hermes

import "cairn/store"

// Agent is Hermes.
type Agent struct{}

// ID returns "hermes".
func (Agent) ID() string { return "hermes" }

// Name returns "Hermes".
func (Agent) Name() string { return "Hermes" }

// Layout names only the skills folder: Hermes locks its memory files and keeps its conversations in state.db.
func (Agent) Layout() store.Layout { return store.Layout{Skills: []string{"skills"}} }

// Describe returns the folder of the default profile, and the name of this one.
func (Agent) Describe(home store.Home) (dir string, names []string) {
	return home.Root(), []string{home.Profile()}
}

func homeAt(dir string) store.Home { return store.Home{Dir: dir, Agent: Agent{}} }
