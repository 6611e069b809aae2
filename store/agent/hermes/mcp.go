package hermes

import (
	"slices"

	"cairn/store"
	"cairn/store/agent"
)

// MCPSetup registers a server in the config.yaml of home. Hermes asks whether to replace one of that name, tries the server,
// and asks which tools to enable; the default answers are all of them, and not to save a server that failed.
func (a Agent) MCPSetup(home store.Home, name string, server []string) (setup agent.MCPSetup, err error) {
	args := slices.Concat([]string{"mcp", "add", name, "--command", server[0], "--args"}, server[1:])
	setup = agent.MCPSetup{
		Add:      append([]string{"hermes"}, args...),
		Input:    "\n",
		Failures: []string{"Failed to connect", "NOT saved", "Cancelled"},
	}
	if home.Config().Source("mcp_servers."+name) != "" {
		setup.Input = "y\n\n"
	}
	if usual, missing := a.Locate(""); missing != nil || usual.Dir != home.Dir {
		setup.Add, setup.Env, err = a.Launch(home, args...)
	}
	return setup, err
}
