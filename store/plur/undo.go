package plur

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/internal/journal"
	"cairn/store/plur/internal/merge"
)

// journalScope names the home's journal of engram writes. A change there holds one YAML record, before
// and after, and not the whole file. Its path is a label: see [Store.label].
const journalScope = "engrams"

// label names a file of this store in the journal. It is made of hashes, so that a journal from
// elsewhere can never direct an undo at a file of its own choosing.
func (s *Store) label(file string) string {
	short := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return hex.EncodeToString(sum[:8])
	}
	return path.Join("plur-"+short(s.dir), short(file))
}

// updateJournaled is [Store.update] for a change that can be undone. edit sets the summary of the
// journal's record, and whether it is an undo or a redo.
func (s *Store) updateJournaled(
	ctx context.Context, file string, sh shape, edit func(*document, *store.Record) ([]event, error),
) (*document, error) {
	var (
		change store.Record
		before []record
		after  *document
	)
	return s.updateWith(ctx, file, sh, func(doc *document) ([]event, error) {
		before, after = slices.Clone(doc.records), doc
		return edit(doc, &change)
	}, func(file string, data []byte) error {
		change.Files = recordChanges(s.label(file), before, after.records)
		return s.home.UpdateExternal(ctx, journalScope, change, func() error { return files.Write(file, data) })
	})
}

// recordChanges lists the records that differ. An edit leaves each in its place, and adds new ones at the end.
func recordChanges(label string, before, after []record) (changes []journal.Change) {
	content := func(records []record, i int) journal.Content {
		if i >= len(records) || records[i].removed {
			return nil
		}
		return journal.Content(records[i].text)
	}
	for i := range after {
		if i >= len(before) || before[i].text != after[i].text || after[i].removed {
			changes = append(changes, journal.Change{Path: label, Before: content(before, i), After: content(after, i)})
		}
	}
	return changes
}

// Undo takes back the last lesson, correction, feedback, forgetting or episode that the user wrote
// from this home. Whatever others have written since stays, in the same engram too. An engram that the
// change created is retired, since PLUR's records are never deleted.
//
// The errors are NotFound if there is nothing to undo, ReadOnly, Busy, Conflict and Damaged.
func (s *Store) Undo(ctx context.Context) (Result, error) {
	return s.undo(ctx, func(h store.History) []store.Record { return h.Undo })
}

// UndoClient is [Store.Undo] for the last write that an agent made through cairn, which Undo passes over.
func (s *Store) UndoClient(ctx context.Context) (Result, error) {
	return s.undo(ctx, func(h store.History) []store.Record { return h.Clients })
}

func (s *Store) undo(ctx context.Context, stack func(store.History) []store.Record) (Result, error) {
	last, err := s.newest(stack, "undo")
	if err != nil {
		return Result{}, err
	}
	return s.revert(ctx, last, store.Record{Undoes: last.ID, Summary: last.Summary}, "Undid: ")
}

// Redo takes back the last undo, and has the errors of [Store.Undo].
func (s *Store) Redo(ctx context.Context) (Result, error) {
	last, err := s.newest(func(h store.History) []store.Record { return h.Redo }, "redo")
	if err != nil {
		return Result{}, err
	}
	return s.revert(ctx, last, store.Record{Redoes: last.ID, Summary: last.Summary}, "Redid: ")
}

// newest returns the last record of one of the journal's stacks that is about this store.
func (s *Store) newest(stack func(store.History) []store.Record, verb string) (store.Record, error) {
	if err := s.home.Writable(); err != nil {
		return store.Record{}, err
	}
	history, err := s.home.History(journalScope)
	if err != nil {
		return store.Record{}, err
	}
	for _, r := range slices.Backward(stack(history)) {
		if len(r.Files) > 0 && path.Dir(r.Files[0].Path) == path.Dir(s.label("")) {
			return r, nil
		}
	}
	return store.Record{}, store.Errorf(store.NotFound, "there is no change to the engrams to %s", verb).
		Hintf("undo reaches your own writes from this profile, and 'cairn engrams undo --client' an agent's; no sync can be undone")
}

// revert takes back the change that last holds, and journals that as step.
func (s *Store) revert(ctx context.Context, last, step store.Record, prefix string) (Result, error) {
	sources, _ := s.sources()
	sources = append(sources, source{path: s.path(episodesFile)})
	at := slices.IndexFunc(sources, func(src source) bool { return !src.readOnly && s.label(src.path) == last.Files[0].Path })
	if at < 0 {
		return Result{}, store.Errorf(store.NotFound, "the last change was to a store that cannot be written from here: %s", last.Summary).
			Hintf("run this in the project where that change was made")
	}
	src, sh := &sources[at], engramShape
	if at == len(sources)-1 {
		sh = episodeShape
	}
	var ids []string
	doc, err := s.updateJournaled(ctx, src.path, sh, func(doc *document, change *store.Record) ([]event, error) {
		*change = step
		for _, c := range last.Files {
			if id := doc.revert(parseRecord(c.Before), parseRecord(c.After)); id != "" {
				ids = append(ids, id)
			}
		}
		return nil, nil
	})
	if err != nil {
		return Result{}, err
	}
	if !doc.written {
		// The step is still journalled, or the stack would never move past it.
		step.Files = []journal.Change{{Path: last.Files[0].Path}}
		if err := s.home.UpdateExternal(ctx, journalScope, step, func() error { return nil }); err != nil {
			return Result{}, err
		}
		prefix = "Nothing was left to take back of: "
	}
	return s.changed(src, doc, prefix+last.Summary, ids...), nil
}

// parseRecord reads a record from the journal. It gives nil for none, and for text that is not one.
func parseRecord(text journal.Content) *yaml.Node {
	file, err := decodeYAML(string(text))
	if err != nil || file == nil || !selfContained(file, 0) {
		return nil
	}
	if list := file.Content[0]; list.Kind == yaml.SequenceNode && len(list.Content) == 1 {
		return list.Content[0]
	}
	return nil
}

// revert takes back the change of one record from before to after, either of which is nil for no
// record. It returns the id that the record has now, or "" if it is not there.
func (d *document) revert(before, after *yaml.Node) string {
	if after == nil {
		if before != nil && d.findCurrent(before) == nil {
			d.add(before)
		}
		return ""
	}
	r := d.findCurrent(after)
	switch {
	case r == nil:
		return ""
	case d.shape == episodeShape:
		r.removed = true
		return ""
	}
	if reverted := merge.Revert(before, after, r.tree()); reverted != nil {
		r.node = reverted
	}
	return r.id
}

// findCurrent returns the record that n is an earlier state of, or nil. A sync may have given it
// another id since, and its old id to another engram.
func (d *document) findCurrent(n *yaml.Node) *record {
	var renumbered *record
	for i := range d.records {
		switch r := &d.records[i]; {
		case r.episode != nil && r.id == textAt(n, "id"):
			return r
		case r.engram == nil || r.engram.Statement != textAt(n, "statement"):
		case r.id == textAt(n, "id"):
			return r
		case textAt(r.tree(), "created_at") == textAt(n, "created_at") && r.engram.Scope == textAt(n, "scope"):
			renumbered = r
		}
	}
	return renumbered
}
