package memory

import (
	"cmp"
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
	replaces map[string]Stored // by the new text: the type to give it, and the text that it replaces, if any
	former   []Stored          // entries that may be coming back, with the ids and types that they had
	kind     string            // the type of any other that replaces nothing
	details  Details           // for each entry in replaces
	repeated []string          // the texts whose needless copies go
}

// assign gives entries their ids and types. An unchanged entry keeps its own. A new one inherits those of the entry that
// it replaces: the one that the edit named, or else the one that stood in its position. If the edit shrinks the list,
// positions are unreliable, so the most similar removed entry is used instead. Duplicates in current are kept.
func (l idAssigner) assign(current []Stored, entries []string) []Stored {
	before, byText := Texts(current), map[string][]Stored{}
	for _, entry := range current {
		byText[entry.Text] = append(byText[entry.Text], entry)
	}
	gone := except(before, entries)
	shrinks := len(gone) > len(except(entries, before))
	assigned := make([]Stored, 0, len(entries))
	for _, text := range entries {
		if same, ok := byText[text]; ok {
			assigned = append(assigned, same...)
			continue
		}
		if i := slices.IndexFunc(l.former, func(e Stored) bool { return e.Text == text }); i >= 0 &&
			(l.former[i].block != nil || !slices.ContainsFunc(current, func(e Stored) bool { return e.ID == l.former[i].ID })) {
			assigned = append(assigned, l.former[i])
			continue
		}
		replaced, recorded := l.replaces[text]
		entry := Stored{Text: text, Type: cmp.Or(replaced.Type, l.kind)}
		i := slices.IndexFunc(gone, func(old string) bool {
			return old == replaced.Text || !recorded && slices.Contains(replacements(before, entries, old), text)
		})
		if !recorded && shrinks {
			i = mostSimilar(gone, text)
		}
		if i >= 0 {
			old := byText[gone[i]][0]
			entry.ID, entry.Type, entry.block = old.ID, old.Type, old.block
			gone = slices.Delete(gone, i, i+1)
		}
		assigned = append(assigned, entry)
	}
	for i, entry := range assigned {
		if _, written := l.replaces[entry.Text]; written {
			assigned[i].Details = l.details
		}
	}
	return assigned
}

// mostSimilar returns the index of the entry that shares the most words with text, or -1 if none shares
// half of those of the shorter.
func mostSimilar(entries []string, text string) int {
	mine, best, most := words(text), -1, 0
	for i, entry := range entries {
		theirs := words(entry)
		if shared := len(mine) - len(except(mine, theirs)); shared > most && 2*shared >= min(len(mine), len(theirs)) {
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
	if l.replaces == nil {
		l.replaces = map[string]Stored{}
	}
	replaced, ok := l.replaces[old]
	if !ok {
		replaced = Stored{Text: old, Type: strings.ToLower(kind)}
	}
	if text != "" {
		l.replaces[text] = replaced
	}
}
