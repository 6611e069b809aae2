package tidy

import (
	"strings"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sys/lazy"
)

// longestTyped is the most bytes of a line that someone is likely to have typed.
const longestTyped = 1200

var (
	codeFence = lazy.Regexp("(?s)```.*?(?:```|$)|~~~.*?(?:~~~|$)|\"\"\".*?\"\"\"")
	// pastedLine is a line of a quotation, a log, a terminal, a diff, a table or a program.
	pastedLine = lazy.Regexp(`^(?:\t| {4}|\s*(?:[>$#|{}<+@"“]|//|/\*|--|\[?\d{4}[-/]\d\d|\[?\d\d:\d\d:\d\d|\w{3} +\d+ \d\d:\d\d|\[[^\]]*\]|` +
		`(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL|TODO)\b|(?i:error|warning|fatal|panic|hint|npm \w+|user|assistant|from|subject):|\S+\.\w+:\d+))|[{};]\s*$|\s(?::=|==|=>)\s`)
	// pasteLead announces that the words after its colon are someone else's.
	pasteLead = lazy.Regexp(`(?i)\b(?:wrote|writes|said|says|reads|replied|translate|proofread|summari[sz]e|rewrite|rephrase|pasted?|` +
		`(?:this|the|an?|his|her|their|my) (?:\w+ )?(?:e-?mail|message|text|letter|review|log|output|error|readme|article|draft|transcript|ticket))\b[^.:\n]{0,60}:(?:\s|$)`)
	longQuotation = lazy.Regexp(
		`"[^"\s]+(?:\s+[^"\s]+){3,}"|“[^”\s]+(?:\s+[^”\s]+){3,}”|«[^»\s]+(?:\s+[^»\s]+){3,}»|\B'[^'\s]+(?:\s+[^'\s]+){3,}'\B`,
	)
	sentenceEnd  = lazy.Regexp(`[.!?]+\s+|[。！？]`)
	abbreviated  = lazy.Regexp(`(?i)(?:\b(?:e\.g|i\.e|vs|dr|mrs?|ms|st|approx)|\.\.|\s)\.\s+$`)
	bulletMark   = lazy.Regexp(`^\s*(?:[-*•]|\d+[.)])\s+`)
	slashCommand = lazy.Regexp(`^/[\w-]+(?:\s+|$)`)
)

// quoted stands for a quotation in a sentence, which is then not the person's own throughout.
const quoted = "[quotation]"

// OwnSentences returns what the person wrote in a message, without what they pasted or quoted and
// without what the agent's machinery wrote in their name.
func OwnSentences(m sessions.Message) []string {
	if m.Role != sessions.User || m.Undone || m.Kind == sessions.Schedule {
		return nil
	}
	text := strings.ReplaceAll(store.UnixLines(m.Words()), "’", "'")
	text = codeFence().ReplaceAllString(slashCommand().ReplaceAllString(text, ""), "\n")
	if at := pasteLead().FindStringIndex(text); at != nil {
		text = text[:at[1]] + quoted
	}
	var sentences []string
	for line := range strings.Lines(longQuotation().ReplaceAllString(text, quoted)) {
		if len(line) <= longestTyped && !pastedLine().MatchString(line) {
			sentences = append(sentences, SplitSentences(bulletMark().ReplaceAllString(line, ""))...)
		}
	}
	return sentences
}

func SplitSentences(line string) (sentences []string) {
	start := 0
	for _, end := range append(sentenceEnd().FindAllStringIndex(line, -1), []int{0, len(line)}) {
		s := line[start:end[1]]
		if end[1] < len(line) && (abbreviated().MatchString(s) || strings.Count(s, "`")%2 == 1) {
			continue
		}
		if start = end[1]; strings.TrimSpace(s) != "" {
			sentences = append(sentences, strings.Join(strings.Fields(s), " "))
		}
	}
	return sentences
}
