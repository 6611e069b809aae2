// Package history tells where an agent's memories came from, using the traces that they left in its
// conversations and in cairn's journal.
package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"strconv"
	"strings"
	"time"
	"unicode"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// The actions of the agent's memory tool.
const (
	actionAdd     = "add"
	actionReplace = "replace"
	actionPatch   = "patch"
	actionRemove  = "remove"
)

// Actions that only cairn performs.
const (
	actionMove    = "move"
	actionRestore = "restore"
)

// write is a call that changed a memory file: one that was not refused, only staged, or an addition of what was there.
// Its exported fields are stored in [keptFile].
type write struct {
	Version     string        `json:"version"`
	Call        string        `json:"call"` // the same for every copy of the call
	SessionID   string        `json:"session_id"`
	MessageID   int64         `json:"message_id"`
	Time        time.Time     `json:"time"`
	Target      memory.Target `json:"target"`
	Steps       []step        `json:"steps"`                 // one, or those of a batch, in order
	Unconfirmed bool          `json:"unconfirmed,omitempty"` // no result that can be read is stored, so it may have failed
	Undone      bool          `json:"undone,omitempty"`
	Added       bool          `json:"added,omitempty"` // the result says that the entry was new

	// These are as in [Origin], and are read only when they are needed.
	Title string `json:"title,omitempty"`
	Name  string `json:"name,omitempty"`
	Said  string `json:"said,omitempty"`

	callID  string
	deleted bool // it comes from [keptFile], or its conversation is gone

	// These are set for an edit of the file itself, as far as they are known.
	at            time.Time // its place in the order of events
	before, after []string
	texts         *memory.Rewrite
	overwrote     bool // it wrote the whole file, and what that held is not on record
}

// step is one operation of a write. A patch is a replacement whose texts may have to be worked out.
type step struct {
	Action string `json:"action"`
	Quote  string `json:"quote,omitempty"` // the words by which the call names the entry that it replaces or removes
	Entry  string `json:"entry,omitempty"` // that entry, if it is known
	Text   string `json:"text,omitempty"`  // the whole new entry

	patch *memory.Patch
}

func (w *write) origin(s step) Origin {
	return Origin{
		SessionID: w.SessionID, MessageID: w.MessageID, Time: sessions.Time{Time: w.Time}, Action: s.Action, Replaced: cmp.Or(s.Entry, s.Quote),
		Unconfirmed: w.Unconfirmed, Undone: w.Undone, SessionDeleted: w.deleted, WholeFile: w.overwrote, write: w,
	}
}

// copyOf reports whether w, which has the id and arguments of original, is a copy of it. Some providers give no ids, or
// short ones that repeat.
func (w *write) copyOf(original *write) bool {
	const shortestUniqueID = 12
	return len(w.callID) >= shortestUniqueID || w.Time.Equal(original.Time)
}

// arguments are the memory tool's arguments. The tool and its manual name the new text differently, so both are read.
type arguments struct {
	Target     string      `json:"target"`
	Action     string      `json:"action"`
	Content    string      `json:"content"`
	OldText    string      `json:"old_text"`
	NewText    string      `json:"new_text"`
	Operations []arguments `json:"operations"`
}

// result is the memory tool's reply. In a batch, the entries that were changed are keyed by the operation's number from 1.
type result struct {
	Success, Staged bool
	Message         string
	Entries         []string
	Current         []string          `json:"current_entries"`
	Patched         map[string]string `json:"patched_entries"`
	PatchedAfter    map[string]string `json:"patched_entries_after"`
	Removed         map[string]string `json:"removed_entries"`
	OnePatched      string            `json:"patched_entry_before"`
	OnePatchedAfter string            `json:"patched_entry_after"`
	OneRemoved      string            `json:"removed_entry"`
}

