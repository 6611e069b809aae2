// Package insights totals what a session store holds, and the tokens, cost and tools of a period.
package insights

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/multi"
	"cairn/store/sys/textfmt"
)

// Period chooses the sessions that [Compute] sums up: those started in the last Days × 24 hours.
type Period struct {
	Days   int
	Source string    // if set, only sessions from there
	Now    time.Time // the present if zero; its zone decides where a day begins
}

// Report is what the agent did and consumed in a period. A session counts in full on the day that
// it started, and each segment, subagent and archived session counts as one.
type Report struct {
	Days   int           `json:"days"`
	Source string        `json:"source,omitempty"`
	Since  sessions.Time `json:"since"`
	Until  sessions.Time `json:"until"`
	Consumption
	Messages  int `json:"messages"`   // by the sessions' own counters, which compaction resets
	ToolCalls int `json:"tool_calls"` // likewise

	ByRole   map[string]int      `json:"by_role"`            // stored messages, undone and compacted ones too
	ByModel  []ModelUse          `json:"by_model"`           // most tokens first
	BySource []SourceUse         `json:"by_source"`          // most sessions first
	ByDay    []DayUse            `json:"by_day"`             // oldest first; days with no session are left out
	ByAgent  []AgentUse          `json:"by_agent,omitempty"` // for several homes, each that has a session
	Tools    map[string]int      `json:"tools"`
	Skills   map[string]SkillUse `json:"skills"`

	// The sessions that began before the period and went on in it, and their messages in it. They are in no other
	// figure, since tokens and cost are stored only for a whole session.
	OlderSessions int      `json:"older_sessions,omitempty"`
	OlderMessages int      `json:"older_messages,omitempty"`
	Warnings      []string `json:"warnings,omitempty"`
}

// Consumption is the tokens and cost of some sessions.
type Consumption struct {
	Sessions         int `json:"sessions"`
	InputTokens      int `json:"input_tokens"`
	OutputTokens     int `json:"output_tokens"`
	CacheReadTokens  int `json:"cache_read_tokens"`
	CacheWriteTokens int `json:"cache_write_tokens"`
	TotalTokens      int `json:"total_tokens"` // the sum of those four

	// CostUSD is the sum over the CostSessions whose cost is known, and nil if there are none. It
	// takes what was billed where that is stored, and otherwise the agent's estimate.
	CostUSD      *float64 `json:"cost_usd"`
	CostSessions int      `json:"cost_sessions"`
}

// ModelUse is one model's part of a period. A session that changed models counts under each.
type ModelUse struct {
	Model string `json:"model"`
	Consumption
}

// SourceUse is one source's part of a period.
type SourceUse struct {
	Source   string `json:"source"`
	Messages int    `json:"messages"`
	Consumption
}

// AgentUse is one home's part of a period.
type AgentUse struct {
	sessions.Origin
	Consumption
}

// DayUse is one day's part of a period.
type DayUse struct {
	Date     string `json:"date"` // as [time.DateOnly]
	Messages int    `json:"messages"`
	Consumption
}

// SkillUse counts how often the agent read a skill and tried to edit it.
type SkillUse struct {
	Views int `json:"views"`
	Edits int `json:"edits"`
}

