package origin

import (
	"context"
	"maps"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// Restoration is what restoring a whole version would do to its file as the timeline found it.
type Restoration struct {
	Returns []string // the entries that would come back
	Drops   []string // and the newer ones that would go, to which the person must agree

	version Version
	base    memory.File
	note    memory.Note // base, if it is free text
}

// Plan returns the restoration of v. It is [store.Unavailable] if its file could not be read, and
// [store.OverBudget] if the version no longer fits.
func (t Timeline) Plan(v Version) (Restoration, error) {
	base, ok := t.present(v)
	if !ok {
		return Restoration{}, store.Errorf(store.Unavailable, "%s cannot be read, so it is not written either", v.File).
			Hintf("`cairn memory read --target %s` says why", v.Target)
	}
	if used := base.UsedBy(v.entries); v.note == nil && !base.Fits(used) {
		return Restoration{}, store.Errorf(store.OverBudget, "version %s holds %d characters; the limit of %s is %d", v.Name, used, v.File, base.Limit).
			Hintf("restore single entries of it, or raise the limit")
	}
	return Restoration{
		Returns: mapTexts(lacking(v.entries, base.Texts()), t.Mask), Drops: mapTexts(lacking(base.Texts(), v.entries), t.Mask),
		version: v, base: base, note: t.notes[v.File],
	}, nil
}

// Restore carries out r, as a change that can be undone. The errors are those of [memory.Store.Restore].
func (h *History) Restore(ctx context.Context, r Restoration) (memory.File, error) {
	if r.version.note != nil {
		return h.mem.RestoreNote(ctx, r.note, *r.version.note, r.version.Name)
	}
	return h.mem.Restore(ctx, r.base, r.version.entries, r.version.Name)
}

// Entry is [Timeline.FindEntry] for a caller that needs only the entry's target.
func (t Timeline) Entry(text string, versions []Version) (memory.Target, string, error) {
	v, entry, err := t.FindEntry(text, versions)
	return v.Target, entry, err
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
		err = store.Errorf(store.NoMatch, "no past entry holds %q", text).Hintf("quote words from one in the same case; `cairn memory history WORDS` looks in any case")
	case store.Is(err, store.Ambiguous):
		err = store.Errorf(store.Ambiguous, "several past entries hold %q", text).Hintf("quote more of one, or name its version; `cairn memory history WORDS` shows them")
	}
	return sources[entry], entry, err
}

// Purge is what purging a text removes, and what goes on holding it.
type Purge struct {
	memory.Traces
	Conversations []sessions.Holder `json:"conversations"`
	Warnings      []string          `json:"warnings,omitempty"`
}

// Removes reports whether there is anything for [memory.Store.Purge] to do.
func (p Purge) Removes() bool { return len(p.Entries)+len(p.Past)+len(p.Own) > 0 }

// PlanPurge finds text wherever memory has left it, and writes nothing. Pass the Traces to
// [memory.Store.Purge]. It is [store.NoMatch] if text is nowhere, or fails as [memory.Store.Trace] does.
func (h *History) PlanPurge(ctx context.Context, text string) (Purge, error) {
	purged, err := h.mem.Purged()
	if err != nil {
		return Purge{}, err
	}
	events, unread := conversationEvents(ctx, h.db)
	p := Purge{Conversations: []sessions.Holder{}}
	if p.Traces, err = h.mem.Trace(text, slices.DeleteFunc(recalled(events), purged)); err != nil {
		return p, err
	}
	if unread == nil {
		p.Conversations, unread = h.db.Holding(ctx, p.Text)
	}
	if unread != nil {
		p.Warnings = []string{"conversations could not be searched, and may hold the text: " + unread.Error()}
	}
	if !p.Removes() && len(p.Conversations)+len(p.Kept)+len(p.Warnings) == 0 {
		missing := store.Errorf(store.NoMatch, "the text is not in memory, its history or any conversation")
		if len(p.OtherCases) > 0 {
			return p, missing.Hintf("a purge matches case for case, and it is there as %s", quoted(p.OtherCases))
		}
		return p, missing.Hintf("check its spelling and case")
	}
	if len(p.OtherCases) > 0 {
		p.Warnings = append(p.Warnings, "the text is also there as "+quoted(p.OtherCases)+", which this purge leaves: it matches case for case")
	}
	return p, ctx.Err()
}

func quoted(texts []string) string { return "“" + strings.Join(texts, "”, “") + "”" }

// recalled returns every text that events could bring into a timeline, once.
func recalled(events []event) []string {
	seen := map[string]bool{}
	for _, e := range events {
		texts := slices.Clip(e.entries)
		for _, s := range e.steps {
			texts = append(append(texts, s.old), entriesIn(s.text)...)
		}
		for _, text := range texts {
			seen[text] = true
		}
	}
	return slices.Collect(maps.Keys(seen))
}
