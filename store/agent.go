package store

import "path"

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
	// Workspace is a folder of memory files on which the agent takes no locks. cairn keeps its own lock files out of it.
	Workspace    string
	Transcripts  string   // a folder with a Markdown file for each conversation
	Logs         string   // the folder of the agent's memory logs
	PromptInputs []string // the files, beside memory and skills, whose change alters the prompt
	Exported     []string // what a profile archive takes beyond its standard list
}

// Layout returns the layout of the home's agent, which has only a skills folder if the home has no agent.
func (h Home) Layout() Layout {
	if h.Agent == nil {
		return Layout{Skills: []string{"skills"}}
	}
	return h.Agent.Layout()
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
