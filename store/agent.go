package store

import (
	"net/url"
	"path"
	"path/filepath"
	"strings"

	"cairn/store/files"
)

// Agent is what this package needs to know of the product that owns a home. Package store/agent has the full interface.
type Agent interface {
	ID() string   // as in flags and JSON, in lower case
	Name() string // as in messages
	Layout() Layout
	// Commands returns how a command line must begin in order to reach home.
	Commands(home Home) Commands
}

// Layout says where an agent keeps things other than memory entries. Paths are slash-separated
// and start from the home; "" means that the agent has no such thing.
type Layout struct {
	// Skills lists the folders of skills, in order of precedence. cairn writes only in the first, which is required.
	Skills []string
	// PlainSkillNames says that the name of a new skill may hold only a-z, 0-9 and hyphens.
	PlainSkillNames bool
	// OwnSkillSwitch says that skills are turned off in the agent's own settings, and skills.disabled in config.yaml does nothing.
	OwnSkillSwitch bool
	// Workspace is a folder of memory files on which the agent takes no locks. cairn keeps its own lock files out of it.
	Workspace string
	// Guest says that cairn leaves nothing of its own in the agent's folders: [Home.Own] is elsewhere, and holds the lock files too.
	// The agent takes no locks, so a write first checks that the file is still as it was read.
	Guest        bool
	Transcripts  string   // a folder with a Markdown file for each conversation
	Logs         string   // the folder of the agent's memory logs
	ProfileList  string   // the file that lists the agent's other homes
	MemoryDirs   []string // the folders of memory files in Workspace; an archive follows a link to one, or to a folder above it
	PromptInputs []string // the files, beside memory and skills, whose change alters the prompt
	Exported     []string // what a profile archive takes beyond its standard list
	Copies       []string // for a Guest, patterns of the files and folders that may repeat what was said; purge reads no others
	PromptLogs   []string // the files in which the agent keeps what was typed, even once the conversation is deleted
	ProjectFiles []string // the files that cairn may write in a project's folder, as paths from that folder
}

// Layout returns the layout of the home's agent, which has only a skills folder if the home has no agent.
func (h Home) Layout() Layout {
	if h.Agent == nil {
		return Layout{Skills: []string{"skills"}}
	}
	return h.Agent.Layout()
}

// Supports returns an [Unsupported] error for a [Layout.Guest], in whose home cairn keeps no feature of its own.
// The feature is a noun, such as "profile archives".
func (h Home) Supports(feature, hint string) error {
	if !h.Layout().Guest {
		return nil
	}
	return Errorf(Unsupported, "%s has no %s", h.Agent.Name(), feature).Hintf("%s", hint)
}

// projectPrefix begins the name of a file that is in a project's folder and not in the home.
const projectPrefix = "@project/"

// File returns the name by which [Home.Path], [Tx] and the journal know the file at an absolute path. A Tx reaches a file
// outside the home only if its [Home.Update] guards it, so never guard a name just because a journal record holds it.
func (h Home) File(path string) string { return h.ProjectFile(filepath.Dir(path), filepath.Base(path)) }

// ProjectFile is [Home.File] for a file in the project at dir. If it is one of [Layout.ProjectFiles], a Tx can always reach it.
func (h Home) ProjectFile(dir, file string) string {
	if rel, ok := files.Rel(h.Dir, dir); ok {
		return path.Join(filepath.ToSlash(rel), file)
	}
	return projectPrefix + url.QueryEscape(dir) + "/" + file
}

// splitProjectFile returns the arguments from which [Home.ProjectFile] made a name outside the home.
func splitProjectFile(name string) (dir, file string, ok bool) {
	rest, ok := strings.CutPrefix(filepath.ToSlash(name), projectPrefix)
	if !ok {
		return "", "", false
	}
	escaped, file, _ := strings.Cut(rest, "/")
	dir, err := url.QueryUnescape(escaped)
	return dir, file, err == nil && filepath.IsAbs(dir) && filepath.IsLocal(file)
}

// SkillFile joins elem onto the skills folder that cairn writes in, as a slash-separated path from the home.
func (h Home) SkillFile(elem ...string) string {
	return path.Join(h.Layout().Skills[0], path.Join(elem...))
}

// SkillPath is [Home.SkillFile] as an absolute path.
func (h Home) SkillPath(elem ...string) string { return h.Path(h.SkillFile(elem...)) }

// Profile is a home that an agent knows by name.
type Profile struct {
	Name    string `json:"name"`
	Agent   string `json:"agent"` // the agent's id
	Path    string `json:"path"`
	Active  bool   `json:"active"`  // its agent starts in it
	Current bool   `json:"current"` // it is the home that cairn has open
}
