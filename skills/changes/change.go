// Package changes lists what was learned, rewritten or lost in a home's memory and skills, whoever wrote it. It remembers
// which changes the person has seen, and reverts one at a time.
package changes

import (
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// Layer says what a change was made to.
type Layer string

// The layers.
const (
	Memory Layer = "memory"
	Skills Layer = "skills"
)

// ByAgent is the author of what an agent wrote. The other authors are [store.ByCairn], which is the person, and [store.ByOutside].
const ByAgent = "agent"

// Change is one change to one memory file or one skill. Secrets are masked in its exported fields.
type Change struct {
	ID      string `json:"id"` // stays valid as history grows
	Layer   Layer  `json:"layer"`
	Name    string `json:"name"`    // the target or the skill
	Summary string `json:"summary"` // such as "MEMORY.md gained an entry"
	Seen    bool   `json:"seen"`    // it is no news: marked as seen, the person's own, or there from the start

	Time sessions.Time `json:"time"`
	// TimeUnknown is set if the change was made at Time or earlier. Time is zero if not even that is known.
	TimeUnknown bool `json:"time_unknown,omitempty"`

	By        string          `json:"by"`
	Client    string          `json:"client,omitempty"` // the agent that made it through cairn
	SessionID skills.Optional `json:"session_id"`
	MessageID int64           `json:"message_id,omitempty"` // of the tool call
	Probable  bool            `json:"probable,omitempty"`   // only the agent's log, or the file's own text, ties it to the session

	Added   []string `json:"added"` // entries, or lines of a skill
	Removed []string `json:"removed"`
	Note    string   `json:"note,omitempty"` // a sentence on what is not known of it

	Target  memory.Target   `json:"-"`                 // of a change to memory
	Date    string          `json:"date,omitempty"`    // of a daily log
	File    string          `json:"file"`              // such as MEMORY.md, or the first of Files
	Path    string          `json:"path,omitempty"`    // of a memory file
	Pending *memory.Pending `json:"pending,omitempty"` // set if the write still waits for approval
	Dir     string          `json:"dir,omitempty"`     // of a skill that is still there; [skills.Writer] takes it as a name
	Files   []FileDiff      `json:"files,omitempty"`   // of a change to a skill

	content string    // a hash of what it did, which outlasts a change of its id
	parts   []string  // hashes of each entry or file that it wrote, which outlast its being merged with others
	edits   []edit    // of a change to a skill
	folder  string    // that skill's, even if it is gone
	since   time.Time // of a change that a visit found: when the skill was last known to be without it
	revert  revertFunc
	approve revertFunc // of a pending write
}

// FileDiff is what a change did to one file of a skill.
type FileDiff struct {
	Path string `json:"path"` // below the skill's folder
	// Lines each begin with "+", "-" or, around those, " ". The line "…" stands between two parts of the file.
	Lines []string `json:"lines"`
}

// Who says who made the change, in words that can follow "by".
func (c Change) Who() string {
	switch {
	case c.Client != "":
		return c.Client
	case c.By == ByAgent && c.Probable:
		return "the agent, probably"
	case c.By == ByAgent:
		return "the agent"
	case c.By == store.ByCairn:
		return "you, in cairn"
	default:
		return "someone outside cairn"
	}
}

// When says when the change was made, with its time in the given layout, or that this is not known.
func (c Change) When(layout string) string {
	switch {
	case c.Time.IsZero():
		return "time not known"
	case c.TimeUnknown:
		return c.Time.Local().Format(layout) + " or earlier"
	default:
		return c.Time.Local().Format(layout)
	}
}
