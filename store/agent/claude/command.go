package claude

import (
	"os"
	"strings"

	"cairn/store"
	"cairn/store/agent"
)

// needsVariable reports whether Claude Code must be told of home. It is not told without need, because
// the variable also moves the state file, and with it the user's login and servers.
func needsVariable(home store.Home) bool {
	return strings.TrimSpace(os.Getenv(homeVariable)) != "" || !store.SamePath(home.Dir, usualDir())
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
	c := store.Commands{Cairn: "cairn --agent " + a.ID(), Program: program, Agent: program}
	if dir := store.ShellQuote(home.Dir); home.Sealed {
		c.Cairn = "cairn --demo --agent " + a.ID()
	} else if needsVariable(home) {
		c.Cairn, c.Agent = c.Cairn+" --home "+dir, homeVariable+"="+dir+" "+program
	}
	return c
}
