package transfer

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/jsonl"
	"cairn/store/sys/lazy"
)

// markdownWriter writes conversations as Markdown, with the output and masking of an exporter.
type markdownWriter struct{ *jsonl.Exporter }

// document writes as Markdown the conversation of which id is the latest segment.
func (e markdownWriter) document(ctx context.Context, sdb *sessions.DB, id string) error {
	o, err := sdb.Outline(ctx, id, false)
	if store.Is(err, store.NotFound) { // deleted meanwhile
		return nil
	}
	if err != nil {
		return err
	}
	s := o.Session
	// The heading is never the preview, which may cut a secret short so that it is not masked.
	e.Print("# ", e.inline(cmp.Or(s.Title, "Untitled conversation")), "\n\n")
	for _, fact := range [][2]string{{"Session", s.ID}, {"Source", s.Source}, {"Model", s.Model}, {"Started", utcMinute(s.StartedAt)}} {
		if fact[1] != "" {
			e.Print("- ", fact[0], ": ", e.inline(fact[1]), "\n")
		}
	}
	e.Print("\n")
	for ids := range slices.Chunk(o.IDs, 50) {
		messages, err := sdb.Messages(ctx, ids)
		if err != nil {
			return err
		}
		for _, m := range messages {
			e.turn(m)
		}
	}
	e.Result.Sessions++
	return nil
}

var (
	roleHeadings = map[string]string{
		sessions.User:      "User",
		sessions.Assistant: "Assistant",
		sessions.Tool:      "Tool result",
		sessions.System:    "System",
	}
	kindHeadings = map[sessions.Kind]string{
		sessions.Summary:  "Summary of earlier turns",
		sessions.Review:   "Background review",
		sessions.Skill:    "Skill",
		sessions.Schedule: "Scheduled job",
		sessions.Recalled: "Recalled memory",
		sessions.Notice:   "Notice",
	}
)

func (e markdownWriter) turn(m sessions.Message) {
	heading := []string{cmp.Or(kindHeadings[m.Kind], roleHeadings[m.Role], m.Role), m.ToolName, utcMinute(m.Time)}
	e.Print("## ", e.inline(strings.Join(slices.DeleteFunc(heading, func(s string) bool { return s == "" }), " · ")), "\n\n")
	if text := e.plain(m.Text); m.Role == sessions.Tool {
		e.fenced("", text)
	} else {
		e.body(text)
	}
	for _, call := range m.ToolCalls {
		e.Print("Calls **", e.inline(call.Name), "**:\n\n")
		e.fenced("", e.plain(call.Arguments))
	}
	e.Result.Messages++
}

var openingFence = lazy.Regexp("^\\s*(```+|~~~+)\\s*([\\w+#.-]*)\\s*$")

// body writes a message's text. Its code blocks stay code blocks, and are always closed; the rest is escaped.
func (e markdownWriter) body(text string) {
	for lines := strings.Split(text, "\n"); text != "" && len(lines) > 0; {
		end := slices.IndexFunc(lines, openingFence().MatchString)
		if end < 0 {
			end = len(lines)
		}
		if prose := strings.Trim(strings.Join(lines[:end], "\n"), "\n"); prose != "" {
			e.Print(escapeMarkdown(prose), "\n\n")
		}
		if lines = lines[end:]; len(lines) == 0 {
			return
		}
		opening := openingFence().FindStringSubmatch(lines[0])
		end = 1 + slices.IndexFunc(lines[1:], func(line string) bool {
			line = strings.TrimSpace(line)
			return strings.HasPrefix(line, opening[1]) && strings.Trim(line, opening[1][:1]) == ""
		})
		if end == 0 {
			end = len(lines)
		}
		language := opening[2]
		if strings.EqualFold(language, "mermaid") { // viewers draw it, and a diagram can load pictures
			language = ""
		}
		e.fenced(language, strings.Join(lines[1:end], "\n"))
		lines = lines[min(end+1, len(lines)):]
	}
}

var (
	// codeSpan matches a code span that every reader of Markdown takes for one, or else a run of backticks.
	codeSpan = lazy.Regexp("(`[^`\\n|\\]]+`)(?:[^`]|$)|`+")
	// headingMark matches the first mark of a heading or of its underline, with what comes before it.
	headingMark = lazy.Regexp(`(?m)^([ \t>*+.)\d-]*)(#)|^([ \t>]*)([=-]+[ \t]*)$`)

	inlineMarkup = strings.NewReplacer(`\`, `\\`, "<", `\<`, "![", `!\[`, "](", `]\(`, "]:", `]\:`, "`", "\\`", "~~", `\~\~`)
)

// escapeMarkdown keeps emphasis, lists, tables and code spans. It makes plain text of all that could
// be a heading, a link, a picture, HTML or a code block.
func escapeMarkdown(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range codeSpan().FindAllStringSubmatchIndex(text, -1) {
		// An autolinked URL just before a span would absorb its opening backtick, leaving the contents unescaped.
		apart := at[0] == 0 || strings.ContainsRune(" \t\n", rune(text[at[0]-1]))
		if at[2] >= 0 && (apart || !strings.ContainsAny(text[at[2]:at[3]], "<]")) {
			out.WriteString(inlineMarkup.Replace(text[done:at[2]]) + text[at[2]:at[3]])
			done = at[3]
		}
	}
	out.WriteString(inlineMarkup.Replace(text[done:]))
	return headingMark().ReplaceAllString(out.String(), `$1$3\$2$4`)
}

func (e markdownWriter) fenced(language, text string) {
	longest, run := 2, 0
	for _, r := range text {
		if run++; r != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	block := fence + language + "\n" + text + "\n" + fence
	if strings.Contains(block, "\n#") { // renderers drop the indent, and no line of the source looks like a heading
		block = " " + strings.ReplaceAll(block, "\n", "\n ")
	}
	e.Print(block, "\n\n")
}

// plain returns text that is safe to show in a terminal.
func (e markdownWriter) plain(s string) string {
	s = strings.Map(func(r rune) rune {
		if r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r <= 0x9f || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, store.StripEscapes(store.UnixLines(e.Mask(s))))
	return strings.TrimRight(e.Mask(s), "\n") // removing characters may have joined the halves of a secret
}

func (e markdownWriter) inline(s string) string {
	return escapeMarkdown(strings.Join(strings.Fields(e.plain(s)), " "))
}

func utcMinute(t sessions.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format("2006-01-02 15:04 UTC")
}
