package history

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/plur"
	"cairn/store/sessions"
	"cairn/store/sessions/index"
	"cairn/store/sessions/prune"
	"cairn/store/sessions/trash"
	"cairn/store/skillcopy"
	"cairn/store/transcript"
)

// Purge lists what purging a text removes, and the places that would still hold it.
type Purge struct {
	memory.Traces
	Engrams       []string              `json:"engrams"`  // by id; the text is overwritten in them
	Episodes      []string              `json:"episodes"` // likewise
	Trash         []trash.Session       `json:"trash"`    // deleted conversations, which are erased whole
	Conversations []sessions.Occurrence `json:"conversations"`
	Leftovers     bool                  `json:"leftovers"`    // state.db holds it outside every conversation; its unused space is cleared
	Origins       bool                  `json:"origins"`      // it is in what is kept of deleted conversations
	SkillCopies   bool                  `json:"skill_copies"` // it is in versions of skills that cairn keeps, which are dropped
	Index         bool                  `json:"index"`        // cairn's index of the transcripts holds it, and is made anew without it
	Warnings      []string              `json:"warnings,omitempty"`

	engrams *plur.Store // nil if there is none to search
	index   *index.Index
	indexed []string // the spellings that the index holds
}

// Removes reports whether there is anything for [History.Purge] to do.
func (p Purge) Removes() bool {
	return p.Traces.Removes() || len(p.Engrams)+len(p.Episodes)+len(p.Trash) > 0 || p.Leftovers || p.Origins || p.SkillCopies || p.Index
}

// Place is a kind of location that a purge changes, with the names of those that hold the text.
type Place struct {
	Kind  string
	Names []string
}

// Places lists what a purge changes, for a preview.
func (p Purge) Places() []Place {
	var trashed, journal, unused []string
	for _, s := range p.Trash {
		trashed = append(trashed, s.ID)
	}
	if p.Records > 0 {
		journal = []string{"the copies kept for undo"}
	}
	if p.Origins {
		journal = append(journal, "what is kept of deleted conversations")
	}
	if p.SkillCopies {
		journal = append(journal, "cairn's copies of skills")
	}
	if p.Index {
		journal = append(journal, "cairn's index of the conversations")
	}
	if p.Leftovers {
		unused = []string{"the unused space and search index of state.db"}
	}
	return slices.DeleteFunc([]Place{
		{"also spelled", p.OtherCases},
		{"in memory", p.Entries},
		{"in history", p.Past},
		{"overwritten in", slices.Concat(p.Notes, p.Engrams, p.Episodes, journal, unused)},
		{"file deleted", p.Own},
		{"erased from the trash", trashed},
	}, func(place Place) bool { return len(place.Names) == 0 })
}

// PlanPurge finds text, in any case, wherever it has been left, and writes nothing. It is
// [store.NoMatch] if text is nowhere, or fails as [memory.Store.Trace] does.
func (h *History) PlanPurge(ctx context.Context, text string) (Purge, error) {
	rec, err := h.read(ctx, allPrompts)
	if err != nil {
		return Purge{}, err
	}
	p := Purge{Engrams: []string{}, Episodes: []string{}, Trash: []trash.Session{}, Conversations: []sessions.Occurrence{}}
	if p.Traces, err = h.mem.Trace(text, rec.texts()); err != nil {
		return p, err
	}
	if len(rec.kept) > 0 { // the file can be read, so only the text goes from it
		p.Own = difference(p.Own, []string{h.mem.Home().Own(keptName)})
		p.Origins = eraseText(rec.kept, p.Needle())
	}
	if copies, err := skillcopy.Read(h.mem.Home()); err == nil { // likewise
		p.Own = difference(p.Own, []string{h.mem.Home().Own(skillcopy.Name)})
		p.SkillCopies = copies.Forget(p.Needle())
	}
	p.Warnings = p.Unread
	warn := func(what string, err error) {
		if err != nil {
			p.Warnings = append(p.Warnings, what+" could not be searched, and may hold the text: "+err.Error())
		}
	}
	if parser, ok := h.mem.Home().Agent.(transcript.Agent); ok {
		warn("conversations", p.searchTranscripts(ctx, h.mem.Home(), parser))
	} else {
		warn("conversations", cmp.Or(rec.unread, p.searchStore(ctx, h.db)))
		p.Trash, err = trash.Containing(ctx, h.db, p.Text)
		warn("the trash", err)
	}
	warn("engrams", p.searchEngrams(ctx, h.mem.Home()))
	if !p.Removes() && len(p.Conversations)+len(p.Kept)+len(p.Warnings) == 0 {
		return p, store.Errorf(store.NoMatch, "the text is not in memory, its history, the engrams, the trash or any conversation").
			Hintf("check its spelling")
	}
	return p, ctx.Err()
}

func (p *Purge) searchStore(ctx context.Context, db *sessions.DB) (err error) {
	if p.Conversations, err = db.Containing(ctx, p.Text); err == nil && len(p.Conversations) == 0 {
		p.Leftovers, err = db.ContainsLeftovers(ctx, p.Text)
	}
	return err
}

func (p *Purge) searchEngrams(ctx context.Context, home store.Home) (err error) {
	if p.engrams, err = plur.Locate(home, ""); err != nil {
		return err
	}
	found, err := p.engrams.Holding(ctx, p.Text)
	p.Engrams, p.Episodes, p.Kept = found.Engrams, found.Episodes, append(p.Kept, found.Kept...)
	return err
}

// Purge carries out a plan, for good. A place that fails does not stop the others, and the purge can be
// run again. The errors are those of [memory.Store.Purge] and [plur.Store.Purge].
func (h *History) Purge(ctx context.Context, p Purge) (err error) {
	if p.engrams != nil {
		// Engrams go first: their store drops the journal's copies of them whole.
		_, err = p.engrams.Purge(ctx, p.Text)
	}
	if len(p.Trash) > 0 {
		erased, failed := trash.EraseContaining(ctx, h.db, p.Text)
		var ids []string
		for _, s := range erased {
			ids = append(ids, s.ID)
		}
		err = errors.Join(err, failed, h.forgetWords(ctx, ids))
	}
	if p.Origins {
		err = errors.Join(err, updateKept(ctx, h.mem.Home(), func(kept []*write) []*write {
			eraseText(kept, p.Needle())
			return kept
		}))
	}
	if p.SkillCopies {
		err = errors.Join(err, skillcopy.Update(ctx, h.mem.Home(), func(copies *skillcopy.Copies) error {
			copies.Forget(p.Needle())
			return nil
		}))
	}
	if p.Index {
		h.db.Disconnect()
		err = errors.Join(err, p.index.Purge(ctx, p.indexed))
		h.db.MarkStale()
	}
	if p.Leftovers {
		err = errors.Join(err, prune.EraseLeftovers(ctx, h.db))
	}
	return errors.Join(h.mem.Purge(ctx, p.Traces), err)
}

// texts returns each distinct text that a timeline could show.
func (rec records) texts() []string {
	seen := map[string]bool{}
	for key := range rec.states {
		seen[key.text] = true
	}
	for _, w := range rec.writes {
		for _, s := range w.Steps {
			seen[s.Quote] = true
		}
	}
	return slices.DeleteFunc(slices.Collect(maps.Keys(seen)), rec.purged)
}
