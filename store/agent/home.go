package agent

import (
	"os"
	"path/filepath"

	"cairn/store"
)

// The parts of [Agent] that are the same for each agent whose home is a folder in ~, unless a variable names another.

// UserDir returns the folder that ~ stands for, or "" if there is none. That of a sample home is the one around it.
func UserDir(home store.Home) string {
	if home.Sealed {
		return filepath.Dir(home.Dir)
	}
	dir, _ := os.UserHomeDir()
	return dir
}

// UsualDir returns ~/name, or "" if the user has no home folder.
func UsualDir(name string) string {
	user, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(user, name)
}

// HomeAt is [Agent.Locate] once the folder has been chosen. dir is "" if neither variable nor the user's folder gives one.
func HomeAt(a Agent, dir, variable string) (store.Home, error) {
	if dir == "" {
		return store.Home{}, store.Errorf(store.NotFound, "cannot find your home folder").Hintf("pass --home DIR or set %s", variable)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return store.Home{}, err
	}
	home := store.Home{Dir: dir, Agent: a}
	if !home.Exists() {
		return home, ErrNoHome(a, dir, variable)
	}
	return home, nil
}

// ErrNoHome returns the error that dir is not a home of a.
func ErrNoHome(a Agent, dir, variable string) error {
	return store.Errorf(store.NotFound, "there is no %s home in %s", a.Name(), dir).
		Hintf("start %s once, or name its home with %s or --home DIR", a.Name(), variable)
}

// IsLocated reports whether dir is the home that a would open in this environment.
func IsLocated(a Agent, dir string) bool {
	home, err := a.Locate("")
	return err == nil && store.SamePath(home.Dir, dir)
}

// OnlyProfile is [Agent.Profiles] for an agent that has one home. A sample home sees none.
func OnlyProfile(a Agent, open store.Home) []store.Profile {
	if home, err := a.Locate(""); err == nil && !open.Sealed {
		return []store.Profile{{Name: store.DefaultProfile, Agent: a.ID(), Path: home.Dir, Active: true}}
	}
	return nil
}

// DescribeProject is [Agent.Describe] for an agent whose files depend on the project, which it names.
func DescribeProject(a Agent, home store.Home) (dir string, names []string) {
	if home.Project == "" {
		return home.Dir, []string{a.Name()}
	}
	return home.Dir, []string{a.Name(), filepath.Base(home.Project)}
}

// UsualCommands returns the command prefixes that reach the usual home of a, which program runs.
func UsualCommands(a Agent, program string) store.Commands {
	return store.Commands{Cairn: "cairn --agent " + a.ID(), Program: program, Agent: program}
}

// CommandsAt returns the command prefixes that reach the home in dir, whatever variable is set to when they are run.
func CommandsAt(a Agent, program, dir, variable string) store.Commands {
	c, quoted := UsualCommands(a, program), store.ShellQuote(dir)
	c.Cairn, c.Agent = c.Cairn+" --home "+quoted, variable+"="+quoted+" "+program
	return c
}
