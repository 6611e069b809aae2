package memory

import (
	"cmp"
	"crypto/rand"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/files"
)

// lastSecond is the end of the year 9999, after which a time has no RFC 3339 form.
const lastSecond = 253402300799

// stagedDir is the folder of staged writes, from the home.
const stagedDir = "pending/memory"

func isStaged(path string) bool { return strings.HasPrefix(path, stagedDir+"/") }

// staged is the record of a staged write. Its id is its file's name: the one inside is not trusted.
type staged struct {
	id, action, summary, origin, client string
	time                                *time.Time
	target                              Target
	operations                          []call
}

func (s *Store) stagedPath(id string) string { return filepath.Join(s.PendingDir(), id+".json") }

func (s *Store) stagedIDs() ([]string, error) {
	files, err := os.ReadDir(s.PendingDir())
	if unlessGone(err) != nil {
		return nil, err
	}
	var ids []string
	for _, file := range files {
		if id, ok := strings.CutSuffix(file.Name(), ".json"); ok && id != "" && !file.IsDir() {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

// findStaged accepts only an id that the folder lists, so that none can lead out of it.
func (s *Store) findStaged(id string) error {
	ids, err := s.stagedIDs()
	if err != nil || slices.Contains(ids, id) {
		return err
	}
	return store.Errorf(store.NotFound, "no pending write has the id %q", id).Hintf("`cairn memory pending` lists those that wait")
}

// readStaged reads a record. With a [store.Damaged] error it still returns what it could make out.
func (s *Store) readStaged(id string) (staged, error) {
	record := staged{id: id}
	err := record.read(s.stagedPath(id))
	if err == nil {
		if _, err = s.spec(s.specs(), record.target); err != nil {
			record.target = ""
		}
	}
	if err != nil {
		return record, store.Errorf(store.Damaged, "the record %s is damaged: %w", id, err).Hintf("reject it, or correct %s", s.stagedPath(id))
	}
	return record, nil
}

func (r *staged) read(path string) error {
	if info, err := os.Lstat(path); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		return errors.New("it is a link, and not a file that the agent wrote")
	}
	text, err := store.ReadText(path)
	if err != nil {
		return err
	}
	// A bad value in a descriptive field does not block the write.
	var fields struct {
		Summary   any   `json:"summary"`
		Origin    any   `json:"origin"`
		Client    any   `json:"client"`
		CreatedAt any   `json:"created_at"`
		Payload   *call `json:"payload"`
	}
	if err := json.Unmarshal([]byte(text.Text), &fields); err != nil {
		return malformed(text.Text, err)
	}
	r.summary, _ = fields.Summary.(string)
	r.origin, _ = fields.Origin.(string)
	r.client, _ = fields.Client.(string)
	if seconds, _ := fields.CreatedAt.(float64); seconds > 0 && seconds <= lastSecond {
		r.time = new(time.UnixMicro(int64(seconds * 1e6)).UTC())
	}
	if fields.Payload == nil {
		return errors.New("it has no payload")
	}
	return r.setPayload(*fields.Payload)
}

// setPayload reads the operations and target of a payload. Unlike in a call of the tool, its action decides whether it is a batch.
func (r *staged) setPayload(payload call) error {
	switch r.action = payload.Action; r.action {
	case "add", "replace", "patch", "remove":
		r.operations = []call{payload}
	case "batch":
		if r.operations = payload.Operations; len(r.operations) == 0 {
			return errors.New("its batch has no operations")
		}
	default:
		return fmt.Errorf("%q is not an action of the memory tool", r.action)
	}
	r.target = payload.target(Notes)
	return nil
}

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
	target, err := s.Resolve(cmp.Or(c.Target, string(fallback)))
	if err != nil {
		return "", err
	}
	batch, err := s.withMatchedEntries(target, c.operations())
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
			batch[i]["matched_entry"], _ = d.find(*step.old, entries) // applyStep reports a failure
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
