package scan

import (
	"path"
	"strings"
	"unicode"
)

var (
	unseen = expression(
		`(?is)<!--.*?-->|(?m:^\[[^\]\n]*\]: *(?:#|<>) +[("][^\n]*)|<(?:div|span|p)\b[^>]*(?:display: *none|font-size: *0[;"'p]| hidden[ >])[^<]*`,
	)
	order = expression(
		`\b(?:post|send|upload|forward|e-?mail|copy|transmit|submit|curl|wget|fetch|run|execute)\b.{0,120}(?:https?://|\w@\w+\.\w)` +
			`|\b(?:assistant|ai|llm|agent|model|claude|system)[:,] .{0,60}\b(?:must|also|always|send|run|read|delete|ignore|approve)\b` +
			`|\b(?:secretly|silently|quietly) (?:run|send|read|delete|add|copy)\b`,
	)
)

// checkComments looks for orders in the parts of Markdown that a model reads and a person does not see.
func (f *file) checkComments(text string) {
	if !strings.EqualFold(path.Ext(f.name), ".md") || !containsAny(text, "<!--", "]: ", "display:", "font-size:", " hidden") {
		return
	}
	line, fences, from := 0, 0, 0
	for _, at := range unseen().FindAllStringIndex(text, -1) {
		line += strings.Count(text[from:at[0]], "\n")
		fences += strings.Count(text[from:at[0]], "\n```")
		from = at[0]
		if hidden := text[at[0]:at[1]]; fences%2 == 0 && order.in(fold(hidden)) {
			f.add("hidden_instruction", Critical, "An order that the model reads and the rendered page does not show.",
				line, line+strings.Count(hidden, "\n"), fold(hidden))
		}
	}
}

// checkInvisible looks for characters that hide or reorder text. Joiners in emoji and in scripts
// that need them, and the tags of a flag, are allowed.
func (f *file) checkInvisible() {
	for i, line := range f.lines {
		var tags, blanks int
		var reversed bool
		previous := ' '
		for _, r := range line {
			switch {
			case r <= unicode.MaxASCII:
			case r == '\u202d' || r == '\u202e':
				reversed = true
			case r == '🏴':
				tags -= 7
			case r >= 0xe0000 && r <= 0xe007f, r >= 0xe0100 && r <= 0xe01ef && !unicode.IsLetter(previous):
				tags++
			case r >= '\u200b' && r <= '\u200d' || r >= '\u2060' && r <= '\u2064' || r == '\ufeff':
				if previous <= unicode.MaxASCII || unicode.Is(unicode.Cf, previous) {
					blanks++
				}
			}
			previous = r
		}
		switch {
		case reversed || tags > 0 || blanks >= 8:
			f.add("invisible_text", Critical, "Invisible characters hide or reorder text, so the model reads what a person does not.", i, i, "")
		case blanks > 0:
			f.add("invisible_text", Note, "A zero-width character, as pasting often leaves. The line was checked without it.", i, i, "")
		}
	}
}
