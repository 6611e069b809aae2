package tidy

import (
	"strings"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// maxTypedLine is the length in bytes beyond which a line is taken to be pasted.
const maxTypedLine = 1200

var (
	codeFence = lazy.Regexp("(?s)```.*?(?:```|$)|~~~.*?(?:~~~|$)|\"\"\".*?\"\"\"")
	// pastedLine is a line of a quotation, a log, a terminal, a diff, a table or a program.
	pastedLine = lazy.Regexp(`^(?:\t| {4}|\s*(?:[>$#|{}<+@"“]|//|/\*|--|\[?\d{4}[-/]\d\d|\[?\d\d:\d\d:\d\d|\w{3} +\d+ \d\d:\d\d|\[[^\]]*\]|` +
		`(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|TODO)\b|(?i:error|warning|fatal|panic|hint|npm \w+|user|assistant|from|subject):|\S+\.\w+:\d+))|[{};]\s*$|\s(?::=|==|=>)\s`)
	// pasteIntro matches a phrase that introduces someone else's text.
	pasteIntro = lazy.Regexp(`(?i)\b(?:wrote|writes|said|says|reads|replied|translate|proofread|summari[sz]e|rewrite|rephrase|pasted?|` +
		`(?:this|the|an?|his|her|their|my) (?:\w+ )?(?:e-?mail|message|text|letter|review|log|output|error|readme|article|draft|transcript|ticket))\b[^.:\n]{0,60}:(?:\s|$)`)
	longQuotation = lazy.Regexp(
		`"[^"\s]+(?:\s+[^"\s]+){3,}"|“[^”\s]+(?:\s+[^”\s]+){3,}”|«[^»\s]+(?:\s+[^»\s]+){3,}»|\B'[^'\s]+(?:\s+[^'\s]+){3,}'\B`,
	)
	sentenceEnd  = lazy.Regexp(`[.!?]+\s+|[。！？]`)
	abbreviated  = lazy.Regexp(`(?i)(?:\b(?:e\.g|i\.e|vs|dr|mrs?|ms|st|approx)|\.\.|\s)\.\s+$`)
	bulletMark   = lazy.Regexp(`^\s*(?:[-*•]|\d+[.)])\s+`)
	slashCommand = lazy.Regexp(`^/[\w-]+(?:\s+|$)`)
)

// quotePlaceholder replaces a quotation, so that a sentence with one is not taken as the user's own words.
const quotePlaceholder = "[quotation]"

// OwnSentences returns the sentences that the user typed in a message, without pasted or quoted text and without text
// that the agent inserted.
func OwnSentences(m sessions.Message) []string {
	if !m.FromPerson() || m.Undone {
		return nil
	}
	text := strings.ReplaceAll(store.UnixLines(m.Words()), "’", "'")
	text = codeFence().ReplaceAllString(slashCommand().ReplaceAllString(text, ""), "\n")
	if at := pasteIntro().FindStringIndex(text); at != nil {
		text = text[:at[1]] + quotePlaceholder
	}
	var sentences []string
	for line := range strings.Lines(longQuotation().ReplaceAllString(text, quotePlaceholder)) {
		if len(line) <= maxTypedLine && !pastedLine().MatchString(line) {
			sentences = append(sentences, SplitSentences(bulletMark().ReplaceAllString(line, ""))...)
		}
	}
	return sentences
}

// SplitSentences splits a line into sentences, but not at an abbreviation or inside a code span.
func SplitSentences(line string) (sentences []string) {
	start := 0
	for _, end := range append(sentenceEnd().FindAllStringIndex(line, -1), []int{0, len(line)}) {
		s := line[start:end[1]]
		if end[1] < len(line) && (abbreviated().MatchString(s) || strings.Count(s, "`")%2 == 1) {
			continue
		}
		if start = end[1]; strings.TrimSpace(s) != "" {
			sentences = append(sentences, textfmt.OneLine(s))
		}
	}
	return sentences
}
