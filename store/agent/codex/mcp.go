package codex

import (
	"cairn/store"
	"cairn/store/agent"
)

// MCPSetup registers a server in config.toml, in place of any of that name.
func (Agent) MCPSetup(_ store.Home, name string, server []string) (agent.MCPSetup, error) {
	return agent.MCPSetup{Add: append([]string{program, "mcp", "add", name, "--"}, server...)}, nil
}