// Compute sums up a period, from one snapshot of each store. The time it takes follows the number of messages in the
// period. A period of less than a day fails with BadArguments.
func Compute(ctx context.Context, set multi.Set, p Period) (Report, error) {
	if p.Days < 1 {
		return Report{}, store.Errorf(store.BadArguments, "a period cannot be %d days long", p.Days).
			Hintf("give 1 or more, such as 7, 30 or 365")
	}
	p.Now = conv.OrNow(p.Now)
	type part struct {
		Report
		origin sessions.Origin
		usages []sessionUsage
	}
	parts, warnings, err := multi.Each(ctx, set, func(m multi.Member) (part, error) {
		read := part{origin: m.Origin}
		err := m.DB.Read(ctx, func(tx *db.Tx) (err error) {
			read.Report = p.emptyReport()
			if read.usages, err = loadUsage(ctx, tx, read.Since.Time, p.Source); err != nil {
				return err
			}
			ids := conv.Map(read.usages, func(u sessionUsage) string { return u.id })
			if err := splitByModel(ctx, tx, read.usages, ids); err != nil {
				return err
			}
			return cmp.Or(countUses(ctx, tx, ids, &read.Report), countSkills(ctx, tx, ids, &read.Report), countOlder(ctx, tx, &read.Report))
		})
		return read, err
	})
	if err != nil {
		return Report{}, err
	}
	report := p.emptyReport()
	var usages []sessionUsage
	for _, part := range parts {
		report.addCounts(part.Report)
		if usages = append(usages, part.usages...); set.Merged() && len(part.usages) > 0 {
			part.sum(part.usages, p.Now.Location())
			report.ByAgent = append(report.ByAgent, AgentUse{part.origin, part.Consumption})
		}
	}
	report.sum(usages, p.Now.Location())
	if report.OlderSessions > 0 {
		report.Warnings = []string{fmt.Sprintf("Left out: %s in this period, in %s that started before it",
			textfmt.Count(report.OlderMessages, "message", "messages"), textfmt.Count(report.OlderSessions, "older session", "older sessions"))}
	}
	report.Warnings = append(report.Warnings, warnings...)
	return report, nil
}

func (p Period) emptyReport() Report {
	return Report{
		Days: p.Days, Source: p.Source, Since: sessions.Time{Time: p.start()}, Until: sessions.Time{Time: p.Now.UTC()},
		ByRole: map[string]int{}, Tools: map[string]int{}, Skills: map[string]SkillUse{},
	}
}

// addCounts adds the figures that are counted from the messages of one store.
func (report *Report) addCounts(part Report) {
	report.OlderSessions += part.OlderSessions
	report.OlderMessages += part.OlderMessages
	for role, n := range part.ByRole {
		report.ByRole[role] += n
	}
	for tool, n := range part.Tools {
		report.Tools[tool] += n
	}
	for skill, use := range part.Skills {
		report.Skills[skill] = SkillUse{Views: report.Skills[skill].Views + use.Views, Edits: report.Skills[skill].Edits + use.Edits}
	}
}

// start returns when the period begins, which is never before the earliest time that can be stored.
func (p Period) start() time.Time {
	const day = 24 * 60 * 60
	if int64(p.Days) > p.Now.Unix()/day {
		return time.Unix(0, 0).UTC()
	}
	return time.Unix(p.Now.Unix()-int64(p.Days)*day, 0).UTC()
}

func (report *Report) sum(usages []sessionUsage, zone *time.Location) {
	models, sources, days := map[string]ModelUse{}, map[string]SourceUse{}, map[string]DayUse{}
	for _, u := range usages {
		report.add(u.usage)
		report.Messages += u.messages
		report.ToolCalls += u.toolCalls

		s := sources[u.source]
		s.Source, s.Messages = u.source, s.Messages+u.messages
		s.add(u.usage)
		sources[u.source] = s

		date := u.started.In(zone).Format(time.DateOnly)
		d := days[date]
		d.Date, d.Messages = date, d.Messages+u.messages
		d.add(u.usage)
		days[date] = d

		for model, part := range u.byModel() {
			m := models[model]
			m.Model = model
			m.add(part)
			models[model] = m
		}
	}
	report.ByModel = sortedUses(models, func(a, b ModelUse) int {
		return cmp.Or(cmp.Compare(b.TotalTokens, a.TotalTokens), cmp.Compare(b.Sessions, a.Sessions), cmp.Compare(a.Model, b.Model))
	})
	report.BySource = sortedUses(sources, func(a, b SourceUse) int {
		return cmp.Or(cmp.Compare(b.Sessions, a.Sessions), cmp.Compare(a.Source, b.Source))
	})
	report.ByDay = sortedUses(days, func(a, b DayUse) int { return cmp.Compare(a.Date, b.Date) })
}

