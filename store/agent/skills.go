package agent

import (
	"encoding/json"
	"fmt"
	"path/filepath"

	"cairn/store"
)

// SkillLoader is an agent with rules of its own for finding and listing skills. Package skills walks the roots and reads the
// files. An agent that is no SkillLoader has its skills read as Hermes reads them.
type SkillLoader interface {
	// SkillRoots returns the folders that the next session searches, in order of precedence. They need not exist.
	SkillRoots(home store.Home) []SkillRoot
	// ListSkills decides what the model is told of the skills that were found, which come by root and then by path.
	ListSkills(home store.Home, found []Skill) SkillList
	// SwitchSkill returns the edits of the agent's settings that turn a skill from ListSkills on or off, or says why none can.
	SwitchSkill(home store.Home, skill Skill, on bool) ([]SettingsEdit, error)
	// SkillSettings returns the absolute paths of the files that ListSkills reads. They are watched, and SwitchSkill edits no other.
	SkillSettings(home store.Home) []string
}

// Scope says whose a folder of skills is.
type Scope string

// The scopes. cairn changes only the files of personal and project skills.
const (
	PersonalScope Scope = "personal"
	ProjectScope  Scope = "project"
	PluginScope   Scope = "plugin"
	ManagedScope  Scope = "managed" // the administrator's
	BundledScope  Scope = "bundled" // shipped with the agent
)

// SkillRoot is a folder that is searched for skills. Links are followed.
type SkillRoot struct {
	Dir      string // absolute
	Scope    Scope
	Depth    int    // how many folders down a skill can be, or 0 for any; a deeper one is reported and never reaches ListSkills
	SkipDots bool   // a folder whose name starts with a dot is not searched
	Files    bool   // each Markdown file is a skill by itself, where otherwise a skill is a folder with a SKILL.md
	ReadsCR  bool   // the agent finds front matter in a file whose lines end in CR alone
	Plugin   string // the plug-in that it belongs to, for the agent's own use
}

// PathList is one path or a list of them, as a plug-in's manifest names its folders.
type PathList []string

// UnmarshalJSON accepts a value of any shape.
func (p *PathList) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*[]string)(p)) != nil {
		*p = make(PathList, 1)
		_ = json.Unmarshal(data, &(*p)[0]) // any other shape names no folder
	}
	return nil
}

// Skill is a skill as an agent sees it.
type Skill struct {
	Root     SkillRoot
	Path     string         // of its Markdown file below the root, with forward slashes
	Fields   map[string]any // its front matter as JSON values, with numbers as they were typed; nil if there is none
	Invalid  bool           // the front matter is not valid YAML even with its values quoted, and Fields holds what could be recovered
	Encoding store.Encoding
	Linked   bool // the file itself is a symbolic link
	Body     string

	// ListSkills sets the rest.

	Name        string
	Description string
	Command     string         // what the person types to use it, such as "/plan", or "" if they cannot
	Line        string         // its part of [SkillList.Text], without the last line break
	ByName      bool           // the setting that turns it off does the same to its namesakes, so their name is enough to find it
	Hidden      Reason         // why it is not listed; zero if it is
	Warnings    store.Problems // what its owner should mend; doctor prints them, so they must not quote the skill

	Namesakes bool // for SwitchSkill: another skill has the same name
}

// The codes of the warnings that code branches on. A message gives the fault, then "; " and what to do.
const (
	InvalidFrontMatter store.ProblemCode = "invalid_front_matter" // a skill with it is not saved
	DescriptionCut     store.ProblemCode = "description_cut"      // it is too long
	DescriptionDropped store.ProblemCode = "description_dropped"  // the list is full
	ListFull           store.ProblemCode = "list_full"
	BadSkillSettings   store.ProblemCode = "bad_skill_settings" // doctor leaves this one to [Checker]
)

// The causes of [Skill.Hidden] that code branches on. Any other, such as "manual only", is the owner's choice and is only shown.
const (
	CauseDisabled = "disabled" // by the setting that SwitchSkill edits
	CauseShadowed = "shadowed"
	CauseBroken   = "broken"
	CauseNoRoom   = "no room" // the list is over its limit
)

// File returns the absolute path of the skill's Markdown file.
func (s Skill) File() string { return filepath.Join(s.Root.Dir, filepath.FromSlash(s.Path)) }

// Folder returns the name of the folder that holds the file.
func (s Skill) Folder() string { return filepath.Base(filepath.Dir(s.File())) }

// Field returns a top-level field of the front matter as text, or "" if it is missing, a list or a map.
func (s Skill) Field(key string) string {
	switch value := s.Fields[key].(type) {
	case nil, []any, map[string]any:
		return ""
	default:
		return fmt.Sprint(value)
	}
}

// Hide keeps the skill off the list. An earlier reason stays.
func (s *Skill) Hide(cause, explanation string) {
	if s.Hidden.Cause == "" {
		s.Hidden = Because(cause, explanation)
	}
}

// SkillList is what an agent makes of its skills.
type SkillList struct {
	Skills   []Skill        // all that were found, hidden ones too, in the order of Text
	Text     string         // exactly what the model is sent, or "" for nothing
	Warnings store.Problems // about the settings or the whole list, such as descriptions that were dropped for room; doctor prints them
}

// SettingsEdit is a change to one of an agent's settings files. The journal keeps only the bytes that differ, since such a file holds keys.
type SettingsEdit struct {
	Path string // absolute; the file need not exist
	// Apply returns text with the setting changed and every other byte kept. It refuses text that does not parse.
	// Package store/jsondoc does this for JSON and JSON5.
	Apply func(text string) (string, error)
}
