package history

import (
	"context"
	"slices"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// addNotes puts the changes to the identity, the scratchpad and the daily logs among the versions of t.
func (h *History) addNotes(ctx context.Context, t *Timeline) {
	revisions, err := h.mem.NoteRevisions(ctx)
	if err != nil {
		t.Warnings = append(t.Warnings, "the history of the identity, the scratchpad and the daily logs is incomplete: "+err.Error())
	}
	rest, read := t.Versions, map[string]bool{}
	t.Versions = []Version{}
	for _, r := range slices.Backward(revisions) {
		for len(rest) > 0 && rest[0].Time.After(r.Time) {
			t.Versions, rest = append(t.Versions, rest[0]), rest[1:]
		}
		t.add(noteVersion(r), func(string) bool { return false }) // a purge rewrites all that these come from
		if read[r.File] {
			continue
		}
		read[r.File] = true
		if note, err := h.mem.Note(r.Target, r.Date); err == nil {
			t.notes[r.File] = note
		} else {
			t.Warnings = append(t.Warnings, err.Error())
		}
	}
	t.Versions = append(t.Versions, rest...)
}

func noteVersion(r memory.NoteRevision) Version {
	name := versionName("note", r.ID, r.File, r.By, r.Time.UnixNano(), r.After)
	if r.ID == 0 {
		name = versionName("unrecorded", r.File, r.After)
	}
	return Version{
		Name: name, Target: r.Target, File: r.File, Date: r.Date, Time: sessions.Time{Time: r.Time}, By: r.By, Client: r.Client,
		Summary: r.Summary, Added: difference(r.After, r.Before), Removed: difference(r.Before, r.After),
		TimeUnknown: r.First, First: r.First, entries: r.After, alwaysListed: r.By == store.ByCairn && !r.Erased, note: &r,
	}
}

// currentFile returns the file of v as it was when t was read, if it could be read.
func (t Timeline) currentFile(v Version) (memory.File, bool) {
	if v.note != nil {
		note, ok := t.notes[v.File]
		return note.File, ok
	}
	file, ok := t.files[v.Target]
	return file, ok
}

// absent returns the texts that the file of v did not hold when t was read.
func (t Timeline) absent(v Version, texts []string) []string {
	file, _ := t.currentFile(v)
	return difference(texts, file.Texts())
}

// RestoreEntry puts an entry back at the end of the file of v. The errors are those of a write to that file.
func (h *History) RestoreEntry(ctx context.Context, v Version, entry string) (memory.File, error) {
	if err := h.checkWhole(v.File, entry); err != nil {
		return memory.File{}, err
	}
	switch v.Target {
	case memory.Identity:
		note, err := h.mem.AddIdentity(ctx, entry)
		return note.File, err
	case memory.Daily:
		note, err := h.mem.AppendDaily(ctx, v.Date, entry)
		return note.File, err
	case memory.Scratchpad:
		list, err := h.mem.AddItem(ctx, entry)
		return list.File(), err
	default:
		return h.mem.WithDeleted().RestoreEntry(ctx, v.Target, entry)
	}
}
