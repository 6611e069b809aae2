package store

import "cairn/store/guard"

// Dialect lists the ways in which versions of an agent differ over the same memory files, skills and settings.
// The zero value is the oldest behaviour of each.
type Dialect struct {
	Scanner guard.Scanner // predicts which entries and files are kept from the model

	StripsBOM     bool // a leading byte-order mark is ignored in memory, identity and skill files
	EditsUntidy   bool // memory is edited even with blank lines beside a §, and an oversized entry can be removed
	LoadsApart    bool // a memory file that cannot be decoded does not keep the other from loading
	TextSwitches  bool // a memory switch that is quoted is read as the word that it spells
	HintsAtTarget bool // the placeholder of a hidden entry names its target
	RestoresModel bool // a resumed session gets the model that it had, not the configured one
	TrustsSoul    bool // the owner's identity file is loaded whatever the scan finds

	ChainsAgentsFiles    bool // AGENTS.md is loaded from every folder down from the repository's root, and AGENTS.override.md replaces it
	ConfinesProjectFiles bool // a project's file of instructions is skipped if it links out of the project
	NamesCutSections     bool // the marker in a file that was cut names the headings that are left out
	SkillsAfterProject   bool // the skill index follows the project's files in the prompt

	QuotedLists     bool     // a list of what is disabled may be written inside a string
	TieredSkills    bool     // skills also come from skills.create_dir and trusted projects, and a higher root hides a namesake
	ProjectSkills   []string // the skill folders of a trusted project, from its root
	SkippedFolders  []string // folders that hold no skills, beyond those that every version skips
	EssentialSkills []string // skills that cannot be disabled
	SkillGates      bool     // requires_apps, session_platforms and the scan of a project's skills can hide one
	CutsAtWords     bool     // a description in the index is cut at a word, to skills.index_desc_limit
	CompactIndex    bool     // the index has no descriptions of categories, and no heading for a category of one skill
	SkillLocks      bool     // a change to a skill holds a lock in skills/.locks
}

// Versioned is an [Agent] whose behaviour depends on its version.
type Versioned interface {
	// Dialect returns the behaviour of the version that wrote home. It changes no file.
	Dialect(home Home) Dialect
}

// Dialect returns the behaviour of the version of the agent that wrote the home.
func (h Home) Dialect() Dialect {
	if agent, ok := h.Agent.(Versioned); ok {
		return agent.Dialect(h)
	}
	return Dialect{}
}
