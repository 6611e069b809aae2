package memory

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"cairn/store"
	"cairn/store/internal/jsonfault"
)

// call is the arguments of the agent's memory tool. The tool's documentation spells some of them
// differently from the tool, and both spellings are in use.
type call struct {
	Target     string `json:"target"`
	Action     string `json:"action"`
	Content    string `json:"content"`
	OldText    string `json:"old_text"`
	NewText    string `json:"new_text"`
	EntryID    string `json:"entry_id"` // in the place of old_text
	Type       string `json:"type"`
	Line       int    `json:"line"` // see [Store.OnLine]
	Operations []call `json:"operations"`

	// MatchedEntry is in a staged write: the whole entry that OldText matched then, and the only one it may change.
	MatchedEntry string `json:"matched_entry"`
}

// Apply performs a call of the agent's memory tool, given as JSON: one action, or a batch of
// operations that succeeds or fails as a whole. A call that names no target goes to fallback.
// The errors are those of [Store.Replace], and [store.BadArguments] for a malformed call.
func (s *Store) Apply(ctx context.Context, fallback Target, arguments []byte) (File, error) {
	var c call
	text, err := store.DecodeInput("the call", arguments)
	if err != nil {
		return File{}, err
	}
	if err := json.Unmarshal([]byte(text), &c); err != nil {
		return File{}, malformed(text, err)
	}
	target, err := s.Resolve(cmp.Or(c.Target, string(fallback)))
	if err != nil {
		return File{}, err
	}
	steps, err := s.planAll(target, c.operations())
	if err != nil {
		return File{}, err
	}
	line := cmp.Or(c.operations()[0].Line, c.Line, s.line)
	if len(steps) > 1 && (line != 0 || slices.ContainsFunc(c.Operations, func(c call) bool { return c.Line != 0 })) {
		return File{}, store.Errorf(store.BadArguments, `"line" cannot be used in a batch, whose steps move the lines`).
			Hintf("change the repeated entry in a call of its own")
	}
	return s.OnLine(line).run(ctx, target, "", steps...)
}

func (s *Store) planAll(target Target, operations []call) (steps []step, err error) {
	if _, err := s.spec(s.specs(), target); err != nil {
		return nil, err
	}
	steps = make([]step, len(operations))
	for i, operation := range operations {
		if steps[i], err = s.plan(target, operation); err != nil {
			return nil, atStep(i, len(steps), err)
		}
	}
	return steps, nil
}

func (c call) operations() []call {
	if len(c.Operations) == 0 {
		return []call{c}
	}
	return c.Operations
}

func (c call) target(fallback Target) Target { return ParseTarget(cmp.Or(c.Target, string(fallback))) }

func (s *Store) plan(target Target, c call) (step, error) {
	if named, _ := s.Resolve(cmp.Or(c.Target, string(target))); named != target {
		return step{}, store.Errorf(store.BadArguments, "it names the target %q in a batch for %q", c.Target, target).
			Hintf(`give "target" once, beside "operations"`)
	}
	switch c.Action {
	case "add":
		text, err := s.validate(cmp.Or(c.Content, c.NewText))
		return step{text: text, kind: c.Type}, err
	case "replace":
		text, err := s.validate(cmp.Or(c.Content, c.NewText))
		return step{old: c.match(Containing(cmp.Or(c.EntryID, c.OldText))), text: text}, err
	case "patch":
		change, err := NewPatch(c.OldText, cmp.Or(c.Content, c.NewText))
		return step{old: c.match(change.match()), patch: change}, err
	case "remove":
		return step{old: c.match(Containing(cmp.Or(c.EntryID, c.OldText, c.Content)))}, nil
	default:
		return step{}, store.Errorf(store.BadArguments, "%q is not an action of the memory tool", c.Action).
			Hintf(`set "action" to add, patch, replace or remove, or give "operations"`)
	}
}

// match returns the entry that c was staged for, or else quoted.
func (c call) match(quoted Match) *Match {
	if c.MatchedEntry != "" {
		return &Match{text: Trim(store.UnixLines(c.MatchedEntry)), exact: true, staged: true}
	}
	return &quoted
}

func malformed(text string, err error) error {
	e := store.Errorf(store.BadArguments, "the call is not valid JSON: %s", jsonfault.Explain(text, err))
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		e = store.Errorf(store.BadArguments, "%s cannot be a JSON %s", cmp.Or(wrong.Field, "the call"), wrong.Value)
	}
	return e.Hintf(`send one object, such as {"action":"add","content":"…"} or {"operations":[…]}`)
}
