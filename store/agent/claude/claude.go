// Package claude is the agent.Agent for Claude Code: its home and settings, its instruction files and auto memory,
// its prompt, its skills and its transcripts.
package claude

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

const (
	homeVariable = "CLAUDE_CONFIG_DIR"
	dotDir       = ".claude" // the usual home's name, and that of a project's own settings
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
		Skills: []string{"skills"}, PlainSkillNames: true, Guest: true, PromptLogs: []string{"history.jsonl"},
		Copies: []string{projectsDir, "history.jsonl", "paste-cache", "file-history", "plans", "todos", "commands"},
	}
}

// Locate finds the folder in CLAUDE_CONFIG_DIR, or else ~/.claude. Claude Code has no named profiles.
func (a Agent) Locate(profile string) (store.Home, error) {
	if profile != "" && profile != store.DefaultProfile {
		return store.Home{}, store.Errorf(store.NotFound, "Claude Code has no profile %q", profile).
			Hintf("leave out -p; name another home with %s or --home DIR", homeVariable)
	}
	return agent.HomeAt(a, cmp.Or(movedDir(), agent.UsualDir(dotDir)), homeVariable)
}

// movedDir returns the folder in CLAUDE_CONFIG_DIR, or "".
func movedDir() string { return strings.TrimSpace(os.Getenv(homeVariable)) }

// Recognize accepts the folder that Claude Code would use, one that holds what only it writes, and a .claude that is no project's.
func (a Agent) Recognize(dir string) error {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return files.Exists(filepath.Join(dir, name)) })
	}
	switch {
	case !files.IsDir(dir):
	case agent.IsLocated(a, dir) || store.SamePath(dir, agent.UsualDir(dotDir)):
		return nil
	case has(dotDir, "state.db", "memories", "config.yaml"): // a user's or a project's folder, or another agent's home
	case has(".claude.json", "shell-snapshots") || holdsProjects(dir):
		return nil
	case has("settings.local.json") || files.Exists(filepath.Join(dir, "..", ".git")): // a project's own .claude
	case filepath.Base(dir) == dotDir, has("settings.json") && has("CLAUDE.md", projectsDir):
		return nil
	}
	return agent.ErrNoHome(a, dir, homeVariable)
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
	return agent.OnlyProfile(a, open), nil
}

// Describe returns the home's folder, "Claude Code", and the name of the project.
func (a Agent) Describe(home store.Home) (dir string, names []string) {
	return agent.DescribeProject(a, home)
}