// decodeCalls returns the writes among calls, and an event for each reply that lists a file's entries.
func decodeCalls(calls []sessions.Call) (writes []*write, replies []event) {
	for _, call := range calls {
		var args arguments
		err := json.Unmarshal([]byte(call.Arguments), &args)
		target := memory.ParseTarget(cmp.Or(args.Target, string(memory.Notes)))
		if err != nil || target != memory.Notes && target != memory.Profile {
			continue
		}
		name := versionName("call", call.SessionID, call.MessageID, call.ID, call.Arguments)
		r, known := parseResult(call.Result)
		wrote := r.Success && !r.Staged && !strings.HasPrefix(r.Message, "Entry already exists")
		if steps := args.steps(r); len(steps) > 0 && (wrote || !known) {
			writes = append(writes, &write{
				Version: name, Call: versionName(call.ID, call.Arguments), SessionID: call.SessionID, MessageID: call.MessageID,
				Time: call.Time.UTC(), Target: target, Steps: steps, Unconfirmed: !known, Undone: call.Undone,
				Added: strings.HasPrefix(r.Message, "Entry added"), callID: call.ID,
			})
		}
		if r.Entries != nil || r.Current != nil {
			entries := splitEntries(strings.Join(append(r.Entries, r.Current...), delimiter))
			e := snapshotEvent(versionName("reply", name), target, call.Time, "Seen in a reply to the agent", entries)
			e.replyTo = call
			replies = append(replies, e)
		}
	}
	return writes, replies
}

// steps returns the operations of a call whose result is r. One that cannot be understood fails the whole call, unless
// the result says otherwise.
func (a arguments) steps(r result) (steps []step) {
	operations := a.Operations
	if len(operations) == 0 {
		operations = []arguments{a}
	}
	for i, operation := range operations {
		s, ok := operation.step()
		if !ok && !r.Success {
			return nil
		} else if !ok {
			continue
		}
		if n := strconv.Itoa(i + 1); s.Action != actionAdd {
			s.Entry = trim(cmp.Or(r.Patched[n], r.Removed[n], r.OnePatched, r.OneRemoved))
			s.Text = cmp.Or(trim(cmp.Or(r.PatchedAfter[n], r.OnePatchedAfter)), s.Text)
		}
		steps = append(steps, s)
	}
	return steps
}

func (a arguments) step() (step, bool) {
	old, text := trim(a.OldText), trim(cmp.Or(a.Content, a.NewText))
	switch a.Action {
	case actionAdd:
		return step{Action: actionAdd, Text: text}, text != ""
	case actionReplace:
		return step{Action: actionReplace, Quote: old, Text: text}, old != "" && text != ""
	case actionPatch:
		patch, err := memory.NewPatch(a.OldText, cmp.Or(a.Content, a.NewText))
		return step{Action: actionReplace, Quote: old, patch: patch}, err == nil
	case actionRemove:
		old = cmp.Or(old, text)
		return step{Action: actionRemove, Quote: old}, old != ""
	default:
		return step{}, false
	}
}

// parseResult decodes the tool's result; known is false if it was lost.
func parseResult(text string) (r result, known bool) {
	// A decoder, because the agent may append a note of its own to the JSON. A field of another type leaves the rest good.
	err := json.NewDecoder(strings.NewReader(text)).Decode(&r)
	if _, wrongType := errors.AsType[*json.UnmarshalTypeError](err); err == nil || wrongType {
		return r, true
	}
	// Compression replaces old results with these placeholders. Any other plain text is an error message.
	pruned := strings.HasPrefix(text, "[memory]") || strings.HasPrefix(text, "[Old tool output") ||
		strings.HasPrefix(text, "[Duplicate tool output") || strings.HasPrefix(text, "[Result from earlier")
	return r, text != "" && !pruned
}

// trim normalizes text as writing it to a memory file and reading it back does.
func trim(text string) string {
	return strings.TrimFunc(store.UnixLines(text), func(r rune) bool {
		return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f || r == '\ufeff'
	})
}
