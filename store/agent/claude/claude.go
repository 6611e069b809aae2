// Package claude is the agent.Agent for Claude Code: its home and settings, its instruction files and auto memory,
// its prompt, its skills and its transcripts.
package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
)

const (
	homeVariable = "CLAUDE_CONFIG_DIR"
	program      = "claude"
	projectsDir  = "projects"
)

// Agent is Claude Code.
type Agent struct{}

// ID returns "claude".
func (Agent) ID() string { return "claude" }

// Name returns "Claude Code".
func (Agent) Name() string { return "Claude Code" }

// Layout names the folder of personal skills.
func (Agent) Layout() store.Layout {
	return store.Layout{
		Skills: []string{"skills"}, PlainSkillNames: true, OwnSkillSwitch: true, Guest: true,
		Copies: []string{projectsDir, "history.jsonl", "paste-cache", "file-history", "plans", "todos", "commands"},
	}
}

// Locate finds the folder in CLAUDE_CONFIG_DIR, or else ~/.claude. Claude Code has no named profiles.
func (a Agent) Locate(profile string) (store.Home, error) {
	if profile != "" && profile != store.DefaultProfile {
		return store.Home{}, store.Errorf(store.NotFound, "Claude Code has no profile %q", profile).
			Hintf("leave out -p; name another home with %s or --home DIR", homeVariable)
	}
	dir := locatedDir()
	if dir == "" {
		return store.Home{}, store.Errorf(store.NotFound, "cannot find your home folder").Hintf("pass --home DIR or set %s", homeVariable)
	}
	home := store.Home{Dir: dir, Agent: a}
	if !home.Exists() {
		return home, errNoHome(dir)
	}
	return home, nil
}

// usualDir returns ~/.claude, or "" if the user has no home folder.
func usualDir() string {
	user, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(user, ".claude")
}

// locatedDir returns the home that Claude Code would use in this environment, or "".
func locatedDir() string {
	if dir := strings.TrimSpace(os.Getenv(homeVariable)); dir != "" {
		dir, _ = filepath.Abs(dir)
		return dir
	}
	return usualDir()
}

func errNoHome(dir string) error {
	return store.Errorf(store.NotFound, "there is no Claude Code home in %s", dir).
		Hintf("start Claude Code once, or name its home with %s or --home DIR", homeVariable)
}

// Recognize accepts the folder that Claude Code would use, one that holds what only it writes, and a .claude that is no project's.
func (Agent) Recognize(dir string) error {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return exists(filepath.Join(dir, name)) })
	}
	switch {
	case !isDir(dir):
	case store.SamePath(dir, locatedDir()) || store.SamePath(dir, usualDir()):
		return nil
	case has(".claude", "state.db", "memories", "config.yaml"): // a user's or a project's folder, or another agent's home
	case has(".claude.json", "shell-snapshots") || holdsProjects(dir):
		return nil
	case has("settings.local.json") || exists(filepath.Join(dir, "..", ".git")): // a project's own .claude
	case filepath.Base(dir) == ".claude", has("settings.json") && has("CLAUDE.md", projectsDir):
		return nil
	}
	return errNoHome(dir)
}

// holdsProjects reports whether dir has a folder of projects that are named as Claude Code names them.
func holdsProjects(dir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dir, projectsDir))
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		name := entry.Name()
		return entry.IsDir() && (name[0] == '-' || strings.HasPrefix(name[1:], "--")) // from /path, or C:\path
	})
}

// Profiles lists the home that Claude Code would use, if there is one. A sample home sees none.
func (a Agent) Profiles(open store.Home) ([]store.Profile, error) {
	if dir := locatedDir(); !open.Sealed && isDir(dir) {
		return []store.Profile{{Name: store.DefaultProfile, Agent: a.ID(), Path: dir, Active: true}}, nil
	}
	return nil, nil
}

// Describe returns the home's folder, "Claude Code", and the name of the project.
func (a Agent) Describe(home store.Home) (dir string, names []string) {
	if home.Project == "" {
		return home.Dir, []string{a.Name()}
	}
	return home.Dir, []string{a.Name(), filepath.Base(home.Project)}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
