package history

import (
	"context"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// History reconstructs past changes to a home's memory from the journal and from conversations.
type History struct {
	mem *memory.Store
	db  *sessions.DB
}

// New returns the history of mem, whose agent keeps its conversations in db. It reads nothing.
func New(mem *memory.Store, db *sessions.DB) *History { return &History{mem, db} }

// withDeleted returns h with the files that have been deleted since the journal saw them.
func (h *History) withDeleted() *History { return New(h.mem.WithDeleted(), h.db) }

// Version is one change to one memory file, and so the file as it stood afterwards. Secrets are
// masked in its exported fields.
type Version struct {
	Name    string        `json:"version"` // stays valid as history grows
	Target  memory.Target `json:"target"`
	File    string        `json:"file"` // what the target is called in this home
	Path    string        `json:"path,omitempty"`
	Date    string        `json:"date,omitempty"` // of a daily log
	Time    sessions.Time `json:"time"`
	By      string        `json:"by"`               // [store.ByCairn], [store.ByOutside] or a session id
	Client  string        `json:"client,omitempty"` // the agent that made the change through cairn
	Summary string        `json:"summary"`
	Added   []string      `json:"added"`
	Removed []string      `json:"removed"`

	// TimeUnknown is set if the change was only noticed at Time, which is zero if not even that is known.
	TimeUnknown    bool   `json:"time_unknown,omitempty"`
	SessionID      string `json:"session_id,omitempty"` // of the session that made the change
	SessionDeleted bool   `json:"session_deleted,omitempty"`
	Probable       bool   `json:"probable,omitempty"`      // only the agent's log, or the file's own text, ties the change to that session
	Named          bool   `json:"named_by_file,omitempty"` // it is the file's text
	Generated      bool   `json:"generated,omitempty"`     // the agent rewrites the file by itself, in no conversation
	WholeFile      bool   `json:"whole_file,omitempty"`    // the call overwrote a text that is not on record, so Added may be older

	// Fragments are the words by which the agent removed or replaced entries whose whole text is lost.
	Fragments   []string `json:"removed_fragments,omitempty"`
	MessageID   int64    `json:"message_id,omitempty"`  // of the tool call, if a session made the change
	Unconfirmed bool     `json:"unconfirmed,omitempty"` // the call's result is not stored, so it may have failed

	// First is set if the file was first seen then, so that the entries may be of any age.
	First bool `json:"-"`

	stored       storedTexts
	before       []string // the entries of the file before the change, as far as their order is known
	entries      []string
	text         string               // the whole of a Markdown file after the change, if that is known
	texts        *memory.Rewrite      // the whole file around the change, if that is known
	note         *memory.NoteRevision // set for the identity, the scratchpad and the daily logs
	reworded     bool                 // the agent only replaced entries by new wordings
	moved        bool                 // no text came or went, and Added and Removed are the places of [memory.Rewrite.Moves]
	alwaysListed bool                 // a change of cairn's that is worth listing even if no entry came or went
}

// When says when the change was made, with its time in the given layout, or that this is not known.
func (v Version) When(layout string) string {
	switch {
	case v.Time.IsZero():
		return "time not known"
	case v.TimeUnknown:
		return v.Time.Local().Format(layout) + " or earlier, time not known"
	default:
		return v.Time.Local().Format(layout)
	}
}

// Matches reports whether an entry in the change contains all of words, in any case and order.
func (v Version) Matches(words string) bool {
	texts := slices.Concat(v.Added, v.Removed, v.Fragments, v.stored.added, v.stored.removed, v.stored.fragments, []string{""})
	return slices.ContainsFunc(texts, func(entry string) bool {
		entry = strings.ToLower(entry)
		return !slices.ContainsFunc(strings.Fields(strings.ToLower(words)), func(word string) bool { return !strings.Contains(entry, word) })
	})
}

// Timeline is every known change, newest first, each once. Those that may be of any age come last.
type Timeline struct {
	Versions []Version `json:"versions"`
	Warnings []string  `json:"warnings,omitempty"`

	byName map[string]Version // includes versions that are not listed because they changed nothing
	files  map[memory.Target]memory.File
	notes  map[string]memory.Note // by their names

	secrets *guard.Secrets
	masked  map[string]string // each entry as it is shown
}

// Timeline journals what has changed outside cairn, unless the home is read-only, and returns the
// history of every file. Conversations that cannot be read are a warning. The errors are those of
// [memory.Store.Revisions] and [memory.Store.Purged].
func (h *History) Timeline(ctx context.Context) (Timeline, error) { return h.timeline(ctx, allPrompts) }

// RecentTimeline is [History.Timeline] without the lost entries whose only trace is the prompt of an old conversation.
// Reading those prompts is most of the cost in a large store.
func (h *History) RecentTimeline(ctx context.Context) (Timeline, error) {
	return h.timeline(ctx, recentPrompts)
}

func (h *History) timeline(ctx context.Context, prompts int) (Timeline, error) {
	h = h.withDeleted()
	t := Timeline{Versions: []Version{}, byName: map[string]Version{}, files: map[memory.Target]memory.File{}, notes: map[string]memory.Note{}}
	t.secrets, t.masked = h.mem.Secrets(), map[string]string{}
	if err := h.mem.Observe(ctx); err != nil {
		t.Warnings = append(t.Warnings, "outside changes could not be journalled: "+err.Error())
	}
	rec, err := h.read(ctx, prompts)
	if err != nil {
		return t, err
	}
	if t.Warnings = append(t.Warnings, rec.warnings...); rec.unread != nil {
		t.Warnings = append(t.Warnings, "history from conversations is incomplete: "+rec.unread.Error())
	}
	about := map[memory.Target]memory.File{}
	files, errs := h.mem.Unscanned().ReadAll()
	for i, file := range files {
		if about[file.Target] = file; errs[i] == nil {
			t.files[file.Target] = file
		} else {
			t.Warnings = append(t.Warnings, errs[i].Error())
		}
	}
	for _, v := range slices.Backward(rec.versions) {
		v.File, v.Path, v.Generated = about[v.Target].Name(), about[v.Target].Path, about[v.Target].Generated
		if rec.stamped[v.Target] { // the agent adds to the front matter after each call, which is no change of its own
			v.Added, v.Removed = slices.DeleteFunc(v.Added, memory.IsFrontMatter), slices.DeleteFunc(v.Removed, memory.IsFrontMatter)
		}
		t.add(v, rec.purged)
	}
	h.addNotes(ctx, &t)
	return t, ctx.Err()
}

func (t *Timeline) add(v Version, hidden func(string) bool) {
	for _, texts := range []*[]string{&v.Added, &v.Removed, &v.Fragments, &v.entries} {
		*texts = slices.DeleteFunc(append([]string{}, *texts...), hidden)
	}
	if t.mask(&v); v.moved {
		v.stored = storedTexts{}
	}
	t.byName[v.Name] = v
	if v.alwaysListed || len(v.Added)+len(v.Removed)+len(v.Fragments) > 0 {
		t.Versions = append(t.Versions, v)
	}
}

// Find returns the version called name, or [store.NotFound].
func (t Timeline) Find(name string) (Version, error) {
	v, ok := t.byName[strings.ToLower(strings.TrimSpace(name))]
	if !ok {
		return v, store.Errorf(store.NotFound, "memory has no version %q", name).Hintf("`cairn memory history` lists them")
	}
	return v, nil
}

// Gone returns the entries that v removed or added and that its file did not hold when t was read.
// They are as stored, to be restored: show them through [Timeline.Mask].
func (t Timeline) Gone(v Version) []string {
	return t.absent(v, slices.Concat(v.stored.removed, v.stored.added))
}

// difference returns the texts that are not in others.
func difference(texts, others []string) []string {
	if len(texts) == 1 && !slices.Contains(others, texts[0]) { // cheaper than a set, and asked once for each step of a write
		return []string{texts[0]}
	}
	known := setOf(others)
	return slices.DeleteFunc(append([]string{}, texts...), func(text string) bool { return known[text] })
}

func setOf(texts []string) map[string]bool {
	set := make(map[string]bool, len(texts))
	for _, text := range texts {
		set[text] = true
	}
	return set
}

// Lost reports whether v removed an entry that has not come back, other than by rewording it.
func (t Timeline) Lost(v Version) bool {
	return !v.reworded && len(t.absent(v, v.stored.removed)) > 0
}
