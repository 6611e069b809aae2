package hermes

import (
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"cairn/store"
)

// Names by which a folder is recognised. All are slash-separated paths from it.
var (
	// Only Hermes and cairn write these.
	hermesMarks = []string{"state.db", "memories/USER.md", "active_profile", "cairn/journal"}

	// Hermes writes these, and so do some other agents.
	agentMarks = []string{"memories", "SOUL.md"}

	// A home that was put together by hand may have no more than one of these.
	homeNames = []string{"skills", "profiles", "pending", "cairn", "honcho.json"}

	// These are common in other folders too, so they are not counted.
	neutralNames = []string{"config.yaml", "auth.json", "sessions", "logs", "cron", "hooks", "lost+found", "Thumbs.db", "desktop.ini"}

	otherAgents = []struct {
		name  string
		marks []string
	}{
		{"Codex", []string{"config.toml", "session_index.jsonl", "memories/memory_summary.md", "skills/.system"}},
		{"OpenClaw", []string{"openclaw.json", "IDENTITY.md", "HEARTBEAT.md"}},
		{"Claude Code", []string{"CLAUDE.md", "settings.json", "projects", "shell-snapshots"}},
	}
)

// Recognize returns an error if dir cannot be a Hermes home: it does not exist, or it holds
// another agent's files or unrelated ones. An empty folder passes, and so does Hermes's usual folder,
// which is the only one that a write may create.
func (Agent) Recognize(dir string) error {
	h := homeAt(dir)
	info, err := os.Stat(h.Dir)
	standard, unknown := platformHome()
	switch {
	case err == nil && !info.IsDir():
		return store.Errorf(store.BadArguments, "the home %s is not a folder", h.Dir).
			Hintf("pass --home the folder that holds memories/ and state.db")
	case unknown == nil && store.SamePath(h.Dir, standard):
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return store.Errorf(store.NotFound, "there is no home at %s", h.Dir).
			Hintf("check --home and HERMES_HOME; to start a new home there, create the folder first")
	case hasAny(h, hermesMarks...):
		return nil
	}
	for _, other := range otherAgents {
		if hasAny(h, other.marks...) && !hasAny(h, "config.yaml") {
			return store.Errorf(store.Unsupported, "%s looks like a folder of %s, but not its home", h.Dir, other.name).
				Hintf("point --home or HERMES_HOME at a home that `cairn agents` lists, or at an empty folder")
		}
	}
	if unknownFile := unrelated(h); unknownFile != "" && !hasAny(h, agentMarks...) && !configured(h) {
		return store.Errorf(store.BadArguments, "%s is not an agent's home: it holds %q, and neither memories/ nor state.db", h.Dir, unknownFile).
			Hintf("point --home or HERMES_HOME at a home that `cairn agents` lists, or at an empty folder")
	}
	return nil
}

// hasAny reports whether any of paths is in the home.
func hasAny(h store.Home, paths ...string) bool {
	return slices.ContainsFunc(paths, func(path string) bool {
		_, err := os.Lstat(h.Path(path))
		return err == nil
	})
}

// configured reports whether the home's own config.yaml has a section that is Hermes's.
func configured(h store.Home) bool {
	config := h.Config()
	return slices.ContainsFunc([]string{"memory", "skills", "_config_version"}, func(key string) bool {
		return config.Source(key) == h.Path("config.yaml")
	})
}

// unrelated returns the name of a file that has no place in a home, if such files outnumber those that have.
func unrelated(h store.Home) string {
	entries, _ := os.ReadDir(h.Dir) // the command that needs the folder reports that it cannot be read
	var known int
	var others []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case name == ".hermes": // the folder above a home
			return name
		case slices.Contains(homeNames, name):
			known++
		case !strings.HasPrefix(name, ".") && !slices.Contains(neutralNames, name):
			others = append(others, name)
		}
	}
	if len(others) > known {
		return others[0]
	}
	return ""
}
