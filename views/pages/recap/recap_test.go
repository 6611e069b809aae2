package recap_test

import (
	"strings"
	"testing"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"cairn/store/sessions"
	"cairn/themes"
	"cairn/views/pages/recap"
)

var (
	now   = time.Date(2026, 3, 3, 12, 0, 0, 0, time.UTC)
	plain = themes.New(themes.Dark, termenv.Ascii)
)

func recapOf(title string, turns ...sessions.Turn) sessions.Recap {
	return sessions.Recap{
		ID: "s1", Title: &title, TotalMessages: 48, Earlier: 28, Turns: turns,
		Session: sessions.Session{ID: "s1", Title: title, Source: "cli", LastActive: sessions.Time{Time: now.AddDate(0, 0, -2)}},
	}
}

func TestOnlyTheLastReplyIsRenderedAsMarkdown(t *testing.T) {
	got := recap.Render(plain, recapOf("compose",
		sessions.Turn{Role: sessions.User, Text: "[a long preamble]", Kind: sessions.Skill, Words: "/docker help"},
		sessions.Turn{Role: sessions.Assistant, Text: "- Which **network**?"},
		sessions.Turn{Role: sessions.User, Text: "The API cannot reach Postgres from its container."},
		sessions.Turn{Role: sessions.Assistant, Full: true, Text: "- Use one bridge\n\n```sh\nmake net\n``` [2 tool calls: terminal]"},
	), 50, now)
	want := `
╭─ compose · cli · 2 days ago · 48 messages ─────╮
│  … 28 earlier messages                         │
│  ● You    [skill] /docker help                 │
│  ◆ Agent  - Which **network**?                 │
│                                                │
│  ● You    The API cannot reach Postgres from   │
│           its container.                       │
│  ◆ Agent  • Use one bridge                     │
│                                                │
│           │ make net                           │
│           [2 tool calls: terminal]             │
╰─────────────────────────────────────────── s1 ─╯`[1:]
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestAnyTextFitsAndNoneIsLost(t *testing.T) {
	text := strings.Repeat("北", 100) + "\x1b[2J\x1b]0;x\a\t🚀"
	r := recapOf(strings.Repeat("京", 60)+"\x1b[2J",
		sessions.Turn{Role: sessions.User, Text: text}, sessions.Turn{Role: sessions.Assistant, Text: text, Full: true})
	for _, width := range []int{20, 39, 40, 60, 80, 120} {
		got := recap.Render(plain, r, width, now)
		if strings.Count(got, "北") != 200 || strings.ContainsAny(got, "\x1b\a\t") {
			t.Errorf("at %d cells: %q", width, got)
		}
		for line := range strings.Lines(got) {
			if ansi.StringWidth(line) > width {
				t.Errorf("wider than %d cells: %s", width, line)
			}
		}
	}
}

func TestALongTitleNeverCutsTheCount(t *testing.T) {
	r := recapOf(strings.Repeat("a long title ", 8))
	r.Session.Source = "telegram"
	for width := 40; width <= 120; width++ {
		if top, _, _ := strings.Cut(recap.Render(plain, r, width, now), "\n"); !strings.Contains(top, "· 48 messages ─") {
			t.Errorf("at %d cells: %s", width, top)
		}
	}
}
