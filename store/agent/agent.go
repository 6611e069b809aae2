// Package agent defines what cairn must know of an AI agent in order to work on its files. Each agent is one
// folder below this one, registered by one line in ui/internal/app/agents.go.
//
// An agent only describes files and formats. The lock, the write guard, the budget and the journal are in
// store/memory, so no agent can skip them.
package agent

import (
	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/memory"
)

// Agent says where one product keeps its memory and skills. It holds no state.
type Agent interface {
	store.Agent
	memory.Agent

	// Locate finds the home that the agent itself would open, or that of a named profile.
	// It is [store.NotFound] if the agent has no such home.
	Locate(profile string) (store.Home, error)
	// Recognize returns nil if dir is one of this agent's homes, and otherwise says why it is not.
	Recognize(dir string) error
	// Profiles lists the agent's homes that can be reached from the open one, which may be another agent's.
	Profiles(open store.Home) ([]store.Profile, error)
	// Describe returns the folder and the names by which the tab bar shows home.
	Describe(home store.Home) (dir string, names []string)
}

// Of returns the agent of a home. Package app sets it when it opens the home.
func Of(home store.Home) Agent { return home.Agent.(Agent) }

// Launcher is an agent whose program cairn can start in a given home.
type Launcher interface {
	// Launch returns the command line that runs the agent in home with args, and what to add to its environment.
	Launch(home store.Home, args ...string) (argv, env []string, err error)
}

// Resumer is an agent that can continue a stored conversation.
type Resumer interface {
	// Resume returns the command line that continues a session, and what to add to its environment.
	Resume(home store.Home, s Session) (argv, env []string, err error)
}

// Session is what a [Resumer] is told of a conversation.
type Session struct {
	ID       string
	Handle   string // the key by which the agent finds it, if it has one beside the id
	Cwd      string // the folder in which the command is started
	Archived bool
}

// PromptRebuilder is a [Resumer] that does not always reuse a session's stored prompt.
type PromptRebuilder interface {
	// RebuildsPrompt reports whether resuming a session with that prompt would replace it with a new one.
	RebuildsPrompt(home store.Home, stored string) bool
}

// Checker is an agent that adds its own checks to doctor's.
type Checker interface {
	// CheckMemory reports where the agent would misread a memory file.
	CheckMemory(r *checkup.Report, file memory.File)
	// CheckHome checks the agent's other files, such as its configuration.
	CheckHome(r *checkup.Report)
}
