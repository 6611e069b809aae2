package memory

import (
	"cmp"
	"time"
	"unicode/utf8"

	"cairn/store"
)

// Agent is what this package needs to know of the product that owns a home. It is asked again for each
// operation, because layouts and limits can change while cairn runs.
type Agent interface {
	// Memory describes each memory file of home, in the order of the agent's prompt, then those that it loads later or never.
	// A file that is missing is listed only if adding an entry may create it.
	Memory(home store.Home) []Spec
	// Rules returns what holds for all of the agent's memory.
	Rules(home store.Home) Rules
}

// Spec describes one memory file. Paths are slash-separated and start from the home, but Path may also be absolute.
type Spec struct {
	Target    Target // if empty, the file is named by its path: from the project, or else from ~
	Path      string // also the name under which the target is locked
	Format    Format
	Settings  func() Settings // a function, so that finding a path reads no configuration; nil with [Markdown]
	Folder    *Folder         // set if the agent can keep the entries in a file each
	Types     []string        // the types that an entry can have, if any
	Delimited bool            // entries stand between § lines, so a list written by hand may need [Store.Split]
	ReadOnly  error           // if set, every write fails with it

	Default   bool    // commands use it when no target is named; if no file says so, they use [Notes], or else the first
	Loading   Loading // when the agent reads it
	Reason    string  // why it is not loaded at the start, as a clause: "AGENTS.override.md takes its place"
	Generated bool    // the agent rewrites it by itself, so an edit may not last

	label      string // what messages call the file, where its base name would not tell it from another
	notDefault bool   // the agent names another file as its default
}

// Settings is the configurable part of a [Spec].
type Settings struct {
	Limit     int // in the agent's [Unit]
	Unlimited bool
	Disabled  bool     // the agent leaves the file out of its prompt
	Warnings  []string // about the configuration
}

// Folder describes a store with a Markdown file for each entry. Its entries have no order.
type Folder struct {
	InUse  bool   // it has taken the place of the Spec's file; if not, it only explains old journal records
	Name   string // in messages
	Path   string
	Dirs   []string // the folders below Path that hold entries
	Trash  string   // the folder of removed entries, or ""
	Format Format
}

// Format parses the files of one target, keyed by path. A missing file is nil. Any bytes must parse.
type Format func(files map[string][]byte) Content

// Content is one parsed reading of a target. It is immutable and does no I/O.
type Content interface {
	// Entries returns the entries in order, repeats included.
	Entries() []Stored
	// Normalize returns the text of a new entry as it would be read back.
	Normalize(text string) string
	// Size returns what the target would cost against its limit if it held entries.
	Size(entries []Stored) int
	// Encode returns the writes, in order, that make the target hold entries.
	Encode(entries []Stored) []Write
}

// Stored is an entry as a file holds it. ID and Type are empty in a format that has none.
type Stored struct {
	ID, Type, Text string
	Details        Details // what the edit in hand asks for this entry; zero in one that was read

	block *block // where it stands in a Markdown file
}

// Details is what a writer may say of an entry beside its text. Only a [Reviser] takes any.
type Details struct {
	Delivery  string // when the agent is to load it
	Terms     string // the words that recall it, between commas
	Behaviour string // how it changes what the agent does
}

// Write is the new content of one file. Nil data removes the file.
type Write struct {
	Path string
	Data []byte
}

// The optional abilities of a [Content].
type (
	// Verifier refuses an edit that would lose something, and warns of what else the edit changes.
	Verifier interface {
		Verify(entries []Stored) (warnings []string, err error)
	}
	// Describer adds to file what only the agent knows: its problems, and which entries it hides.
	Describer interface{ Describe(file *File) }
	// Repairer returns the writes that put a file which the agent misreads in its canonical form, or none.
	Repairer interface {
		Repair() (writes []Write, warnings []string, err error)
	}
	// Relabeler adds text to entries, where a "Label: value" line updates the entry with that label.
	Relabeler interface {
		Relabel(entries []string, text string) []string
	}
	// DraftParser returns the entries that text from an editor spells in the file's own syntax, or none.
	DraftParser interface{ ParseDraft(text string) []Stored }
	// Reviser takes [Details]. It returns what to store for text in the place of old, which is "" for a new entry.
	Reviser interface {
		Revise(old, text string, details Details) (revised string, warnings []string, err error)
	}
	// Trasher returns the removed entries that the files still hold.
	Trasher interface{ Trash() []Stored }
)

// Rules is what holds for all of one agent's memory. An empty path says that the agent has no such note.
type Rules struct {
	Identity   string // the path of the file that tells the agent who it is
	Scratchpad string // the path of the checklist
	DailyDir   string // the folder of the daily logs

	// IsScratchpad, if set, recognises the agent's other checklists, such as those of other projects.
	IsScratchpad   func(path string) bool
	KeepsNotes     bool // the agent itself has a checklist and daily logs; otherwise only cairn keeps them
	BareScratchpad bool // the checklist has no heading, time stamps or limit, and its items may be indented
	DailyUnread    bool // the agent neither loads nor searches the daily logs

	StampZone *time.Location // of the time stamps in notes; UTC by default. A daily log's day is always the person's
	Unit      Unit           // of limits; code points by default

	IdentityLimit  int                        // 0 is none
	IdentityHeader func(now time.Time) string // the metadata that heads the identity
	IdentityBody   func(text string) string   // takes that header off

	// DuplicateKey, if set, makes a write of text with the key of an existing entry fail with [ErrDuplicate].
	DuplicateKey func(text string) string
	// HiddenReason says why the agent would keep text from its model, or returns "".
	HiddenReason func(target Target, text string) string

	IgnoreCase      bool // entries are found in any case, and by id
	EscapedNewlines bool // on the command line, \n means a line break
	TidiesToSkills  bool // the agent reads the skills that [Store.Tidy] makes
}

// Unit is how an agent measures text.
type Unit struct {
	Name    string // plural
	Len     func(text string) int
	Percent func(used, limit int) int // as the agent shows it
}

func (r Rules) withDefaults() Rules {
	r.StampZone = cmp.Or(r.StampZone, time.UTC)
	if r.Unit.Len == nil {
		r.Unit = Unit{Name: "characters", Len: utf8.RuneCountInString}
	}
	if r.Unit.Percent == nil {
		r.Unit.Percent = Percent
	}
	if r.IdentityHeader == nil {
		r.IdentityHeader, r.IdentityBody = func(time.Time) string { return "" }, func(text string) string { return text }
	}
	if r.HiddenReason == nil {
		r.HiddenReason = func(Target, string) string { return "" }
	}
	return r
}

// Texts returns the distinct texts of entries.
func Texts(entries []Stored) []string {
	all := make([]string, len(entries))
	for i, entry := range entries {
		all[i] = entry.Text
	}
	return Distinct(all)
}
