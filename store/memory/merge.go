package memory

import (
	"cmp"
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
	if base.Markdown() {
		return s.retype(ctx, base, text)
	}
	original, mine := base.Texts(), Parse(text)
	if i := slices.IndexFunc(original, hasSeparator); i >= 0 {
		return File{}, store.Errorf(store.Unsupported, "%s has a line that holds only §, and would be cut in two", excerpt(original[i])).
			Hintf("edit the entries one at a time")
	}
	mine, typed := base.parseDrafts(mine)
	if err := s.validateNew(mine, original); err != nil {
		return File{}, err
	}
	return s.edit(ctx, base.Target, func(tx *store.Tx, d *document) error {
		d.ids.former = typed
		merged, conflicts := merge(original, Distinct(mine), d.entries)
		if len(conflicts) > 0 {
			return changedOutside(d.name, conflicts[0])
		}
		tx.Summary = summarize(d.name, d.entries, merged)
		return d.save(tx, merged)
	})
}

// validateNew validates and cleans, in place, each of entries that is not in known.
func (s *Store) validateNew(entries, known []string) (err error) {
	for i, entry := range entries {
		if slices.Contains(known, entry) {
			continue
		}
		if entries[i], err = s.validate(entry); err != nil {
			return wrapAt("entry "+excerpt(guard.Redact(entry)), err)
		}
	}
	return nil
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
// both. conflicts lists the entries of base that the two replaced in different ways; merged then
// holds both replacements.
func merge(base, mine, theirs []string) (merged, conflicts []string) {
	for _, entry := range except(except(base, mine), theirs) {
		if !slices.Equal(replacements(base, mine, entry), replacements(base, theirs, entry)) {
			conflicts = append(conflicts, entry)
		}
	}
	reordered := !slices.Equal(except(base, except(base, mine)), except(mine, except(mine, base)))
	if reordered {
		return applyChanges(base, mine, theirs), conflicts
	}
	return applyChanges(base, theirs, mine), conflicts
}

// applyChanges applies the difference between base and other to lead. A new entry keeps its predecessor from other.
func applyChanges(base, lead, other []string) []string {
	merged, old := except(lead, except(base, other)), set(base)
	next := 0
	for _, entry := range other {
		if next < len(merged) && merged[next] == entry { // as most are, which saves a search for each
			next++
		} else if i := slices.Index(merged, entry); i >= 0 {
			next = i + 1
		} else if !old[entry] {
			merged = slices.Insert(merged, next, entry)
			next++
		}
	}
	return merged
}

// replacements returns the new entries that stand in side where gone, an entry of base, stood.
func replacements(base, side []string, gone string) []string {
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
	return cmp.Or(replacements(before, after, entry)...)
}

// MeterRewritten is [File.MeterWith] for a [Store.Rewrite] with the same base and text.
func (f File) MeterRewritten(base File, text string) (Meter, bool) {
	if f.Markdown() && base.Markdown() {
		data, _ := f.markdown().merged(base.markdown(), store.UnixLines(text))
		return f.markdown().checkLimits(data)
	}
	original, mine := base.Texts(), Parse(store.UnixLines(text))
	for i, entry := range mine {
		if !slices.Contains(original, entry) {
			mine[i] = cleanDraft(entry)
		}
	}
	merged, _ := merge(original, Distinct(mine), f.Texts())
	return f.meterAt(f.UsedBy(merged))
}

// Without returns f as if it had never held these entries. As the base of a [Store.Rewrite] it
// ends a conflict over them: what each side put in their place is kept.
func (f File) Without(texts []string) File {
	f.Entries = slices.DeleteFunc(slices.Clone(f.Entries), func(e Entry) bool { return slices.Contains(texts, e.Text) })
	return f
}
