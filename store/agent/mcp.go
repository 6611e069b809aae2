package agent

import "cairn/store"

// MCPClient is an agent that can register an MCP server through a command of its own.
type MCPClient interface {
	// MCPSetup says how to register, in home and under name, the server that the command line starts.
	MCPSetup(home store.Home, name string, server []string) (MCPSetup, error)
}

// MCPSetup is the agent's own way to register an MCP server. Running it again must replace the server.
type MCPSetup struct {
	Add []string // the command line that registers it
	Env []string // what to add to the environment

	// Remove is run, and then Add again, if Add fails and prints Exists. Both are empty if Add replaces a server.
	Remove []string
	Exists string

	Input    string   // the answers to the questions that Add asks
	Failures []string // what Add prints when it fails, if it exits with 0 all the same
}
