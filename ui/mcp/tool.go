package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/store"
	"cairn/store/human"
)

// object is a JSON object: a reply, or part of a schema.
type object = map[string]any

// tool is one thing that the model can call.
type tool struct {
	name, description string
	arguments         object // the schema of each
	required          []string
	writes            bool
	additive          bool   // its writes replace or delete nothing that is still in use
	truncationHint    string // how to get what a shortened reply leaves out

	// run returns the reply. What it returns beside an error is added to the account of the failure.
	run func(ctx context.Context, arguments json.RawMessage) (object, error)
}

func (t tool) describe() *mcp.Tool {
	schema := object{"type": "object", "properties": t.arguments}
	if t.required != nil {
		schema["required"] = t.required
	}
	return &mcp.Tool{
		Name: t.name, Description: t.description, InputSchema: schema,
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !t.writes, DestructiveHint: new(t.writes && !t.additive), OpenWorldHint: new(false)},
	}
}

func argument(kind, description string) object {
	return object{"type": kind, "description": description}
}

func choice(description string, values ...string) object {
	return object{"type": "string", "description": description, "enum": values}
}

func listOf(description string, properties object) object {
	return object{"type": "array", "description": description, "items": object{"type": "object", "properties": properties}}
}

// withArgs adapts a function of typed arguments to [tool.run].
func withArgs[A any](run func(context.Context, A) (object, error)) func(context.Context, json.RawMessage) (object, error) {
	return func(ctx context.Context, raw json.RawMessage) (object, error) {
		var arguments A
		if err := json.Unmarshal(raw, &arguments); err != nil {
			message := err.Error()
			if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				message = cmp.Or(strings.ToLower(wrong.Field), "the arguments") + " cannot be a JSON " + wrong.Value
			}
			return nil, store.Errorf(store.BadArguments, "%s", message).Hintf("follow the tool's input schema")
		}
		return run(ctx, arguments)
	}
}

// flexInt is a whole number, which models also send as 5.0 or "5".
type flexInt int

func (w *flexInt) UnmarshalJSON(data []byte) error {
	text := strings.Trim(string(data), `" `)
	if text == "null" || text == "" {
		return nil
	}
	n, err := strconv.ParseFloat(string(data), 64) // a JSON number is never unclear
	if data[0] == '"' {
		var read int64
		read, err = human.Int(text)
		n = float64(read)
	}
	if err != nil || n != math.Trunc(n) {
		return &json.UnmarshalTypeError{Value: "value other than a whole number", Type: reflect.TypeFor[flexInt]()}
	}
	const exact = min(1<<53, math.MaxInt) // a message's id may be this large
	*w = flexInt(min(max(n, -exact), exact))
	return nil
}

// clamp returns w, or fallback if it was left out, kept between 1 and limit.
func (w flexInt) clamp(fallback, limit int) int { return min(max(cmp.Or(int(w), fallback), 1), limit) }

func errMissing(name string) error {
	return store.Errorf(store.BadArguments, "%s is missing", name).Hintf("call again with it")
}

func errUnknownAction(action, known string) error {
	return store.Errorf(store.BadArguments, "%q is not an action of this tool", action).Hintf(`set "action" to %s`, known)
}