// sortedUses never returns nil, so that an empty list is not null in JSON.
func sortedUses[T any](uses map[string]T, compare func(a, b T) int) []T {
	return append([]T{}, slices.SortedFunc(maps.Values(uses), compare)...)
}

// add counts one more session.
func (c *Consumption) add(u usage) {
	c.Sessions++
	c.InputTokens += u.tokens[0]
	c.OutputTokens += u.tokens[1]
	c.CacheReadTokens += u.tokens[2]
	c.CacheWriteTokens += u.tokens[3]
	c.TotalTokens = c.InputTokens + c.OutputTokens + c.CacheReadTokens + c.CacheWriteTokens
	if !u.priced {
		return
	}
	total := u.usd
	if c.CostUSD != nil {
		total += *c.CostUSD
	}
	c.CostUSD = new(math.Round(total*1e9) / 1e9) // so that 0.1 and 0.2 make 0.3
	c.CostSessions++
}

// Stats is how much the store holds, counted as `hermes sessions stats` counts it.
type Stats struct {
	Sessions int            `json:"sessions"`  // subagents and earlier segments too, but not archived sessions
	Archived int            `json:"archived"`  // the sessions left out of that
	Messages int            `json:"messages"`  // of every session, compacted and rewound ones too
	BySource map[string]int `json:"by_source"` // Sessions, by where they were held
	Bytes    int64          `json:"bytes"`     // the length of state.db
	LogBytes int64          `json:"log_bytes"` // and of its write-ahead log

	// Subagents is set for an index, where Sessions leaves them out and includes the archived ones. The sizes are the index's.
	Subagents int `json:"subagents,omitempty"`
}

// ReadStats counts the sessions and messages. It is all zeros if there is no store yet.
func ReadStats(ctx context.Context, sdb *sessions.DB) (Stats, error) {
	stats := Stats{BySource: map[string]int{}}
	err := sdb.Read(ctx, func(tx *db.Tx) error {
		stats.Bytes, stats.LogBytes = db.FileSize(sdb.Path), db.FileSize(sdb.Path+"-wal")
		if tx.Indexed {
			return stats.countIndexed(ctx, tx)
		}
		if err := tx.Row(ctx, "SELECT count(*) FROM messages", nil, &stats.Messages); err != nil {
			return err
		}
		const query = "SELECT coalesce(" + db.SourceSQL + ", ''), {s.archived} != 0, count(*) FROM sessions s GROUP BY 1, 2"
		return tx.Each(ctx, query, nil, func(rows *sql.Rows) error {
			var source string
			var archived bool
			var n int
			err := rows.Scan(&source, &archived, &n)
			if archived {
				stats.Archived += n
			} else {
				stats.Sessions += n
				stats.BySource[source] += n
			}
			return err
		})
	})
	return stats, err
}

// countIndexed counts the conversations that an index lists, and their subagents apart. A message that forks share counts once.
func (stats *Stats) countIndexed(ctx context.Context, tx *db.Tx) error {
	err := tx.Row(ctx, `SELECT (SELECT count(*) FROM sessions WHERE NOT hidden AND subagent_of IS NOT NULL),
		(SELECT count(*) FROM stored_messages WHERE NOT copy) -
			(SELECT count(*) FROM sessions s CROSS JOIN stored_messages m ON m.session = s.n WHERE s.hidden AND NOT m.copy)`,
		nil, &stats.Subagents, &stats.Messages)
	if err != nil {
		return err
	}
	sources, err := tx.Strings(ctx, "SELECT source FROM sessions WHERE NOT hidden AND subagent_of IS NULL")
	stats.Sessions = len(sources)
	for _, source := range sources {
		stats.BySource[source]++
	}
	return err
}
