package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"cairn/store"
	"cairn/store/sys/lazy"
	"cairn/ui/internal/rescue"
)

// handler gives every outcome of a tool the same form: one JSON object with "success", free of
// secrets and within the size bound.
func (s *server) handler(t tool) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		arguments := request.Params.Arguments
		if len(arguments) == 0 {
			arguments = json.RawMessage("{}")
		}
		var fields object
		s.db.MarkStale() // the agent may have written since the last call
		failure := rescue.Do(func() (err error) {
			if err = s.home.Reachable(); err == nil { // or a read would answer that all is empty
				fields, err = t.run(ctx, arguments)
			}
			return err
		})
		reply := object{"success": failure == nil}
		if failure != nil {
			e := store.Explain(failure)
			reply["error"], reply["code"] = e.Message, e.Code
			reply["hint"] = cmp.Or(stripCommands(e.Hint), "check the arguments against the tool's description; if they are right, tell the user")
		}
		if err := s.checkProfile(); err != nil && reply["error"] != err.Error() {
			reply["notice"] = err.Error()
		}
		maps.Copy(reply, fields)
		reply, err := asObject(reply)
		if err != nil {
			return nil, err
		}
		filterWarnings(reply)
		text := encodeBounded(s.masker().reply(reply), cmp.Or(t.truncationHint, "Ask for less at a time."))
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}, IsError: failure != nil}, nil
	}
}

var (
	clause      = lazy.Regexp(`.+?(?:; |, or |$)`)
	commandLine = lazy.Regexp("(^|[\\s`'(])--[a-z]|[`']cairn ")
)

// stripCommands drops the clauses of a hint that name a flag or a command. They tell a user how to override a refusal, and an
// agent with a shell would follow them.
func stripCommands(hint string) string {
	kept := clause().ReplaceAllStringFunc(hint, func(part string) string {
		if commandLine().MatchString(part) {
			return ""
		}
		return part
	})
	return strings.TrimSuffix(strings.TrimSuffix(kept, "; "), ", or ")
}

func filterWarnings(reply object) {
	warnings, _ := reply["warnings"].([]any)
	delete(reply, "warnings")
	var kept []any
	for _, warning := range warnings {
		if text, _ := warning.(string); stripCommands(text) != "" {
			kept = append(kept, stripCommands(text))
		}
	}
	if kept != nil {
		reply["warnings"] = kept
	}
}

// asObject returns a result as JSON sees it.
func asObject(result any) (object, error) {
	data, err := json.Marshal(result)
	if err != nil {
		return nil, err
	}
	var o object
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&o)
	return o, err
}

// toReply converts an action's result to a reply.
func toReply[R any](result R, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	return asObject(result)
}

// mapStrings returns a copy of o in which each string, keys included, has passed through change.
func mapStrings(o object, change func(string) string) object {
	changed := make(object, len(o))
	for key, value := range o {
		changed[change(key)] = mapValue(value, change)
	}
	return changed
}

func mapValue(value any, change func(string) string) any {
	switch value := value.(type) {
	case string:
		return change(value)
	case object:
		return mapStrings(value, change)
	case []any:
		list := make([]any, len(value))
		for i, item := range value {
			list[i] = mapValue(item, change)
		}
		return list
	}
	return value
}

// nullable gives empty text as null.
func nullable(text string) any {
	if text == "" {
		return nil
	}
	return text
}
