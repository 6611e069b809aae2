package history

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"cairn/store/guard"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// Origin is one write that made an entry what it is: a call of the agent's, or else a
// change made through cairn, which has no session.
type Origin struct {
	SessionID string        `json:"session_id,omitempty"`
	Title     string        `json:"title"`                // of the session; null in JSON when empty
	MessageID int64         `json:"message_id,omitempty"` // of the call
	Client    string        `json:"client,omitempty"`     // the agent that wrote it through cairn
	Time      sessions.Time `json:"time"`
	Action    string        `json:"action"` // add or replace; for cairn, also move or restore
	Target    memory.Target `json:"target"`
	Text      string        `json:"text"`               // the entry as this write left it
	Replaced  string        `json:"replaced,omitempty"` // the text before, or the part of it that is on record
	Said      string        `json:"said,omitempty"`     // the user's message before the call

	Unconfirmed bool `json:"unconfirmed,omitempty"`   // the tool's answer is lost, so the call may have failed
	Undone      bool `json:"undone,omitempty"`        // the user undid the turn, which left the entry in place
	Probable    bool `json:"probable,omitempty"`      // only the agent's log, or the file's own text, ties the write to the session
	Named       bool `json:"named_by_file,omitempty"` // it is the file's text
	WholeFile   bool `json:"whole_file,omitempty"`    // the call overwrote a text that is not on record, so the entry may be older

	SessionDeleted bool `json:"session_deleted,omitempty"` // the session is no longer in the store

	// Name is the session's display name, which exists even if it has no title.
	Name string `json:"-"`

	write *write // nil for a change made through cairn
	file  string // what Target is called in this home
}

// MarshalJSON writes a missing title as null.
func (o Origin) MarshalJSON() ([]byte, error) {
	type fields Origin
	var title *string
	if o.Title != "" {
		title = &o.Title
	}
	return json.Marshal(struct {
		fields
		Title *string `json:"title"`
	}{fields(o), title})
}

// Description says who made the write and what kind it was, such as "Added by the agent".
func (o Origin) Description() string {
	verb := map[string]string{
		actionAdd: "Added", actionReplace: "Rewritten", actionRestore: "Restored", actionMove: "Moved to " + cmp.Or(o.file, o.Target.Name()),
	}[o.Action]
	switch {
	case o.Named:
		return "Traced to a conversation"
	case o.WholeFile:
		return "Written by the agent"
	case o.Probable:
		return "Probably " + strings.ToLower(verb) + " by the agent"
	case o.Client != "":
		return verb + " by " + o.Client
	case o.SessionID == "":
		return verb + " in cairn"
	default:
		return verb + " by the agent"
	}
}

// Caveat returns a sentence on what is unusual about the write, or "".
func (o Origin) Caveat() string {
	switch {
	case o.Named && o.SessionDeleted:
		return o.file + " names this conversation as its source. The conversation has been deleted."
	case o.Named:
		return o.file + " names this conversation as its source; no call that wrote this entry is on record."
	case o.WholeFile:
		return "The call wrote the whole file, and what that held before is not on record, so the entry may be older."
	case o.SessionDeleted && !o.Unconfirmed:
		return "The conversation has been deleted."
	case o.Probable:
		return "Probably written during this conversation, by a background review: the agent's log shows a write at that second."
	case o.Unconfirmed:
		return "The tool's answer is not on record, so this call may have failed."
	case o.Undone:
		return "This turn was taken back, but what it wrote stayed."
	default:
		return ""
	}
}

// Observation is a time by which an entry is known to have been in its file, from a session's prompt or cairn's
// journal.
type Observation struct {
	SessionID string        `json:"session_id,omitempty"`
	Time      sessions.Time `json:"time"`
}

// Answer is the recorded origin of one entry. Its lists are newest first, and secrets are masked.
type Answer struct {
	Entry   string        `json:"entry"`
	Target  memory.Target `json:"target"`
	Origins []Origin      `json:"origins"` // the agent's writes, back to the first version
	Edits   []Origin      `json:"edits"`   // and those made through cairn

	Gone      bool `json:"gone,omitempty"`      // the file no longer holds the entry
	Generated bool `json:"generated,omitempty"` // the agent rewrites the file by itself, in no conversation

	// FirstSeen is set if the first version has no write on record, but is known to have been there by then.
	FirstSeen *Observation `json:"first_seen"`
	// Mentions are messages with words like the entry's, best first. They are guesses, and are looked
	// for only if no write of the agent's is on record.
	Mentions []sessions.Hit `json:"mentions"`

	// Versions is Origins and Edits in one list.
	Versions []Origin `json:"-"`

	stored string
}

