package insights

import (
	"cmp"
	"context"
	"database/sql"
	"iter"
	"path/filepath"
	"strings"
	"time"

	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
)

// unnamed is the name of a model or source that was not recorded.
const unnamed = "unknown"

// usage is what one session consumed, in all or on one model.
type usage struct {
	tokens [4]int // input, output, cache read, cache write
	usd    float64
	priced bool // whether usd is known
}

// sessionUsage is one session's row.
type sessionUsage struct {
	usage
	id, source, model   string
	started             sessions.Time
	messages, toolCalls int
	others              []modelUsage // the parts of usage that went to other models
}

type modelUsage struct {
	usage
	model string
}

// amount scans a count or a price. What cannot be one, or would overflow a sum, is left unknown.
type amount struct {
	value float64
	known bool
}

func (a *amount) Scan(value any) error {
	*a = amount{}
	n := -1.0
	switch v := value.(type) {
	case int64:
		n = float64(v)
	case float64:
		n = v
	}
	if n >= 0 && n < 1e12 {
		*a = amount{n, true}
	}
	return nil
}

// usageColumns holds the scanned columns of a usage.
type usageColumns struct {
	tokens            [4]amount
	actual, estimated amount
	status            db.Text
}

func (c *usageColumns) appendDest(dest ...any) []any {
	return append(dest, &c.tokens[0], &c.tokens[1], &c.tokens[2], &c.tokens[3], &c.actual, &c.estimated, &c.status)
}

func (c *usageColumns) usage() usage {
	var u usage
	for i, n := range c.tokens {
		u.tokens[i] = int(n.value)
	}
	// Hermes stores an estimate of 0 for a model that it has no price for, so only the status can say free.
	free := c.status == "included" || c.estimated.known && (c.status == "estimated" || c.status == "actual")
	switch {
	case c.actual.known:
		u.usd, u.priced = c.actual.value, true
	case c.estimated.value > 0 || free:
		u.usd, u.priced = c.estimated.value, true
	}
	return u
}

// fromSourceSQL is whether session s is from the source ?2, if that is not empty.
var fromSourceSQL = "(?2 = '' OR " + db.FromSourceSQL("?2") + " OR ?2 = '" + unnamed + "' AND coalesce(s.source, '') = '')"

// countOlder counts the sessions that started before a time and went on after it, and their messages since.
func countOlder(ctx context.Context, tx *db.Tx, report *Report) error {
	return tx.Row(ctx, `SELECT count(*), coalesce(sum(n), 0) FROM (
			SELECT (SELECT count(*) FROM messages m WHERE m.session_id = s.id AND m.timestamp >= ?1 AND m.timestamp < '') AS n
			FROM sessions s WHERE s.started_at < ?1 AND `+fromSourceSQL+`) WHERE n > 0`,
		[]any{conv.Seconds(report.Since.Time), report.Source}, &report.OlderSessions, &report.OlderMessages)
}

// loadUsage returns the sessions started since a time, from one source or, if that is empty, from all.
func loadUsage(ctx context.Context, tx *db.Tx, since time.Time, source string) ([]sessionUsage, error) {
	var usages []sessionUsage
	counts, shown := "{s.message_count}, {s.tool_call_count}", ""
	if tx.Indexed { // what a fork or a subagent inherited is counted where it came from
		const own = " FROM stored_messages WHERE session = s.n AND active AND NOT copy)"
		counts = "iif(s.forked, (SELECT count(*)" + own + ", s.message_count), iif(s.forked, (SELECT total(calls)" + own + ", s.tool_call_count)"
		shown = " AND NOT s.hidden"
	}
	err := tx.Each(ctx, `SELECT s.id, `+db.SourceSQL+`, {s.model}, s.started_at, `+counts+`,
		{s.input_tokens}, {s.output_tokens}, {s.cache_read_tokens}, {s.cache_write_tokens},
		{s.actual_cost_usd}, {s.estimated_cost_usd}, {s.cost_status} FROM sessions s WHERE s.started_at >= ?1 AND `+fromSourceSQL+shown,
		[]any{conv.Seconds(since), source}, func(rows *sql.Rows) error {
			var s sessionUsage
			var messages, toolCalls amount
			var c usageColumns
			err := rows.Scan(c.appendDest((*db.Text)(&s.id), (*db.Text)(&s.source), (*db.Text)(&s.model), &s.started, &messages, &toolCalls)...)
			s.source, s.model = cmp.Or(s.source, unnamed), cmp.Or(s.model, unnamed)
			s.usage, s.messages, s.toolCalls = c.usage(), int(messages.value), int(toolCalls.value)
			// SQLite ranks any text above any number, so a time stored as text has not been compared yet.
			if !s.started.Before(since) {
				usages = append(usages, s)
			}
			return err
		})
	return usages, err
}

