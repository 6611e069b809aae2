package mcp

import (
	"cmp"
	"context"

	"cairn/store/memory"
)

func (s *server) scratchpadTool() tool {
	return tool{
		name: "scratchpad", writes: true, required: []string{"action"},
		description: "Keep a checklist of work in hand that outlasts this conversation. Add what is left to do or to follow up, " +
			"tick it off when it is done, and list it when you pick work up again. Lasting facts belong in memory.",
		arguments: object{
			"action": choice("Undo reopens a ticked item; clear_done removes the ticked ones.", "add", "list", "done", "undo", "clear_done"),
			"text":   argument("string", "For add, the item. For done and undo, some words of it."),
		},
		run: withArgs(s.scratchpad),
	}
}

type scratchpadCall struct{ Action, Text string }

func (s *server) scratchpad(ctx context.Context, call scratchpadCall) (object, error) {
	if call.Action == "list" {
		return toReply(s.mem.Scratchpad())
	}
	home, err := s.writable()
	if err != nil {
		return nil, err
	}
	files := s.mem.WithClient(home.Client)
	var list memory.Checklist
	switch call.Action {
	case "add":
		if err = refuseMasks(call.Text); err == nil {
			list, err = files.AddItem(ctx, call.Text)
		}
	case "done", "undo":
		list, err = s.markItem(ctx, files, call.Text, call.Action == "done")
	case "clear_done":
		list, err = files.ClearDone(ctx)
	default:
		return nil, errUnknownAction(call.Action, "add, list, done, undo or clear_done")
	}
	if err != nil {
		live, _ := toReply(files.Scratchpad()) // the first failure is the one to report
		return live, err
	}
	return asObject(list)
}

func (s *server) markItem(ctx context.Context, files *memory.Store, words string, done bool) (memory.Checklist, error) {
	list, err := files.Scratchpad()
	if err != nil {
		return list, err
	}
	var texts []string
	for _, item := range list.Items {
		if item.Done != done {
			texts = append(texts, item.Text)
		}
	}
	if words, err = s.masker().resolveQuote(texts, words); err != nil {
		return list, err
	}
	return files.MarkItem(ctx, words, done)
}

func (s *server) dailyLogTool() tool {
	return tool{
		name: "daily_log", writes: true, additive: true,
		description: "Keep a dated journal. Append a few lines when you finish a piece of work or stop half way: what was done, " +
			"what was decided and what comes next. Logs are never in your instructions; read a day here, or find it with memory_search.",
		arguments: object{
			"action": choice("By default append if there is content, and otherwise read. List gives the days that have a log.",
				"append", "read", "list"),
			"content": argument("string", "For append: the text."),
			"date":    argument("string", `YYYY-MM-DD, or "yesterday"; today by default.`),
			"offset":  argument("integer", "For read: the next_offset of the last reply."),
		},
		truncationHint: "Older days can be read by date.",
		run:            withArgs(s.dailyLog),
	}
}

type dailyCall struct {
	Action, Content, Text, Date string
	Offset                      flexInt
}

func (s *server) dailyLog(ctx context.Context, call dailyCall) (object, error) {
	text := cmp.Or(call.Content, call.Text)
	if call.Action == "" && text != "" {
		call.Action = "append"
	}
	switch call.Action {
	case "append", "write", "add":
		home, err := s.writable()
		if err = cmp.Or(err, refuseMasks(text)); err != nil {
			return nil, err
		}
		log, err := s.mem.WithClient(home.Client).AppendDaily(ctx, call.Date, text)
		if err != nil {
			return nil, err
		}
		return object{"date": log.Date, "message": log.Summary + ".", "changed": log.Changed, "warnings": log.Warnings}, nil
	case "read", "":
		log, err := s.mem.Daily(call.Date)
		if err != nil {
			return nil, err
		}
		reply := object{"date": log.Date, "warnings": log.Warnings}
		putPage(reply, s.masker().Mask(log.Content), call.Offset)
		return reply, nil
	case "list":
		dates, err := s.mem.DailyDates()
		return object{"dates": dates}, err
	}
	return nil, errUnknownAction(call.Action, "append, read or list")
}
