package app

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/agent/claude"
	"cairn/store/agent/codex"
	"cairn/store/agent/hermes"
	"cairn/store/agent/openclaw"
	"cairn/store/agent/sero"
)

// agents lists the agents that cairn supports. With no flag, the first that has a home is opened.
var agents = []agent.Agent{
	hermes.Agent{},
	sero.Agent{},
	claude.Agent{},
	codex.Agent{},
	openclaw.Agent{},
}

// Agents returns the supported agents.
func Agents() []agent.Agent { return slices.Clone(agents) }

// DefaultAgent returns the agent that is used when nothing chooses another. It owns an empty folder.
func DefaultAgent() agent.Agent { return agents[0] }

// AgentIDs returns the ids of the supported agents.
func AgentIDs() (ids []string) {
	for _, a := range agents {
		ids = append(ids, a.ID())
	}
	return ids
}

// AgentByID returns the agent with that id, or nil.
func AgentByID(id string) agent.Agent {
	for _, a := range agents {
		if a.ID() == id {
			return a
		}
	}
	return nil
}

// recognize returns the agent that owns dir. If none does, it returns the default agent and its reason.
func recognize(dir string) (owner agent.Agent, err error) {
	for _, owner = range slices.Concat(agents[1:], agents[:1]) { // the default accepts the most, so it is asked last
		if err = owner.Recognize(dir); err == nil {
			return owner, nil
		}
	}
	return owner, cmp.Or(mistaken(dir), err)
}

// projectMarks are files that a project has, and that no longer suggest a home once every agent has declined the folder.
var projectMarks = []string{".git", "AGENTS.md", "CLAUDE.md"}

// mistaken explains a folder that is no home, if it is the folder above one or a project's. Otherwise it returns nil.
func mistaken(dir string) error {
	for _, a := range agents {
		if home, found := locate(a); found && store.SamePath(filepath.Dir(home), dir) {
			return store.Errorf(store.BadArguments, "%s is not an agent's home, but the folder above one", dir).
				Hintf("pass --home %s, or leave it out", store.ShellQuote(home))
		}
	}
	project := dir
	if strings.HasPrefix(filepath.Base(dir), ".") { // a project's own settings for an agent
		project = filepath.Dir(dir)
	}
	for _, mark := range projectMarks {
		if _, err := os.Stat(filepath.Join(project, mark)); err == nil && (store.Home{Dir: dir}).Exists() {
			return store.Errorf(store.BadArguments, "%s looks like a project, not an agent's home", dir).
				Hintf("pass --project %s in place of --home; `cairn agents` lists the homes", store.ShellQuote(project))
		}
	}
	return nil
}

// checkOwner returns an error unless dir can be a home of a: one that it recognises or would use, or an empty folder.
func checkOwner(a agent.Agent, dir string) error {
	if own, _ := locate(a); a != DefaultAgent() && store.SamePath(own, dir) && (store.Home{Dir: dir}).Exists() {
		return nil
	}
	owner, err := recognize(dir)
	entries, unreadable := os.ReadDir(dir)
	usual, _ := locate(owner)
	switch {
	case err == nil && owner == a, a != DefaultAgent() && a.Recognize(dir) == nil:
		return nil
	case unreadable == nil && len(entries) == 0 && !store.SamePath(usual, dir):
		return nil
	case err == nil:
		return errOtherOwner(a, owner, dir)
	}
	return cmp.Or(mistaken(dir), a.Recognize(dir))
}

func errOtherOwner(asked, owner agent.Agent, dir string) error {
	return store.Errorf(store.BadArguments, "%s is a home of %s, not of %s", dir, owner.Name(), asked.Name()).
		Hintf("pass --agent %s, or name another folder", owner.ID())
}

// locate returns the folder that a would use, if that can be told, and whether a has a home. One whose list of
// profiles is damaged, or names a profile that has gone, has a home: opening it says what is wrong.
func locate(a agent.Agent) (dir string, found bool) {
	home, err := a.Locate("")
	if err != nil {
		if root, err := a.Locate(store.DefaultProfile); err == nil {
			return root.Dir, root.Exists()
		}
		return home.Dir, store.Is(err, store.Damaged)
	}
	return home.Dir, home.Exists()
}

// discover finds the home to use when none is named: that of the first agent that has one, or else the
// default agent's, which the first write creates.
func discover(profile string) (store.Home, error) {
	if !homeInEnvironment() {
		for _, a := range agents {
			if _, found := locate(a); found {
				return a.Locate(profile)
			}
		}
	}
	return DefaultAgent().Locate(profile)
}

// firstHome returns the home from which all are listed: the one that no flag gives or, if that cannot be opened, any other.
func firstHome() (store.Home, error) {
	home, err := discover("")
	if err == nil && home.Agent == DefaultAgent() {
		home.Agent, err = recognize(home.Dir)
	}
	if err == nil {
		return home, nil
	}
	for _, a := range agents {
		if other, missing := a.Locate(store.DefaultProfile); missing == nil && other.Exists() && checkOwner(a, other.Dir) == nil {
			return other, nil
		}
	}
	return store.Home{}, err
}

// Installation says whether an agent has a home on this machine.
type Installation struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Home  string `json:"home"` // the folder that the agent would use
	Found bool   `json:"found"`
}

// Installed describes each supported agent. It needs no [App.Open], and after one with Demo it describes the samples.
func (a *App) Installed() (list []Installation) {
	for _, each := range agents {
		dir, found := locate(each)
		if a.opts.Demo {
			dir, found = samplePath(a.home, each)
		}
		list = append(list, Installation{ID: each.ID(), Name: each.Name(), Home: dir, Found: found})
	}
	return list
}

// samplePath returns the folder of a's sample home, which lies beside the open one, and whether there is one.
func samplePath(open store.Home, a agent.Agent) (dir string, found bool) {
	home := store.Home{Dir: filepath.Join(filepath.Dir(open.Root()), "."+a.ID())}
	return home.Dir, home.Exists()
}

// Profiles lists the profiles of the open home's agent, that home among them, and then those of the other agents.
// What cannot be read is left out and described in the warnings.
func Profiles(open store.Home) (profiles []store.Profile, warnings []string) {
	others := slices.DeleteFunc(Agents(), func(a agent.Agent) bool { return a.ID() == open.Agent.ID() })
	for _, a := range slices.Insert(others, 0, agent.Of(open)) {
		listed, err := a.Profiles(open)
		if err != nil {
			warnings = append(warnings, err.Error())
		}
		if dir, found := samplePath(open, a); open.Sealed && found && len(listed) == 0 {
			listed = []store.Profile{{Name: store.DefaultProfile, Agent: a.ID(), Path: dir, Active: true}}
		}
		// The default agent lists its usual folder even if another agent has been put there.
		profiles = append(profiles, slices.DeleteFunc(listed, func(p store.Profile) bool {
			owner, _ := recognize(p.Path)
			return owner.ID() != p.Agent
		})...)
	}
	at := slices.IndexFunc(profiles, func(p store.Profile) bool { return store.SamePath(p.Path, open.Dir) })
	if at < 0 {
		profiles, at = slices.Insert(profiles, 0, store.Profile{Name: filepath.Base(open.Dir), Agent: open.Agent.ID(), Path: open.Dir}), 0
	}
	profiles[at].Current = true
	return profiles, warnings
}
