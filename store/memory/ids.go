package memory

import (
	"slices"
	"strings"
	"unicode"
)

// normalizeNew returns entries as they would be read back. Entries already in the file are left unchanged.
func normalizeNew(f Content, entries []string) []string {
	known, entries := set(Texts(f.Entries())), slices.Clone(entries)
	for i, entry := range entries {
		if !known[entry] {
			entries[i] = f.Normalize(entry)
		}
	}
	return Distinct(entries)
}

// idAssigner gives the new entries of an edit their ids and types.
type idAssigner struct {
	heirs  map[string]Stored // by the new text: the type to give it, and the text that it replaces, if any
	former []Stored          // entries that may be coming back, with the ids and types that they had
	kind   string            // the type of any other that replaces nothing
}

// assign gives entries the ids and types that they have in held, or inherit from it. An entry that the
// edit has said nothing of succeeds the one in whose place it stands; if more entries go than come,
// places prove nothing, and it succeeds the one that it resembles. Repeats in held stay repeated.
func (l idAssigner) assign(held []Stored, entries []string) []Stored {
	before, byText := Texts(held), map[string][]Stored{}
	for _, entry := range held {
		byText[entry.Text] = append(byText[entry.Text], entry)
	}
	gone := absent(before, entries)
	shrinks := len(gone) > len(absent(entries, before))
	labelled := make([]Stored, 0, len(entries))
	for _, text := range entries {
		if same, ok := byText[text]; ok {
			labelled = append(labelled, same...)
			continue
		}
		if i := slices.IndexFunc(l.former, func(e Stored) bool { return e.Text == text }); i >= 0 &&
			!slices.ContainsFunc(held, func(e Stored) bool { return e.ID == l.former[i].ID }) {
			labelled = append(labelled, l.former[i])
			continue
		}
		heir, told := l.heirs[text]
		entry := Stored{Text: text, Type: l.kind}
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
	return Distinct(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }))
}

// record notes that text, of the given type, takes the place of old, or of nothing if old is "".
func (l *idAssigner) record(old, text, kind string) {
	if l.heirs == nil {
		l.heirs = map[string]Stored{}
	}
	heir, ok := l.heirs[old]
	if !ok {
		heir = Stored{Text: old, Type: strings.ToLower(kind)}
	}
	if text != "" {
		l.heirs[text] = heir
	}
}
