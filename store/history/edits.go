package history

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sys/lazy"
)

// readEdits returns the writes of an agent that has no memory tool, which are its calls that wrote a memory file.
func (h *History) readEdits(ctx context.Context, specs []memory.Spec, revisions []memory.Revision) (writes []*write, err error) {
	byPath, names := map[string]memory.Target{}, map[string]bool{}
	for _, spec := range specs {
		path := h.mem.Home().Path(spec.Path)
		resolved := store.ResolveSymlinks(path)
		if byPath[resolved] == "" {
			byPath[resolved] = spec.Target
		}
		names[filepath.Base(path)], names[filepath.Base(resolved)] = true, true
	}
	targets := map[string]memory.Target{}
	edits, err := h.db.FileEdits(ctx, func(path string) bool {
		if names[filepath.Base(path)] {
			targets[path] = byPath[store.ResolveSymlinks(path)]
		}
		return targets[path] != ""
	})
	byTarget := map[memory.Target][]sessions.FileEdit{}
	for _, e := range edits {
		byTarget[targets[e.Path]] = append(byTarget[targets[e.Path]], e)
	}
	for _, spec := range specs {
		if own := byTarget[spec.Target]; len(own) > 0 {
			writes = append(writes, writesOf(spec, Reconstruct(own, sightingsOf(spec.Target, revisions), h.mem.Secrets))...)
		}
	}
	return writes, err
}

// sightingsOf returns what the journal shows a file to have held, oldest first.
func sightingsOf(target memory.Target, revisions []memory.Revision) (sightings []Sighting) {
	var latest time.Time
	for _, r := range revisions {
		if r.Target != target {
			continue
		}
		if r.Time.After(latest) {
			latest = r.Time
		}
		if r.By == store.ByCairn {
			sightings = append(sightings, Sighting{latest, r.OldText})
		}
		sightings = append(sightings, Sighting{latest, r.NewText})
	}
	return sightings
}

// writesOf turns the edits of one file into changes of its entries, one for each call.
func writesOf(spec memory.Spec, edits []Edit) (writes []*write) {
	parsed := map[string][]string{} // what one edit leaves is what the next finds
	entries := func(text string) []string {
		if parsed[text] == nil {
			parsed[text] = memory.Texts(spec.Format(map[string][]byte{spec.Path: []byte(text)}).Entries())
		}
		return parsed[text]
	}
	for len(edits) > 0 {
		e, n := edits[0], 1
		for n < len(edits) && edits[n].ID == e.ID {
			n++
		}
		call, last := edits[:n], edits[n-1]
		w := &write{
			Version: versionName("edit", e.ID, spec.Path), SessionID: e.SessionID, MessageID: e.MessageID, Time: e.Time.UTC(),
			Target: spec.Target, Undone: e.Undone, Added: true, at: e.At,
		}
		switch {
		case !slices.ContainsFunc(call, func(e Edit) bool { return e.Before == nil || e.After == nil }):
			w.before, w.after = entries(*e.Before), entries(*last.After)
			w.Steps, w.texts = stepsBetween(w.before, w.after), &memory.Rewrite{Old: *e.Before, New: *last.After}
		case last.Whole:
			w.Steps, w.Added, w.overwrote = stepsBetween(nil, entries(last.New)), false, true
		default:
			for _, part := range call {
				w.Steps = append(w.Steps, fragmentSteps(part.Old, part.New, entries)...)
			}
		}
		if edits = edits[n:]; len(w.Steps) > 0 || w.texts != nil && len(w.before) > 0 {
			writes = append(writes, w)
		}
	}
	return writes
}

// stepsBetween returns the steps that make one list of entries into another.
func stepsBetween(before, after []string) (steps []step) {
	removed := difference(before, after)
	gone := removed
	for _, text := range difference(after, before) {
		s := step{Action: actionAdd, Text: text}
		if old := predecessorAmong(removed, memory.Revision{Before: before, After: after}, text); slices.Contains(gone, old) {
			s.Action, s.Entry, gone = actionReplace, old, difference(gone, []string{old})
		}
		steps = append(steps, s)
	}
	for _, text := range gone {
		steps = append(steps, step{Action: actionRemove, Entry: text})
	}
	return steps
}

var lineStart = lazy.Regexp(`^(?:\n|[-*+] |\d+[.)] )`)

// fragmentSteps returns what can be told from a replacement alone. Unless it is of whole lines, it only quotes an entry.
func fragmentSteps(old, text string, entries func(string) []string) []step {
	if old == "" || lineStart().MatchString(old) && (text == "" || old[0] == '\n' || strings.HasSuffix(old, "\n")) {
		return stepsBetween(entries(old), entries(text))
	}
	patch, err := memory.NewPatch(old, text)
	if err != nil || strings.Contains(text, old) { // nothing went, and what came cannot be placed
		return nil
	}
	return []step{{Action: actionReplace, Quote: trim(old), patch: patch}}
}

// attributeToSources credits a file's appearance to the conversation that its text names. The same goes for every change to
// a generated file, which nobody else writes. It returns the files that name one.
func (h *History) attributeToSources(ctx context.Context, specs []memory.Spec, events []event) map[memory.Target]bool {
	tracer, ok := h.mem.Home().Agent.(agent.Tracer)
	if !ok {
		return nil
	}
	stamped := map[memory.Target]bool{}
	for i := range events {
		e := &events[i]
		if e.outside == nil {
			continue
		}
		id, at := tracer.Source(e.outside.NewText)
		stamped[e.Target] = stamped[e.Target] || id != ""
		if id != "" && (e.outside.OldText == "" || isGenerated(specs, e.Target)) {
			e.SessionID, e.Probable, e.Named, e.namedAt = id, true, true, at
			if !at.IsZero() && at.Before(e.Time.Time) && e.outside.First && !isGenerated(specs, e.Target) {
				e.Time.Time = at
			}
			_, _, err := h.db.UserMessageBefore(ctx, id, 0)
			e.SessionDeleted = store.Is(err, store.NotFound)
		}
	}
	return stamped
}

func isGenerated(specs []memory.Spec, target memory.Target) bool {
	return slices.ContainsFunc(specs, func(spec memory.Spec) bool { return spec.Target == target && spec.Generated })
}
