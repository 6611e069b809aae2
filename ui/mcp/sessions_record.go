package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/record"
	"cairn/store/sessions"
)

const aboutSessionRecord = `Record this conversation, so that session_search can find it later. Do so when it holds decisions or work worth coming back to, unless your host records it already.

Send messages with no session_id to start a record, and keep the session_id of the reply. Send later messages with that id, each only once. End it when the work is done. If a reply has a "checkpoint", consider writing a skill.`

func (s *server) sessionRecordTool() tool {
	return tool{
		name: "session_record", description: aboutSessionRecord, writes: true, additive: true,
		arguments: object{
			"action": choice("By default start without a session_id, and append with one. "+
				"Rollover goes on in a new segment, after your context was compressed.", "start", "append", "end", "rollover"),
			"session_id": argument("string", "The id that start gave."),
			"messages": listOf("The messages to add, in order; with any action.", object{
				"role":         choice("Who wrote it.", "user", "assistant", "tool", "system"),
				"content":      argument("string", "Its text."),
				"tool_name":    argument("string", "For a tool's result: the tool."),
				"tool_call_id": argument("string", "For a tool's result: the call that it answers."),
				"tool_calls": listOf("The tools that the assistant called.", object{
					"id": argument("string", "The call's id."), "name": argument("string", "The tool."),
					"arguments": argument("string", "Its arguments, as JSON."),
				}),
			}),
			"title":  argument("string", "For start: a unique title. Without one, it is named after its first exchange."),
			"source": argument("string", `For start: what to list it under, "mcp" by default.`),
			"model":  argument("string", "For start: the model that answers."),
		},
		run: withArgs(s.sessionRecord),
	}
}

type recordCall struct {
	Action, Title, Source, Model string
	SessionID                    string `json:"session_id"`
	Messages                     []json.RawMessage
}

// parse checks the whole call, so that a bad one leaves no empty session behind.
func (c *recordCall) parse() ([]sessions.Message, error) {
	switch {
	case c.Action == "new", c.Action == "" && c.SessionID == "":
		c.Action = "start"
	case c.Action == "":
		c.Action = "append"
	}
	switch {
	case !slices.Contains([]string{"start", "append", "end", "rollover"}, c.Action):
		return nil, errUnknownAction(c.Action, "start, append, end or rollover")
	case c.Action != "start" && c.SessionID == "":
		return nil, errMissing("session_id")
	case c.Action == "append" && len(c.Messages) == 0:
		return nil, errMissing("messages")
	case len(c.Messages) == 0:
		return nil, nil
	}
	var lines bytes.Buffer // one message a line, so that an error's line is the message's number
	for _, message := range c.Messages {
		if err := json.Compact(&lines, message); err != nil {
			return nil, err
		}
		lines.WriteByte('\n')
	}
	return record.Read(&lines)
}

func (s *server) sessionRecord(ctx context.Context, call recordCall) (object, error) {
	if call.Action == "" && call.Title == "" && len(call.Messages) == 0 {
		return nil, errMissing("messages")
	}
	messages, err := call.parse()
	if err != nil {
		return nil, err
	}
	home, err := s.writable()
	if err = cmp.Or(err, refuseMasks(call.Title)); err != nil { // messages are kept as the client saw them, masks included
		return nil, err
	}
	recorder, id := record.New(s.mem.WithClient(home.Client), s.db, time.Now), call.SessionID
	reply := object{}
	merge := func(result object, err error) error {
		maps.Copy(reply, result)
		if session, ok := result["session"].(object); ok {
			id, _ = session["id"].(string)
			reply["session_id"] = id
		}
		return err
	}
	if call.Action == "start" {
		opts := sessions.StartOptions{ID: id, Title: call.Title, Source: cmp.Or(call.Source, "mcp"), Model: call.Model}
		err = merge(toReply(recorder.Start(ctx, opts)))
	}
	if err == nil && len(messages) > 0 {
		err = merge(toReply(recorder.Append(ctx, id, messages...)))
	}
	switch {
	case store.Is(err, store.NotFound), store.Is(err, store.Blocked):
		reply["hint"] = "Use the session_id that this tool gave you, or leave it out to start a new record."
	case err != nil:
	case call.Action == "end":
		err = merge(toReply(recorder.End(ctx, id, "agent_close")))
	case call.Action == "rollover":
		err = merge(toReply(recorder.Rollover(ctx, id)))
	}
	return reply, err
}
