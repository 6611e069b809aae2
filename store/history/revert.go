package history

import (
	"context"
	"strings"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
)

// Revert takes back v alone, and keeps what has changed since. It is [store.Unavailable] if what v replaced is not on record; the
// other errors are those of [memory.Store.Revert].
func (h *History) Revert(ctx context.Context, v Version) (memory.File, error) {
	switch {
	case v.note != nil:
		return h.mem.RevertNote(ctx, *v.note)
	case len(v.Fragments) > 0:
		return memory.File{}, store.Errorf(store.Unavailable, "the whole of what %s lost is not on record, only %q", v.File, v.Fragments[0]).
			Hintf("correct the entry by hand")
	case v.WholeFile:
		return memory.File{}, store.Errorf(store.Unavailable, "this call wrote all of %s, and what that held before is not on record", v.File).
			Hintf("remove the entries that you do not want, one by one")
	}
	if err := h.checkWhole(v.File, v.stored.removed...); err != nil {
		return memory.File{}, err
	}
	change := memory.Change{Added: v.stored.added, Removed: v.stored.removed, Before: v.before}
	if v.texts != nil && Masks(v.texts.Old) == 0 {
		change.Texts = v.texts
	}
	return h.mem.WithDeleted().Revert(ctx, v.Target, change)
}

// Masks counts the places at which a text from the index has lost a secret, or words that were purged.
func Masks(text string) int {
	return strings.Count(text, guard.Mask) + strings.Count(text, store.Purged)
}

// checkWhole refuses to bring back an entry that is known only from the index, with a mask in it.
func (h *History) checkWhole(file string, entries ...string) error {
	if h.db.Indexed() && Masks(strings.Join(entries, "\n")) > 0 {
		return ErrMasked(file)
	}
	return nil
}

// ErrMasked is the refusal to write a masked text back into a file.
func ErrMasked(file string) error {
	return store.Errorf(store.Unavailable, "what %s lost held a secret, which cairn's index does not keep, so nothing was written", file).
		Hintf("write it again by hand")
}
