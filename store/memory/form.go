package memory

import (
	"slices"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/internal/sero"
)

// form is one reading of a target, in the way that its agent keeps it. It never changes.
type form interface {
	// held returns the entries, repeats included, with their ids and types if they have any.
	held() []sero.Entry
	// shape returns a new entry as it would be read back.
	shape(text string) string
	// count returns what the target would cost against its limit if it held entries.
	count(entries []string) int
	// stage makes d, which this is the form of, hold entries.
	stage(tx *store.Tx, d *document, entries []string) error
}

// hermesFile is a file of entries between § lines.
type hermesFile string

func (f hermesFile) held() []sero.Entry {
	var entries []sero.Entry
	for _, text := range parse(string(f)) {
		entries = append(entries, sero.Entry{Text: text})
	}
	return entries
}

func (hermesFile) shape(text string) string { return text }

func (hermesFile) count(entries []string) int { return size(entries) }

func (hermesFile) stage(tx *store.Tx, d *document, entries []string) error {
	if d.text.Encoding != store.InvalidUTF8 {
		return d.convert(tx, entries)
	}
	// Untouched entries keep their bytes.
	return d.putChecked(tx, join(respelled(d.data, entries)), entries)
}

// formAt reads one file, whose path from the home says what kind it is.
func formAt(path string, data []byte) form {
	switch {
	case path == sero.MemoryPath:
		return newClassicFile(store.Decode(data).Text)
	case path == sero.UserPath:
		return newProfileFile(store.Decode(data).Text)
	case inEntryStore(path):
		return newEntryStore(map[string][]byte{path: data})
	default:
		return hermesFile(decodeHermes(data))
	}
}

func entriesAt(path string, data []byte) []string { return texts(formAt(path, data).held()) }

func texts(entries []sero.Entry) []string {
	all := make([]string, len(entries))
	for i, entry := range entries {
		all[i] = entry.Text
	}
	return distinct(all)
}

// shaped returns entries as they would be read back. Those that f holds are so already.
func shaped(f form, entries []string) []string {
	known, entries := set(texts(f.held())), slices.Clone(entries)
	for i, entry := range entries {
		if !known[entry] {
			entries[i] = f.shape(entry)
		}
	}
	return distinct(entries)
}

// lineage is what an edit knows of its new entries beyond their text.
type lineage struct {
	heirs  map[string]sero.Entry // by the new text: the type to give it, and the text that it replaces, if any
	former []sero.Entry          // entries that may be coming back, with the ids and types that they had
	kind   string                // the type of any other that replaces nothing
}

// label gives entries the ids and types that they have in held, or inherit from it. An entry that the
// edit has said nothing of succeeds the one in whose place it stands; if more entries go than come,
// places prove nothing, and it succeeds the one that it resembles. Repeats in held stay repeated.
func (l lineage) label(held []sero.Entry, entries []string) []sero.Entry {
	before, byText := texts(held), map[string][]sero.Entry{}
	for _, entry := range held {
		byText[entry.Text] = append(byText[entry.Text], entry)
	}
	gone := absent(before, entries)
	shrinks := len(gone) > len(absent(entries, before))
	labelled := make([]sero.Entry, 0, len(entries))
	for _, text := range entries {
		if same, ok := byText[text]; ok {
			labelled = append(labelled, same...)
			continue
		}
		if i := slices.IndexFunc(l.former, func(e sero.Entry) bool { return e.Text == text }); i >= 0 &&
			!slices.ContainsFunc(held, func(e sero.Entry) bool { return e.ID == l.former[i].ID }) {
			labelled = append(labelled, l.former[i])
			continue
		}
		heir, told := l.heirs[text]
		entry := sero.Entry{Text: text, Type: l.kind}
		if heir.Type != "" {
			entry.Type = heir.Type
		}
		i := slices.IndexFunc(gone, func(old string) bool {
			return old == heir.Text || !told && slices.Contains(successors(before, entries, old), text)
		})
		if !told && shrinks {
			i = resembling(gone, text)
		}
		if i >= 0 {
			entry.ID, entry.Type = byText[gone[i]][0].ID, byText[gone[i]][0].Type
			gone = slices.Delete(gone, i, i+1)
		}
		labelled = append(labelled, entry)
	}
	return labelled
}

// resembling returns the index of the entry that shares the most words with text, or -1 if none shares
// half of those of the shorter.
func resembling(entries []string, text string) int {
	mine, best, most := words(text), -1, 0
	for i, entry := range entries {
		theirs := words(entry)
		if shared := len(mine) - len(absent(mine, theirs)); shared > most && 2*shared >= min(len(mine), len(theirs)) {
			best, most = i, shared
		}
	}
	return best
}

// words returns the distinct words of text, in lower case.
func words(text string) []string {
	return distinct(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

// record notes that text, of the given type, takes the place of old, or of nothing if old is "".
func (l *lineage) record(old, text, kind string) {
	if l.heirs == nil {
		l.heirs = map[string]sero.Entry{}
	}
	heir, ok := l.heirs[old]
	if !ok {
		heir = sero.Entry{Text: old, Type: strings.ToLower(kind)}
	}
	if text != "" {
		l.heirs[text] = heir
	}
}
