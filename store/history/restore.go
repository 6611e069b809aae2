package history

import (
	"context"
	"slices"

	"cairn/store"
	"cairn/store/memory"
)

// RestorePlan is what restoring a whole version would do to its file, as the timeline read it.
type RestorePlan struct {
	Returns []string // the entries that would come back
	Drops   []string // the newer entries that would be removed, which the user must confirm

	version Version
	base    memory.File
	note    memory.Note // base, if it is free text
}

// Plan returns what restoring v would do. It is [store.Unavailable] if the file could not be read, and
// [store.OverBudget] if the version no longer fits.
func (t Timeline) Plan(v Version) (RestorePlan, error) {
	if v.Time.IsZero() && v.TimeUnknown {
		return RestorePlan{}, store.Errorf(store.Unavailable, "what else %s held at version %s is not known", v.File, v.Name).
			Hintf("restore its entry alone")
	}
	base, ok := t.currentFile(v)
	if !ok {
		return RestorePlan{}, store.Errorf(store.Unavailable, "%s cannot be read, so it is not written either", v.File).
			Hintf("`cairn memory read --target %s` says why", v.Target)
	}
	if used := base.UsedBy(v.entries); v.note == nil && !base.Fits(used) {
		return RestorePlan{}, store.Errorf(store.OverBudget, "version %s holds %d %s; the limit of %s is %d",
			v.Name, used, base.Unit, v.File, base.Limit).
			Hintf("restore single entries of it, or raise the limit")
	}
	return RestorePlan{
		Returns: mapTexts(difference(v.entries, base.Texts()), t.Mask), Drops: mapTexts(difference(base.Texts(), v.entries), t.Mask),
		version: v, base: base, note: t.notes[v.File],
	}, nil
}

// Restore carries out r, as a change that can be undone. The errors are those of [memory.Store.Restore].
func (h *History) Restore(ctx context.Context, r RestorePlan) (memory.File, error) {
	if r.version.note != nil {
		return h.mem.RestoreNote(ctx, r.note, *r.version.note, r.version.Name)
	}
	if err := h.checkWhole(r.version.File, difference(r.version.entries, r.base.Texts())...); err != nil {
		return memory.File{}, err
	}
	return h.mem.WithDeleted().Restore(ctx, r.base, r.version.entries, r.version.text, r.version.Name)
}

// FindEntry returns the past entry that is text or holds it, and its version, among those that the
// versions added or removed; a single version also offers all that its file then held. One that is
// gone is preferred to one that is there. The errors are [store.NoMatch] and [store.Ambiguous].
func (t Timeline) FindEntry(text string, versions []Version) (Version, string, error) {
	var gone, all memory.File
	sources := map[string]Version{}
	for _, v := range versions {
		entries := slices.Concat(v.stored.removed, v.stored.added)
		if len(versions) == 1 {
			entries = append(entries, v.entries...)
		}
		for _, entry := range entries {
			if _, seen := sources[entry]; seen {
				continue
			}
			sources[entry], all.Entries = v, append(all.Entries, memory.Entry{Text: entry})
			if len(t.absent(v, []string{entry})) > 0 {
				gone.Entries = append(gone.Entries, memory.Entry{Text: entry})
			}
		}
	}
	entry, err := gone.Find(memory.Containing(text))
	if store.Is(err, store.NoMatch) {
		entry, err = all.Find(memory.Containing(text))
	}
	switch {
	case store.Is(err, store.NoMatch):
		err = store.Errorf(store.NoMatch, "no past entry holds %q", text).
			Hintf("quote words from one in the same case; `cairn memory history WORDS` looks in any case")
	case store.Is(err, store.Ambiguous):
		err = store.Errorf(store.Ambiguous, "several past entries hold %q", text).
			Hintf("quote more of one, or name its version; `cairn memory history WORDS` shows them")
	}
	return sources[entry], entry, err
}
