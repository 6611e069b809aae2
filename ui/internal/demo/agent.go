package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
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

// agent plays scripts. It holds what outlasts a conversation.
type agent struct {
	soul   string
	index  string // of the skills
	notes  notebook
	skills shelf
}

func newAgent(ctx context.Context, home store.Home, installed time.Time) (*agent, error) {
	soul, soulErr := store.ReadText(home.Path("SOUL.md"))
	notes, notesErr := newNotebook(home)
	shelf, shelfErr := newShelf(installed)
	catalog, catalogErr := skills.Load(ctx, home, skills.Options{})
	if err := errors.Join(soulErr, notesErr, shelfErr, catalogErr); err != nil {
		return nil, err
	}
	return &agent{strings.TrimSpace(soul.Text), catalog.Index(), notes, shelf}, nil
}

// prompt returns the system prompt with which s starts. As in Hermes, a subagent is given no memory.
func (a *agent) prompt(s script) string {
	if s.DelegatedBy != "" {
		return a.soul
	}
	return strings.Join([]string{a.soul, a.index, a.notes.block(memory.Notes), a.notes.block(memory.Profile)}, "\n\n")
}

// play turns a script into messages, and carries out its memory and skill calls.
func (a *agent) play(s script) ([]sessions.Message, error) {
	t := transcript{clock: s.start}
	for _, step := range s.Steps {
		switch {
		case step.User != "":
			t.add(typingTime, sessions.Message{Role: sessions.User, Text: step.User})
		case step.Summary != "":
			t.add(replyTime, sessions.Message{Role: sessions.User, Text: fmt.Sprintf(summaryFormat, step.Summary)})
		case step.Agent != "":
			t.add(replyTime, sessions.Message{Role: sessions.Assistant, Text: step.Agent})
		default:
			use, err := a.useTool(step, t.clock)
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

// toolUse is a call and its result, both still to be written as JSON.
type toolUse struct {
	name         string
	args, result any
}

func (a *agent) useTool(s step, at time.Time) (toolUse, error) {
	switch {
	case s.Run != "":
		return toolUse{"terminal", object{"command": s.Run}, object{"output": s.Out, "exit_code": s.Exit, "error": nil}}, nil
	case s.Patch != "":
		args := object{"path": s.Patch, "old_string": s.Old, "new_string": s.New}
		return toolUse{"patch", args, object{"success": true, "files_modified": []string{s.Patch}}}, nil
	case s.Delegate != "":
		results := []object{{"status": "completed", "summary": s.Out}}
		return toolUse{"delegate_task", object{"goal": s.Delegate}, object{"results": results}}, nil
	case s.Skill != "":
		return a.skills.view(s.Skill, s.File, at)
	case s.Memory != nil:
		return a.notes.apply(*s.Memory)
	case s.Tool != "":
		return toolUse{s.Tool, s.Args, json.RawMessage(s.Out)}, nil
	}
	return toolUse{}, errors.New("a step neither says nor does anything")
}

// transcript is a conversation in the making.
type transcript struct {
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
	args, argsErr := toJSON(use.args)
	result, resultErr := toJSON(use.result)
	if len(t.messages) == 0 || t.messages[len(t.messages)-1].Role != sessions.Assistant {
		t.add(replyTime, sessions.Message{Role: sessions.Assistant})
	}
	call := sessions.ToolCall{ID: fmt.Sprintf("call_%x", t.clock.Unix()), Name: use.name, Arguments: args}
	t.messages[len(t.messages)-1].ToolCalls = []sessions.ToolCall{call}

	takes := toolTime
	if use.name == "delegate_task" {
		takes = subagentTime
	}
	t.add(takes, sessions.Message{Role: sessions.Tool, Text: result, ToolName: use.name, ToolCallID: call.ID})
	return errors.Join(argsErr, resultErr)
}

// toJSON leaves <, > and & as they are, so that commands and their output can be searched.
func toJSON(v any) (string, error) {
	var b strings.Builder
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v)
	return strings.TrimSpace(b.String()), err
}
