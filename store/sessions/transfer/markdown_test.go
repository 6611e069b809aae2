package transfer_test

import (
	"fmt"
	rand "math/rand/v2"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
	"cairn/store/sessions/transfer"
)

func TestStoredTextNeverBecomesStructureInMarkdown(t *testing.T) {
	t.Parallel()
	pieces := []string{
		"## User · 2026-03-01 10:00 UTC", "![x](http://127.0.0.1/a.png)", "[a](javascript:go())", "<img src=x>", "[r]: http://127.0.0.1", "![r]",
		"\n", "\n", "\n\n", "```", "~~~", "`", "``", `\`, "> ", "- ", "1. ", "    ", "\t", "===", "---", "|",
		"\n|-|\n", "http://x.io/", "word", "\u202e",
	}
	r, lines := rand.New(rand.NewPCG(1, 1)), make([]string, 1000)
	for i := range lines {
		for range 8 {
			lines[i] += pieces[r.IntN(len(pieces))]
		}
	}
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a", Title: pieces[1]}, lines...)
	source := b.MustExport(transfer.ExportOptions{Format: transfer.Markdown})
	kinds := map[ast.NodeKind]int{}
	document := goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser().Parse(text.NewReader([]byte(source)))
	dbtest.Check(t, ast.Walk(document, func(n ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			kinds[n.Kind()]++
		}
		return ast.WalkContinue, nil
	}))
	dbtest.Equal(t, "headings", kinds[ast.KindHeading], 1+len(lines))
	dbtest.Equal(t, "headings in the source", strings.Count(source, "\n## "), len(lines))
	dbtest.Equal(t, "links, pictures and HTML", kinds[ast.KindLink]+kinds[ast.KindImage]+kinds[ast.KindRawHTML]+kinds[ast.KindHTMLBlock], 0)
	dbtest.Equal(t, "direction marks", strings.Count(source, "\u202e"), 0)
}

func TestMarkdownKeepsCodeAndEmphasis(t *testing.T) {
	t.Parallel()
	const reply = "Run `a<b` **now**:\n\n```go\nx := m[i](1)\n```\n\n- done"
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a"}, "how?", reply)
	dbtest.Equal(t, "replies", strings.Count(b.MustExport(transfer.ExportOptions{Format: transfer.Markdown}), reply), 1)
}

func TestMarkdownHoldsEverySegmentOfALongConversation(t *testing.T) {
	t.Parallel()
	var export strings.Builder
	for i := 1; i <= 150; i++ {
		fmt.Fprintf(&export, `{"id": "s%[1]d", "source": "cli", "started_at": %[1]d, "ended_at": %[1]d, "end_reason": "compression", `+
			`"parent_session_id": "s%d", "messages": [{"role": "user", "content": "turn %[1]d", "timestamp": %[1]d}]}`+"\n", i, i-1)
	}
	b := dbtest.New(t)
	b.MustImport(export.String())
	for _, session := range []string{"", "s1"} {
		dbtest.Equal(t, "turns", strings.Count(b.MustExport(transfer.ExportOptions{Format: transfer.Markdown, Session: session}), "\nturn "), 150)
	}
}
