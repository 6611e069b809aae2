package changes

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// stagedDir is the folder, from the home, in which the agent's writes to skills wait for approval.
const stagedDir = "pending/skills"

// stagedWrite is the record of one skill_manage call that waits.
type stagedWrite struct {
	Origin    string          `json:"origin"`
	CreatedAt float64         `json:"created_at"`
	Payload   json.RawMessage `json:"payload"`
}

// addStagedSkills adds the writes to skills that wait for approval.
func (l *Log) addStagedSkills(ctx context.Context, list *List) {
	records, err := os.ReadDir(l.home.Path(stagedDir))
	if len(records) == 0 {
		if !errors.Is(err, fs.ErrNotExist) {
			list.warn("the pending writes to skills cannot be listed", err)
		}
		return
	}
	catalog, err := skills.Load(ctx, l.home, skills.Options{})
	if err != nil {
		list.warn("the pending writes to skills cannot be judged", err)
		return
	}
	for _, record := range records {
		if id, ok := strings.CutSuffix(record.Name(), ".json"); ok && id != "" && record.Type().IsRegular() {
			list.Changes = append(list.Changes, l.stagedChange(catalog, id))
		}
	}
}

// stagedChange describes a staged write by what approving it now would do.
func (l *Log) stagedChange(catalog *skills.Catalog, id string) Change {
	file := stagedDir + "/" + id + ".json"
	record, ops, problem := l.readStaged(file)
	c := Change{
		ID: id, Layer: Skills, By: ByAgent, File: skillFile, Summary: "Skills: a write waits for you", Added: []string{}, Removed: []string{},
		Pending: &memory.Pending{ID: id, Origin: record.Origin, Added: []string{}, Removed: []string{}},
	}
	if at := time.Unix(int64(record.CreatedAt), 0).UTC(); record.CreatedAt > 0 && at.Year() > 1970 && at.Year() < 10000 {
		c.Time.Time, c.Pending.Time = at, &at
	}
	if c.TimeUnknown = c.Time.IsZero(); problem == nil {
		c.Name, c.Pending.Action = ops[0].Name, ops[0].Action
		c.Summary = "Skill " + c.Name + ": a write waits for you"
		problem = c.dryRun(catalog, ops)
	}
	if problem != nil {
		e := store.Explain(problem)
		c.Pending.Problem = store.Errorf(e.Code, "%s", l.home.Secrets().MaskExcerpt(e.Message)).Hintf("reject it")
	}
	c.approve = func(ctx context.Context) (string, error) {
		if problem != nil {
			return "", c.Pending.Problem
		}
		return l.applyStaged(ctx, file, ops)
	}
	c.revert = func(ctx context.Context) (string, error) {
		message := "Rejected the pending write " + id
		return message, l.home.Update(ctx, "skills", nil, func(tx *store.Tx) error {
			tx.Summary = message
			return tx.Write(file, nil)
		})
	}
	return c
}

// readStaged returns a record and its operations, of which there is at least one.
func (l *Log) readStaged(file string) (record stagedWrite, ops []sessions.SkillOperation, err error) {
	text, err := store.ReadText(l.home.Path(file))
	if err == nil {
		err = json.Unmarshal([]byte(text.Text), &record)
	}
	if ops = (sessions.ToolCall{Arguments: string(record.Payload)}).SkillOperations(); err == nil && len(ops) == 0 {
		err = errors.New("it names no skill")
	}
	if err != nil {
		return record, nil, store.Errorf(store.Damaged, "the record %s is damaged: %w", file, err)
	}
	return record, ops, nil
}

// dryRun gives c the edits that ops would make, and returns why they no longer can be made, if so.
func (c *Change) dryRun(catalog *skills.Catalog, ops []sessions.SkillOperation) error {
	type key struct{ skill, file string }
	planned := map[key]content{}
	for _, op := range ops {
		e, ok := editOf(op, reply{})
		if !ok {
			return store.Errorf(store.Damaged, "%q with these arguments is no write that cairn knows", op.Action)
		}
		s, missing := catalog.Find(op.Name)
		_, created := planned[key{op.Name, skillFile}]
		before, ok := planned[key{op.Name, e.file}]
		switch {
		case ok:
			e.before = before
		case missing == nil:
			e.before = readContent(filepath.Join(s.Dir(), e.file))
			c.Dir, c.folder = cmp.Or(c.Dir, s.Dir()), cmp.Or(c.folder, s.Dir())
		default:
			e.before = content{State: absent}
		}
		var err error
		switch {
		case op.Action == "create" && missing == nil:
			err = store.Errorf(store.Conflict, "there is already a skill called %s", op.Name)
		case op.Action != "create" && missing != nil && !created:
			err = missing
		case e.patch != nil && (e.before.State == opaque || !e.before.Known()): // only the write can tell whether it applies
			e.before = content{}
		case e.patch != nil:
			var patched string
			patched, err = e.patch.Apply(e.file, e.before.Text)
			e.after = textContent(patched)
		}
		if err != nil && e.patch != nil { // the passage is all that can be shown
			e.before = content{}
		}
		if op.Name != c.Name {
			e.file = op.Name + "/" + e.file
		}
		if c.addEdit(e); err != nil {
			return err
		}
		c.File, planned[key{op.Name, strings.TrimPrefix(e.file, op.Name+"/")}] = c.edits[0].file, e.after
		if op.Action == "delete" {
			c.Note = "This deletes the skill " + op.Name + ", with all its files."
		}
	}
	return nil
}

// applyStaged makes the writes of a record, all or none, and then deletes it.
func (l *Log) applyStaged(ctx context.Context, file string, ops []sessions.SkillOperation) (string, error) {
	w := l.writer()
	var done []string
	for _, op := range ops {
		written, err := apply(ctx, w, op)
		if err != nil {
			for range done {
				_, undoErr := w.Undo(context.WithoutCancel(ctx))
				err = errors.Join(err, undoErr)
			}
			return "", err
		}
		if written.Changed {
			done = append(done, written.Message)
		}
	}
	if err := os.Remove(l.home.Path(file)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("the write was made, but its record stays: %w", err)
	}
	return cmp.Or(strings.Join(done, "; "), "The skill already had this"), nil
}

// apply makes an operation that [editOf] accepts.
func apply(ctx context.Context, w skills.Writer, op sessions.SkillOperation) (skills.Written, error) {
	switch {
	case op.Action == "create":
		return w.Create(ctx, op.Name, op.Category, *op.Content)
	case op.Action == "patch" && op.Old != "":
		return w.Patch(ctx, op.Name, skills.Replacement{File: op.File, Old: op.Old, New: op.New, All: op.All})
	case op.Action == "write_file":
		return w.WriteFile(ctx, op.Name, op.File, []byte(op.FileContent))
	case op.Action == "remove_file":
		return w.RemoveFile(ctx, op.Name, op.File)
	case op.Action == "delete":
		return w.Delete(ctx, op.Name)
	default:
		return w.WriteFile(ctx, op.Name, skillFile, []byte(*op.Content))
	}
}
