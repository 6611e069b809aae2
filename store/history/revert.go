package history

import (
	"context"

	"cairn/store"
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
	default:
		return h.mem.Revert(ctx, v.Target, v.stored.added, v.stored.removed, v.before)
	}
}
