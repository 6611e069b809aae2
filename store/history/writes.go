// Package history tells where an agent's memories came from, using the traces that they left in its
// conversations and in cairn's journal.
package history

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// The actions of the agent's memory tool.
const (
	actionAdd     = "add"
	actionReplace = "replace"
	actionRemove  = "remove"
)

// Actions that only cairn performs.
const (
	actionMove    = "move"
	actionRestore = "restore"
)

// write is a call of the agent's memory tool that was not refused.
type write struct {
	sessions.Call
	target memory.Target
	steps  []step // one, or those of a batch, in order

	// unconfirmed is set when no result is stored, or none that can still be read, so the call may have failed.
	unconfirmed bool
}

// step is one operation of a write.
type step struct {
	action string
	old    string // a part of the entry that is replaced or removed
	text   string // the whole new entry
}

// readWrites returns the agent's writes to its memory, in the order in which they were stored. It
// leaves out calls that failed, were only staged for approval, or added what was there already.
func readWrites(ctx context.Context, db *sessions.DB) ([]write, error) {
	calls, err := db.Calls(ctx, "memory")
	var writes []write
	for _, call := range calls {
		if w, ok := decodeWrite(call); ok {
			writes = append(writes, w)
		}
	}
	return writes, err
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

func decodeWrite(call sessions.Call) (write, bool) {
	var args arguments
	w := write{Call: call}
	err := json.Unmarshal([]byte(call.Arguments), &args)
	w.target = memory.ParseTarget(cmp.Or(args.Target, string(memory.Notes)))
	if err != nil || w.target != memory.Notes && w.target != memory.Profile {
		return write{}, false
	}
	operations := args.Operations
	if len(operations) == 0 {
		operations = []arguments{args}
	}
	for _, operation := range operations {
		s, ok := operation.step()
		if !ok {
			return write{}, false
		}
		w.steps = append(w.steps, s)
	}
	wrote, known := parseResult(call.Result)
	w.unconfirmed = !known
	return w, wrote || !known
}

func (a arguments) step() (step, bool) {
	old, text := trim(a.OldText), trim(cmp.Or(a.Content, a.NewText))
	switch a.Action {
	case actionAdd:
		return step{actionAdd, "", text}, text != ""
	case actionReplace:
		return step{actionReplace, old, text}, old != "" && text != ""
	case actionRemove:
		old = cmp.Or(old, text)
		return step{actionRemove, old, ""}, old != ""
	default:
		return step{}, false
	}
}

// parseResult reports whether the tool's result says that it wrote; known is false if the result was lost.
func parseResult(result string) (wrote, known bool) {
	var answer struct {
		Success, Staged bool
		Message         string
	}
	// A decoder, because the agent may append a note of its own to the JSON.
	if json.NewDecoder(strings.NewReader(result)).Decode(&answer) == nil {
		return answer.Success && !answer.Staged && !strings.HasPrefix(answer.Message, "Entry already exists"), true
	}
	// Compression replaces old results with these placeholders. Any other plain text is an error message.
	pruned := strings.HasPrefix(result, "[memory]") || strings.HasPrefix(result, "[Old tool output") ||
		strings.HasPrefix(result, "[Duplicate tool output") || strings.HasPrefix(result, "[Result from earlier")
	return false, result != "" && !pruned
}

// trim normalizes text as writing it to a memory file and reading it back does.
func trim(text string) string {
	return strings.TrimFunc(store.UnixLines(text), func(r rune) bool {
		return unicode.IsSpace(r) || r >= 0x1c && r <= 0x1f || r == '\ufeff'
	})
}
