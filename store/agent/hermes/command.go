package hermes

import (
	"strings"

	"cairn/store"
	"cairn/store/agent"
)

// Launch returns the command line that runs Hermes in home. It is [store.Unsupported] if Hermes would open another home.
func (Agent) Launch(home store.Home, args ...string) (argv, env []string, err error) {
	argv = []string{"hermes"}
	flag, err := profileFlag(home)
	if flag != "" {
		argv = append(argv, "-p", flag)
	}
	return append(argv, args...), []string{"HERMES_HOME=" + home.Dir}, err
}

// Resume returns the command line that continues a session. The errors are those of [Agent.Launch].
func (a Agent) Resume(home store.Home, s agent.Session) (argv, env []string, err error) {
	if strings.HasPrefix(s.ID, "-") {
		return a.Launch(home, "--resume="+s.ID)
	}
	return a.Launch(home, "--resume", s.ID)
}

// profileFlag returns the value of -p that makes Hermes use home when HERMES_HOME is home.Dir, or "" if the flag must be left out.
func profileFlag(home store.Home) (string, error) {
	for _, flag := range []string{home.Profile(), ""} {
		if found, err := locate(home.Dir, flag); err == nil && store.SamePath(found.Dir, home.Dir) {
			return flag, nil
		}
	}
	return "", store.Errorf(store.Unsupported, "Hermes would open its active profile instead of %s", home.Dir).
		Hintf("run 'hermes profile use default', or move that folder out of Hermes's own")
}

// Commands returns the command prefixes that reach home, whether or not HERMES_HOME is set when they are run.
func (a Agent) Commands(home store.Home) store.Commands {
	reaches := func(profile string) bool {
		withEnv, errWith := a.Locate(profile)
		withoutEnv, errWithout := locate("", profile)
		return errWith == nil && errWithout == nil && store.SamePath(withEnv.Dir, home.Dir) && store.SamePath(withoutEnv.Dir, home.Dir)
	}
	dir := store.ShellQuote(home.Dir)
	c := store.Commands{Cairn: "cairn --home " + dir, Program: "hermes", Agent: "HERMES_HOME=" + dir + " hermes"}
	switch name := home.Profile(); {
	case home.Sealed:
		c.Cairn = "cairn --demo"
	case name == store.DefaultProfile && reaches(""):
		c.Cairn, c.Agent = "cairn", "hermes"
	case reaches(name):
		c.Cairn, c.Agent = "cairn -p "+name, "hermes -p "+name
	default:
		if flag, _ := profileFlag(home); flag != "" { // if no flag works, the variable alone is the best we can do
			c.Agent += " -p " + flag
		}
	}
	return c
}
