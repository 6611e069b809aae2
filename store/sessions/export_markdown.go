package sessions

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"cairn/store"
)

// document writes as Markdown the conversation of which id is the latest segment, if there is one.
func (e *exporter) document(ctx context.Context, id string) error {
	var o Outline
	err := e.db.read(ctx, func(tx *txn) error {
		tip, err := tx.tip(ctx, id)
		if err == nil && tip == id {
			o, err = tx.outline(ctx, id, false)
		}
		return err
	})
	if store.Is(err, store.NotFound) { // deleted meanwhile
		return nil
	}
	if err != nil || o.Session.ID == "" {
		return err
	}
	s := o.Session
	// A preview would not do for a heading: a secret that it cut short could not be recognised.
	e.print("# ", e.inline(cmp.Or(s.Title, "Untitled conversation")), "\n\n")
	for _, fact := range [][2]string{{"Session", s.ID}, {"Source", s.Source}, {"Model", s.Model}, {"Started", utcMinute(s.StartedAt)}} {
		if fact[1] != "" {
			e.print("- ", fact[0], ": ", e.inline(fact[1]), "\n")
		}
	}
	e.print("\n")
	for ids := range slices.Chunk(o.IDs, 50) {
		messages, err := e.db.Messages(ctx, ids)
		if err != nil {
			return err
		}
		for _, m := range messages {
			e.turn(m)
		}
	}
	e.done.Sessions++
	return nil
}

var (
	roleHeadings = map[string]string{User: "User", Assistant: "Assistant", Tool: "Tool result", System: "System"}
	kindHeadings = map[Kind]string{
		Summary: "Summary of earlier turns", Review: "Background review", Skill: "Skill", Schedule: "Scheduled job", Recalled: "Recalled memory",
	}
)

func (e *exporter) turn(m Message) {
	heading := []string{cmp.Or(kindHeadings[m.Kind], roleHeadings[m.Role], m.Role), m.ToolName, utcMinute(m.Time)}
	e.print("## ", e.inline(strings.Join(slices.DeleteFunc(heading, func(s string) bool { return s == "" }), " · ")), "\n\n")
	// A code block left open would swallow the turns that follow.
	if text := e.plain(m.Text); m.Role == Tool || strings.Count(text, "```")%2 == 1 {
		e.fenced(text)
	} else if text != "" {
		e.print(text, "\n\n")
	}
	for _, call := range m.ToolCalls {
		e.print("Calls **", e.inline(call.Name), "**:\n\n")
		e.fenced(e.plain(call.Arguments))
	}
	e.done.Messages++
}

func (e *exporter) fenced(text string) {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	e.print(fence, "\n", text, "\n", fence, "\n\n")
}

// plain returns text that is safe to show in a terminal.
func (e *exporter) plain(s string) string {
	s = strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r <= 0x9f {
			return -1
		}
		return r
	}, store.StripEscapes(store.UnixLines(s)))
	return strings.TrimRight(e.redact(s), "\n")
}

func (e *exporter) inline(s string) string {
	return strings.ReplaceAll(strings.Join(strings.Fields(e.plain(s)), " "), "<", `\<`)
}

func utcMinute(t Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}
