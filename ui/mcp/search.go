package mcp

import (
	"context"

	"cairn/search"
)

func (s *server) memorySearchTool() tool {
	finder := search.New(s.mem, s.db)
	return tool{
		name: "memory_search",
		description: "Search memory entries, daily logs, skills, conversations and engrams together. Use it when you need something from the past " +
			"and do not know where it is kept, or what words it used. Follow a result up by its ref, with session_search, skill_view or daily_log.",
		arguments: object{
			"query": argument("string", "What to find."),
			"mode":  choice("Keyword, the default, needs the same words; semantic goes by meaning; deep uses both.", "keyword", "semantic", "deep"),
			"scope": choice("Where to look; all by default. Memory takes in the daily logs.",
				"all", "memory", "daily", "skills", "sessions", "engrams"),
			"limit": argument("integer", "How many results: 5 by default, at most 50."),
		},
		required:       []string{"query"},
		truncationHint: "Follow a result up by its ref, or lower the limit.",
		run: withArgs(func(ctx context.Context, call findCall) (object, error) {
			found, err := finder.Find(ctx, call.query())
			m := s.masker()
			for i, r := range found.Results {
				found.Results[i].Text, found.Results[i].Title = m.MaskExcerpt(r.Text), m.MaskExcerpt(r.Title)
			}
			return toReply(found, err)
		}),
	}
}

type findCall struct {
	Query string
	Mode  search.Mode
	Scope search.Layer
	Limit flexInt
}

func (c findCall) query() search.Query {
	q := search.Query{Text: c.Query, Mode: c.Mode, Limit: c.Limit.clamp(5, 50)}
	if c.Scope != "" && c.Scope != "all" {
		q.Layers = []search.Layer{c.Scope}
	}
	if c.Scope == search.Memory {
		q.Layers = append(q.Layers, search.Daily)
	}
	return q
}
