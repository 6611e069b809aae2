// Package openclaw is the agent.Agent for OpenClaw: its state folder and settings, the files of its workspaces,
// its prompt, its skills and its sessions.
package openclaw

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
	program         = "openclaw"
	dotDir          = ".openclaw"
	profilePrefix   = dotDir + "-"
	stateVariable   = "OPENCLAW_STATE_DIR"
	profileVariable = "OPENCLAW_PROFILE"
)

// Agent is OpenClaw. A home is a state folder, and holds all the agents of one gateway.
type Agent struct{}

// ID returns "openclaw".
func (Agent) ID() string { return "openclaw" }

// Name returns "OpenClaw".
func (Agent) Name() string { return "OpenClaw" }

// Layout says where OpenClaw keeps its skills. Its databases are not among the copies, since they hold credentials.
func (Agent) Layout() store.Layout {
	return store.Layout{
		Skills: []string{"skills"}, Guest: true, PromptInputs: []string{configFile},
		Copies: []string{"agents/*/sessions"},
	}
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// userDir returns what OpenClaw takes ~ for, or "".
func userDir() string {
	user, _ := os.UserHomeDir() // Locate reports that there is none
	if moved := getenv("OPENCLAW_HOME"); moved != "" {
		return absolute(moved, user)
	}
	return user
}

// absolute expands a leading ~ to user, and starts a relative path from the working folder.
func absolute(path, user string) string {
	if path == "~" || strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return filepath.Join(user, path[1:])
	}
	full, _ := filepath.Abs(path) // it fails only without a working folder
	return cmp.Or(full, path)
}

// Locate finds a named profile's folder, or else OPENCLAW_STATE_DIR, the folder of OPENCLAW_PROFILE or ~/.openclaw.
func (a Agent) Locate(profile string) (store.Home, error) {
	profile = strings.TrimSpace(profile)
	name, user := cmp.Or(profile, getenv(profileVariable), store.DefaultProfile), userDir()
	home := store.Home{Agent: a}
	switch moved := getenv(stateVariable); {
	case moved != "" && (profile == "" || profile == store.DefaultProfile):
		home.Dir = absolute(moved, user)
	case user == "":
		return store.Home{}, store.Errorf(store.NotFound, "cannot find your home folder").Hintf("pass --home DIR or set %s", stateVariable)
	case strings.ContainsAny(name, `/\`):
		return store.Home{}, store.Errorf(store.BadArguments, "%q is not the name of a profile", name).Hintf("name a folder with --home DIR")
	case strings.EqualFold(name, store.DefaultProfile):
		home.Dir = filepath.Join(user, dotDir)
	default:
		home.Dir = filepath.Join(user, profilePrefix+name)
	}
	if !home.Exists() {
		return home, errNoHome(home.Dir)
	}
	return home, nil
}

func errNoHome(dir string) error {
	return store.Errorf(store.NotFound, "there is no OpenClaw home in %s", dir).
		Hintf("start OpenClaw once, or name its state folder with %s or --home DIR", stateVariable)
}

// isLocated reports whether dir is the folder that the environment leads to, and so whether the other variables are about it.
func isLocated(dir string) bool { return agent.IsLocated(Agent{}, dir) }

// profileOf returns the name of the profile whose folder is dir, or "".
func profileOf(dir string) string {
	if name, ok := strings.CutPrefix(filepath.Base(dir), profilePrefix); ok && store.SamePath(filepath.Dir(dir), userDir()) {
		return name
	}
	return ""
}

// Recognize accepts the folder that OpenClaw would open, and any other that holds its settings or sessions.
func (Agent) Recognize(dir string) error {
	marks := []string{configFile, stateDatabase, "agents/*/" + agentDatabase, "agents/*/sessions/" + legacyIndex}
	if isLocated(dir) || slices.ContainsFunc(marks, func(mark string) bool { return len(files.Glob(dir, mark)) > 0 }) {
		return nil
	}
	return errNoHome(dir)
}

// Profiles lists the default state folder and each ~/.openclaw-NAME. A sample home sees none.
func (a Agent) Profiles(open store.Home) (profiles []store.Profile, _ error) {
	if open.Sealed {
		return nil, nil
	}
	for _, folder := range append([]string{store.DefaultProfile}, files.Glob(userDir(), profilePrefix+"*")...) {
		name := strings.TrimPrefix(folder, profilePrefix)
		home, err := a.Locate(name)
		if err == nil && a.Recognize(home.Dir) == nil && (len(profiles) == 0 || !store.SamePath(profiles[0].Path, home.Dir)) {
			profiles = append(profiles, store.Profile{Name: name, Agent: a.ID(), Path: home.Dir, Active: isLocated(home.Dir)})
		}
	}
	return profiles, nil
}

// Describe returns the home's folder, "OpenClaw", its profile, and the chosen agent unless that is the usual one.
func (a Agent) Describe(home store.Home) (dir string, names []string) {
	names = []string{a.Name(), profileOf(home.Dir), readConfig(home).agentID}
	return home.Dir, slices.DeleteFunc(names, func(name string) bool { return name == "" || name == mainAgent })
}
