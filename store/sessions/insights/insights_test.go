package insights_test

import (
	"maps"
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/insights"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/multi"
	"cairn/store/storetest"
)

func report(b *dbtest.Store, days int) insights.Report {
	b.TB.Helper()
	in, err := insights.Compute(b.TB.Context(), multi.One(b.DB), insights.Period{Days: days, Now: b.Clock})
	dbtest.Check(b.TB, err)
	return in
}

func TestInsightsGiveHermessFigures(t *testing.T) {
	dbtest.Slow(t)
	dbtest.OnRecordedStores(t, func(t *testing.T, version string, sdb *sessions.DB, _ dbtest.Answers) {
		t.Helper()
		var recorded struct {
			Clock    float64
			Insights []struct {
				Days      int
				Sessions  int `json:"total_sessions"`
				Messages  int `json:"total_messages"`
				ToolCalls int `json:"total_tool_calls"`
				Input     int `json:"total_input_tokens"`
				Output    int `json:"total_output_tokens"`
				Read      int `json:"total_cache_read_tokens"`
				Written   int `json:"total_cache_write_tokens"`
				Tokens    int `json:"total_tokens"`
				User      int `json:"user_messages"`
				Assistant int `json:"assistant_messages"`
				Tool      int `json:"tool_messages"`
				Tools     map[string]int
				Skills    map[string]insights.SkillUse
			}
		}
		// The latest store has no answers of its own. It holds the rows of 21 and a few more messages.
		latest := version == "latest"
		if latest {
			version = "21"
		}
		storetest.FixtureJSON(t, "hermes-sessions/schema-"+version+"/expected.json", &recorded)
		dbtest.Equal(t, "recorded periods", len(recorded.Insights), 2)
		for _, want := range recorded.Insights {
			in, err := insights.Compute(t.Context(), multi.One(sdb), insights.Period{Days: want.Days, Now: time.Unix(int64(recorded.Clock), 0)})
			dbtest.Check(t, err)
			dbtest.Equal(t, "tools", in.Tools, want.Tools)
			dbtest.Equal(t, "skills", in.Skills, want.Skills)
			dbtest.Equal(t, "tokens", []int{in.InputTokens, in.OutputTokens, in.CacheReadTokens, in.CacheWriteTokens, in.TotalTokens},
				[]int{want.Input, want.Output, want.Read, want.Written, want.Tokens})
			tokens := 0
			for _, m := range in.ByModel {
				tokens += m.TotalTokens
			}
			dbtest.Equal(t, "tokens of all models", tokens, want.Tokens)
			if !latest {
				dbtest.Equal(t, "counts", []int{in.Sessions, in.Messages, in.ToolCalls, in.ByRole["user"], in.ByRole["assistant"], in.ByRole["tool"]},
					[]int{want.Sessions, want.Messages, want.ToolCalls, want.User, want.Assistant, want.Tool})
			}
		}
	})
}

func TestACostIsKnownOnlyWhereItWasRecorded(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	for row, want := range map[string]*float64{
		"NULL, NULL, NULL":        nil,
		"NULL, 0, NULL":           nil,
		"NULL, 0, 'unknown'":      nil,
		"NULL, NULL, 'estimated'": nil,
		"'lots', -1, 'actual'":    nil,
		"NULL, 9e999, NULL":       nil,
		"NULL, 0, 'included'":     new(0.0),
		"NULL, 0.5, 'estimated'":  new(0.5),
		"0.25, 0.5, 'actual'":     new(0.25),
		"0, 0.5, 'actual'":        new(0.0),
	} {
		b.Exec("UPDATE sessions SET (actual_cost_usd, estimated_cost_usd, cost_status) = (" + row + ")")
		dbtest.Equal(t, row, report(b, 1).CostUSD, want)
	}
}

