package changes

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/guard"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// Log is the changes of one home. It holds no state, and is safe for concurrent use.
type Log struct {
	home store.Home
	mem  *memory.Store
	db   *sessions.DB

	force bool
}

// New returns the log of mem's home, whose agent keeps its conversations in db. It reads nothing.
func New(mem *memory.Store, db *sessions.DB) *Log { return &Log{home: mem.Home(), mem: mem, db: db} }

// Force returns a Log whose reverts bring back even what the write guard or the scan of skills refuses.
func (l *Log) Force() *Log { return &Log{home: l.home, mem: l.mem.Force(), db: l.db, force: true} }

// Query selects changes. The zero Query is those that have not been seen.
type Query struct {
	All   bool      // the seen ones too
	Since time.Time // only those made since
	Layer Layer     // only those of one layer, which is cheaper

	// Thorough adds the lost entries whose only trace is the prompt of an old conversation, which is slow in a large store.
	Thorough bool
}

// List is some changes, newest first. Those that may be of any age come last.
type List struct {
	Changes  []Change      `json:"changes"`
	Unseen   int           `json:"unseen"`            // in the layers that were read, whatever else the query says
	LastSeen sessions.Time `json:"last_seen"`         // when the person last marked one as seen
	Message  string        `json:"message,omitempty"` // in the result of an action: what it did
	Warnings []string      `json:"warnings,omitempty"`
}

// List returns the changes that q selects. Unless the home is read-only, it first records what has changed outside cairn.
// A source that cannot be read is a warning.
func (l *Log) List(ctx context.Context, q Query) (List, error) {
	list, err := l.read(ctx, q)
	l.addDiffs(list.Changes)
	return list, err
}

// Unseen counts the changes that have not been seen. It is cheaper than [Log.List].
func (l *Log) Unseen(ctx context.Context) (int, error) {
	list, err := l.read(ctx, Query{})
	return list.Unseen, err
}

// read is [Log.List] without the lines of the changes to skills.
func (l *Log) read(ctx context.Context, q Query) (List, error) {
	list := List{Changes: []Change{}}
	marks, err := l.readMarks()
	list.warn("what you have seen is not known", err)
	if q.Layer != Skills {
		l.addMemory(ctx, &list, marks, q.Thorough)
		if err == nil {
			list.warn("this visit could not be recorded", l.recordVisit(ctx, marks))
		}
	}
	if q.Layer != Memory {
		l.addStagedSkills(ctx, &list)
		l.addSkills(ctx, &list)
	}
	list.LastSeen.Time = marks.LastSeen
	for i := range list.Changes {
		c := &list.Changes[i]
		if c.Seen = c.Seen || c.By == store.ByCairn || marks.has(*c); !c.Seen {
			list.Unseen++
		}
	}
	slices.SortStableFunc(list.Changes, func(a, b Change) int { return b.Time.Compare(a.Time.Time) })
	list.Changes = slices.DeleteFunc(list.Changes, func(c Change) bool { return c.Seen && !q.All || c.Time.Before(q.Since) })
	return list, ctx.Err()
}

func (list *List) warn(what string, err error) {
	if err != nil {
		list.Warnings = append(list.Warnings, what+": "+err.Error())
	}
}

// find returns the change with an id, or [store.NotFound].
func (list *List) find(id string) (Change, error) {
	i := slices.IndexFunc(list.Changes, func(c Change) bool { return strings.EqualFold(c.ID, strings.TrimSpace(id)) })
	if i < 0 {
		return Change{}, store.Errorf(store.NotFound, "no change has the id %q", id).Hintf("`cairn changes --all` lists them")
	}
	return list.Changes[i], nil
}

// SkillHistory returns every change to one skill, which may have been deleted since. The last is its origin, if that is known.
// The errors are those of [skills.Catalog.Find].
func (l *Log) SkillHistory(ctx context.Context, name string) (List, error) {
	catalog, err := skills.Load(ctx, l.home, skills.Options{})
	if err != nil {
		return List{}, err
	}
	s, notFound := catalog.Find(name)
	list, err := l.read(ctx, Query{All: true, Layer: Skills})
	list.Changes = slices.DeleteFunc(list.Changes, func(c Change) bool {
		if notFound == nil {
			return c.folder != s.Place()
		}
		return c.Dir != "" || !strings.EqualFold(c.Name, name)
	})
	if len(list.Changes) == 0 {
		err = cmp.Or(err, notFound)
	}
	l.addDiffs(list.Changes)
	return list, err
}

// Watched returns the files and folders whose change may add to the list.
func (l *Log) Watched() []string {
	return slices.Concat(l.mem.Watched(), skills.Watched(l.home), []string{l.mem.PendingDir(), l.home.Path(stagedDir), l.home.Own(seenName)})
}

