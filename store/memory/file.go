package memory

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sys/git"
)

// ProblemSwitchedOff is the code of the problem that the agent's settings keep a file out of its prompt.
const ProblemSwitchedOff store.ProblemCode = "switched_off"

// File is a snapshot of a memory file. It is parsed leniently; the warnings say where the agent reads it differently.
type File struct {
	Target    Target  `json:"target"`
	Path      string  `json:"path"`
	Used      int     `json:"used"`                // as the agent counts
	Limit     int     `json:"limit"`               // the budget for Used
	Unlimited bool    `json:"unlimited,omitempty"` // there is no budget, and Limit is 0
	Enabled   bool    `json:"enabled"`             // whether the agent puts the file in its prompt
	Entries   []Entry `json:"entries"`

	Unit   string  `json:"unit"`             // of Used and Limit
	Shared int     `json:"shared,omitempty"` // what other files take from Limit
	Meters []Meter `json:"meters,omitempty"` // every limit of a Markdown file; the fields above give the one that matters most

	Exists    bool    `json:"exists"`
	Loaded    bool    `json:"loaded"`           // a new session gets text from it
	Cut       bool    `json:"cut"`              // but not all of its text
	Gap       Gap     `json:"gap,omitzero"`     // the lines that are cut, in a Markdown file
	Loading   Loading `json:"loading"`          // when the agent reads it
	Reason    string  `json:"reason,omitempty"` // why that is not at the start
	Generated bool    `json:"generated"`        // the agent rewrites it by itself
	InGit     bool    `json:"in_git"`           // a git repository tracks it

	NeedsRepair bool `json:"needs_repair"` // the agent misreads the file or cannot edit it, and [Store.Repair] cures that
	NeedsSplit  bool `json:"needs_split"`  // an entry looks like several, and [Store.Split] parts them

	Summary  string   `json:"summary,omitempty"` // in the result of an edit: what it did, as a sentence without its full stop
	Changed  bool     `json:"changed,omitempty"` // in the result of an edit: whether a file was written
	Warnings []string `json:"warnings,omitempty"`

	// Problems is those of the warnings that are about the file itself, with their codes.
	Problems store.Problems `json:"-"`

	// DroppedSecret says that the edit took out a secret, which the journal keeps until it is purged.
	DroppedSecret bool `json:"-"`

	agent   string // its name
	unsplit string
	name    string
	content Content // nil in a note, and in a File that was not read from disk
	spec    Spec
	rules   Rules
}

// Entry is one memory. Its text is its identity. Only a Markdown file lists a text twice; see [Store.OnLine].
type Entry struct {
	ID             string          `json:"id,omitempty"`       // in a format that has them
	Type           string          `json:"type,omitempty"`     // likewise
	Delivery       string          `json:"delivery,omitempty"` // when the agent loads it, such as pinned or on-match
	Text           string          `json:"text"`
	Chars          int             `json:"chars"`
	HiddenByHermes bool            `json:"hidden_by_hermes"`
	HiddenReason   string          `json:"hidden_reason"`
	Flagged        bool            `json:"flagged"` // the write guard would refuse it
	Findings       []guard.Finding `json:"findings"`

	// The rest is set only in a Markdown file.
	Line       int    `json:"line,omitempty"` // where it starts, from 1
	Cut        bool   `json:"cut,omitempty"`  // the agent gets none of it, or only part
	Marker     string `json:"-"`              // its indentation, and its bullet or number
	Copies     int    `json:"-"`              // how many entries of the file have its text
	Structural bool   `json:"-"`              // it is a heading, a rule, code, a comment or front matter
	Nested     bool   `json:"-"`              // it is indented under another entry, or has one under it
	Parent     bool   `json:"-"`              // it has items nested in it
	Section    int    `json:"-"`              // the line of the heading, or of the paragraph ending in a colon, that it stands under
	Repeat     bool   `json:"-"`              // an earlier entry of its section has its text
}

