package prune

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/erase"
)

// Saving is the size of the store before and after it was rewritten.
type Saving = db.Saving

// ShrinkResult is what shrinking did to the store or, in a dry run, is expected to do.
type ShrinkResult struct {
	Saving
	DryRun bool `json:"dry_run"`
	// Predicted is the saving expected beforehand: the free pages. What merging the search indexes and
	// filling half-empty pages adds to it is known only afterwards.
	Predicted int64     `json:"predicted_saving"`
	ByCause   Breakdown `json:"by_cause"` // before shrinking
}

// PlanShrink measures the store and predicts what [Shrink] would save. It writes nothing and blocks no writer.
// Conditions under which Shrink would fail are listed as warnings.
func PlanShrink(ctx context.Context, sdb *sessions.DB) (ShrinkResult, error) {
	plan, size, err := measure(ctx, sdb)
	plan.DryRun = true
	if err != nil || size.Total == 0 {
		return plan, err
	}
	for _, obstacle := range []error{sdb.CheckNotInUse(), sdb.CheckDiskSpace(size)} {
		if obstacle != nil {
			e := store.Explain(obstacle)
			plan.Warnings = append(plan.Warnings, e.Message+"; "+e.Hint)
		}
	}
	return plan, nil
}

// Shrink gives the store's unused space back to the disk, and loses no message. It fails with InUse while another
// program has the store open, even idly, and Unavailable if the disk lacks room for the working copies. With no store
// it does nothing.
func Shrink(ctx context.Context, sdb *sessions.DB, progress store.Progress) (ShrinkResult, error) {
	if err := sdb.Writable(); err != nil {
		return ShrinkResult{}, err
	}
	progress.Report(0, 0, "measuring")
	result, size, err := measure(ctx, sdb)
	if err != nil || size.Total == 0 {
		return result, err
	}
	result.Saving, err = sdb.Vacuum(ctx, progress)
	return result, err
}

// measure reads the store's size from one snapshot, and returns the predicted result of shrinking.
func measure(ctx context.Context, sdb *sessions.DB) (ShrinkResult, db.Size, error) {
	breakdown := Breakdown{Sources: map[string]int64{}}
	var size db.Size
	err := sdb.Read(ctx, func(tx *db.Tx) (err error) {
		if size, err = tx.Size(ctx); err != nil {
			return err
		}
		return breakdown.measure(ctx, tx, size)
	})
	saving := Saving{BytesBefore: size.Total, BytesAfter: size.Total - size.Free, Warnings: []string{}}
	return ShrinkResult{Saving: saving, Predicted: size.Free, ByCause: breakdown}, size, err
}

// Breakdown says where the bytes of the store go. The six figures add up to its size.
type Breakdown struct {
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

// Share is a labelled part of the store's size.
type Share struct {
	Name  string
	Bytes int64
}

// ByKind returns the six causes, largest first.
func (c Breakdown) ByKind() []Share {
	return largestFirst(map[string]int64{
		"indexes": c.Indexes, "tool output": c.ToolOutput, "messages": c.Messages,
		"system prompts": c.Prompts, "free pages": c.FreePages, "other": c.Other,
	})
}

// BySource returns the sources, largest first.
func (c Breakdown) BySource() []Share { return largestFirst(c.Sources) }

func largestFirst(bytes map[string]int64) []Share {
	shares := conv.Map(slices.Sorted(maps.Keys(bytes)), func(name string) Share { return Share{name, bytes[name]} })
	slices.SortStableFunc(shares, func(a, b Share) int { return cmp.Compare(b.Bytes, a.Bytes) })
	return shares
}

// messageBytes is the length of a message's text. Unlike length, octet_length counts bytes, goes on past
// the NUL that starts a message with a picture, and does not load the value.
var messageBytes = "coalesce(octet_length({m." + strings.Join([]string{
	"content", "tool_calls", "reasoning", "reasoning_content", "reasoning_details",
	"codex_reasoning_items", "codex_message_items", "api_content", "media_content",
}, "}), 0) + coalesce(octet_length({m.") + "}), 0)"

// measure fills in c for a store of the given size.
func (c *Breakdown) measure(ctx context.Context, tx *db.Tx, size db.Size) error {
	err := tx.Row(ctx, `SELECT coalesce(sum((SELECT pgsize FROM dbstat d WHERE d.name = o.name AND aggregate = 1)), 0)
		FROM sqlite_master o WHERE o.rootpage > 0 AND (o.type = 'index' OR o.name GLOB 'messages_fts*')`, nil, &c.Indexes)
	if err != nil {
		return err
	}
	if tx.Schema.Has("system_prompts") {
		if err := tx.Row(ctx, "SELECT coalesce(sum(octet_length(prompt)), 0) FROM system_prompts", nil, &c.Prompts); err != nil {
			return err
		}
	}
	query := `SELECT coalesce(` + db.SourceSQL + `, 'unknown'), sum(iif(m.role = 'tool', ` + messageBytes + `, 0)),
			sum(iif(m.role = 'tool', 0, ` + messageBytes + `)), 0
		FROM messages m LEFT JOIN sessions s ON s.id = m.session_id GROUP BY m.session_id
		UNION ALL
		SELECT coalesce(` + db.SourceSQL + `, 'unknown'), 0, 0, coalesce(octet_length({s.system_prompt}), 0) FROM sessions s`
	err = tx.Each(ctx, query, nil, func(rows *sql.Rows) error {
		var source string
		var tools, messages, prompt int64
		err := rows.Scan(&source, &tools, &messages, &prompt)
		c.ToolOutput += tools
		c.Messages += messages
		c.Prompts += prompt
		c.Sources[source] += tools + messages + prompt
		return err
	})
	c.FreePages = size.Free
	c.Other = max(0, size.Total-c.Indexes-c.ToolOutput-c.Messages-c.Prompts-c.FreePages)
	return err
}

// EraseLeftovers removes the text of deleted rows from the store's indexes, unused pages and write-ahead log.
func EraseLeftovers(ctx context.Context, sdb *sessions.DB) error {
	return erase.DeletedRows(ctx, sdb, nil)
}
