package history

import (
	"cmp"
	"context"
	"math"
	"strings"

	"cairn/store"
	"cairn/store/memory"
)

// How many of the latest stored prompts to read. They dominate the cost in a large store.
const (
	recentPrompts = 200
	allPrompts    = math.MaxInt
)

// records is all the evidence of changes to memory, replayed.
type records struct {
	*replayer
	writes    []*write // of stored and of deleted conversations
	kept      []*write // all that [keptFile] holds
	revisions []memory.Revision
	specs     []memory.Spec
	current   map[memory.Target][]string // the entries of each file now
	stamped   map[memory.Target]bool     // the files in which the agent notes a source
	purged    func(text string) bool

	warnings []string // for the records of the journal that cannot be read
	unread   error    // why conversations, or what is kept of deleted ones, are missing
}

// read replays the evidence, with the given number of prompts. On an error, which is that of [memory.Store.Revisions] or
// [memory.Store.Purged], the result still holds the rest.
func (h *History) read(ctx context.Context, prompts int) (rec records, err error) {
	rec.revisions, rec.warnings, err = h.mem.Revisions()
	rec.current = map[memory.Target][]string{}
	for _, r := range rec.revisions {
		rec.current[r.Target] = r.After
	}
	purged, purgedErr := h.mem.Purged()
	// A text in the journal has been written again since any purge.
	journalled, cache := journalTexts(rec.revisions), map[string]bool{}
	rec.purged = func(text string) bool {
		if _, known := cache[text]; !known {
			cache[text] = !journalled[text] && (purged != nil && purged(text) || strings.Contains(text, store.Purged))
		}
		return cache[text]
	}
	if rec.specs = h.mem.Specs(); h.db.Indexed() {
		rec.writes, rec.unread = h.readEdits(ctx, rec.specs, rec.revisions)
		events := orderEvents(rec.writes, nil, rec.revisions)
		rec.stamped = h.attributeToSources(ctx, rec.specs, events)
		rec.replayer = replay(events, nil)
		return rec, cmp.Or(err, purgedErr)
	}
	calls, callsErr := h.db.Calls(ctx, "memory")
	writes, replies := decodeCalls(calls)
	snapshots, promptsErr := readSnapshots(ctx, h.db, prompts, writes)
	kept, keptErr := readKept(h.mem.Home())
	rec.writes, rec.kept, rec.unread = withKept(writes, kept), kept, cmp.Or(callsErr, promptsErr, keptErr)
	events := orderEvents(rec.writes, replies, rec.revisions)
	h.Unstored("memory", calls).attribute(ctx, events)
	rec.replayer = replay(events, snapshots)
	return rec, cmp.Or(err, purgedErr)
}

// readWhole is [History.read] for an answer that would be wrong without the conversations.
func (h *History) readWhole(ctx context.Context, prompts int) (records, error) {
	rec, err := h.read(ctx, prompts)
	return rec, cmp.Or(err, rec.unread)
}
