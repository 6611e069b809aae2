package memory

import (
	"context"
	"slices"

	"cairn/store"
	"cairn/store/guard"
)

// Rewrite saves text, a whole file from an editor, which began as the [File.Text] of base. What has
// changed in the file since base was read is kept, and only new entries pass the guard. The errors are
// [store.Conflict] if both sides changed the same entry, [store.Blocked] and [store.OverBudget].
func (s *Store) Rewrite(ctx context.Context, base File, text string) (File, error) {
	text, err := store.DecodeInput("the new text", []byte(text))
	if err != nil {
		return File{}, err
	}
	original, mine := base.Texts(), Parse(text)
	if i := slices.IndexFunc(original, hasSeparator); i >= 0 {
		return File{}, store.Errorf(store.Unsupported, "%s has a line that holds only §, and would be cut in two", excerpt(original[i])).
			Hintf("edit the entries one at a time")
	}
	mine, typed := base.parseDrafts(mine)
	known := set(original)
	for i, entry := range mine {
		if known[entry] {
			continue
		}
		var err error
		if mine[i], err = s.admit(entry); err != nil {
			return File{}, within("entry "+excerpt(guard.Redact(entry)), err)
		}
	}
	return s.edit(ctx, base.Target, func(tx *store.Tx, d *document) error {
		d.ids.former = typed
		merged, contested := merge(original, Distinct(mine), d.entries)
		if len(contested) > 0 {
			return changedOutside(d.name, contested[0])
		}
		tx.Summary = tally(d.name, d.entries, merged)
		return d.save(tx, merged)
	})
}

// parseDrafts splits each new entry that is written in the file's own syntax. It also returns the parts with their types.
func (f File) parseDrafts(drafts []string) (texts []string, typed []Stored) {
	parser, ok := f.content.(DraftParser)
	if !ok {
		return drafts, nil
	}
	known := set(f.Texts())
	for _, draft := range drafts {
		if parts := parser.ParseDraft(draft); len(parts) > 0 && !known[draft] {
			texts, typed = append(texts, Texts(parts)...), append(typed, parts...)
		} else {
			texts = append(texts, draft)
		}
	}
	return texts, typed
}

// merge joins two lists that both began as base: it has the additions of both and the removals of
// both. contested lists the entries of base that the two replaced in different ways; merged then
// holds both replacements.
func merge(base, mine, theirs []string) (merged, contested []string) {
	for _, entry := range absent(absent(base, mine), theirs) {
		if !slices.Equal(successors(base, mine, entry), successors(base, theirs, entry)) {
			contested = append(contested, entry)
		}
	}
	reordered := !slices.Equal(absent(base, absent(base, mine)), absent(mine, absent(mine, base)))
	if reordered {
		return weave(base, mine, theirs), contested
	}
	return weave(base, theirs, mine), contested
}

// weave applies to lead what other did to base. Each new entry follows the one it follows in other.
func weave(base, lead, other []string) []string {
	woven, old := absent(lead, absent(base, other)), set(base)
	next := 0
	for _, entry := range other {
		if i := slices.Index(woven, entry); i >= 0 {
			next = i + 1
		} else if !old[entry] {
			woven = slices.Insert(woven, next, entry)
			next++
		}
	}
	return woven
}

// successors returns the new entries that stand in side where gone, an entry of base, stood.
func successors(base, side []string, gone string) []string {
	start := 0
	for _, earlier := range slices.Backward(base[:slices.Index(base, gone)]) {
		if i := slices.Index(side, earlier); i >= 0 {
			start = i + 1
			break
		}
	}
	end := start
	for end < len(side) && !slices.Contains(base, side[end]) {
		end++
	}
	return side[start:end]
}
