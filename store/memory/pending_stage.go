package memory

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"cairn/store/files"
)

// Stage puts a call of the memory tool in the queue for a person's approval, as Hermes does, and
// returns its id. The call and its text are checked as by [Store.Apply]; the budget is weighed on
// approval. The record names the entries that match now, and its approval changes no others.
func (s *Store) Stage(fallback Target, arguments []byte) (id string, err error) {
	if err := s.home.Writable(); err != nil {
		return "", err
	}
	var c call
	if err := json.Unmarshal(arguments, &c); err != nil {
		return "", malformed(string(arguments), err)
	}
	target := c.target(fallback)
	operations := c.Operations
	if len(operations) == 0 {
		operations = []call{c}
	}
	batch, err := s.withMatchedEntries(target, operations)
	if err != nil {
		return "", err
	}
	payload, summary := batch[0], c.Action+": "+cmp.Or(c.Content, c.NewText, c.OldText)
	if len(c.Operations) > 0 {
		payload, summary = map[string]any{"action": "batch", "operations": batch}, fmt.Sprintf("a batch of %d", len(batch))
	}
	payload["target"] = target
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	id = hex.EncodeToString(random[:])
	data, err := json.Marshal(map[string]any{
		"id": id, "subsystem": "memory", "action": payload["action"], "summary": summary, "origin": "foreground",
		"created_at": float64(time.Now().UnixMilli()) / 1000, "payload": payload, "client": s.home.Client,
	})
	if err != nil {
		return "", err
	}
	if err := files.MkdirAll(s.PendingDir()); err != nil {
		return "", err
	}
	return id, files.Write(s.stagedPath(id), data)
}

// withMatchedEntries returns operations as they are staged, each with the whole entry that it would change.
func (s *Store) withMatchedEntries(target Target, operations []call) ([]map[string]any, error) {
	steps, err := s.planAll(target, operations)
	if err != nil {
		return nil, err
	}
	d, err := s.load(s.readFile, target)
	if err != nil {
		return nil, err
	}
	batch, entries := make([]map[string]any, len(steps)), d.entries
	for i, step := range steps {
		batch[i] = operations[i].hermesForm()
		if step.old != nil {
			batch[i]["matched_entry"], _ = d.find(*step.old, entries) // take reports a failure
		}
		if entries, _, err = s.applyStep(step, d, entries); err != nil {
			return nil, atStep(i, len(steps), err)
		}
	}
	return batch, nil
}

// hermesForm returns one operation with the only field names that Hermes can replay.
func (c call) hermesForm() map[string]any {
	if c.Action == "remove" {
		return map[string]any{"action": c.Action, "old_text": cmp.Or(c.OldText, c.Content)}
	}
	return map[string]any{"action": c.Action, "content": cmp.Or(c.Content, c.NewText), "old_text": c.OldText}
}
