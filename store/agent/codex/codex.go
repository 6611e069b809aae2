// Package codex is the agent.Agent for Codex: its home and settings, its AGENTS.md files and generated memories,
// its prompt and its rollouts, which are its transcripts.
package codex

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
	homeVariable = "CODEX_HOME"
	dotDir       = ".codex" // the usual home's name, and that of a project's own settings
	program      = "codex"
)

// Agent is Codex.
type Agent struct{}

// ID returns "codex".
func (Agent) ID() string { return "codex" }

// Name returns "Codex".
func (Agent) Name() string { return "Codex" }

// Layout says where Codex keeps its skills, and which files shape its prompt.
func (Agent) Layout() store.Layout {
	return store.Layout{
		Skills: []string{"skills"}, Guest: true, PromptLogs: []string{"history.jsonl"}, PromptInputs: []string{configFile},
		Copies: []string{"*sessions", "*.jsonl", "memories", "memories_v2", "state_*.sqlite*", "thread_history_*.sqlite*", "memories_*.sqlite*"},
	}
}

// Locate finds CODEX_HOME, or else ~/.codex. Codex's profiles are sets of settings in one home, so no other has a name.
func (a Agent) Locate(profile string) (store.Home, error) {
	if profile = strings.TrimSpace(profile); profile != "" && profile != store.DefaultProfile {
		return store.Home{}, store.Errorf(store.NotFound, "Codex has no home named %q: all its profiles share one", profile).
			Hintf("leave out -p, or name another home with %s or --home DIR", homeVariable)
	}
	return agent.HomeAt(a, cmp.Or(os.Getenv(homeVariable), agent.UsualDir(dotDir)), homeVariable)
}

// Patterns by which a folder is recognised.
var (
	homeMarks = []string{
		titlesFile,
		archiveDir,
		"state_[0-9]*.sqlite",
		"skills/.system",
		"memories*/" + summaryFile,
		sessionsDir + "/[0-9][0-9][0-9][0-9]/[0-9][0-9]",
	}
	hermesMarks = []string{"state.db", "config.yaml", "memories/USER.md"}
)

// Recognize accepts the folder that Codex would open, and any other that holds its files. A config.toml alone
// will do only outside a project, since a project's own .codex has one, and so do other programs.
func (a Agent) Recognize(dir string) error {
	holds := func(pattern string) bool { return len(files.Glob(dir, pattern)) > 0 }
	if agent.IsLocated(a, dir) {
		return nil
	}
	inProject := holds(".git") || filepath.Base(dir) == dotDir && files.Exists(filepath.Join(dir, "..", ".git"))
	if (slices.ContainsFunc(homeMarks, holds) || holds(configFile) && !inProject) && !slices.ContainsFunc(hermesMarks, holds) {
		return nil
	}
	return agent.ErrNoHome(a, dir, homeVariable)
}

// Profiles lists Codex's one home, if it has one. A sample home sees none.
func (a Agent) Profiles(open store.Home) ([]store.Profile, error) {
	return agent.OnlyProfile(a, open), nil
}

// Describe returns the home's folder, "Codex", and the name of the project.
func (a Agent) Describe(home store.Home) (dir string, names []string) {
	return agent.DescribeProject(a, home)
}
