package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/plur"
)

func (s *server) engramLearnTool() tool {
	return tool{
		name: "engram_learn", writes: true, additive: true, required: []string{"statement"},
		description: "Teach a lesson to every agent that shares this machine's engram store: a rule, a term, a procedure or a design decision. " +
			"When the user corrects you, learn the correction; if it overturns an engram, give that one's id as supersedes.",
		arguments: object{
			"statement": argument("string", "The lesson, in a sentence or two that stand alone."),
			"scope": argument("string",
				`Where it holds, such as "global" or "project:NAME". By default the one in .plur.yaml or of the engram it supersedes, else "global".`),
			"type": choice("Behavioral by default.", "behavioral", "terminological", "procedural", "architectural"),
			"tags": object{
				"type":        "array",
				"description": "Words by which a later question should bring it up.",
				"items":       object{"type": "string"},
			},
			"domain":     argument("string", "A dotted subject, such as ops.deploy."),
			"rationale":  argument("string", "Why it holds."),
			"supersedes": argument("string", "The id of the engram that it corrects."),
		},
		run: withArgs(s.learn),
	}
}

type learnCall struct {
	Statement, Scope, Type, Domain, Rationale string
	Tags, Supersedes                          stringList
}

// stringList is a list of words, which models also send as one string with commas.
type stringList []string

func (n *stringList) UnmarshalJSON(data []byte) error {
	var text string
	if json.Unmarshal(data, &text) != nil {
		return json.Unmarshal(data, (*[]string)(n))
	}
	if strings.TrimSpace(text) != "" {
		*n = strings.Split(text, ",")
	}
	return nil
}

func (s *server) learn(ctx context.Context, call learnCall) (object, error) {
	home, err := s.writable("memory.write_approval")
	if err = cmp.Or(err, refuseMasks(call.Statement, call.Rationale, call.Scope, call.Domain), refuseMasks(call.Tags...)); err != nil {
		return nil, err
	}
	// An engram reaches the next instructions as memory does, so it must not be a way round approval.
	if s.home.Config().Bool("memory.write_approval", false) {
		return nil, store.Errorf(store.Blocked, "the user approves each change to memory (memory.write_approval), and an engram cannot wait for approval").
			Hintf("use the memory tool, or ask the user to add the engram")
	}
	engrams, err := plur.Locate(home, "")
	if err != nil {
		return nil, err
	}
	lesson := plur.Lesson{
		Statement: call.Statement, Scope: call.Scope, Type: call.Type, Tags: call.Tags,
		Domain: call.Domain, Rationale: call.Rationale, Source: "cairn:mcp",
	}
	switch len(call.Supersedes) {
	case 0:
		return engramReply(engrams.Learn(ctx, lesson))
	case 1:
		return engramReply(engrams.Correct(ctx, call.Supersedes[0], lesson))
	}
	return nil, store.Errorf(store.BadArguments, "supersedes names %d engrams", len(call.Supersedes)).Hintf("call once for each")
}

func (s *server) engramRecallTool() tool {
	return tool{
		name: "engram_recall", additive: true, required: []string{"query"},
		writes: !s.home.ReadOnly, // it notes that the engrams were used, where it may
		description: "Find the lessons that you and other agents have learned, by their words, best first. Use it before a task in an area " +
			"where you may have been corrected before. A corrected engram gives way to its correction.",
		arguments: object{
			"query": argument("string", "Words that the lesson may have."),
			"scope": argument("string", `Such as "project:NAME"; this project by default. Global and personal engrams are always searched.`),
			"limit": argument("integer", "How many engrams: 10 by default, at most 50."),
		},
		truncationHint: "Lower the limit.",
		run:            withArgs(s.recall),
	}
}

type recallCall struct {
	Query, Scope string
	Limit        flexInt
}

func (s *server) recall(ctx context.Context, call recallCall) (object, error) {
	engrams, err := plur.Locate(s.home, "")
	if err != nil {
		return nil, err
	}
	query := plur.Query{Text: call.Query, Scope: cmp.Or(call.Scope, engrams.Scope()), Limit: call.Limit.clamp(10, 50)}
	return engramReply(engrams.Recall(ctx, query))
}

// engramReply gives what a model needs of each engram. Others write to the store too, so what the
// guard would have refused is kept back.
func engramReply(result plur.Result, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	engrams, warnings := []object{}, result.Warnings
	for _, e := range result.Engrams {
		if err := store.GuardError(guard.Scan(strings.Join(append([]string{e.Statement, e.Scope}, e.Tags...), "\n"))); err != nil {
			warnings = append(warnings, e.ID+" is left out, since the guard refuses its text")
			continue
		}
		engrams = append(engrams, object{
			"id": e.ID, "statement": e.Statement, "scope": e.Scope, "status": e.Status, "strength": e.Strength,
			"type": e.Type, "tags": e.Tags, "supersedes": e.Supersedes, "superseded_by": e.SupersededBy,
		})
	}
	reply := object{"engrams": engrams, "warnings": warnings}
	if result.Summary != "" {
		reply["message"] = result.Summary
	}
	return reply, nil
}
