package changes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/textfmt"
)

const (
	seenName   = "seen.json"
	seenFormat = 1
	lockWait   = 30 * time.Second // for another cairn that is changing the same file
)

// marks is the file that says what the person has seen.
type marks struct {
	Format     int             `json:"format"`
	FirstVisit time.Time       `json:"first_visit"`
	LastSeen   time.Time       `json:"last_seen,omitzero"`
	Seen       map[string]bool `json:"seen"` // by id

	// Early has the changes that were seen before their call was stored, which gives them another id: their times, by content.
	Early map[string]time.Time `json:"early,omitempty"`

	// These are kept for an agent whose files depend on the project, and whose conversations may be deleted.
	Visits map[string]time.Time `json:"visits,omitempty"` // when each folder was first looked at
	Parts  map[string]time.Time `json:"parts,omitempty"`  // when each of [Change.parts] was last seen in a call
}

// firstVisit returns when the first of some folders was looked at, or the home if there are none. It is zero if none has been.
func (m marks) firstVisit(folders ...string) (first time.Time) {
	if len(folders) == 0 {
		return m.FirstVisit
	}
	for _, folder := range folders {
		if at, ok := m.Visits[folder]; ok && (first.IsZero() || at.Before(first)) {
			first = at
		}
	}
	return first
}

// seenInDeletedCalls reports whether c was seen as the calls of conversations that have since been deleted.
func (m marks) seenInDeletedCalls(c Change) bool {
	return !c.hasCall() && len(c.parts) > 0 &&
		!slices.ContainsFunc(c.parts, func(part string) bool { return !m.Parts[part].After(c.Time.Time) })
}

// foldersOf returns the folders whose first visit says whether a file that appears at one of paths is new. There are none
// if every file is in the home.
func (l *Log) foldersOf(paths ...string) []string {
	if !l.home.Layout().Guest {
		return nil
	}
	folders := []string{l.home.Project}
	for _, path := range paths {
		folders = append(folders, filepath.Dir(path))
	}
	return folders
}

// recordVisit notes that memory has been looked at, unless that is known.
func (l *Log) recordVisit(ctx context.Context, m marks) error {
	var paths []string
	for _, spec := range l.mem.Specs() {
		paths = append(paths, l.home.Path(spec.Path))
	}
	folders := slices.DeleteFunc(l.foldersOf(paths...), func(folder string) bool { return !m.Visits[folder].IsZero() })
	if len(folders) == 0 && !m.FirstVisit.IsZero() || !l.canRecord() {
		return nil
	}
	return l.updateMarks(ctx, func(m *marks) {
		for _, folder := range folders {
			m.Visits[folder] = cmp.Or(m.Visits[folder], time.Now().UTC())
		}
	})
}

func (m marks) has(c Change) bool {
	at, early := m.Early[c.content]
	return c.Pending == nil && (m.Seen[c.ID] || m.seenInDeletedCalls(c) || early && c.hasCall() && c.Time.Sub(at).Abs() < time.Minute)
}

func (c Change) hasCall() bool { return c.SessionID != "" && !c.Probable }

func (l *Log) readMarks() (marks, error) {
	m := marks{Format: seenFormat, Seen: map[string]bool{}}
	m.Early, m.Visits, m.Parts = map[string]time.Time{}, map[string]time.Time{}, map[string]time.Time{}
	data, err := files.Read(l.home.Own(seenName))
	if errors.Is(err, fs.ErrNotExist) {
		return m, nil
	} else if err != nil {
		return m, err
	}
	if json.Unmarshal(data, &m) != nil || m.Format != seenFormat || m.Seen == nil || m.Early == nil || m.Visits == nil || m.Parts == nil {
		return marks{}, store.Errorf(store.Damaged, "%s is damaged, or from a newer cairn", l.home.Own(seenName)).
			Hintf("upgrade cairn, or delete that file to see every change as new")
	}
	return m, nil
}