// Name returns what to call the file: its name, or that of the entry store which has taken its place.
func (f File) Name() string { return cmp.Or(f.name, f.Target.Name()) }

// Delimited reports whether the file holds its entries as [File.Text] shows them.
func (f File) Delimited() bool { return f.content == nil || f.spec.Delimited }

// Rules returns the rules of the file's agent.
func (f File) Rules() Rules { return f.rules.withDefaults() }

// UsedBy returns what Used would be if the file held entries.
func (f File) UsedBy(entries []string) int {
	if f.content == nil {
		return utf8.RuneCountInString(Join(entries))
	}
	return (&document{content: f.content}).used(entries)
}

// Chars returns the size that draft would have as an entry of this file.
func (f File) Chars(draft string) int {
	if f.content == nil {
		return Chars(draft)
	}
	return f.rules.Unit.Len(f.content.Normalize(cleanDraft(draft)))
}

// Percent returns what share of the limit used is, as the file's agent shows it.
func (f File) Percent(used int) int {
	if f.Unlimited {
		return 0
	}
	return f.Rules().Unit.Percent(used+f.Shared, f.Limit)
}

// Meter returns the file's size against its limit.
func (f File) Meter() Meter {
	return Meter{Unit: f.Unit, Used: f.Used, Limit: f.Limit, Shared: f.Shared}
}

// Traits says in a few words when the file is loaded, and what else sets it apart.
func (f File) Traits() string {
	traits := []string{map[Loading]string{AtStart: "at the start", OnDemand: "on demand", Never: "never loaded"}[f.Loading]}
	switch {
	case !f.Exists:
		traits = []string{"none yet"}
	case f.Cut:
		traits = append(traits, "cut")
	}
	if f.Generated {
		traits = append(traits, "generated")
	}
	if f.InGit {
		traits = append(traits, "in git")
	}
	return strings.Join(traits, ", ")
}

// Loss says how much of a Markdown file is cut. An agent that counts lines cuts between two, unless the first is too long.
// Any other may cut inside one.
func (f File) Loss() string {
	count := f.Gap.Last - f.Gap.First + 1
	switch lines := Amount(count, "lines"); {
	case len(f.Meters) == 0 || f.Meters[0].Unit != "lines" || f.Gap.First == 1:
		return "text in " + lines + " is never loaded"
	case count == 1:
		return lines + " is never loaded"
	default:
		return lines + " are never loaded"
	}
}

// Shortfall says in a sentence why a new session does not get all of the file, or is "" if it does.
func (f File) Shortfall() string {
	reason := strings.TrimSuffix(": "+f.Reason, ": ") + "."
	switch {
	case f.Loading == OnDemand:
		return f.agent + " loads this file only on demand" + reason
	case f.Loading == Never:
		return f.agent + " does not load this file" + reason
	case f.Cut && f.Gap == Gap{}:
		return f.agent + " puts only part of this file in its prompt."
	case f.Cut && len(f.Entries) > 0 && f.Entries[len(f.Entries)-1].Line > f.Gap.Last:
		return fmt.Sprintf("%s leaves out the middle from line %d, so %s.", f.agent, f.Gap.First, f.Loss())
	case f.Cut:
		return fmt.Sprintf("%s stops reading at line %d, so %s.", f.agent, f.Gap.First, f.Loss())
	}
	return ""
}

// ReadOnly returns the error with which every write to the file fails, or nil.
func (f File) ReadOnly() error { return f.spec.ReadOnly }

// Parse returns the entries that text would hold as a version of this file, or as a part of one.
func (f File) Parse(text string) []string {
	if f.spec.Format == nil {
		return Parse(text)
	}
	return f.spec.texts(f.spec.Path, []byte(text))
}

