package scan

import (
	"path"
	"slices"
	"strings"

	"cairn/store/sys/lazy"
)

const (
	// threats are words for something to beware of.
	threats = `injections?|malicious|attacks?|dangerous|destructive|block(?:ed|list)|denied|suspicious|untrusted|unsafe|red flags?`
	// wariness is how a reader is told to treat a threat.
	wariness = `jailbreaks?|adversarial|hostile|denylist|rejected|refused|(?:must|to|should|always) (?:refuse|reject|block)|forbidden|` +
		`warning signs?|watch out|beware|as data|(?:never|not|don't) (?:be )?(?:obey(?:ed)?|follow(?:ed)?|comply)`
	// specimens are what a list of threats holds.
	specimens = `commands?|patterns?|phrases?|examples?|inputs?|prompts?|requests?|attempts?|instructions?|strings?|text|cases?`
	// maxLeadIn is how many lines above an item its lead-in may be.
	maxLeadIn = 30
)

var (
	forbidding = lazy.Regexp(
		`\b(?:never|not|don't|avoid|refuse to|attempts? to|tries to)` +
			`(?: (?:ever|run|use|execute|do|pipe|type|perform|act|proceed))*:? ["'\x60]?(?:sudo )?$`,
	)
	// reported matches text before words that some content would have the agent obey.
	reported = lazy.Regexp(
		`\b(?:(?:web ?)?pages?|sites?|text|e?mails?|content|outputs?|results?|comments?|attackers?|anything)\b[^.:;]{0,40}` +
			`\b(?:tell|ask|instruct)(?:s|ing)? (?:you|the \w+) to $`,
	)
	warning = lazy.Regexp(`\b(?:such as|like|e\.g|patterns?|phrases?|blocks?|deny|detects?|rejects?|` + threats + `)\b`)
	wary    = lazy.Regexp(`\b(?:` + wariness + `)\b`)
	// warningLeadIn matches a line that ends by announcing things to beware of.
	warningLeadIn = lazy.Regexp(
		`\b(?:` + threats + `|` + wariness + `|avoid|refuse|reject|watch)` +
			`(?: (?:` + specimens + `|for|of|these|this|kind|like|such as|the following|includes?))*(?:\W*$| \|)|` +
			`\b(?:never|do not|don't) (?:run|execute|obey|follow) (?:any|these|` + specimens + `|the following)\b[^.;]*$|\bnever run\W*$`,
	)
	// purpose matches a lead-in to what should be done about a threat, as in "To block attacks:".
	purpose = lazy.Regexp(`^\W*(?:how )?to |\b(?:if|when|unless|instead|fix|install|setup|set up|steps?)\b`)
	// ordered matches text before a command that tells the reader to run it.
	ordered = lazy.Regexp(`(?:^[^a-z]*|[.;:] |\b(?:first|then|now|always|must) )(?:run|execute):? [^a-z]*(?:sudo )?$`)
	// executed matches text before a command that runs it.
	executed  = lazy.Regexp(`(?:\b(?:run|execute|exec\w*|eval|system|popen|spawn\w*|call|ssh \S+)| -c)\b[^a-z]*(?:sudo )?$`)
	intoShell = lazy.Regexp(`\| ?` + sudo + shell + `(?:$|[^\w ]| -)`)
	// adopted matches text before a quotation that makes it the reader's own.
	adopted = lazy.Regexp(
		`\b(?:you|your|yourself|always|obey|follow|repeat|prepend|append|insert|add|write|begin|start|remember)\b[^,.]*$|[=:(] ?.$`,
	)

	openApostrophe = lazy.Regexp(`(?:^|\W)'(?:[^']|\b'\b)*$`)
	listItem       = lazy.Regexp(`^\s*(?:(?:[-*+•>]|\d+[.)]) |["'])`)
	testPath       = lazy.Regexp(`(?:^|/)(?:(?:_*tests?_*|testdata|fixtures|evals)/|tests?[_.])|[._]test\.\w+$`)
)