// Caveat returns a sentence on what the answer lacks, or "".
func (a Answer) Caveat() string {
	switch {
	case a.Generated:
		return "The agent generates this file in the background, from past conversations, and may write over an edit."
	case len(a.Versions) == 0:
		return "No record of its writing is left: it came from an editor, a script, a background job or a deleted conversation."
	default:
		return ""
	}
}

// Why tells where an entry of a file came from. It fails only if the conversations or the journal
// cannot be read: an entry with no record has an Answer with no Origins.
func Why(ctx context.Context, mem *memory.Store, db *sessions.DB, target memory.Target, entry string) (Answer, error) {
	h := New(mem, db)
	rec, err := h.readWhole(ctx, allPrompts)
	if err != nil {
		return Answer{}, err
	}
	return h.explain(ctx, rec, entryKey{target, entry})
}

// explain returns the answer for an entry, with mentions if no conversation is known to have written it.
func (h *History) explain(ctx context.Context, rec records, key entryKey) (Answer, error) {
	a, err := h.answer(ctx, rec, key, h.mem.Secrets())
	if err == nil && len(a.Origins) == 0 {
		a.Mentions, err = mentions(ctx, h.db, key.text)
		secrets := h.mem.Secrets()
		for i, hit := range a.Mentions {
			a.Mentions[i].Title, a.Mentions[i].Snippet = secrets.MaskExcerpt(hit.Title), secrets.MaskExcerpt(hit.Snippet)
		}
	}
	return a, err
}

// TraceRecent is [Why] for every entry of the files, without Mentions. It reads only the latest stored prompts, which
// dominate the cost in a large store: it finds the same writes, but may know less about what they replaced, and its
// FirstSeen may be later.
func TraceRecent(ctx context.Context, mem *memory.Store, db *sessions.DB, files ...memory.File) ([]Answer, error) {
	h, secrets := New(mem, db), mem.Secrets()
	rec, err := h.readWhole(ctx, recentPrompts)
	if err != nil {
		return nil, err
	}
	var answers []Answer
	for _, f := range files {
		for _, entry := range f.Texts() {
			a, err := h.answer(ctx, rec, entryKey{f.Target, entry}, secrets)
			if err != nil {
				return nil, err
			}
			answers = append(answers, a)
		}
	}
	return answers, nil
}

// namedCopy returns the same text in a file that names its source, or nil. A generated file repeats what others hold.
func (rec records) namedCopy(text string) *entryState {
	for _, spec := range rec.specs {
		if s := rec.states[entryKey{spec.Target, text}]; s != nil && s.origin != nil && s.origin.Named {
			return s
		}
	}
	return nil
}

// answer follows an entry back through its earlier texts, as far as one that has no write on record or was purged.
func (h *History) answer(ctx context.Context, rec records, key entryKey, secrets *guard.Secrets) (Answer, error) {
	a := Answer{Entry: key.text, Target: key.target, Origins: []Origin{}, Edits: []Origin{}, Mentions: []sessions.Hit{}}
	a.Generated = isGenerated(rec.specs, key.target)
	s := rec.states[key]
	if a.Generated && (s == nil || s.origin == nil) {
		s = cmp.Or(rec.namedCopy(key.text), s)
	}
	for ; s != nil && s.origin != nil && !rec.purged(s.text); s = s.previous {
		o := *s.origin
		if o.file = h.mem.Name(o.Target); rec.purged(o.Replaced) {
			o.Replaced = ""
		}
		if w := o.write; w == nil {
			a.Edits = append(a.Edits, o)
		} else {
			if err := h.describe(ctx, w); err != nil {
				return a, err
			}
			o.Title, o.Name, o.Said = w.Title, cmp.Or(w.Name, w.SessionID), w.Said
			a.Origins = append(a.Origins, o)
		}
		a.Versions = append(a.Versions, o)
	}
	if s != nil && s.origin == nil && !s.seen.Time.IsZero() {
		a.FirstSeen = &s.seen
	}
	a.mask(secrets)
	return a, nil
}
