// Package codex is the agent.Agent for Codex: its home and settings, its AGENTS.md files and generated memories,
// its prompt and its rollouts, which are its transcripts.
package codex

import (
	"cmp"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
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
		Skills: []string{"skills"}, OwnSkillSwitch: true, Guest: true, PromptInputs: []string{configFile},
		Copies: []string{"*sessions", "*.jsonl", "memories", "memories_v2", "state_*.sqlite*", "thread_history_*.sqlite*", "memories_*.sqlite*"},
	}
}

// Locate finds CODEX_HOME, or else ~/.codex. Codex's profiles are sets of settings in one home, so no other has a name.
func (a Agent) Locate(profile string) (store.Home, error) {
	if profile = strings.TrimSpace(profile); profile != "" && profile != store.DefaultProfile {
		return store.Home{}, store.Errorf(store.NotFound, "Codex has no home named %q: all its profiles share one", profile).
			Hintf("leave out -p, or name another home with %s or --home DIR", homeVariable)
	}
	dir := cmp.Or(os.Getenv(homeVariable), usualDir())
	if dir == "" {
		return store.Home{}, store.Errorf(store.NotFound, "cannot find your home folder").Hintf("pass --home DIR or set %s", homeVariable)
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return store.Home{}, err
	}
	home := store.Home{Dir: dir, Agent: a}
	if !home.Exists() {
		return home, errNoHome(dir)
	}
	return home, nil
}

// usualDir returns ~/.codex, or "" if the user has no home folder.
func usualDir() string {
	user, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(user, dotDir)
}

func errNoHome(dir string) error {
	return store.Errorf(store.NotFound, "there is no Codex home in %s", dir).
		Hintf("start Codex once, or name its home with %s or --home DIR", homeVariable)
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
	holds := func(pattern string) bool {
		found, _ := fs.Glob(os.DirFS(dir), pattern) // the patterns are valid
		return len(found) > 0
	}
	if located, err := a.Locate(""); err == nil && store.SamePath(located.Dir, dir) {
		return nil
	}
	inProject := holds(".git") || filepath.Base(dir) == dotDir && exists(filepath.Join(dir, "..", ".git"))
	if (slices.ContainsFunc(homeMarks, holds) || holds(configFile) && !inProject) && !slices.ContainsFunc(hermesMarks, holds) {
		return nil
	}
	return errNoHome(dir)
}

// Profiles lists Codex's one home, if it has one. A sample home sees none.
func (a Agent) Profiles(open store.Home) (profiles []store.Profile, _ error) {
	if home, err := a.Locate(""); err == nil && !open.Sealed {
		profiles = append(profiles, store.Profile{Name: store.DefaultProfile, Agent: a.ID(), Path: home.Dir, Active: true})
	}
	return profiles, nil
}

// Describe returns the home's folder, "Codex", and the name of the project.
func (a Agent) Describe(home store.Home) (dir string, names []string) {
	if home.Project == "" {
		return home.Dir, []string{a.Name()}
	}
	return home.Dir, []string{a.Name(), filepath.Base(home.Project)}
}

// Commands returns the command prefixes that reach home, whether or not CODEX_HOME is set when they are run.
func (a Agent) Commands(home store.Home) store.Commands {
	if located, err := a.Locate(""); err == nil && store.SamePath(located.Dir, home.Dir) && store.SamePath(usualDir(), home.Dir) {
		return store.Commands{Cairn: "cairn --agent " + a.ID(), Program: program, Agent: program}
	}
	dir := store.ShellQuote(home.Dir)
	return store.Commands{
		Cairn:   "cairn --agent " + a.ID() + " --home " + dir,
		Program: program,
		Agent:   homeVariable + "=" + dir + " " + program,
	}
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

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