// locked runs change under the lock of one of cairn's own files.
func (l *Log) locked(ctx context.Context, name string, change func() error) error {
	if err := l.home.Writable(); err != nil {
		return err
	}
	if err := files.MkdirAll(l.home.Own("locks")); err != nil {
		return err
	}
	lock, err := files.Lock(ctx, l.home.Own("locks", name+".lock"), name, lockWait)
	if err != nil {
		return err
	}
	defer lock.Close()
	return change()
}

func (l *Log) updateMarks(ctx context.Context, change func(*marks)) error {
	return l.locked(ctx, seenName, func() error {
		m, err := l.readMarks()
		if err != nil {
			return err
		}
		m.FirstVisit = cmp.Or(m.FirstVisit, time.Now().UTC()) // after that visit's reading, so that what it found is older
		change(&m)
		data, err := json.Marshal(m)
		if err != nil {
			return err
		}
		return files.Write(l.home.Own(seenName), data)
	})
}

// canRecord reports whether looking may write in cairn's folder. It leaves a home that has nothing to look at as it is.
func (l *Log) canRecord() bool {
	entries, _ := os.ReadDir(l.home.Dir)
	return !l.home.ReadOnly && len(entries) > 0
}

// MarkSeen marks changes as seen, or all of them if no id is given, and returns those. A pending write stays unseen until it is
// approved or rejected. An unknown id is [store.NotFound], and then nothing is marked.
func (l *Log) MarkSeen(ctx context.Context, ids ...string) (List, error) {
	if err := l.home.Writable(); err != nil {
		return List{}, err
	}
	list, err := l.read(ctx, Query{All: len(ids) > 0})
	if err != nil {
		return List{}, err
	}
	var chosen []Change
	for _, id := range ids {
		c, err := list.find(id)
		if err != nil {
			return List{}, err
		}
		if !slices.ContainsFunc(chosen, func(other Change) bool { return other.ID == c.ID }) {
			chosen = append(chosen, c)
		}
	}
	if len(ids) > 0 {
		list.Changes = chosen
	}
	list.Changes = slices.DeleteFunc(list.Changes, func(c Change) bool { return c.Pending != nil })
	l.addDiffs(list.Changes)
	list.Message = "Marked " + textfmt.Count(len(list.Changes), "change", "changes") + " as seen"
	return list, l.mark(ctx, &list, true)
}

// Mark records whether changes that were listed before have been seen. It is quick, since it lists none.
// A change that was never news cannot be marked as unseen, which is [store.Unsupported].
func (l *Log) Mark(ctx context.Context, seen bool, listed ...Change) error {
	list := List{Changes: slices.Clone(listed)}
	for i := range list.Changes {
		list.Changes[i].Seen = !seen
	}
	if err := l.mark(ctx, &list, seen); err != nil || seen || list.Unseen > 0 || len(listed) == 0 {
		return err
	}
	return store.Errorf(store.Unsupported, "this change was never new to cairn").Hintf("it can still be reverted")
}

// mark records whether the changes of list have been seen, and brings list up to date.
func (l *Log) mark(ctx context.Context, list *List, seen bool) error {
	if len(list.Changes) == 0 {
		return nil
	}
	return l.updateMarks(ctx, func(m *marks) {
		for i := range list.Changes {
			c := &list.Changes[i]
			switch {
			case seen && !c.Seen:
				m.Seen[c.ID], m.LastSeen, c.Seen = true, time.Now().UTC(), true
				list.Unseen--
				if !c.hasCall() && time.Since(c.Time.Time) < maxTimestampLag {
					m.Early[c.content] = c.Time.Time
				}
				if c.hasCall() && l.db.Indexed() {
					for _, part := range c.parts {
						m.Parts[part] = m.LastSeen
					}
				}
			case !seen && m.has(*c):
				delete(m.Early, c.content)
				delete(m.Seen, c.ID)
				for _, part := range c.parts {
					delete(m.Parts, part)
				}
				c.Seen = false
				list.Unseen++
			}
		}
		list.LastSeen.Time = m.LastSeen
	})
}
