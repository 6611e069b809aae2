package mcp

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
)

// memoryCall is the arguments of the memory tool, or of one step of a batch.
type memoryCall struct {
	Target     string       `json:"target"`
	Action     string       `json:"action"`
	Content    string       `json:"content"`
	OldText    string       `json:"old_text"`
	NewText    string       `json:"new_text"`
	EntryID    string       `json:"entry_id"`
	Type       string       `json:"type"`
	Operations []memoryCall `json:"operations"`
}

// unmaskCall rewrites a call that quotes masked entries so that it names, and keeps, what is stored. It also
// returns the new entries that hold a stored secret: the guard has passed them in their masked form.
func (m masker) unmaskCall(files *memory.Store, arguments json.RawMessage) (_ json.RawMessage, checked []string, _ error) {
	var call memoryCall
	if json.Unmarshal(arguments, &call) != nil || !strings.Contains(encode(call), guard.Mask) {
		return arguments, nil, nil //nolint:nilerr // the store explains a malformed call
	}
	file, err := readTarget(files, call.Target)
	if err != nil {
		return nil, nil, err
	}
	var steps []*memoryCall
	for i := range call.Operations {
		steps = append(steps, &call.Operations[i])
	}
	if steps == nil {
		steps = append(steps, &call)
	}
	replaced := make([]string, len(steps)) // the entry that each step takes away
	for i, step := range steps {
		if step.Action == "remove" {
			step.OldText, step.Content, step.NewText = cmp.Or(step.OldText, step.Content), "", ""
		}
		if step.Action != "add" {
			if step.OldText, err = m.resolveQuote(file.Texts(), step.OldText); err != nil {
				return nil, nil, err
			}
			replaced[i], _ = file.Find(memory.Containing(cmp.Or(step.EntryID, step.OldText))) // the store reports a miss
		}
	}
	for i, step := range steps {
		edited := cmp.Or(step.Content, step.NewText)
		if step.Content, err = m.restore(replaced[i], edited); err != nil { // a batch may merge entries
			step.Content, err = m.restore(strings.Join(slices.Compact(slices.Clone(replaced)), "\n"), edited)
		}
		if err != nil {
			return nil, nil, err
		}
		if step.Content != edited && !m.Holds(edited) && guard.Scan(store.UnixLines(edited)).Allowed() {
			checked = append(checked, step.Content)
		}
	}
	return json.RawMessage(encode(call)), checked, nil
}
