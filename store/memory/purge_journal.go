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
	purgedInNote    = "[purged]"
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
		if targetOf(change) != "" {
			entries = slices.Concat(entries, allAt(change.Path, change.Before), allAt(change.Path, change.After))
		}
	}
	return t.holding(entries)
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
				*content, held, inNote = clean, true, inNote || noteTarget(*change) != ""
			}
		}
	}
	// A summary may also quote the text in words of its own, or a part of it.
	if quote := strings.Index(summary, "“"); quote >= 0 && (inNote || t.needle.In(summary[quote:])) {
		summary = summary[:quote] + purgedInSummary
	}
	record.Erased = record.Erased || held && !slices.ContainsFunc(record.Files, changesAnything)
	held, record.Summary = held || summary != record.Summary, summary
	return held
}

func changesAnything(c journal.Change) bool {
	if targetOf(c) != "" {
		return !slices.Equal(entriesAt(c.Path, c.Before), entriesAt(c.Path, c.After))
	}
	return c.Patch != nil || !c.Before.Equal(c.After)
}

// allAt is entriesAt, to which a file in the trash holds an entry too.
func allAt(path string, data []byte) []string {
	if folder, ok := formAt(path, data).(entryStore); ok {
		return folder.bodies()
	}
	return entriesAt(path, data)
}

// without returns the bytes of a file less the text. A memory file loses the entries that hold it, and
// a staged write goes whole. Any other file keeps the rest, since an undo may yet bring it back.
func (t Traces) without(path string, data []byte) []byte {
	switch file := (journal.Change{Path: path}); {
	case !t.needle.InFile(data):
		return data
	case isStaged(path):
		return nil
	case targetOf(file) != "":
		return t.withoutEntries(path, data)
	case noteTarget(file) != "":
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

func (t Traces) withoutEntries(path string, data []byte) []byte {
	entries := allAt(path, data)
	kept := absent(entries, t.holding(entries))
	if len(kept) == len(entries) {
		return data
	}
	switch file := formAt(path, data).(type) {
	case entryStore:
		return nil
	case classicFile:
		return []byte(file.encode(lineage{}, kept))
	case profileFile:
		return []byte(file.encode(lineage{}, kept))
	}
	if store.Decode(data).Encoding == store.InvalidUTF8 {
		kept = respelled(data, kept)
	}
	return append([]byte{}, join(kept)...)
}
