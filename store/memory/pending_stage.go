package memory

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"cairn/store/internal/atomicfile"
)

// Stage puts a call of the memory tool in the queue for a person's approval, as Hermes does, and
// returns its id. The call and its text are checked as by [Store.Apply]; the match and the budget are
// weighed on approval.
func (s *Store) Stage(fallback Target, arguments []byte) (id string, err error) {
	if err := s.home.Writable(); err != nil {
		return "", err
	}
	var c call
	if err := json.Unmarshal(arguments, &c); err != nil {
		return "", malformed(string(arguments), err)
	}
	target, err := c.target(fallback)
	if err != nil {
		return "", err
	}
	operations, payload := c.Operations, c.hermesSpelling()
	summary := c.Action + ": " + cmp.Or(c.Content, c.NewText, c.OldText)
	if len(operations) == 0 {
		operations = []call{c}
	} else {
		var batch []map[string]any
		for _, operation := range operations {
			batch = append(batch, operation.hermesSpelling())
		}
		payload, summary = map[string]any{"action": "batch", "operations": batch}, fmt.Sprintf("a batch of %d", len(batch))
	}
	if _, err := s.planAll(target, operations); err != nil {
		return "", err
	}
	payload["target"] = target
	var random [4]byte
	_, _ = rand.Read(random[:]) // never fails
	id = hex.EncodeToString(random[:])
	data, err := json.Marshal(map[string]any{
		"id": id, "subsystem": "memory", "action": payload["action"], "summary": summary, "origin": "foreground",
		"created_at": float64(time.Now().UnixMilli()) / 1000, "payload": payload,
	})
	if err != nil {
		return "", err
	}
	if err := atomicfile.MkdirAll(s.PendingDir()); err != nil {
		return "", err
	}
	return id, atomicfile.Write(s.stagedPath(id), data)
}

// hermesSpelling returns one operation in the only spelling that Hermes can replay.
func (c call) hermesSpelling() map[string]any {
	if c.Action == "remove" {
		return map[string]any{"action": c.Action, "old_text": cmp.Or(c.OldText, c.Content)}
	}
	return map[string]any{"action": c.Action, "content": cmp.Or(c.Content, c.NewText), "old_text": c.OldText}
}
