package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/ui/internal/output"
)

// How long each kind of message takes to arrive.
const (
	typingTime   = 80 * time.Second
	replyTime    = 7 * time.Second
	toolTime     = 3 * time.Second
	subagentTime = 2 * time.Minute
)

// summaryFormat puts Hermes's markers around what compression kept.
const summaryFormat = "[CONTEXT COMPACTION — REFERENCE ONLY]\n%s\n\n--- END OF CONTEXT SUMMARY — the conversation goes on below ---"

// player acts out scripts as the agent would. It holds the state that carries over between conversations.
type player struct {
	home   store.Home
	soul   string
	index  string // of the skills
	notes  memoryFiles
	skills skillUsage
}

func newPlayer(ctx context.Context, mem *memory.Store, installed time.Time) (*player, error) {
	soul, soulErr := data.ReadFile("home/SOUL.md")
	notes, notesErr := newMemoryFiles(mem)
	usage, usageErr := newSkillUsage(installed)
	catalog, catalogErr := skills.Load(ctx, mem.Home(), skills.Options{})
	if err := errors.Join(soulErr, notesErr, usageErr, catalogErr); err != nil {
		return nil, err
	}
	return &player{mem.Home(), strings.TrimSpace(string(soul)), catalog.Index(), notes, usage}, nil
}

// prompt returns the system prompt with which s starts. As in Hermes, a subagent is given no memory.
func (p *player) prompt(s script) string {
	if s.DelegatedBy != "" {
		return p.soul
	}
	const own = "You run on Hermes Agent. In a real home, a few thousand tokens of its own instructions follow here."
	return strings.Join([]string{p.soul, own, p.index, p.notes.block(memory.Notes), p.notes.block(memory.Profile)}, "\n\n")
}

// play turns a script into messages, and carries out its memory and skill calls.
func (p *player) play(s script) ([]sessions.Message, error) {
	t := transcript{id: s.id, clock: s.start}
	for _, step := range s.Steps {
		switch {
		case step.User != "":
			t.add(typingTime, sessions.Message{Role: sessions.User, Text: step.User})
		case step.Summary != "":
			t.add(replyTime, sessions.Message{Role: sessions.User, Text: fmt.Sprintf(summaryFormat, step.Summary)})
		case step.Agent != "":
			t.add(replyTime, sessions.Message{Role: sessions.Assistant, Text: step.Agent})
		default:
			use, err := p.useTool(step, t.clock)
			if err == nil {
				err = t.addTool(use)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return t.messages, nil
}

type object = map[string]any

// toolUse is a call and its result, before they are encoded as JSON.
type toolUse struct {
	name         string
	args, result any
}

func (p *player) useTool(s step, at time.Time) (toolUse, error) {
	switch {
	case s.Run != "":
		return toolUse{"terminal", object{"command": s.Run}, object{"output": s.Out, "exit_code": s.Exit, "error": nil}}, nil
	case s.Patch != "":
		args := object{"path": s.Patch, "old_string": s.Old, "new_string": s.New}
		return toolUse{"patch", args, object{"success": true, "files_modified": []string{s.Patch}}}, nil
	case s.Delegate != "":
		results := []object{{"status": "completed", "summary": s.Out}}
		return toolUse{"delegate_task", object{"goal": s.Delegate}, object{"results": results}}, nil
	case s.Skill != "" && s.Old != "":
		return p.patchSkill(s.Skill, s.Old, s.New, at)
	case s.Skill != "":
		return p.skills.view(s.Skill, s.File, at)
	case s.Memory != nil:
		return p.notes.apply(*s.Memory)
	case s.Tool != "":
		return toolUse{s.Tool, s.Args, json.RawMessage(s.Out)}, nil
	}
	return toolUse{}, errors.New("a step neither says nor does anything")
}

// transcript is a conversation that is being built.
type transcript struct {
	id       string
	messages []sessions.Message
	clock    time.Time
}

func (t *transcript) add(after time.Duration, m sessions.Message) {
	if len(t.messages) > 0 {
		t.clock = t.clock.Add(after)
	}
	m.Time = sessions.Time{Time: t.clock}
	t.messages = append(t.messages, m)
}

// addTool adds a call and its result. A call that follows the agent's words is part of their message.
func (t *transcript) addTool(use toolUse) error {
	args, argsErr := output.Marshal(use.args)
	result, resultErr := output.Marshal(use.result)
	if len(t.messages) == 0 || t.messages[len(t.messages)-1].Role != sessions.Assistant {
		t.add(replyTime, sessions.Message{Role: sessions.Assistant})
	}
	// The id of a change comes from that of its call, and must work in the next command too.
	call := sessions.ToolCall{ID: fmt.Sprintf("call_%s%02x", t.id[len(t.id)-6:], len(t.messages)), Name: use.name, Arguments: args}
	t.messages[len(t.messages)-1].ToolCalls = []sessions.ToolCall{call}

	duration := toolTime
	if use.name == "delegate_task" {
		duration = subagentTime
	}
	t.add(duration, sessions.Message{Role: sessions.Tool, Text: result, ToolName: use.name, ToolCallID: call.ID})
	return errors.Join(argsErr, resultErr)
}

// toolTokens stands for the tool definitions and instructions that go with every request.
const toolTokens = 11_400

// prices are sample figures, in dollars for a million tokens. The cost of any other model is unknown.
var prices = map[string]struct{ input, cached, output float64 }{
	"claude-opus-4-5":   {5, 0.5, 25},
	"claude-sonnet-4-5": {3, 0.3, 15},
	"claude-haiku-4-5":  {1, 0.1, 5},
	"gpt-5":             {1.25, 0.125, 10},
}

// estimateUsage sets what each reply consumed: all that the previous request held is read from the
// cache, and what has been added since is new input.
func estimateUsage(model, prompt string, messages []sessions.Message) {
	price := prices[model]
	cached, uncached := 0, toolTokens+store.Tokens(prompt)
	for i, m := range messages {
		tokens := store.Tokens(m.Text)
		for _, call := range m.ToolCalls {
			tokens += store.Tokens(call.Arguments)
		}
		if m.Role == sessions.Assistant {
			messages[i].Usage = sessions.Usage{
				InputTokens: uncached, CacheReadTokens: cached, OutputTokens: tokens,
				CostUSD: (price.input*float64(uncached) + price.cached*float64(cached) + price.output*float64(tokens)) / 1e6,
			}
			cached, uncached = cached+uncached, 0
		}
		uncached += tokens
	}
}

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
