package memory

import (
	"slices"
	"unicode/utf8"

	"cairn/store"
)

// File is a memory file at one moment, as its author meant it.
type File struct {
	Target  Target  `json:"target"`
	Path    string  `json:"path"`
	Used    int     `json:"used"`    // code points, separators included
	Limit   int     `json:"limit"`   // the budget for Used
	Enabled bool    `json:"enabled"` // whether the agent puts the file in its prompt
	Entries []Entry `json:"entries"`

	NeedsRepair bool `json:"needs_repair"` // Hermes misreads the file or cannot edit it, and [Store.Repair] cures that
	NeedsSplit  bool `json:"needs_split"`  // an entry looks like several, and [Store.Split] parts them

	Summary  string   `json:"summary,omitempty"` // in the result of an edit: what it did, as a sentence without its full stop
	Changed  bool     `json:"changed,omitempty"` // in the result of an edit: whether a file was written
	Warnings []string `json:"warnings,omitempty"`

	unsplit string
}

// Entry is one memory. Its text is its identity: no two in a file are equal.
type Entry struct {
	Text           string          `json:"text"`
	Chars          int             `json:"chars"`
	HiddenByHermes bool            `json:"hidden_by_hermes"`
	HiddenReason   string          `json:"hidden_reason"`
	Flagged        bool            `json:"flagged"` // the write guard would refuse it
	Findings       []store.Finding `json:"findings"`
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
	return join(f.Texts()) + "\n"
}

// UsedWith returns what Used would be once draft was saved in the place of the entry old, or as a
// new entry if old is "". It counts exactly as the write does, and is cheap enough for every key.
func (f File) UsedWith(old, draft string) int {
	return size(with(f.Texts(), old, stored(draft)))
}

// Fits reports whether an edit that leaves the file at used may be saved: it must be within the
// limit, or at least not grow the file.
func (f File) Fits(used int) bool { return fits(used, f.Used, f.Limit) }

func fits(used, before, limit int) bool { return used <= max(before, limit) }

// Chars returns the size that draft would have as an entry.
func Chars(draft string) int { return utf8.RuneCountInString(stored(draft)) }

// Percent returns how full a budget is, from 0 to 100, rounded as Hermes rounds it.
func Percent(used, limit int) int {
	if limit <= 0 {
		return 0
	}
	return min(100, int(float64(used)/float64(limit)*100))
}

// describe judges each entry of d, and says where Hermes will read the file differently.
func (d *document) describe() File {
	hermes := d.hermes()
	file := File{
		Target: d.target, Path: d.path, Used: size(d.entries), Limit: d.limit, Enabled: d.enabled,
		Entries:     make([]Entry, len(d.entries)),
		NeedsRepair: d.misreading(hermes) != "",
		Warnings:    d.warnings(hermes),
	}
	if i := slices.IndexFunc(d.entries, d.needsSplit); i >= 0 {
		file.NeedsSplit, file.unsplit = true, d.entries[i]
	}
	for i, text := range d.entries {
		findings, reason := store.Scan(text).Findings, hermes.hides(text)
		file.Entries[i] = Entry{
			Text: text, Chars: utf8.RuneCountInString(text),
			HiddenByHermes: reason != "", HiddenReason: reason,
			Flagged: len(findings) > 0, Findings: findings,
		}
	}
	return file
}
