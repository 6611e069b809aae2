package memory

import (
	"slices"

	"cairn/store"
)

// Follow returns what has become of an entry of f in a later reading of the same file: the entry
// itself, the new one that stands in its place, or "" if it has gone.
func (f File) Follow(entry string, later File) string {
	before, after := f.Texts(), later.Texts()
	switch {
	case slices.Contains(after, entry):
		return entry
	case !slices.Contains(before, entry):
		return ""
	}
	if heirs := successors(before, after, entry); len(heirs) > 0 {
		return heirs[0]
	}
	return ""
}

// UsedRewritten returns what Used would be after [Store.Rewrite] with the same base and text.
func (f File) UsedRewritten(base File, text string) int {
	original, mine := base.Texts(), Parse(store.UnixLines(text))
	for i, entry := range mine {
		if !slices.Contains(original, entry) {
			mine[i] = stored(entry)
		}
	}
	merged, _ := merge(original, Distinct(mine), f.Texts())
	return f.UsedBy(merged)
}

// Without returns f as if it had never held these entries. As the base of a [Store.Rewrite] it
// ends a conflict over them: what each side put in their place is kept.
func (f File) Without(texts []string) File {
	f.Entries = slices.DeleteFunc(slices.Clone(f.Entries), func(e Entry) bool { return slices.Contains(texts, e.Text) })
	return f
}