func TestASessionThatChangedModelsIsSharedAndNotCountedTwice(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a", Model: "first"})
	b.Exec(`UPDATE sessions SET input_tokens = 100, estimated_cost_usd = 1;
		CREATE TABLE session_model_usage (session_id, model, input_tokens, output_tokens, cache_read_tokens,
			cache_write_tokens, actual_cost_usd, estimated_cost_usd, cost_status);
		INSERT INTO session_model_usage VALUES ('a', 'first', 10, 0, 0, 0, 0, 0.1, 'estimated'),
			('a', 'second', 40, 0, 0, 0, 0, 0.5, 'estimated'), ('a', 'second', 30, 0, 0, 0, 0, 0.25, 'estimated')`)
	use := func(tokens int, usd float64) insights.Consumption {
		return insights.Consumption{Sessions: 1, InputTokens: tokens, TotalTokens: tokens, CostUSD: &usd, CostSessions: 1}
	}
	in := report(b, 1)
	dbtest.Equal(t, "total", in.Consumption, use(100, 1))
	dbtest.Equal(
		t,
		"models",
		in.ByModel,
		[]insights.ModelUse{{Model: "second", Consumption: use(70, 0.75)}, {Model: "first", Consumption: use(30, 0.25)}},
	)
}

func TestOddRowsDoNotSpoilInsights(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"})
	b.Exec(`INSERT INTO sessions (id, source, started_at, input_tokens, output_tokens, message_count) VALUES
			('written out', '', '2025-03-05 08:00:00', 'many', -4, NULL), ('long ago', 'cli', '2020-01-01', 1, 1, 1),
			('no time', 'cli', 'soon', 1, 1, 1), ('huge', 'cli', unixepoch('2025-03-05'), 9223372036854775807, 5, 2);
		INSERT INTO messages (session_id, role, timestamp, tool_name, tool_calls) VALUES
			('a', 'assistant', 1, NULL, '{broken'), ('a', 'tool', 1, 'patch', NULL), ('a', 'tool', 1, 'skill_view', NULL),
			('a', 'assistant', 1, NULL, '[null, 3, {"name": "patch"}, {"function": {"name": "skill_view", "arguments": "{"}},
				{"function": {"name": "skill_view", "arguments": {"name": "go"}}},
				{"function": {"name": "skill_manage", "arguments": "{\"name\": \"go\"}"}}]')`)
	in := report(b, 7)
	dbtest.Equal(t, "sessions, messages and tokens", []int{in.Sessions, in.Messages, in.TotalTokens}, []int{3, 2, 5})
	dbtest.Equal(t, "tools", in.Tools, map[string]int{"patch": 1, "skill_view": 2, "skill_manage": 1})
	dbtest.Equal(t, "skills", in.Skills, map[string]insights.SkillUse{"go": {Views: 1, Edits: 1}})
	dbtest.Equal(t, "sessions of all time", report(b, math.MaxInt).Sessions, 4)
}

func TestDaysBeginWhereThePersonIs(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "hello")
	in, err := insights.Compute(t.Context(), multi.One(b.DB), insights.Period{Days: 1, Now: b.Clock.In(time.FixedZone("", -10*60*60))})
	dbtest.Check(t, err)
	dbtest.Equal(t, "days", in.ByDay, []insights.DayUse{{Date: "2025-03-04", Messages: 1}}, cmpopts.IgnoreTypes(insights.Consumption{}))
	_, err = insights.Compute(t.Context(), multi.One(b.DB), insights.Period{})
	dbtest.WantCode(t, err, store.BadArguments)
}

func TestStatsCountAsHermesDoes(t *testing.T) {
	dbtest.Slow(t)
	dbtest.OnRecordedStores(t, func(t *testing.T, version string, sdb *sessions.DB, _ dbtest.Answers) {
		t.Helper()
		var want struct {
			Stats struct {
				Sessions int            `json:"total_sessions"`
				Messages int            `json:"total_messages"`
				Rows     int            `json:"session_rows"`
				BySource map[string]int `json:"by_source"`
			}
		}
		storetest.FixtureJSON(t, "hermes-sessions/schema-"+version+"/expected.json", &want)
		maps.DeleteFunc(want.Stats.BySource, func(_ string, n int) bool { return n == 0 })
		got, err := insights.ReadStats(t.Context(), sdb)
		dbtest.Check(t, err)
		dbtest.Equal(
			t,
			"totals",
			[]int{got.Sessions, got.Messages, got.Sessions + got.Archived},
			[]int{want.Stats.Sessions, want.Stats.Messages, want.Stats.Rows},
		)
		dbtest.Equal(t, "sources", got.BySource, want.Stats.BySource)
	})
}
