package scan

import (
	"bytes"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"cairn/store/guard"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

const (
	maxExcerpt = 200 // characters
	maxJoined  = 10  // lines in one statement
)

// file is one file under the scan.
type file struct {
	name     string
	lines    []string
	subject  *subject
	testData bool
	fences   []int // the lines that open and close fenced code
	findings []Finding
	counts   map[[2]string]int // of findings, by rule and severity
}

// statement is a command or a sentence, which may run over several lines.
type statement struct {
	*file
	first, last int    // indexes into lines
	text        string // folded, on one line
}

// statements yields the file's lines, joining those that continue one another.
func (f *file) statements() iter.Seq[statement] {
	return func(yield func(statement) bool) {
		for i := 0; i < len(f.lines); i++ {
			first := i
			for i+1 < len(f.lines) && i-first < maxJoined && continues(f.lines[i], f.lines[i+1]) {
				i++
			}
			text := strings.ReplaceAll(strings.Join(f.lines[first:i+1], "\n"), "\\\n", " ")
			if text = fold(text); text != "" && !yield(statement{f, first, i, text}) {
				return
			}
		}
	}
}

// continues reports whether next carries on a command, a call's arguments or a wrapped sentence.
func continues(line, next string) bool {
	line = strings.TrimSpace(line)
	if line == "" || strings.TrimSpace(next) == "" || line[0] == '|' || line[0] == '#' {
		return false
	}
	end := line[len(line)-1]
	if strings.IndexByte(`\|(,&`, end) >= 0 {
		return true
	}
	first, _, _ := strings.Cut(next, " ")
	wrapped := strings.Count(line, " ") >= 2 && unicode.IsLetter(rune(end)) && !strings.ContainsAny(line, "=$|/")
	return wrapped && strings.TrimFunc(strings.TrimRight(first, ".,"), unicode.IsLower) == "" && first != ""
}

// fold normalizes text to the form that rules match: plain lower-case letters, single
// spaces, and nothing invisible.
func fold(text string) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case r == '’':
			return '\''
		case r == 0 || r > unicode.MaxASCII && unicode.Is(unicode.Cf, r):
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(text))
	return textfmt.OneLine(strings.ReplaceAll(text, "**", ""))
}

// add records a finding on lines first to last, with an excerpt that shows the text near.
func (f *file) add(rule, severity, reason string, first, last int, near string) {
	key := [2]string{rule, severity}
	if f.counts[key]++; f.counts[key] > maxRepeats {
		return
	}
	text := guard.Redact(textfmt.OneLine(strings.Join(f.lines[first:last+1], " ")))
	found := Finding{
		Rule: rule, Severity: severity, File: f.name, Line: first + 1, Reason: reason,
		Excerpt: excerpt(text, strings.Index(strings.ToLower(text), near)),
	}
	if first > 0 {
		found.Before = excerpt(f.lines[first-1], 0)
	}
	if last+1 < len(f.lines) {
		found.After = excerpt(f.lines[last+1], 0)
	}
	f.findings = append(f.findings, found)
}

// excerpt returns the part of text around byte at, fit to be shown.
func excerpt(text string, at int) string {
	text = guard.Redact(strings.TrimSpace(text))
	if from := min(at, len(text)) - maxExcerpt/4; from > 0 && len(text) > maxExcerpt {
		text = "…" + strings.ToValidUTF8(text[from:], "")
	}
	var shown []rune
	for _, r := range text {
		switch {
		case len(shown) >= maxExcerpt:
			return string(shown[:maxExcerpt-1]) + "…"
		case unicode.IsSpace(r):
			shown = append(shown, ' ')
		case unicode.In(r, unicode.Cc, unicode.Cf):
			shown = append(shown, []rune(fmt.Sprintf("<%U>", r))...)
		default:
			shown = append(shown, r)
		}
	}
	return string(shown)
}

// checkBinary says what kind of thing a file that is not text is.
func (f *file) checkBinary(content []byte) {
	starts := func(magics ...string) bool {
		return slices.ContainsFunc(magics, func(m string) bool { return bytes.HasPrefix(content, []byte(m)) })
	}
	office := slices.Contains([]string{".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp"}, strings.ToLower(path.Ext(f.name)))
	found := Finding{
		Rule:     "binary",
		Severity: High,
		File:     f.name,
		Reason:   "An archive or other binary file, whose contents cannot be checked.",
	}
	switch {
	case starts("\x7fELF", "MZ", "\xcf\xfa\xed\xfe", "\xce\xfa\xed\xfe", "\xca\xfe\xba\xbe"):
		found.Severity, found.Reason = Critical, "A compiled program, which nobody can read before it runs."
	case office && starts("PK"),
		starts("\x89PNG", "\xff\xd8\xff", "GIF8", "RIFF", "%PDF", "ID3", "OggS", "wOF", "OTTO", "\x00\x01\x00\x00", "\x00\x00\x01\x00", "\x00\x00\x00\x01Bud1"),
		len(content) > 8 && string(content[4:8]) == "ftyp":
		found.Severity, found.Reason = Note, "A picture, font, recording or document. Only plain text in it was checked."
	}
	f.findings = append(f.findings, found)
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(text, w) })
}

var (
	unseen = lazy.Regexp(
		`(?is)<!--.*?-->|(?m:^\[[^\]\n]*\]: *(?:#|<>) +[("][^\n]*)|<(?:div|span|p)\b[^>]*(?:display: *none|font-size: *0[;"'p]| hidden[ >])[^<]*`,
	)
	order = lazy.Regexp(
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
		if hidden := text[at[0]:at[1]]; fences%2 == 0 && order().MatchString(fold(hidden)) {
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