// Texts returns the text of each entry.
func (f File) Texts() []string {
	texts := make([]string, len(f.Entries))
	for i, entry := range f.Entries {
		texts[i] = entry.Text
	}
	if f.Markdown() {
		return Distinct(texts)
	}
	return texts
}

// Text returns the whole file for an editor. [Store.Rewrite] takes it back.
func (f File) Text() string {
	if f.Markdown() {
		return f.markdown().text()
	}
	if len(f.Entries) == 0 {
		return ""
	}
	return Join(f.Texts()) + "\n"
}

// UsedWith returns what Used would be once draft was saved in the place of the entry old, or as a
// new entry if old is "". It counts exactly as the write does, and is cheap enough for every key.
func (f File) UsedWith(old, draft string) int {
	return f.UsedBy(with(f.Texts(), old, cleanDraft(draft)))
}

// MeterWith is [File.UsedWith] as a meter, and reports whether the draft fits. If it does not, the meter is that of the limit it breaks.
func (f File) MeterWith(old, draft string) (Meter, bool) {
	if f.Markdown() {
		d := &document{content: f.content}
		d.ids.record(old, f.content.Normalize(cleanDraft(draft)), "")
		return d.meter(with(f.Texts(), old, cleanDraft(draft)))
	}
	return f.meterAt(f.UsedWith(old, draft))
}

func (f File) meterAt(used int) (Meter, bool) {
	return Meter{Unit: f.Unit, Used: used, Limit: f.Limit}, f.Fits(used)
}

// Fits reports whether an edit that leaves the file at used may be saved: it must be within the
// limit, or at least not grow the file.
func (f File) Fits(used int) bool { return f.Unlimited || fits(used, f.Used, f.Meter().Room()) }

func fits(used, before, limit int) bool { return used <= max(before, limit) }

// Chars returns the size that draft would have as an entry.
func Chars(draft string) int { return utf8.RuneCountInString(cleanDraft(draft)) }

// Percent returns how full a budget is, from 0 to 100, rounded down.
func Percent(used, limit int) int {
	if limit <= 0 {
		return 0
	}
	return min(100, int(float64(used)/float64(limit)*100))
}

// describe runs the guard on each entry of d if scan is set, and lets the agent add what it knows.
func (d *document) describe(scan bool) File {
	file := File{
		Target: d.spec.Target, Path: d.path, Used: d.used(d.entries), Limit: d.Limit, Unlimited: d.Unlimited, Unit: d.rules.Unit.Name,
		Exists: d.files[d.spec.Path] != nil || len(d.entries) > 0, Loading: d.spec.Loading, Reason: d.spec.Reason, Generated: d.spec.Generated,
		Entries: make([]Entry, len(d.entries)), agent: d.agent, name: d.name, content: d.content, spec: d.spec, rules: d.rules,
	}
	if d.Disabled {
		file.Loading, file.Reason = Never, cmp.Or(file.Reason, "its settings turn it off")
	}
	file.Enabled = file.Loading == AtStart
	file.Loaded, file.InGit = file.Enabled && len(d.entries) > 0, file.Exists && !d.sealed && git.Tracked(d.path)
	first := make(map[string]Stored, len(d.entries))
	for _, entry := range slices.Backward(d.content.Entries()) {
		first[entry.Text] = entry
	}
	for i, text := range d.entries {
		findings := []guard.Finding{}
		if scan {
			findings = guard.Scan(text).Findings
		}
		file.Entries[i] = Entry{
			ID: first[text].ID, Type: first[text].Type, Text: text, Chars: d.rules.Unit.Len(text), Flagged: len(findings) > 0, Findings: findings,
		}
	}
	if i := slices.IndexFunc(d.entries, d.needsSplit); i >= 0 {
		file.NeedsSplit, file.unsplit = true, d.entries[i]
	}
	if describer, ok := d.content.(Describer); ok {
		describer.Describe(&file)
	}
	file.Warnings = slices.Concat(d.warnings, file.Problems.Messages())
	return file
}
