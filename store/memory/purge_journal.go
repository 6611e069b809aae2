package memory

import (
	"os"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/internal/journal"
)

// What a purge leaves in the place of the text.
const (
	purgedInSummary = "a purged entry"
	purgedInNote    = store.Purged
	purgedInFile    = "PURGED" // a bare word, so that YAML, JSON and scripts still parse
)

// journals returns the readable records of every journal in the home, by its scope and then by their paths.
func (s *Store) journals() (map[string]map[string]store.Record, error) {
	folders, err := os.ReadDir(s.home.Own("journal"))
	if err := unlessGone(err); err != nil {
		return nil, err
	}
	all := map[string]map[string]store.Record{}
	for _, folder := range folders {
		if folder.IsDir() {
			if all[folder.Name()], err = journal.Dir(s.home.Own("journal", folder.Name())).All(); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// entriesIn returns the entries of a record's memory files, before and after, that hold the text.
func (t Traces) entriesIn(record store.Record) (entries []string) {
	for _, change := range record.Files {
		if spec, ok := t.specs.owner(change.Path); ok {
			entries = slices.Concat(entries, withTrash(spec.parse(change.Path, change.Before)), withTrash(spec.parse(change.Path, change.After)))
		}
	}
	return t.containing(entries)
}

// scrub takes the text out of a record, and reports whether it held any.
func (t Traces) scrub(record *store.Record) (held bool) {
	summary, inNote := record.Summary, false
	for _, entry := range t.entriesIn(*record) {
		summary = strings.NewReplacer(excerpt(entry), purgedInSummary, excerpt(t.mask(entry)), purgedInSummary).Replace(summary)
	}
	for i := range record.Files {
		change := &record.Files[i]
		for _, content := range change.Contents() {
			if clean := t.without(change.Path, *content); !content.Equal(clean) {
				*content, held, inNote = clean, true, inNote || t.rules.noteAt(change.Path) != ""
			}
		}
	}
	// A summary may also quote the text in words of its own, or a part of it.
	if quote := strings.Index(summary, "“"); quote >= 0 && (inNote || t.needle.In(summary[quote:])) {
		summary = summary[:quote] + purgedInSummary
	}
	record.Erased = record.Erased || held && !slices.ContainsFunc(record.Files, t.changesAnything)
	held, record.Summary = held || summary != record.Summary, summary
	return held
}

// without returns the bytes of a file less the text. A memory file loses the entries that hold it, and
// a staged write goes whole. Any other file keeps the rest, since an undo may yet bring it back.
func (t Traces) without(path string, data []byte) []byte {
	switch spec, isMemory := t.specs.owner(path); {
	case !t.needle.InFile(data):
		return data
	case isStaged(path):
		return nil
	case isMemory:
		return t.withoutEntries(spec, path, data)
	case t.rules.noteAt(path) != "":
		return t.overwrite(data, purgedInNote)
	default:
		return t.overwrite(data, purgedInFile)
	}
}

// overwrite puts mark in the place of the text. The file is converted to UTF-8 only if its encoding hides the text.
func (t Traces) overwrite(data []byte, mark string) []byte {
	if data = t.needle.ReplaceAllLiteral(data, []byte(mark)); t.needle.InFile(data) {
		return []byte(t.needle.ReplaceAllLiteralString(store.Decode(data).Text, mark))
	}
	return data
}

func (t Traces) withoutEntries(spec Spec, path string, data []byte) []byte {
	content := spec.parse(path, data)
	switch {
	case len(t.containing(withTrash(content))) == 0:
		return data
	case spec.ownsEntryFile(path):
		return nil
	}
	return content.Encode(slices.DeleteFunc(slices.Clone(content.Entries()), func(e Stored) bool { return t.needle.In(e.Text) }))[0].Data
}

func (t Traces) changesAnything(c journal.Change) bool {
	if spec, ok := t.specs.owner(c.Path); ok {
		return !slices.Equal(spec.texts(c.Path, c.Before), spec.texts(c.Path, c.After))
	}
	return c.Patch != nil || !c.Before.Equal(c.After)
}

// withTrash returns the texts of the entries, the removed ones too.
func withTrash(content Content) []string {
	if trasher, ok := content.(Trasher); ok {
		return Texts(slices.Concat(content.Entries(), trasher.Trash()))
	}
	return Texts(content.Entries())
}
