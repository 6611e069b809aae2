package memory

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/internal/sero"
)

// File is a memory file at one moment, as its author meant it.
type File struct {
	Target    Target  `json:"target"`
	Path      string  `json:"path"`
	Used      int     `json:"used"`                // as the agent counts
	Limit     int     `json:"limit"`               // the budget for Used
	Unlimited bool    `json:"unlimited,omitempty"` // there is no budget, and Limit is 0
	Enabled   bool    `json:"enabled"`             // whether the agent puts the file in its prompt
	Entries   []Entry `json:"entries"`

	NeedsRepair bool `json:"needs_repair"` // Hermes misreads the file or cannot edit it, and [Store.Repair] cures that
	NeedsSplit  bool `json:"needs_split"`  // an entry looks like several, and [Store.Split] parts them

	Summary  string   `json:"summary,omitempty"` // in the result of an edit: what it did, as a sentence without its full stop
	Changed  bool     `json:"changed,omitempty"` // in the result of an edit: whether a file was written
	Warnings []string `json:"warnings,omitempty"`

	// DroppedSecret says that the edit took out a secret, which the journal keeps until it is purged.
	DroppedSecret bool `json:"-"`

	unsplit string
	name    string
	form    form
}

// Entry is one memory. Its text is its identity: no two in a file are equal.
type Entry struct {
	ID             string          `json:"id,omitempty"`       // in Sero's memory
	Type           string          `json:"type,omitempty"`     // likewise
	Delivery       string          `json:"delivery,omitempty"` // in Sero's entry store: pinned, on-match or unsorted
	Text           string          `json:"text"`
	Chars          int             `json:"chars"`
	HiddenByHermes bool            `json:"hidden_by_hermes"`
	HiddenReason   string          `json:"hidden_reason"`
	Flagged        bool            `json:"flagged"` // the write guard would refuse it
	Findings       []guard.Finding `json:"findings"`
}

// Name returns what to call the file: its name, or that of the entry store which has taken its place.
func (f File) Name() string { return cmp.Or(f.name, f.Target.Name()) }

// Sero reports whether the file is Sero's, so that what Hermes would make of it does not matter.
func (f File) Sero() bool {
	_, hermes := f.keptAs().(hermesFile)
	return !hermes
}

func (f File) keptAs() form {
	if f.form == nil {
		return hermesFile("")
	}
	return f.form
}

// UsedBy returns what Used would be if the file held entries.
func (f File) UsedBy(entries []string) int {
	if !f.Sero() {
		return size(entries)
	}
	return f.form.count(shaped(f.form, entries))
}

// Chars returns the size that draft would have as an entry of this file.
func (f File) Chars(draft string) int {
	if !f.Sero() {
		return Chars(draft)
	}
	return sero.Len(f.form.shape(stored(draft)))
}

// Percent returns what share of the limit used is, as the file's agent shows it.
func (f File) Percent(used int) int {
	if !f.Sero() || f.Unlimited {
		return Percent(used, f.Limit)
	}
	return sero.Percent(used, f.Limit)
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
	return f.UsedBy(with(f.Texts(), old, stored(draft)))
}

// Fits reports whether an edit that leaves the file at used may be saved: it must be within the
// limit, or at least not grow the file.
func (f File) Fits(used int) bool { return f.Unlimited || fits(used, f.Used, f.Limit) }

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
	file := File{
		Target: d.target, Path: d.path, Used: d.used(d.entries), Limit: d.limit, Unlimited: d.unlimited, Enabled: d.enabled,
		Entries: make([]Entry, len(d.entries)), name: d.name, form: d.form,
	}
	for i, text := range d.entries {
		findings := guard.Scan(text).Findings
		file.Entries[i] = Entry{Text: text, Chars: utf8.RuneCountInString(text), Flagged: len(findings) > 0, Findings: findings}
	}
	if d.sero {
		d.describeForSero(&file)
		return file
	}
	hermes := d.hermes()
	file.NeedsRepair, file.Warnings = d.misreading(hermes) != "" && d.text.Encoding != store.InvalidUTF8, d.warnings(hermes)
	if i := slices.IndexFunc(d.entries, d.needsSplit); i >= 0 {
		file.NeedsSplit, file.unsplit = true, d.entries[i]
	}
	for i, text := range d.entries {
		reason := hermes.hides(text)
		file.Entries[i].HiddenByHermes, file.Entries[i].HiddenReason = reason != "", reason
	}
	return file
}

func (d *document) describeForSero(file *File) {
	file.Warnings = d.seroWarnings()
	held := d.form.held()
	folder, _ := d.form.(entryStore)
	first := make(map[string]int, len(held))
	for at, entry := range slices.Backward(held) {
		first[entry.Text] = at
	}
	for i, text := range d.entries {
		entry, at := &file.Entries[i], first[text]
		entry.ID, entry.Type, entry.Chars = held[at].ID, held[at].Type, sero.Len(text)
		if at < len(folder.live) {
			entry.Delivery = folder.live[at].delivery()
		}
	}
}
