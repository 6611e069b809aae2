package sessions_test

import (
	"math"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp/cmpopts"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

func (b *bench) insights(days int) sessions.Insights {
	b.tb.Helper()
	in, err := b.Insights(b.tb.Context(), sessions.Period{Days: days, Now: b.clock})
	check(b.tb, err)
	return in
}

func TestInsightsGiveHermessFigures(t *testing.T) {
	onRecordedStores(t, func(t *testing.T, version string, db *sessions.DB, _ answers) {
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
				Skills    map[string]sessions.SkillUse
			}
		}
		// The latest store has no answers of its own. It holds the rows of 21 and a few more messages.
		latest := version == "latest"
		if latest {
			version = "21"
		}
		storetest.FixtureJSON(t, "hermes-sessions/schema-"+version+"/expected.json", &recorded)
		equal(t, "recorded periods", len(recorded.Insights), 2)
		for _, want := range recorded.Insights {
			in, err := db.Insights(t.Context(), sessions.Period{Days: want.Days, Now: time.Unix(int64(recorded.Clock), 0)})
			check(t, err)
			equal(t, "tools", in.Tools, want.Tools)
			equal(t, "skills", in.Skills, want.Skills)
			equal(t, "tokens", []int{in.InputTokens, in.OutputTokens, in.CacheReadTokens, in.CacheWriteTokens, in.TotalTokens},
				[]int{want.Input, want.Output, want.Read, want.Written, want.Tokens})
			tokens := 0
			for _, m := range in.ByModel {
				tokens += m.TotalTokens
			}
			equal(t, "tokens of all models", tokens, want.Tokens)
			if !latest {
				equal(t, "counts", []int{in.Sessions, in.Messages, in.ToolCalls, in.ByRole["user"], in.ByRole["assistant"], in.ByRole["tool"]},
					[]int{want.Sessions, want.Messages, want.ToolCalls, want.User, want.Assistant, want.Tool})
			}
		}
	})
}

func TestACostIsKnownOnlyWhereItWasRecorded(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"})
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
		b.exec("UPDATE sessions SET (actual_cost_usd, estimated_cost_usd, cost_status) = (" + row + ")")
		equal(t, row, b.insights(1).CostUSD, want)
	}
}

func TestASessionThatChangedModelsIsSharedAndNotCountedTwice(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a", Model: "first"})
	b.exec(`UPDATE sessions SET input_tokens = 100, estimated_cost_usd = 1;
		CREATE TABLE session_model_usage (session_id, model, input_tokens, output_tokens, cache_read_tokens,
			cache_write_tokens, actual_cost_usd, estimated_cost_usd, cost_status);
		INSERT INTO session_model_usage VALUES ('a', 'first', 10, 0, 0, 0, 0, 0.1, 'estimated'),
			('a', 'second', 40, 0, 0, 0, 0, 0.5, 'estimated'), ('a', 'second', 30, 0, 0, 0, 0, 0.25, 'estimated')`)
	use := func(tokens int, usd float64) sessions.Consumption {
		return sessions.Consumption{Sessions: 1, InputTokens: tokens, TotalTokens: tokens, CostUSD: &usd, CostSessions: 1}
	}
	in := b.insights(1)
	equal(t, "total", in.Consumption, use(100, 1))
	equal(
		t,
		"models",
		in.ByModel,
		[]sessions.ModelUse{{Model: "second", Consumption: use(70, 0.75)}, {Model: "first", Consumption: use(30, 0.25)}},
	)
}

func TestOddRowsDoNotSpoilInsights(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"})
	b.exec(`INSERT INTO sessions (id, source, started_at, input_tokens, output_tokens, message_count) VALUES
			('written out', '', '2025-03-05 08:00:00', 'many', -4, NULL), ('long ago', 'cli', '2020-01-01', 1, 1, 1),
			('no time', 'cli', 'soon', 1, 1, 1), ('huge', 'cli', unixepoch('2025-03-05'), 9223372036854775807, 5, 2);
		INSERT INTO messages (session_id, role, timestamp, tool_name, tool_calls) VALUES
			('a', 'assistant', 1, NULL, '{broken'), ('a', 'tool', 1, 'patch', NULL), ('a', 'tool', 1, 'skill_view', NULL),
			('a', 'assistant', 1, NULL, '[null, 3, {"name": "patch"}, {"function": {"name": "skill_view", "arguments": "{"}},
				{"function": {"name": "skill_view", "arguments": {"name": "go"}}},
				{"function": {"name": "skill_manage", "arguments": "{\"name\": \"go\"}"}}]')`)
	in := b.insights(7)
	equal(t, "sessions, messages and tokens", []int{in.Sessions, in.Messages, in.TotalTokens}, []int{3, 2, 5})
	equal(t, "tools", in.Tools, map[string]int{"patch": 1, "skill_view": 2, "skill_manage": 1})
	equal(t, "skills", in.Skills, map[string]sessions.SkillUse{"go": {Views: 1, Edits: 1}})
	equal(t, "sessions of all time", b.insights(math.MaxInt).Sessions, 4)
}

func TestDaysBeginWhereThePersonIs(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "a"}, "hello")
	in, err := b.Insights(t.Context(), sessions.Period{Days: 1, Now: b.clock.In(time.FixedZone("", -10*60*60))})
	check(t, err)
	equal(t, "days", in.ByDay, []sessions.DayUse{{Date: "2025-03-04", Messages: 1}}, cmpopts.IgnoreTypes(sessions.Consumption{}))
	_, err = b.Insights(t.Context(), sessions.Period{})
	refused(t, err, store.BadArguments)
}
