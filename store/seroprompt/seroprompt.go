// Package seroprompt works out what Sero puts in a session's prompt from its memory, in Sero's own
// order and within its budgets. It writes nothing.
package seroprompt

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"strings"

	"cairn/store"
	"cairn/store/internal/sero"
	"cairn/store/memory"
)

// Section is one part of the prompt, or something that is left out of it.
type Section struct {
	Target   memory.Target // where it comes from, or "" for the results of a search
	Title    string
	Source   string // a file or a folder
	Text     string
	Included bool
	Faulty   bool   // the agent gets less than was written
	Reason   string // a short cause comes before any ": "
}

func (s Section) include(text, reason string) Section {
	s.Text, s.Included, s.Reason = text, true, reason
	return s
}

// omit returns s as text that a budget or a cap keeps out.
func (s Section) omit(text, reason string) Section {
	s.Text, s.Included, s.Faulty, s.Reason = text, false, true, reason
	return s
}

// absent returns s as a source that gives nothing, because of err or else because it is empty.
func (s Section) absent(err error) Section {
	if s.Reason = "empty: there is nothing here for the agent"; err != nil {
		s.Reason, s.Faulty = "unreadable: "+err.Error(), true
	}
	return s
}

// Prompt is the memory that a session gets.
type Prompt struct {
	Sections []Section
	Classic  bool // the home has the classic layout, in which the hits are a section
}

// Build reads the prompt of a Sero home for a user's message, which may be empty. Hits are the
// passages that a search for that message found, best first. A source that cannot be read is a
// section that is left out.
func Build(home store.Home, message string, hits []string) Prompt {
	r := reader{home: home}
	r.readJSON(sero.ConfigPath, &r.config)
	switch sero.Detect(os.DirFS(home.Dir)) {
	case sero.Classic:
		return Prompt{Sections: r.classic(message, hits), Classic: true}
	case sero.HalfConverted:
		text, _ := r.read(sero.MemoryPath)
		old := r.section(memory.Notes, sero.MemoryPath).
			omit(sero.VisibleMemory(text), "not converted: Sero stopped half way to its entry store; start it again to finish")
		return Prompt{Sections: append(r.entryStore(message), old)}
	default:
		return Prompt{Sections: r.entryStore(message)}
	}
}

// Watched returns the paths, beside those of the memory itself, whose change alters the prompt.
func Watched(home store.Home) []string {
	return []string{home.Path(sero.ConfigPath), home.Path(statsPath)}
}

// Join puts the texts of sections together as Sero does.
func (p Prompt) Join(texts []string) string {
	switch {
	case len(texts) == 0:
		return ""
	case p.Classic:
		return "\n\n## Memory\n\n" + strings.Join(texts, "\n\n---\n\n")
	default:
		return "## Memory\n\n" + strings.Join(texts, "\n\n")
	}
}

type reader struct {
	home   store.Home
	config struct {
		AutoRetrieve string  `json:"autoRetrieve"`
		PinnedCap    int     `json:"pinnedGlobalCap"`
		Threshold    float64 `json:"keywordRecallThreshold"`
	}
}

func (r reader) section(target memory.Target, file string) Section {
	return Section{Target: target, Title: path.Base(file), Source: r.home.Path(file)}
}

// read returns the text of a file in the home. A missing one is empty.
func (r reader) read(file string) (string, error) {
	text, err := store.ReadText(r.home.Path(file))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return text.Text, err
}

// readJSON fills in v as far as it can: a missing or broken file leaves Sero's defaults.
func (r reader) readJSON(file string, v any) {
	text, _ := r.read(file)
	_ = json.Unmarshal([]byte(text), v)
}

func (r reader) retrieves() bool {
	setting := cmp.Or(strings.TrimSpace(os.Getenv("SERO_MEMORY_AUTO_RETRIEVE")), r.config.AutoRetrieve)
	return !strings.EqualFold(setting, "off") && os.Getenv("SERO_MEMORY_NO_SEARCH") != "1"
}
