package claude

import (
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
)

// needsVariable reports whether Claude Code must be told of home. It is not told without need, because
// the variable also moves the state file, and with it the user's login and servers.
func needsVariable(home store.Home) bool {
	return movedDir() != "" || !store.SamePath(home.Dir, agent.UsualDir(dotDir))
}

// Launch returns the command line that runs Claude Code in home.
func (Agent) Launch(home store.Home, args ...string) (argv, env []string, err error) {
	if needsVariable(home) {
		env = []string{homeVariable + "=" + home.Dir}
	}
	return append([]string{program}, args...), env, nil
}

// Resume returns the command line that continues a session. It must be run in the session's project.
func (a Agent) Resume(home store.Home, s agent.Session) (argv, env []string, err error) {
	if strings.HasPrefix(s.ID, "-") {
		return a.Launch(home, "--resume="+s.ID)
	}
	return a.Launch(home, "--resume", s.ID)
}

// Commands returns the command prefixes that reach home, whether or not CLAUDE_CONFIG_DIR is set when they are run.
func (a Agent) Commands(home store.Home) store.Commands {
	c := agent.UsualCommands(a, program)
	if home.Sealed {
		c.Cairn = "cairn --demo --agent " + a.ID()
	} else if needsVariable(home) {
		c = agent.CommandsAt(a, program, home.Dir, homeVariable)
	}
	return c
}

// DeleteCommand removes a transcript and the folder beside it, since Claude Code has no command for that.
func (Agent) DeleteCommand(_ store.Home, _ string, paths []string) string {
	if folder := strings.TrimSuffix(paths[0], transcriptExt); files.IsDir(folder) {
		return "rm -r " + store.ShellQuote(paths[0]) + " " + store.ShellQuote(folder)
	}
	return "rm " + store.ShellQuote(paths[0])
}

// MCPSetup registers a server for all projects. Claude Code refuses a name that is taken, so that is removed first.
func (Agent) MCPSetup(_ store.Home, name string, server []string) (agent.MCPSetup, error) {
	return agent.MCPSetup{
		Add:    append([]string{program, "mcp", "add", "--scope", "user", name, "--"}, server...),
		Remove: []string{program, "mcp", "remove", "--scope", "user", name}, Exists: "already exists",
	}, nil
}