// Conversation is where a change was made, with secrets masked.
type Conversation struct {
	Name    string `json:"name"`           // the session's title, or what stands for one
	Said    string `json:"said,omitempty"` // the person's last message before the change
	Deleted bool   `json:"deleted,omitempty"`
}

// Conversation returns the conversation behind c, or the zero value if it has none. It masks the given secrets of the home,
// which cost more to read than a conversation does.
func (l *Log) Conversation(ctx context.Context, c Change, secrets *guard.Secrets) (Conversation, error) {
	if c.SessionID == "" {
		return Conversation{}, nil
	}
	session, message, err := l.db.UserMessageBefore(ctx, string(c.SessionID), c.MessageID)
	if store.Is(err, store.NotFound) {
		return Conversation{Name: string(c.SessionID), Deleted: true}, nil
	}
	return Conversation{Name: secrets.MaskExcerpt(session.Name()), Said: secrets.Mask(message.Words())}, err
}

// revertFunc takes a change back, and says what it did.
type revertFunc func(context.Context) (message string, err error)

func notOnRecord(name string) revertFunc {
	return func(context.Context) (string, error) { return "", errNotOnRecord(name) }
}

func errNotOnRecord(name string) error {
	return store.Errorf(store.Unavailable, "what %s held before this change is not on record", name).Hintf("edit it by hand")
}

// Revert takes back one change and keeps those made since, as a change that [Log.Undo] takes back. A pending write is rejected.
// It marks the change as seen, and returns it. The errors are [store.NotFound], [store.Conflict] if later changes are in
// the way, [store.Unavailable] if what the change replaced is not on record, and those of a write.
func (l *Log) Revert(ctx context.Context, id string) (List, error) {
	if err := l.home.Writable(); err != nil {
		return List{}, err
	}
	list, err := l.read(ctx, Query{All: true})
	c, notFound := list.find(id)
	if notFound != nil { // `memory history` shows more
		list, err = l.read(ctx, Query{All: true, Thorough: true})
		c, notFound = list.find(id)
	}
	if err := cmp.Or(err, notFound); err != nil {
		return List{}, err
	}
	list.Changes = []Change{c}
	l.addDiffs(list.Changes)
	return l.revert(ctx, list)
}

// RevertListed is [Log.Revert] for a change that l has listed, and lists none. It returns what it did.
func (l *Log) RevertListed(ctx context.Context, c Change) (string, error) {
	done, err := l.revert(ctx, List{Changes: []Change{c}})
	return done.Message, err
}

// revert takes back the only change of list.
func (l *Log) revert(ctx context.Context, list List) (_ List, err error) {
	if list.Message, err = list.Changes[0].revert(ctx); err != nil {
		return List{}, err
	}
	list.warn("the change could not be marked as seen", l.mark(context.WithoutCancel(ctx), &list, true))
	return list, nil
}

// ApproveListed is [Log.Approve] for a pending write that l has listed, and lists none. It returns what it did.
func (l *Log) ApproveListed(ctx context.Context, c Change) (string, error) { return c.approve(ctx) }

// Approve makes a pending write, and returns it. The errors are [store.NotFound] and those of the write, which then still waits.
func (l *Log) Approve(ctx context.Context, id string) (List, error) {
	if err := l.home.Writable(); err != nil {
		return List{}, err
	}
	list, err := l.read(ctx, Query{})
	if err != nil {
		return List{}, err
	}
	c, err := list.find(id)
	if err != nil || c.Pending == nil {
		return List{}, store.Errorf(store.NotFound, "no pending write has the id %q", id).Hintf("`cairn changes` lists those that wait")
	}
	if list.Message, err = c.approve(ctx); err != nil {
		return List{}, err
	}
	list.Changes, list.Unseen = []Change{c}, list.Unseen-1
	l.addDiffs(list.Changes)
	return list, nil
}

// Undo takes back the person's last edit in the layer of c, such as its revert, and says what it did.
func (l *Log) Undo(ctx context.Context, c Change) (string, error) {
	if c.Layer == Skills {
		done, err := l.writer().Undo(ctx)
		return done.Message, err
	}
	file, err := l.mem.Undo(ctx)
	return file.Summary, err
}

func (l *Log) writer() skills.Writer { return skills.Writer{Home: l.home, Force: l.force} }

func (l *Log) history() *history.History { return history.New(l.mem, l.db) }

// newID derives an id from what identifies a change, so that it does not depend on any other.
func newID(identity ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, identity...))
	return fmt.Sprintf("%x", sum[:4])
}
