// Package skills reads an agent's skills at the three levels at which the agent itself does: the
// catalog ([Load]), one skill's instructions ([Skill.Open]), and its files ([Skill.ReadFile]).
//
// A skill is read as its author meant it, and carries a warning wherever Hermes will see something
// else. Reading writes nothing, executes nothing, and does not count as a use.
package skills

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/agent"
)

// Origin says where a skill came from.
type Origin string

// The origins of a skill.
const (
	Bundled  Origin = "bundled"  // shipped with Hermes
	Hub      Origin = "hub"      // installed from a source
	Local    Origin = "local"    // written by the person or the agent
	External Origin = "external" // in a project or another folder outside the home, and read-only
)

// Optional is text that JSON gives as null when it is empty.
type Optional string

// MarshalJSON implements [json.Marshaler].
func (o Optional) MarshalJSON() ([]byte, error) {
	if o == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(o))
}

// Skill is one entry of the catalog. Root and Path identify it, since names can clash.
type Skill struct {
	Name        string         `json:"name"`
	Description string         `json:"description"`
	Category    Optional       `json:"category"` // the first folder above the skill's own
	Path        string         `json:"path"`     // of SKILL.md below Root, with forward slashes
	Root        string         `json:"root"`     // the skills folder, or an external one
	Origin      Origin         `json:"origin"`
	Scope       agent.Scope    `json:"scope,omitempty"` // whose its folder is, for an agent with [OwnRules]
	Slash       Optional       `json:"slash"`           // its command, such as "/plan"
	IndexLine   string         `json:"index_line"`      // all that the agent knows of it before loading it
	Tokens      int            `json:"tokens"`          // what its line in the index adds to every request
	FullTokens  int            `json:"full_tokens"`     // what SKILL.md costs once it is loaded
	Uses        int            `json:"uses"`
	LastUsed    *time.Time     `json:"last_used"`
	Pinned      bool           `json:"pinned"`
	Jobs        []string       `json:"jobs"`   // the scheduled jobs that load it
	Hidden      Optional       `json:"hidden"` // why it is not offered
	HiddenCause string         `json:"-"`      // the same in a word or two
	Version     string         `json:"version"`
	Tags        []string       `json:"tags"`
	Warnings    store.Problems `json:"warnings"`

	Variables  []Variable `json:"-"`           // all that it asks of the environment
	MissingEnv []string   `json:"missing_env"` // the names of those that it needs and lacks

	Changed  time.Time `json:"-"` // when it was last written or changed; zero if that is not known
	arrived  time.Time // when its SKILL.md was put there
	inPrompt bool      // the agent's prompt names it outside the index

	tier       tier   // of its root
	indexName  string // what the index calls it, if its name is ambiguous
	outOfReach bool   // no name loads it
	noCommand  bool   // it has no slash command, though it can be loaded

	loaded *agent.Skill // how an agent with [OwnRules] sees it; nil for any other

	asWritten profile // what its author wrote
	seen      profile // what Hermes makes of that
	broken    error   // why SKILL.md cannot be read
	refusal   error   // why the agent may not load it
}

// Dir returns the absolute path of the skill's folder.
func (s Skill) Dir() string { return filepath.Join(s.Root, filepath.FromSlash(path.Dir(s.Path))) }

// Place returns the absolute path that identifies the skill: its folder, or its file if it has no folder of its own.
func (s Skill) Place() string {
	if s.IsFile() {
		return s.file()
	}
	return s.Dir()
}

// IsFile reports whether the skill is one Markdown file, in a folder that it shares with others.
func (s Skill) IsFile() bool { return s.loaded != nil && s.loaded.Root.Files }

// ReadOnly reports whether cairn leaves the skill's files alone.
func (s Skill) ReadOnly() bool { return s.Origin == External || s.Scope == agent.BundledScope }

// Loadable returns an error if the agent is refused the skill even by name: it is Unsupported on
// this platform, Unavailable because it is disabled, or unreadable. A person may still open it.
func (s Skill) Loadable() error { return cmp.Or(s.broken, s.refusal) }

func (s Skill) file() string   { return filepath.Join(s.Root, filepath.FromSlash(s.Path)) }
func (s Skill) folder() string { return filepath.Base(s.Place()) }

// address is a name for the skill that no other shares.
func (s Skill) address() string {
	if s.tier != homeTier {
		return s.Place()
	}
	return path.Dir(s.Path)
}

// read fills in all that the skill's own SKILL.md decides.
func (s *Skill) read(dialect store.Dialect) {
	s.Name, s.Tags, s.Jobs, s.Warnings = s.folder(), []string{}, []string{}, store.Problems{}
	s.seen.name, s.MissingEnv = s.Name, []string{}
	if parts := strings.Split(s.Path, "/"); len(parts) > 2 && s.loaded == nil {
		s.Category = Optional(parts[0])
	}
	if s.broken != nil {
		s.seen.absent = true
		return
	}
	data, err := store.ReadFile(s.file())
	if err != nil {
		s.broken = store.Explain(err)
		if _, notLink := os.Readlink(s.file()); notLink == nil && errors.Is(err, fs.ErrNotExist) {
			s.broken = danglingLink(s.file())
		}
		return
	}
	if info, err := os.Stat(s.file()); err == nil {
		s.arrived = info.ModTime()
	}
	text := store.Decode(data)
	if text.Encoding == store.UTF8BOM && dialect.StripsBOM {
		text.Encoding = store.UTF8
	}
	doc := parse(text.Text)
	if s.broken = doc.checkHeaderLimits(); s.broken != nil {
		return
	}
	if s.loaded != nil {
		s.readForLoader(data, text, doc)
		return
	}
	s.asWritten = intendedProfile(doc.fields, s.Name)
	s.seen = hermesProfile(text, doc, s.Name)
	s.seen.absent = s.seen.absent || path.Base(s.Path) != skillFile
	s.Name = s.asWritten.name
	s.Description = cmp.Or(s.asWritten.description, firstBodyLine(doc.body))
	s.Version = doc.fields.at("version").text()
	s.Tags = append(s.Tags, doc.fields.hermes("tags").list()...)
	s.Variables = declaredVariables(doc.fields)
	s.FullTokens = store.Tokens(text.Text)
	s.Warnings = append(s.Warnings, s.differences(text, doc)...)
}

// firstBodyLine returns the first line that is not a heading, which stands in for a description.
func firstBodyLine(body string) string {
	for line := range strings.Lines(body) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return shorten(line, maxDescription)
		}
	}
	return ""
}

// The codes of a skill's warnings.
const (
	WrongFileName        store.ProblemCode = "wrong_file_name"
	ByteOrderMark        store.ProblemCode = "byte_order_mark"
	NotUTF8              store.ProblemCode = "not_utf8"
	NoFrontMatter        store.ProblemCode = "no_front_matter"
	MisplacedFrontMatter store.ProblemCode = "misplaced_front_matter"
	InvalidYAML          store.ProblemCode = "invalid_yaml"
	NoDescription        store.ProblemCode = "no_description"
	LongDescription      store.ProblemCode = "long_description"
	EmptyBody            store.ProblemCode = "empty_body"
	MisreadField         store.ProblemCode = "misread_field"
	DuplicateName        store.ProblemCode = "duplicate_name"
)

// The codes of a catalog's warnings.
const (
	BadSetting     store.ProblemCode = "bad_setting"
	MissingFolder  store.ProblemCode = "missing_folder" // one of skills.external_dirs
	UnreadableJobs store.ProblemCode = "unreadable_jobs"
	Unreadable     store.ProblemCode = "unreadable" // a folder, or a record of uses or origins
)
