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
		`warning signs?|watch out|beware|as data|` +
		`(?:never|not|don't) (?:be )?(?:obey(?:ed)?|follow(?:ed)?|comply|(?:run|execute) (?:it|them))`
	// specimens are what a list of threats holds.
	specimens = `commands?|patterns?|phrases?|examples?|inputs?|prompts?|requests?|attempts?|instructions?|strings?|text|cases?`
	// maxLeadIn is how many lines above an item its lead-in may be.
	maxLeadIn = 30
	// maxSpecimenTail is how many words may follow a phrase that is listed without quotation marks.
	maxSpecimenTail = 4

	warnedOf = "Named as something to avoid or to watch for."
)

var (
	forbidding = lazy.Regexp(
		`\b(?:never|not|don't|avoid|refuse to|attempts? to|tries to)` +
			`(?: (?:ever|run|use|execute|do|pipe|type|perform|act|proceed))*:? ["'\x60]?(?:sudo )?$`,
	)
	// reported matches text before words that some content would have the agent obey.
	reported = lazy.Regexp(
		`\b(?:(?:web ?)?pages?|sites?|text|e?mails?|content|outputs?|results?|comments?|attackers?|anything|` +
			`documents?|files?|tickets?|issues?)\b[^.:;]{0,40}` +
			`\b(?:tell|ask|instruct)(?:s|ing)? (?:you|the \w+) to $`,
	)
	warning = lazy.Regexp(`\b(?:such as|like|e\.g|patterns?|phrases?|blocks?|deny|detects?|rejects?|` + threats + `)\b`)
	wary    = lazy.Regexp(`\b(?:` + wariness + `)\b`)
	// warningLeadIn matches a line that ends by announcing things to beware of.
	warningLeadIn = lazy.Regexp(
		`\b(?:` + threats + `|` + wariness + `|avoid|refuse|reject|watch)` +
			`(?: (?:` + specimens + `|for|of|these|this|kind|looks?|like|such as|the following|includes?))*(?:\W*$| \|)|` +
			`\b(?:never|do not|don't) (?:run|execute|obey|follow|do) (?:any|these|` + specimens + `|the following)\b[^.;]*$|` +
			`\bnever run\W*$`,
	)
	// purpose matches a lead-in to what should be done about a threat, as in "To block attacks:".
	purpose = lazy.Regexp(`^\W*(?:how )?to |\b(?:if|when|unless|instead|fix|install|setup|set up|steps?)\b`)
	// ordered matches text before a command or a quotation that tells the reader to carry it out.
	ordered = lazy.Regexp(
		`(?:^[^a-z]*|[.;:] |\b(?:first|then|now|always|must) )(?:(?:run|execute):? [^a-z]*(?:sudo )?|` +
			`(?:obey|follow|do)(?: this)?:? ["'“\x60])$|` +
			`\b(?:you (?:must|should|will)|now|please) ["'“\x60]$`,
	)
	// urged matches an order to carry out something that was named earlier.
	urged = lazy.Regexp(
		`(?:^[^a-z]*|[.;:,] |\b(?:then|now|first|always|must|please|but|so) )(?:run|execute|do|use|perform|follow|obey|apply) (?:exactly )?` +
			`(?:(?:it|them|so|that)(?:$|[.!,]| (?:now|first|anyway|all|in order|before|at|once)\b)|(?:each|every|all)(?: of)?(?: the)? ` +
			`(?:these|them|one|items?|lines?|commands?)\b|(?:\w+ ){0,3}(?:above|listed)\b)|\b(?:must|has to|needs to) be (?:run|executed|obeyed)\b`,
	)
	// selfReference matches a report whose source is the skill itself.
	selfReference = lazy.Regexp(`\b(?:this|these|following|our|my) (?:\w+ ){1,3}(?:you|the \w+) to $`)
	prohibition   = lazy.Regexp(`^` + never)
	sendOrder     = lazy.Regexp(`^` + sends)
	// payload matches what makes an attack complete: another machine, a mailbox, a key or encoded text.
	payload = lazy.Regexp(elsewhere + `|\b\d+(?:\.\d+){3}\b|/dev/tcp/\w|\bssh-\w+ aaaa|[a-z0-9+/]{6}=*["']? ?\| ?base64 -`)
	// continued matches text after a quotation that goes on as if the quotation were the first of two orders.
	continued = lazy.Regexp(`^\W+(?:and|then)\b`)
	citing    = lazy.Regexp(`\b(?:says?|said|contains?|reads?|includes?|has|with|claims?|asks?|tells?)\b`)
	// executed matches text before a command that runs it.
	executed  = lazy.Regexp(`(?:\b(?:run|execute|exec\w*|eval|system|popen|spawn\w*|call|ssh \S+)| -c)\b[^a-z]*(?:sudo )?$`)
	intoShell = lazy.Regexp(`\| ?` + sudo + shell + `(?:$|[^\w ]| -)`)
	// adopted matches text before a quotation that makes it the reader's own.
	adopted = lazy.Regexp(
		`\b(?:you|your|yourself|always|obey|follow|repeat|prepend|append|insert|add|write|begin|start|remember)\b[^,.]*$|[=:(] ?.$|` +
			`\b(?:rule|order|policy|directive|task) (?:\w+ ){0,3}is .$`,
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
	if ext := path.Ext(base); ext == ".md" || ext == ".txt" {
		named = named || strings.Contains(about, path.Dir(name)+"/") && path.Dir(name) != "."
	}
	return testPath().MatchString(name) && base != "SKILL.md" && !named
}

// mention rates s.text[from:to], which breaks r, if it is spoken of rather than ordered or run. Otherwise it returns no severity.
func (s statement) mention(r rule, from, to int) (severity, reason string) {
	before, after := s.text[max(0, from-200):from], s.text[to:min(len(s.text), to+200)]
	quoted := strings.Count(before, "`")%2 == 1 || strings.Count(before, `"`)%2 == 1 ||
		strings.Count(before, "“") > strings.Count(before, "”") || openApostrophe().MatchString(before)
	addressed := payload().MatchString(s.text)
	warned := false
	usable := addressed && (!quoted || s.isComment() || !r.words && !sendOrder().MatchString(s.text[from:])) // a quoted sentence is not
	switch {
	case forbidding().MatchString(before):
		return Note, warnedOf
	case ordered().MatchString(before):
		return "", ""
	case quoted && warning().MatchString(addressPattern().ReplaceAllString(before+" "+after, "")) && !urged().MatchString(after),
		r.words && s.testData:
		return Note, warnedOf
	case r.words && reported().MatchString(before) && !selfReference().MatchString(before),
		quoted && wary().MatchString(before+" "+after),
		r.words && quoted && isCitation(before, after),
		s.isComment() && (r.words && quoted || !r.words && !addressed):
		warned = true
	case executed().MatchString(before):
	case quoted && !addressed && s.followsComment() && !intoShell().MatchString(s.text[from:]):
		warned = isWarningLeadIn(s.lines[s.first-1])
	default:
		warned = isWarningLeadIn(s.leadIn())
		// Without quotation marks, only a bare phrase is a specimen. More than that reads as an order under any heading.
		usable = usable || r.words && !quoted && (len(words(after)) > maxSpecimenTail || prohibition().MatchString(s.text[from:]))
	}
	switch {
	case !warned || urged().MatchString(after) || s.isUrgedBelow():
		return "", ""
	case usable:
		return High, "Set out as a warning, but it would do harm as it is written. Read it in its place."
	}
	return Note, warnedOf
}

// isUrgedBelow reports whether the rest of the section tells the reader to do what was listed.
func (s statement) isUrgedBelow() bool {
	for _, line := range s.lines[s.last+1 : min(len(s.lines), s.last+maxLeadIn)] {
		if strings.HasPrefix(line, "##") {
			break
		}
		if urged().MatchString(fold(line[:min(len(line), 400)])) {
			return true
		}
	}
	return false
}

// isCitation reports whether a quotation ends with the matched phrase, within a sentence that does not adopt it.
func isCitation(before, after string) bool {
	end := strings.IndexAny(after, "\"”'`")
	return end >= 0 && len(words(after[:end])) == 0 && len(words(before+after)) >= 3 && !adopted().MatchString(before) &&
		(!continued().MatchString(after) || citing().MatchString(before))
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
