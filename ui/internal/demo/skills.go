package demo

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"time"

	"cairn/store"
)

// skillUsage is the sample's skills by name. It counts their use as the conversations read them.
type skillUsage map[string]*skillUse

// skillUse is a record of skills/.usage.json.
type skillUse struct {
	ArchivedAt    *time.Time `json:"archived_at"`
	CreatedAt     time.Time  `json:"created_at"`
	CreatedBy     *string    `json:"created_by"`
	LastPatchedAt *time.Time `json:"last_patched_at"`
	LastUsedAt    *time.Time `json:"last_used_at"`
	LastViewedAt  *time.Time `json:"last_viewed_at"`
	PatchCount    int        `json:"patch_count"`
	Pinned        bool       `json:"pinned"`
	State         string     `json:"state"`
	UseCount      int        `json:"use_count"`
	ViewCount     int        `json:"view_count"`

	dir string
}

func newSkillUsage(created time.Time) (skillUsage, error) {
	files, err := fs.Glob(data, "home/skills/*/*/SKILL.md")
	skills := skillUsage{}
	for _, file := range files {
		dir := path.Dir(file)
		skills[path.Base(dir)] = &skillUse{CreatedAt: created.UTC(), State: "active", dir: dir}
	}
	return skills, err
}

// view is the skill_view tool. With no file it reads SKILL.md.
func (s skillUsage) view(name, file string, at time.Time) (toolUse, error) {
	skill, ok := s[name]
	if !ok {
		return toolUse{}, fmt.Errorf("no skill is named %q", name)
	}
	at = at.UTC()
	skill.LastUsedAt, skill.LastViewedAt = &at, &at
	skill.UseCount++
	skill.ViewCount++

	args, result := object{"name": name}, object{"success": true, "name": name}
	if file == "" {
		file = "SKILL.md"
	} else {
		args["file_path"], result["file"] = file, file
	}
	content, err := data.ReadFile(path.Join(skill.dir, file))
	result["content"] = string(content)
	return toolUse{"skill_view", args, result}, err
}

func (s skillUsage) save(home store.Home) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(home.SkillPath(".usage.json"), text, 0o600)
}
