package history

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/store/sessions/prune"
	"cairn/store/sessions/trash"
	"cairn/store/sys/textfmt"
)

const (
	keptName    = "origins.json"
	keptFormat  = 1
	keptWait    = 30 * time.Second // for another cairn that is changing the file
	maxKeptSaid = 400              // characters of what the user said
)

// keptFile holds the writes to memory of the conversations that cairn has deleted.
type keptFile struct {
	Format int      `json:"format"`
	Writes []*write `json:"writes"`
}

func readKept(home store.Home) ([]*write, error) {
	data, err := files.Read(home.Own(keptName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var f keptFile
	if err := json.Unmarshal(data, &f); err != nil || f.Format != keptFormat {
		return nil, store.Errorf(store.Damaged, "%s is damaged, or from a newer cairn", home.Own(keptName)).
			Hintf("upgrade cairn, or delete that file to forget what deleted conversations wrote to memory")
	}
	f.Writes = slices.DeleteFunc(f.Writes, func(w *write) bool { return w == nil || len(w.Steps) == 0 })
	for _, w := range f.Writes {
		w.deleted = true
	}
	return f.Writes, nil
}

// updateKept rewrites the file under a lock. It drops the writes that have no steps left.
func updateKept(ctx context.Context, home store.Home, change func([]*write) []*write) error {
	if err := files.MkdirAll(home.Own("locks")); err != nil {
		return err
	}
	lock, err := files.Lock(ctx, home.Own("locks", keptName+".lock"), keptName, keptWait)
	if err != nil {
		return err
	}
	defer lock.Close()
	writes, err := readKept(home)
	if err != nil {
		return err
	}
	writes = slices.DeleteFunc(change(writes), func(w *write) bool { return len(w.Steps) == 0 })
	data, err := json.Marshal(keptFile{keptFormat, append([]*write{}, writes...)})
	if err != nil {
		return err
	}
	return files.Write(home.Own(keptName), data)
}

// withKept adds the kept writes to those of the stored conversations. A write that is in both has been restored, or else
// a branch holds a copy of it.
func withKept(stored, kept []*write) []*write {
	byCall := map[string][]*write{}
	for _, w := range stored {
		byCall[w.Call] = append(byCall[w.Call], w)
	}
	for _, k := range kept {
		same := byCall[k.Call]
		if slices.ContainsFunc(same, func(w *write) bool { return w.SessionID == k.SessionID }) {
			continue
		}
		stored = append(slices.DeleteFunc(stored, func(w *write) bool { return slices.Contains(same, w) && w.copyOf(k) }), k)
	}
	return stored
}

// Preview returns plan with the sessions in it that wrote an entry which memory holds, or an earlier version of one.
func (h *History) Preview(ctx context.Context, plan prune.Removal) prune.Removal {
	if len(plan.Deleted) == 0 {
		return plan
	}
	rec, _ := h.read(ctx, recentPrompts) // a removal that cannot keep the origins says so
	plan.MemorySources = rec.sourcesAmong(rec.sources(), plan.Deleted)
	return plan
}

// sources returns the writes that made the entries that memory holds.
func (rec records) sources() map[*write]bool {
	found := map[*write]bool{}
	for target, entries := range rec.current {
		for _, entry := range entries {
			for s := rec.state(target, entry); s != nil && s.origin != nil; s = s.previous {
				found[s.origin.write] = true
			}
		}
	}
	return found
}

func (rec records) sourcesAmong(sources map[*write]bool, ids []string) []string {
	wrote := map[string]bool{}
	for _, w := range rec.writes {
		wrote[w.SessionID] = wrote[w.SessionID] || sources[w]
	}
	return slices.DeleteFunc(append([]string{}, ids...), func(id string) bool { return !wrote[id] })
}

// Remove is [prune.Remove], and keeps what the deleted sessions wrote to memory, so that history and the origins of
// entries outlive them. Of a permanent removal it keeps no text that the journal does not hold already.
func (h *History) Remove(ctx context.Context, plan prune.Removal, archive string, progress store.Progress) (prune.Removal, error) {
	if len(plan.Deleted) == 0 {
		return prune.Remove(ctx, h.db, plan, archive, progress)
	}
	rec, unread := h.read(ctx, allPrompts)
	sources, deleting, secrets := rec.sources(), set(plan.Deleted), h.mem.Secrets()
	for _, w := range rec.writes {
		if deleting[w.SessionID] && sources[w] && !plan.Permanent {
			unread = errors.Join(unread, h.describe(ctx, w))
			w.Title, w.Name = secrets.MaskExcerpt(w.Title), secrets.MaskExcerpt(w.Name)
			w.Said = textfmt.Shorten(secrets.Mask(w.Said), maxKeptSaid)
		}
	}
	done, err := prune.Remove(ctx, h.db, plan, archive, progress)
	done.MemorySources = rec.sourcesAmong(sources, done.Deleted)
	if len(done.Deleted) > 0 {
		done.Warnings = warnUnkept(done.Warnings, errors.Join(unread, rec.unread, h.keep(ctx, rec, done.Deleted, plan.Permanent)))
	}
	return done, err
}

// EmptyTrash is [trash.Empty], and then keeps of its sessions what a permanent [History.Remove] does.
func (h *History) EmptyTrash(ctx context.Context, progress store.Progress) (trash.Emptied, error) {
	done, err := trash.Empty(ctx, h.db, progress)
	done.Warnings = warnUnkept(done.Warnings, h.forgetWords(ctx, done.Deleted))
	return done, err
}

// warnUnkept adds err to the warnings of a deletion, which it is too late to fail.
func warnUnkept(warnings []string, err error) []string {
	if err == nil {
		return warnings
	}
	return append(warnings, "the record of what they wrote to memory could not be brought up to date: "+err.Error())
}

// forgetWords cuts what is kept of sessions that have been erased from the trash to what a permanent removal keeps.
func (h *History) forgetWords(ctx context.Context, ids []string) error {
	if len(ids) == 0 {
		return nil
	}
	rec, err := h.read(context.WithoutCancel(ctx), 0)
	return errors.Join(err, h.keep(ctx, rec, ids, true))
}

// keep stores the writes of sessions that have been deleted.
func (h *History) keep(ctx context.Context, rec records, ids []string, permanent bool) error {
	deleted, journalled := set(ids), journalTexts(rec.revisions)
	ours := func(w *write) bool { return deleted[w.SessionID] }
	writes := slices.DeleteFunc(slices.Clone(rec.writes), func(w *write) bool { return !ours(w) })
	for _, w := range writes {
		if permanent {
			w.Title, w.Name, w.Said = "", "", ""
			w.erase(func(text string) bool { return !journalled[text] })
		} else if w.erase(rec.purged) {
			w.Title, w.Name, w.Said = "", "", "" // they are likely to hold what was purged
		}
	}
	if len(writes) == 0 && !slices.ContainsFunc(rec.kept, ours) {
		return nil
	}
	return updateKept(context.WithoutCancel(ctx), h.mem.Home(), func(kept []*write) []*write {
		return append(slices.DeleteFunc(kept, ours), writes...)
	})
}

// erase clears the texts of w that match, drops the steps that are left with none, and reports whether any matched.
func (w *write) erase(matches func(string) bool) (found bool) {
	for i := range w.Steps {
		s := &w.Steps[i]
		if s.Entry != "" {
			s.Quote = "" // the whole entry says more
		}
		for _, text := range []*string{&s.Quote, &s.Entry, &s.Text} {
			if *text != "" && matches(*text) {
				*text, found = "", true
			}
		}
	}
	w.Steps = slices.DeleteFunc(w.Steps, func(s step) bool { return s.Quote+s.Entry+s.Text == "" })
	return found
}

// eraseText takes a text that is being purged out of the writes, and reports whether they held it.
func eraseText(writes []*write, needle store.Needle) (found bool) {
	for _, w := range writes {
		found = w.erase(needle.In) || found
		for _, text := range []*string{&w.Title, &w.Name, &w.Said} {
			if needle.In(*text) {
				*text, found = "", true
			}
		}
	}
	return found
}

// describe fills in the title of the session that made w, and what the user had just said.
func (h *History) describe(ctx context.Context, w *write) error {
	if w.deleted || w.Name != "" {
		return nil
	}
	session, message, err := h.db.UserMessageBefore(ctx, w.SessionID, w.MessageID)
	if store.Is(err, store.NotFound) {
		session, err = sessions.Session{ID: w.SessionID}, nil // the session was deleted, but its messages remain
	}
	w.Title, w.Name, w.Said = session.Title, session.Name(), message.Words()
	return err
}

func set(texts []string) map[string]bool {
	found := make(map[string]bool, len(texts))
	for _, text := range texts {
		found[text] = true
	}
	return found
}
