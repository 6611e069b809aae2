package sessions

import (
	"cmp"
	"encoding/json"
	"strings"
)

// SkillOperation is one thing that a call of skill_view or skill_manage did to a skill.
type SkillOperation struct {
	Name, Action string
	Category     string
	Content      *string // the whole of SKILL.md
	File         string  `json:"file_path"` // SKILL.md if empty
	FileContent  string  `json:"file_content"`
	Old          string  `json:"old_string"`
	New          string  `json:"new_string"`
	All          bool    `json:"replace_all"`
}

// SkillOperations returns the operations of a call that name a skill, whether it holds one or a batch of them.
func (c ToolCall) SkillOperations() []SkillOperation {
	var args struct {
		SkillOperation
		Operations json.RawMessage
	}
	// A model's arguments can be of any shape, and whatever is well formed counts.
	_ = json.NewDecoder(strings.NewReader(c.Arguments)).Decode(&args)
	var quoted string
	if json.Unmarshal(args.Operations, &quoted) == nil {
		args.Operations = json.RawMessage(quoted)
	}
	var batch, named []SkillOperation
	if _ = json.Unmarshal(args.Operations, &batch); len(batch) == 0 {
		batch = append(batch, args.SkillOperation)
	}
	for _, operation := range batch {
		if operation.Name = cmp.Or(operation.Name, args.Name); strings.TrimSpace(operation.Name) != "" {
			named = append(named, operation)
		}
	}
	return named
}