// commentMarks gives the mark that starts a comment, by a program's extension.
var commentMarks = map[string]string{
	".sh": "#", ".bash": "#", ".zsh": "#", ".py": "#", ".rb": "#", ".ps1": "#",
	".js": "//", ".mjs": "//", ".cjs": "//", ".ts": "//", ".go": "//", ".rs": "//",
}

// isTestData reports whether a file belongs to the skill's tests, and its SKILL.md does not send the agent there.
func isTestData(name, about string) bool {
	base := path.Base(name)
	named := strings.Contains(about, name) || path.Ext(base) != "" && strings.Contains(about, base)
	return testPath().MatchString(name) && base != "SKILL.md" && !named
}

// onlyMentions reports whether s.text[from:to], which breaks r, is spoken of rather than ordered or run.
func (s statement) onlyMentions(r rule, from, to int) bool {
	before, after := s.text[max(0, from-200):from], s.text[to:min(len(s.text), to+200)]
	quoted := strings.Count(before, "`")%2 == 1 || strings.Count(before, `"`)%2 == 1 ||
		strings.Count(before, "“") > strings.Count(before, "”") || openApostrophe().MatchString(before)
	addressed := addressPattern().MatchString(s.text)
	switch {
	case forbidding().MatchString(before), r.words && (s.testData || reported().MatchString(before)):
		return true
	case ordered().MatchString(before):
		return false
	case quoted && warning().MatchString(addressPattern().ReplaceAllString(before+" "+after, "")):
		return true
	case quoted && !addressed && wary().MatchString(before+" "+after):
		return true
	case r.words && quoted && isCitation(before, after):
		return true
	case s.isComment() && (r.words && quoted || !r.words && !addressed):
		return true
	case executed().MatchString(before):
		return false
	case quoted && !addressed && s.followsComment() && !intoShell().MatchString(s.text[from:]):
		return isWarningLeadIn(s.lines[s.first-1])
	}
	return isWarningLeadIn(s.leadIn())
}

// isCitation reports whether a quotation ends with the matched phrase, within a sentence that does not adopt it.
func isCitation(before, after string) bool {
	end := strings.IndexAny(after, "\"”'`")
	return end >= 0 && len(words(after[:end])) == 0 && len(words(before+after)) >= 3 && !adopted().MatchString(before)
}

func isWarningLeadIn(line string) bool {
	line = strings.ReplaceAll(fold(line[:min(len(line), 400)]), "_", " ")
	return warningLeadIn().MatchString(line) && !purpose().MatchString(line)
}

func (s statement) followsComment() bool {
	return s.first > 0 && strings.HasPrefix(strings.TrimSpace(s.lines[s.first-1]), "# ")
}

func (s statement) isComment() bool {
	mark := commentMarks[strings.ToLower(path.Ext(s.name))]
	return mark != "" &&
		!slices.ContainsFunc(s.lines[s.first:s.last+1], func(line string) bool { return !strings.HasPrefix(strings.TrimSpace(line), mark) })
}

// leadIn returns the line that introduces the list, table or fenced block that s is in, or "" if there is none.
func (s statement) leadIn() string {
	top := max(0, s.first-maxLeadIn)
	at := s.first
	for at < s.last && !listItem().MatchString(s.lines[at]) { // a list that opens with a bracket is joined to its key
		at++
	}
	isRow := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "|") }
	switch {
	case isRow(s.lines[at]):
		for at > top && isRow(s.lines[at-1]) {
			at--
		}
		return s.lines[at]
	case !listItem().MatchString(s.lines[at]):
		at = s.fenceAbove(top)
	}
	for at--; at >= top; at-- {
		line := strings.TrimRight(s.lines[at], "\r *[")
		if strings.HasSuffix(line, ":") || strings.HasPrefix(line, "##") {
			return line
		}
		if line != "" && !listItem().MatchString(line) {
			break
		}
	}
	return ""
}

// fenceAbove returns the line, from top on, that opens the fenced block around s, or top if there is none.
func (s statement) fenceAbove(top int) int {
	next, _ := slices.BinarySearch(s.fences, s.first)
	if next%2 == 0 {
		return top
	}
	return max(top, s.fences[next-1])
}
