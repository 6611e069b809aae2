package app

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
)

// recognize returns the agent that owns dir. If none does, it returns the default agent and its reason.
func recognize(dir string) (owner agent.Agent, err error) {
	for _, owner = range slices.Concat(agents[1:], agents[:1]) { // the default accepts the most, so it is asked last
		if err = owner.Recognize(dir); err == nil {
			return owner, nil
		}
	}
	return owner, cmp.Or(explainNotHome(dir), err)
}

// projectMarks are files that a project has, and that no longer suggest a home once every agent has declined the folder.
var projectMarks = []string{".git", "AGENTS.md", "CLAUDE.md"}

// explainNotHome explains a folder that is no home, if it is the folder above one or a project's. Otherwise it returns nil.
func explainNotHome(dir string) error {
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
		if files.Exists(filepath.Join(project, mark)) && files.IsDir(dir) {
			return store.Errorf(store.BadArguments, "%s looks like a project, not an agent's home", dir).
				Hintf("pass --project %s in place of --home; `cairn agents` lists the homes", store.ShellQuote(project))
		}
	}
	return nil
}

// checkOwner returns an error unless dir can be a home of a: one that it recognises or would use, or an empty folder.
func checkOwner(a agent.Agent, dir string) error {
	if own, _ := locate(a); a != DefaultAgent() && store.SamePath(own, dir) && files.IsDir(dir) {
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
	return cmp.Or(explainNotHome(dir), a.Recognize(dir))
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
