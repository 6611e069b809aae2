package memory

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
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

	NeedsRepair bool `json:"needs_repair"` // the agent misreads the file or cannot edit it, and [Store.Repair] cures that
	NeedsSplit  bool `json:"needs_split"`  // an entry looks like several, and [Store.Split] parts them

	Summary  string   `json:"summary,omitempty"` // in the result of an edit: what it did, as a sentence without its full stop
	Changed  bool     `json:"changed,omitempty"` // in the result of an edit: whether a file was written
	Warnings []string `json:"warnings,omitempty"`

	// Problems is those of the warnings that are about the file itself, with their codes.
	Problems store.Problems `json:"-"`

	// DroppedSecret says that the edit took out a secret, which the journal keeps until it is purged.
	DroppedSecret bool `json:"-"`

	unsplit string
	name    string
	content Content // nil in a note, and in a File that was not read from disk
	spec    Spec
	rules   Rules
}

// Entry is one memory. Its text is its identity: no two in a file are equal.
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
	return f.Rules().Unit.Percent(used, f.Limit)
}

// Texts returns the text of each entry.
func (f File) Texts() []string {
	texts := make([]string, len(f.Entries))
	for i, entry := range f.Entries {
		texts[i] = entry.Text
	}
	return texts
}

// Text returns the whole file for an editor. [Store.Rewrite] takes it back.
func (f File) Text() string {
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

// Fits reports whether an edit that leaves the file at used may be saved: it must be within the
// limit, or at least not grow the file.
func (f File) Fits(used int) bool { return f.Unlimited || fits(used, f.Used, f.Limit) }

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

// describe runs the guard on each entry of d, and lets the agent add what it knows.
func (d *document) describe() File {
	file := File{
		Target: d.spec.Target, Path: d.path, Used: d.used(d.entries), Limit: d.Limit, Unlimited: d.Unlimited, Enabled: !d.Disabled,
		Entries: make([]Entry, len(d.entries)), name: d.name, content: d.content, spec: d.spec, rules: d.rules,
	}
	first := make(map[string]Stored, len(d.entries))
	for _, entry := range slices.Backward(d.content.Entries()) {
		first[entry.Text] = entry
	}
	for i, text := range d.entries {
		findings := guard.Scan(text).Findings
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
