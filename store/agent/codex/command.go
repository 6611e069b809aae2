package codex

import (
	"strings"

	"cairn/store"
	"cairn/store/agent"
)

// Commands returns the command prefixes that reach home, whether or not CODEX_HOME is set when they are run.
func (a Agent) Commands(home store.Home) store.Commands {
	if agent.IsLocated(a, home.Dir) && store.SamePath(agent.UsualDir(dotDir), home.Dir) {
		return agent.UsualCommands(a, program)
	}
	return agent.CommandsAt(a, program, home.Dir, homeVariable)
}

// Launch returns the command line that runs Codex in home.
func (Agent) Launch(home store.Home, args ...string) (argv, env []string, err error) {
	return append([]string{program}, args...), []string{homeVariable + "=" + home.Dir}, nil
}

// Resume returns the command line that continues a thread. Codex refuses an archived one, and only it may move the file back.
func (a Agent) Resume(home store.Home, s agent.Session) (argv, env []string, err error) {
	if s.Archived {
		return nil, nil, store.Errorf(store.Unsupported, "Codex does not resume an archived conversation").
			Hintf("run `%s unarchive %s` first", a.Commands(home).Agent, store.ShellQuote(s.ID))
	}
	if strings.HasPrefix(s.ID, "-") {
		return a.Launch(home, "resume", "--", s.ID)
	}
	return a.Launch(home, "resume", s.ID)
}

// DeleteCommand returns Codex's own command, since another thread may build on a rollout.
func (Agent) DeleteCommand(home store.Home, id string, _ []string) string {
	return "CODEX_HOME=" + store.ShellQuote(home.Dir) + " codex delete " + store.ShellQuote(id)
}

// MCPSetup registers a server in config.toml, in place of any of that name.
func (Agent) MCPSetup(_ store.Home, name string, server []string) (agent.MCPSetup, error) {
	return agent.MCPSetup{Add: append([]string{program, "mcp", "add", name, "--"}, server...)}, nil
}
