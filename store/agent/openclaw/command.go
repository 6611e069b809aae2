package openclaw

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"cairn/store"
	"cairn/store/agent"
)

// Commands returns the command prefixes that reach home.
func (a Agent) Commands(home store.Home) store.Commands {
	c := agent.UsualCommands(a, program)
	if name := profileOf(home.Dir); name != "" {
		c.Cairn, c.Agent = c.Cairn+" -p "+store.ShellQuote(name), program+" --profile "+store.ShellQuote(name)
	} else if !isLocated(home.Dir) || !store.SamePath(home.Dir, filepath.Join(userDir(), dotDir)) {
		c = agent.CommandsAt(a, program, home.Dir, stateVariable)
	}
	return c
}

// Launch returns the command line that runs OpenClaw in home.
func (Agent) Launch(home store.Home, args ...string) (argv, env []string, err error) {
	env = []string{stateVariable + "=" + home.Dir}
	if !isLocated(home.Dir) { // the variables that are set are another home's
		env = append(env, profileVariable+"="+profileOf(home.Dir), configVariable+"=", workspaceVariable+"=")
	}
	return append([]string{program}, args...), env, nil
}

// Resume returns the command line that continues a conversation through the gateway, which knows it only by its key.
func (a Agent) Resume(home store.Home, s agent.Session) (argv, env []string, err error) {
	if s.Handle == "" {
		return nil, nil, store.Errorf(store.Unsupported, "OpenClaw resumes a conversation by its key, and no key leads to this one any more").
			Hintf("read it with `%s sessions show %s`", a.Commands(home).Cairn, store.ShellQuote(s.ID))
	}
	return a.Launch(home, "tui", "--session", s.Handle)
}

// DeleteCommand returns the gateway's call that deletes a conversation, or else the command that removes an older version's file.
func (a Agent) DeleteCommand(home store.Home, id string, paths []string) string {
	if key := keyOf(home, id); key != "" {
		params, _ := json.Marshal(map[string]string{"key": key}) // strings always encode
		return a.Commands(home).Agent + " gateway call sessions.delete --params " + store.ShellQuote(string(params))
	}
	if len(paths) == 1 && strings.Contains(filepath.Base(paths[0]), legacySuffix) {
		return "rm " + store.ShellQuote(paths[0])
	}
	return a.Commands(home).Agent + " sessions cleanup"
}

// MCPSetup registers a server under mcp.servers in the settings, in place of any of that name.
func (a Agent) MCPSetup(home store.Home, name string, server []string) (agent.MCPSetup, error) {
	definition, _ := json.Marshal(map[string]any{"command": server[0], "args": server[1:]}) // strings always encode
	argv, env, err := a.Launch(home, "mcp", "set", name, string(definition))
	return agent.MCPSetup{Add: argv, Env: env}, err
}
