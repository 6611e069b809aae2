package memory

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"cairn/store"
)

// errStale is the cause of the [store.Conflict] of a staged write whose entry has changed or gone.
var errStale = errors.New("the write is stale")

// Match picks one entry by its text, never by its position, which the agent may change at any time.
type Match struct {
	text   string
	exact  bool
	staged bool           // it is the entry that a staged write names
	loose  *regexp.Regexp // if set, it is tried when no entry holds text
}

// Containing matches the entry that is text, or else the only one that holds it, case for case.
// With [Rules.IgnoreCase] it matches in any case, and an entry's id matches too.
// An edit fails with [store.NoMatch] if none does, and [store.Ambiguous] if several do.
func Containing(text string) Match { return Match{text: Trim(store.UnixLines(text))} }

// Exactly matches an entry that was read earlier. An edit fails with [store.Conflict] if it has
// since changed or gone.
func Exactly(entry string) Match { return Match{text: entry, exact: true} }

// Find returns the text of the entry that m matches in f. The errors are those of the match.
func (f File) Find(m Match) (string, error) {
	return (&document{name: f.Name(), rules: f.rules, content: f.content}).find(m, f.Texts())
}

// find returns the one of entries, which are those of d so far, that m matches.
func (d *document) find(m Match, entries []string) (string, error) {
	holds, advice := strings.Contains, "quote words from one, in the same case"
	if d.rules.IgnoreCase && !m.exact {
		holds, advice = containsFold, "quote words from one, or its id"
		for _, entry := range d.content.Entries() {
			if entry.ID != "" && strings.EqualFold(entry.ID, m.text) && slices.Contains(entries, entry.Text) {
				return entry.Text, d.refuseSharedText(entry)
			}
		}
	}
	switch {
	case slices.Contains(entries, m.text):
		return m.text, nil
	case m.staged:
		// An accent may be stored as one character or as two, and the text is the same.
		if i := slices.IndexFunc(entries, func(entry string) bool { return norm.NFC.String(entry) == norm.NFC.String(m.text) }); i >= 0 {
			return entries[i], nil
		}
		return "", store.Errorf(store.Conflict, "%w: it was staged for %s, which %s no longer holds", errStale, excerpt(m.text), d.name).
			Hintf("reject it; no other entry is changed in its place")
	case m.exact:
		return "", changedOutside(d.name, m.text)
	case m.text == "":
		return "", store.Errorf(store.BadArguments, "no text was given to find the entry by").
			Hintf("quote a few words of it%s", listEntries("; the entries", entries))
	}
	found := slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return !holds(entry, m.text) })
	if len(found) == 0 && m.loose != nil {
		found = slices.DeleteFunc(slices.Clone(entries), func(entry string) bool { return !m.loose.MatchString(entry) })
	}
	if _, ok := d.content.(*markdown); ok && len(found) == 0 {
		if blocks := blocksOf(m.text); len(blocks) == 1 && blocks[0].kind == itemBlock { // quoted with its bullet or number
			return d.find(Containing(blocks[0].text), entries)
		}
	}
	switch {
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		return "", store.Errorf(store.Ambiguous, "%d entries of %s hold %s%s", len(found), d.name, excerpt(m.text), listEntries("", found)).
			Hintf("quote words that only one of them holds")
	case len(entries) == 0:
		return "", store.Errorf(store.NoMatch, "%s has no entries", d.name).Hintf("check the target and the profile")
	}
	return "", store.Errorf(store.NoMatch, "no entry of %s holds %s", d.name, excerpt(m.text)).
		Hintf("%s%s", advice, listEntries("; the entries", nearestFirst(entries, m.text)))
}

func containsFold(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

func changedOutside(name, entry string) error {
	return store.Errorf(store.Conflict, "%s was changed or removed in %s since it was read", excerpt(entry), name).
		Hintf("look at the file as it is now, then make the edit again")
}

// nearestFirst orders entries by how many words of text they hold, in any case.
func nearestFirst(entries []string, text string) []string {
	words := strings.Fields(strings.ToLower(text))
	held := make(map[string]int, len(entries))
	for _, entry := range entries {
		lower := strings.ToLower(entry)
		for _, word := range words {
			if strings.Contains(lower, word) {
				held[entry]++
			}
		}
	}
	return slices.SortedStableFunc(slices.Values(entries), func(a, b string) int { return held[b] - held[a] })
}

// listEntries names the first few entries after a label and a colon, or is "" if there are none.
func listEntries(label string, entries []string) string {
	const shown = 5
	if len(entries) == 0 {
		return ""
	}
	var names []string
	for _, entry := range entries[:min(shown, len(entries))] {
		names = append(names, excerpt(entry))
	}
	text := label + ": " + strings.Join(names, ", ")
	if more := len(entries) - shown; more > 0 {
		text += fmt.Sprintf(" and %d more", more)
	}
	return text
}