// splitByModel notes what each session spent on models other than its own, where the store says.
func splitByModel(ctx context.Context, tx *db.Tx, usages []sessionUsage, ids []string) error {
	usable, err := tx.First(ctx, `SELECT count(*) = 9 FROM pragma_table_info('session_model_usage') WHERE name IN
		('session_id', 'model', 'input_tokens', 'output_tokens', 'cache_read_tokens', 'cache_write_tokens',
		'actual_cost_usd', 'estimated_cost_usd', 'cost_status')`)
	if err != nil || usable != "1" {
		return err
	}
	return tx.Each(ctx, `SELECT j.key, u.model, total(u.input_tokens), total(u.output_tokens), total(u.cache_read_tokens),
		total(u.cache_write_tokens), nullif(total(u.actual_cost_usd), 0), total(u.estimated_cost_usd), min(u.cost_status)
		FROM json_each(?) j CROSS JOIN session_model_usage u ON u.session_id = j.value GROUP BY j.key, u.model`,
		[]any{db.JSONList(ids)}, func(rows *sql.Rows) error {
			var i int
			var name db.Text
			var c usageColumns
			if err := rows.Scan(c.appendDest(&i, &name)...); err != nil {
				return err
			}
			if s := &usages[i]; name != "" && string(name) != s.model {
				s.others = append(s.others, modelUsage{c.usage(), string(name)})
			}
			return nil
		})
}

// byModel splits a session's usage by model. The parts always add up to the session's totals: each other model is
// capped at what remains, and the session's own model gets the rest.
func (s sessionUsage) byModel() iter.Seq2[string, usage] {
	const epsilon = 1e-9 // rounding error from subtracting prices
	return func(yield func(string, usage) bool) {
		rest := s.usage
		for _, part := range s.others {
			for i := range part.tokens {
				part.tokens[i] = min(part.tokens[i], rest.tokens[i])
				rest.tokens[i] -= part.tokens[i]
			}
			part.usd, part.priced = min(part.usd, rest.usd), part.priced && s.priced
			rest.usd -= part.usd
			if !yield(part.model, part.usage) {
				return
			}
		}
		if s.usd > 0 && rest.usd < epsilon {
			rest.priced = false // other models account for all that is known
		}
		if len(s.others) == 0 || rest.tokens != [4]int{} || rest.usd >= epsilon {
			yield(s.model, rest)
		}
	}
}

// countUses counts the roles, tools and skills in the messages of some sessions. Some stores name a tool only in the
// call and some only in the result, so the larger count is used, as in Hermes.
func countUses(ctx context.Context, tx *db.Tx, ids []string, report *Report) error {
	results, calls := map[string]int{}, "{m.tool_calls}"
	if tx.Indexed {
		calls = "m.call_names"
	}
	err := tx.Each(ctx, `SELECT m.role, CASE m.role WHEN 'tool' THEN {m.tool_name} WHEN 'assistant' THEN `+calls+` END
		FROM json_each(?) j CROSS JOIN messages m ON m.session_id = j.value WHERE NOT {m.copy}`,
		[]any{db.JSONList(ids)}, func(rows *sql.Rows) error {
			var role, detail db.Text
			err := rows.Scan(&role, &detail)
			report.ByRole[string(role)]++
			switch {
			case detail == "":
			case role == sessions.Tool:
				results[string(detail)]++
			case tx.Indexed:
				for name := range strings.SplitSeq(string(detail), "\n") {
					report.countCall(sessions.ToolCall{Name: name})
				}
			default:
				for _, call := range sessions.DecodeToolCalls(string(detail)) {
					report.countCall(call)
				}
			}
			return err
		})
	for name, n := range results {
		report.Tools[name] = max(report.Tools[name], n)
	}
	return err
}

// countSkills counts the uses of skills that an index records for some sessions.
func countSkills(ctx context.Context, tx *db.Tx, ids []string, report *Report) error {
	if !tx.Indexed {
		return nil
	}
	used, err := tx.Strings(ctx, "SELECT skill FROM skill_uses WHERE +session_id"+db.InList, db.JSONList(ids))
	for _, name := range used {
		if filepath.IsAbs(name) { // of its SKILL.md
			name = filepath.Base(filepath.Dir(name))
		}
		report.Skills[name] = SkillUse{Views: report.Skills[name].Views + 1}
	}
	return err
}

// countCall leaves out a flat call, as Hermes does: its tool is counted by its result.
func (report *Report) countCall(call sessions.ToolCall) {
	if call.Flat || call.Name == "" {
		return
	}
	report.Tools[call.Name]++
	if call.Name != "skill_view" && call.Name != "skill_manage" {
		return
	}
	for _, skill := range call.SkillOperations() {
		use := report.Skills[skill.Name]
		if call.Name == "skill_view" {
			use.Views++
		} else {
			use.Edits++
		}
		report.Skills[skill.Name] = use
	}
}
