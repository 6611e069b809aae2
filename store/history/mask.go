package history

import (
	"slices"
	"strings"

	"cairn/store/guard"
	"cairn/store/memory"
)

// storedTexts are the texts of a [Version] with their secrets, from which it is restored.
type storedTexts struct{ added, removed, fragments []string }

// Mask returns an entry as history shows it, without its secrets.
func (t Timeline) Mask(entry string) string { return t.secrets.Mask(entry) }

// Unmask returns the stored words that text quotes from what v shows, or else text.
func (t Timeline) Unmask(v Version, text string) string {
	for _, entry := range slices.Concat(v.stored.added, v.stored.removed, v.stored.fragments) {
		if strings.Contains(text, guard.Mask) && strings.Contains(t.Mask(entry), text) {
			if words, err := t.secrets.Unmask(entry, text); err == nil {
				return words
			}
		}
	}
	return text
}

// mask hides the secrets in what v shows. Most entries are in many versions, so each is searched once.
func (t *Timeline) mask(v *Version) {
	v.stored = storedTexts{v.Added, v.Removed, v.Fragments}
	for _, entry := range slices.Concat(v.Added, v.Removed, v.Fragments, v.entries) {
		if _, known := t.masked[entry]; !known {
			t.masked[entry] = t.Mask(entry)
		}
		if t.masked[entry] != entry {
			v.Summary = memory.Requote(v.Summary, entry, t.masked[entry])
		}
	}
	v.Summary = t.Mask(v.Summary)
	for _, texts := range []*[]string{&v.Added, &v.Removed, &v.Fragments} {
		*texts = mapTexts(*texts, func(entry string) string { return t.masked[entry] })
	}
}

// mask hides the secrets in all that a shows.
func (a *Answer) mask(secrets *guard.Secrets) {
	a.stored, a.Entry = a.Entry, secrets.Mask(a.Entry)
	for _, origins := range [][]Origin{a.Origins, a.Edits, a.Versions} {
		for i := range origins {
			o := &origins[i]
			for _, text := range []*string{&o.Title, &o.Text, &o.Replaced, &o.Said} {
				*text = secrets.Mask(*text)
			}
			o.Name = secrets.MaskExcerpt(o.Name)
		}
	}
}

// Stored returns the entry as its file has it, with any secret.
func (a Answer) Stored() string { return a.stored }

func mapTexts(texts []string, change func(string) string) []string {
	changed := make([]string, len(texts))
	for i, text := range texts {
		changed[i] = change(text)
	}
	return changed
}
