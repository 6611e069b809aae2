package sessions_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
)

func TestListGivesHermessRowsInItsOrder(t *testing.T) {
	dbtest.Slow(t)
	dbtest.OnRecordedStores(t, func(t *testing.T, version string, sdb *sessions.DB, want dbtest.Answers) {
		t.Helper()
		list := func(source string) []sessions.Session {
			rows := dbtest.Listed(t, sdb, sessions.Filter{Source: source})
			if version == "06" { // that Hermes hides branches; cairn lists them, as every later one does
				rows = slices.DeleteFunc(rows, func(s sessions.Session) bool { return s.ID == dbtest.RecordedBranch })
			}
			return rows
		}
		var got []dbtest.ListedRow
		for i, s := range list("") {
			// Where Hermes previews its own wrapper, cairn gives the words inside.
			if i < len(want.List) && strings.HasPrefix(want.List[i].Preview, "[") && s.Preview != "" && s.Preview[0] != '[' {
				s.Preview = want.List[i].Preview
			}
			// The latest answers have no previews, and 13 and 21 cannot preview a message with a picture.
			if version == "latest" || version != "06" && s.ID == dbtest.RecordedMultimodal {
				s.Preview = ""
			}
			got = append(got, dbtest.ListedRow{
				ID: s.ID, Title: s.Title, Source: s.Source, Preview: s.Preview, StartedAt: float64(s.StartedAt.UnixMicro()) / 1e6,
				LastActive: float64(s.LastActive.UnixMicro()) / 1e6, MessageCount: s.MessageCount, RootID: s.RootID,
			})
		}
		sameMoment := cmp.Comparer(func(a, b float64) bool { return math.Abs(a-b) < 1e-5 })
		dbtest.Equal(t, "list", got, want.List, sameMoment)
		for source, ids := range want.ListBySource {
			dbtest.Equal(t, source, dbtest.IDs(list(source)), ids)
		}
	})
}

func TestResolveOpensWhatHermesOpens(t *testing.T) {
	dbtest.Slow(t)
	// Hermes finds nothing for these; cairn goes on to titles in any case, and their starts.
	further := map[string]string{
		"Refactoring Auth":   "20250305_091523_a1b2c3",
		"tax paperwork 100%": "20250301_100000_10e6aa",
	}
	dbtest.OnRecordedStores(t, func(t *testing.T, _ string, sdb *sessions.DB, want dbtest.Answers) {
		t.Helper()
		for _, c := range want.Resolve {
			id := c.Resume
			if id == "" {
				id = c.IDOrPrefix + further[c.Input]
			}
			got, err := sdb.Resolve(t.Context(), c.Input)
			if got.ID != id || id == "" && !store.Is(err, store.NotFound) && !store.Is(err, store.Ambiguous) {
				t.Errorf("Resolve(%q) = %q, %v; want %q", c.Input, got.ID, err, id)
			}
		}
	})
}

func TestLatestIsWhatHermesContinues(t *testing.T) {
	dbtest.Slow(t)
	dbtest.OnRecordedStores(t, func(t *testing.T, version string, sdb *sessions.DB, want dbtest.Answers) {
		t.Helper()
		if version == "06" { // that Hermes goes by start time; cairn by last use, as every later one does
			want.Continue = dbtest.RecordedTip
		}
		got, err := sdb.Latest(t.Context())
		dbtest.Check(t, err)
		dbtest.Equal(t, "latest", got.ID, want.Continue)
	})
}

func TestRecapHasTheTextOfHermessPanel(t *testing.T) {
	dbtest.Slow(t)
	dbtest.OnRecordedStores(t, func(t *testing.T, version string, sdb *sessions.DB, want dbtest.Answers) {
		t.Helper()
		for id, panel := range want.Recap {
			if version == "06" && id == dbtest.RecordedClockStep { // that Hermes orders by time, and so scrambles it
				continue
			}
			got, err := sdb.Recap(t.Context(), id)
			dbtest.Check(t, err)
			if version != "21" {
				// Older versions show turns that only call tools, and the agent's review of the conversation.
				var reviews int
				panel.Text, reviews = asLaterVersionsShow(panel.Text)
				panel.UserMessages -= reviews
				panel.TotalMessages -= 2 * reviews
			}
			dbtest.Equal(t, id, panelText(got), panel.Text)
			dbtest.Equal(t, id+" counts", []int{got.UserMessages, got.TotalMessages}, []int{panel.UserMessages, panel.TotalMessages})
		}
	})
}

var (
	toolOnlyEntry = regexp.MustCompile(`(?m)^  ◆ Hermes: \[\d+ tool calls?: .*\]\n`)
	reviewEntries = regexp.MustCompile(`  ● You: Review the conversation above[^◆]*◆[^●]*?(  ●|$)`)
)

func asLaterVersionsShow(panel string) (text string, reviews int) {
	panel = toolOnlyEntry.ReplaceAllString(panel, "")
	return reviewEntries.ReplaceAllString(panel, "$1"), len(reviewEntries.FindAllString(panel, -1))
}

// panelText lays a recap out as Hermes does.
func panelText(r sessions.Recap) string {
	var b strings.Builder
	if r.Earlier > 0 {
		fmt.Fprintf(&b, "  ... %d earlier messages ...\n\n", r.Earlier)
	}
	for _, turn := range r.Turns {
		label, indent := "  ● You: ", 9
		if turn.Role == sessions.Assistant {
			label, indent = "  ◆ Hermes: ", 12
		}
		b.WriteString(label + strings.ReplaceAll(turn.Text, "\n", "\n"+strings.Repeat(" ", indent)) + "\n")
	}
	return b.String()
}

func TestEveryRecordedConversationCanBeRead(t *testing.T) {
	dbtest.Slow(t)
	dbtest.OnRecordedStores(t, func(t *testing.T, _ string, sdb *sessions.DB, _ dbtest.Answers) {
		t.Helper()
		for _, s := range dbtest.Listed(t, sdb, sessions.Filter{All: true, Order: sessions.ByActivity}) {
			got, err := sdb.Show(t.Context(), s.ID, sessions.ShowOptions{})
			dbtest.Check(t, err)
			if len(got.Messages) == 0 && s.MessageCount > 0 {
				t.Errorf("%s shows none of its %d messages", s.ID, s.MessageCount)
			}
			for _, m := range got.Messages {
				if m.Undone || m.Role == "session_meta" || m.Role == sessions.Tool && m.ToolName == "" {
					t.Errorf("%s shows %+v", s.ID, m)
				}
			}
		}
	})
}
