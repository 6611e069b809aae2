package sessions

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"
)

// Causes says where the bytes of the store go. The six figures add up to its size.
type Causes struct {
	Indexes    int64 `json:"indexes"`     // whole pages, with the copies of the text that search indexes keep
	ToolOutput int64 `json:"tool_output"` // what tools answered
	Messages   int64 `json:"messages"`    // every other message, with its reasoning and tool calls
	Prompts    int64 `json:"prompts"`     // system prompts
	FreePages  int64 `json:"free_pages"`  // left by deleted rows
	Other      int64 `json:"other"`       // ids, times, other tables and the unfilled ends of pages

	// Sources divides tool output, messages and prompts in another way: by their session's source. A
	// prompt that sessions share is in none.
	Sources map[string]int64 `json:"sources"`
}

// Share is the bytes that go to one thing, under a name for people.
type Share struct {
	Name  string
	Bytes int64
}

// ByKind returns the six causes, largest first.
func (c Causes) ByKind() []Share {
	return largestFirst(map[string]int64{
		"indexes": c.Indexes, "tool output": c.ToolOutput, "messages": c.Messages,
		"system prompts": c.Prompts, "free pages": c.FreePages, "other": c.Other,
	})
}

// BySource returns the sources, largest first.
func (c Causes) BySource() []Share { return largestFirst(c.Sources) }

func largestFirst(bytes map[string]int64) []Share {
	var shares []Share
	for _, name := range slices.Sorted(maps.Keys(bytes)) {
		shares = append(shares, Share{name, bytes[name]})
	}
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return shares
}

// messageBytes is the length of a message's text. Unlike length, octet_length counts bytes, goes on past
// the NUL that starts a message with a picture, and does not load the value.
var messageBytes = "coalesce(octet_length({m." + strings.Join([]string{
	"content", "tool_calls", "reasoning", "reasoning_content", "reasoning_details",
	"codex_reasoning_items", "codex_message_items", "api_content", "media_content",
}, "}), 0) + coalesce(octet_length({m.") + "}), 0)"

// measure fills in c for a store of the given extent.
func (c *Causes) measure(ctx context.Context, tx *txn, size extent) error {
	if err := c.measureText(ctx, tx); err != nil {
		return err
	}
	err := tx.row(ctx, `SELECT coalesce(sum((SELECT pgsize FROM dbstat d WHERE d.name = o.name AND aggregate = 1)), 0)
		FROM sqlite_master o WHERE o.rootpage > 0 AND (o.type = 'index' OR o.name GLOB 'messages_fts*')`, nil, &c.Indexes)
	c.FreePages = size.free
	c.Other = max(0, size.total-c.Indexes-c.ToolOutput-c.Messages-c.Prompts-c.FreePages)
	return err
}

func (c *Causes) measureText(ctx context.Context, tx *txn) error {
	if tx.schema.has("system_prompts") {
		if err := tx.row(ctx, "SELECT coalesce(sum(octet_length(prompt)), 0) FROM system_prompts", nil, &c.Prompts); err != nil {
			return err
		}
	}
	query := `SELECT coalesce(s.source, 'unknown'), sum(iif(m.role = 'tool', ` + messageBytes + `, 0)),
			sum(iif(m.role = 'tool', 0, ` + messageBytes + `)), 0
		FROM messages m LEFT JOIN sessions s ON s.id = m.session_id GROUP BY m.session_id
		UNION ALL
		SELECT coalesce(s.source, 'unknown'), 0, 0, coalesce(octet_length({s.system_prompt}), 0) FROM sessions s`
	return tx.each(ctx, query, nil, func(rows *sql.Rows) error {
		var source string
		var tools, messages, prompt int64
		err := rows.Scan(&source, &tools, &messages, &prompt)
		c.ToolOutput += tools
		c.Messages += messages
		c.Prompts += prompt
		c.Sources[source] += tools + messages + prompt
		return err
	})
}
