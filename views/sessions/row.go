package sessions

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// drawRow draws a conversation's name and age and, under them, where it was held and some of its words.
func (t *tab) drawRow(index int, selected bool) []string {
	const indent = "    "
	theme, row, width := t.env.Theme, t.shown.rows[index], t.frame().ListWidth()
	session, when, hits := row.Session, row.Session.LastActive, ""
	if n := hitCount(row); n > 0 {
		when, hits = bestHit(row).Time, count(n, row.More, "hit", "hits")
	}
	name, detail := themes.Line(session.Name()), theme.Muted.Render(widget.Age(when.Time, t.env.Now()))
	if session.Open == sessions.OpenYes {
		detail = theme.Success.Render("open now")
	}
	if hits != "" && widget.Width(name+hits+detail+">   · ") <= width { // the name comes first
		detail = theme.Muted.Render(hits+" · ") + detail
	}
	if _, marked := t.marked[conversationID(session)]; marked {
		name = theme.Accent.Render("✓ ") + name
	}
	first := widget.Row(theme, selected, name, detail, width)

	width -= len(indent)
	where := widget.Dotted(themes.Line(session.Label), place(session, width/3))
	if hits != "" && bestHit(row).Match == "" {
		hit := bestHit(row)
		lead := widget.Dotted(where, cmp.Or(either(hit.SubagentID == "", hitSpeakers[hit.Role], "Subagent"), "System")+": ")
		return []string{first, indent + theme.Muted.Render(lead) + t.drawSnippet(hit.Snippet, max(width-widget.Width(lead), 1))}
	}
	words := session.Preview
	if session.Title == "" || session.Untitled { // its first words are already its name
		last := t.shown.last[session.ID]
		words = either(last == "" || last == words, "", "last: "+last)
	}
	about := widget.Dotted(where, cmp.Or(readable(words), textfmt.Count(session.MessageCount, "message", "messages")))
	return []string{first, indent + theme.Muted.Render(widget.Cut(about, width))}
}

// readable returns an excerpt as one line, without the punctuation of JSON or the stars of bold text.
func readable(excerpt string) string {
	excerpt, _ = sessions.PlainExcerpt(excerpt)
	return textfmt.OneLine(themes.Line(strings.ReplaceAll(excerpt, "**", "")))
}

// hitSpeakers name who wrote a hit, by its role.
var hitSpeakers = map[string]string{sessions.User: "You", sessions.Assistant: "Agent", sessions.Tool: "Tool"}

// place says where a conversation was held: in which project, and through what unless that is the terminal.
// Facts that do not fit in width are dropped from the end, and only the first is ever cut.
func place(s sessions.Session, width int) string {
	var project string
	if s.Cwd != "" {
		project = filepath.Base(files.AbbreviateHome(s.Cwd))
	}
	project = either(project == "~", "home folder", project)
	state := either(s.Archived, "archived", either(s.Forked && !s.IsSubagent(), "fork", ""))
	var text string
	for _, fact := range []string{state, project, either(s.Source == "cli", "", s.Source)} {
		longer := widget.Dotted(text, themes.Line(fact))
		if text != "" && widget.Width(longer) > width {
			break
		}
		text = longer
	}
	return widget.Cut(text, width)
}

// hitCount returns the number of a row's hits. Its title counts only if it is the only one, since the reader steps
// through messages.
func hitCount(row sessions.Found) int {
	if len(row.Hits) > 1 && row.Hits[0].Match == sessions.TitleMatch {
		return len(row.Hits) - 1
	}
	return len(row.Hits)
}

// bestHit returns the hit to show for a row. It prefers one in prose, which is more telling than a piece of a tool's JSON.
func bestHit(row sessions.Found) sessions.Hit {
	isProse := func(hit sessions.Hit) bool {
		return hit.Match == "" && hit.Role != sessions.Tool && !hit.FromJSON && hit.SubagentID == ""
	}
	return row.Hits[max(slices.IndexFunc(row.Hits, isProse), len(row.Hits)-hitCount(row))]
}

// drawSnippet highlights a snippet, and drops words from its start until the match is visible.
func (t *tab) drawSnippet(snippet string, width int) string {
	theme, line := t.env.Theme, readable(snippet)
	if ranges := t.shown.Matcher.Ranges(line); len(ranges) > 0 {
		before, match := line[:ranges[0][0]], line[ranges[0][0]:ranges[0][1]]
		kept := before
		for kept != "" && widget.Width(kept+match) > width*3/4 {
			_, kept, _ = strings.Cut(kept, " ")
		}
		if kept != before {
			line = "…" + line[len(before)-len(kept):]
		}
	}
	return widget.Cut(widget.Highlight(theme.Muted.Render(line), t.shown.Matcher.Ranges(line), theme.Match), width)
}
