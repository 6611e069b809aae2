package claude

import (
	"cairn/store"
	"cairn/store/agent"
)

// MCPSetup registers a server for all projects. Claude Code refuses a name that is taken, so that is removed first.
func (Agent) MCPSetup(_ store.Home, name string, server []string) (agent.MCPSetup, error) {
	return agent.MCPSetup{
		Add:    append([]string{program, "mcp", "add", "--scope", "user", name, "--"}, server...),
		Remove: []string{program, "mcp", "remove", "--scope", "user", name}, Exists: "already exists",
	}, nil
}
