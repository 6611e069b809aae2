package demo

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"cairn/skills/changes"
	"cairn/store"
	"cairn/store/files"
	"cairn/store/memory"
	"cairn/store/sessions"
)

// lastLook is how long ago the sample's owner last looked at what had changed.
const lastLook = 10 * 24 * time.Hour

// patchSkill is the patch action of the skill_manage tool.
func (p *player) patchSkill(name, old, replacement string, at time.Time) (toolUse, error) {
	skill := p.skills[name]
	skill.LastPatchedAt = new(at.UTC())
	skill.PatchCount++
	file := p.home.Path(strings.TrimPrefix(path.Join(skill.dir, "SKILL.md"), "home/"))
	text, err := os.ReadFile(file)
	if err != nil {
		return toolUse{}, err
	}
	args := object{"action": "patch", "name": name, "old_string": old, "new_string": replacement}
	result := object{"success": true, "message": "Patched SKILL.md in skill '" + name + "' (1 replacement)."}
	return toolUse{"skill_manage", args, result}, files.Write(file, []byte(strings.Replace(string(text), old, replacement, 1)))
}

// writePending leaves a write that waits for approval.
func writePending(mem *memory.Store, now time.Time) error {
	const id, entry = "7c1e40b2", "Wants recipes in grams, never cups."
	return writeJSON(mem.PendingDir(), id+".json", object{
		"id": id, "subsystem": "memory", "action": "add", "summary": "add: " + entry, "origin": "background_review",
		"created_at": now.Add(-5 * time.Hour).Unix(), "payload": object{"action": "add", "target": memory.Profile, "content": entry},
	})
}

// markSeen marks what changed before the owner's last look. It works on a read-only home, so that no journal begins.
func markSeen(ctx context.Context, home store.Home, now time.Time) error {
	home.ReadOnly = true
	db := sessions.New(home, sessions.DefaultPath(home))
	list, err := changes.New(memory.New(home), db).List(ctx, changes.Query{Layer: changes.Memory})
	seen, at := map[string]bool{}, now.Add(-lastLook).UTC()
	for _, c := range list.Changes {
		if c.Time.Before(at) {
			seen[c.ID] = true
		}
	}
	return errors.Join(err, db.Close(), writeJSON(home.Own(), "seen.json", object{"format": 1, "last_seen": at, "seen": seen}))
}

func writeJSON(dir, name string, value any) error {
	data, err := json.Marshal(value)
	if err := errors.Join(err, files.MkdirAll(dir)); err != nil {
		return err
	}
	return files.Write(filepath.Join(dir, name), data)
}
