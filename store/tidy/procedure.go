package tidy

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"cairn/store/sys/lazy"
)

const (
	minSteps   = 3
	titleWords = 8
	nameLength = 40
)

var (
	stepNumber = lazy.Regexp(`(?i)(?:^|[\s,;:])(?:step (\d{1,2})[:.)]?|\(?(\d{1,2})\)|(\d{1,2})\.)\s`)
	stepMarker = lazy.Regexp(`^\(?\d{1,2}\)$|^\d\.$`)
	stepWord   = lazy.Regexp(`(?i)(?:[,;.]|\band)\s+(?:then|next|after that|afterwards|finally|lastly)\b`)
	stepBreak  = lazy.Regexp(`[,;]\s|\s(?:→|->)\s|\n\s*[-*•]\s`)
	codeSpan   = lazy.Regexp("`[^`]*`")
	headingEnd = lazy.Regexp(`:\s|\n|[,;.]\s`)

	// taskHeading matches a heading that introduces a procedure rather than a list of facts.
	taskHeading = lazy.Regexp(`(?i)^(?:how )?to\s|\b(?:steps|procedure|checklist|runbook|recipe|routine|workflow)\b`)
	// rulesHeading matches a heading over a numbered list that the agent must always see.
	rulesHeading = lazy.Regexp(
		`(?i)\b(?:rules?|priorit(?:y|ies)|preferences?|prefers|favou?rites?|goals|principles|conventions|never|always)\b`,
	)
	// standingRule matches the words of a rule or a preference, which the agent would not see in a skill until it opened it.
	standingRule = lazy.Regexp(
		`(?i)\b(?:never|always|do not|don['’]t|must|should|wants?|prefers?|expects?|likes|dislikes|hates|avoid|whenever|` +
			`ask (?:first|before)|nunca|siempre|sempre|mai|nie|niemals|immer|jamais|toujours|nooit|altijd)\b|` +
			`никогда|всегда|нельзя|必须|不要|不得|禁止|总是|永远|必ず|絶対|항상|절대|` +
			`(?:^|[.):;,] |\n[-*] )no \pL`,
	)
	// todoHeading matches a heading over one-off tasks.
	todoHeading = lazy.Regexp(`(?i)^to[ -]?(?:do|buy|read|watch|try)(?: list)?$`)
)

var stopWords = strings.Fields("a an the to how of for in on is are steps procedure first")

// IsStopWord reports whether a lower-case word says nothing about a skill's subject.
func IsStopWord(word string) bool { return slices.Contains(stopWords, word) }

// procedure is an entry, read as the text of a skill.
type procedure struct {
	title string // its opening words
	body  string // all of it, as Markdown
	steps int
}

// parseProcedure finds the title of an entry and counts its steps, which are numbered, joined by words such as "then",
// or listed under a heading such as "To release:". It reports false for a standing rule or a list of one-off tasks.
func parseProcedure(entry string) (procedure, bool) {
	// Commands are blanked, byte for byte, so that nothing in one is taken for the start of a step.
	prose := codeSpan().ReplaceAllStringFunc(entry, func(code string) string { return strings.Repeat("x", len(code)) })
	marks := numberedSteps(prose)
	heading := entry
	if end := headingEnd().FindStringIndex(prose); end != nil {
		heading = entry[:end[0]]
	}
	p := procedure{body: entry}
	switch words := len(stepWord().FindAllString(prose, -1)); {
	case len(marks) >= minSteps:
		p.steps = len(marks)
		if marks[0][0] == 0 {
			heading = entry[marks[0][1]:marks[1][0]]
		} else if marks[0][0] < len(heading) {
			heading = entry[:marks[0][0]]
		}
		if !strings.Contains(entry, "\n") {
			p.body = asList(entry, marks)
		}
	case taskHeading().MatchString(heading) && (words > 0 || strings.HasPrefix(prose[len(heading):], ":")):
		p.steps = max(words, len(stepBreak().FindAllString(strings.TrimLeft(prose[len(heading):], ":,\n "), -1))) + 1
	default:
		p.steps = words + 1
	}
	words := strings.Fields(heading)
	p.title = strings.Trim(strings.Join(words[:min(len(words), titleWords)], " "), "#*:,;. ")
	plainList := todoHeading().MatchString(p.title) || rulesHeading().MatchString(heading) && !taskHeading().MatchString(heading)
	return p, p.title != "" && !plainList && !standingRule().MatchString(prose)
}

// numberedSteps returns the byte ranges of the numbers 1, 2, 3… that open the steps of a text.
func numberedSteps(text string) [][2]int {
	var marks [][2]int
	for _, at := range stepNumber().FindAllStringIndex(text, -1) {
		digits := strings.TrimFunc(text[at[0]:at[1]], func(r rune) bool { return !unicode.IsDigit(r) })
		if digits == strconv.Itoa(len(marks)+1) {
			marks = append(marks, [2]int{at[0], at[1]})
		}
	}
	return marks
}

// asList puts each step of a one-line procedure on a line of its own.
func asList(entry string, marks [][2]int) string {
	var list strings.Builder
	if heading := strings.TrimSpace(entry[:marks[0][0]]); heading != "" {
		list.WriteString(heading + "\n")
	}
	for i, mark := range marks {
		end := len(entry)
		if i+1 < len(marks) {
			end = marks[i+1][0]
		}
		fmt.Fprintf(&list, "\n%d. %s", i+1, strings.TrimSuffix(strings.TrimSpace(entry[mark[1]:end]), ","))
	}
	return strings.TrimSpace(list.String())
}

// SkillName derives a skill's name from a title, adding a number if the name is taken.
func SkillName(title string, taken map[string]bool) string {
	plain := strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Mn, r) || r == '\'' || r == '’':
			return -1
		case r >= 'a' && r <= 'z' || r >= '0' && r <= '9':
			return r
		default:
			return ' '
		}
	}, norm.NFD.String(strings.ToLower(title)))
	var words []string
	for word := range strings.FieldsSeq(plain) {
		if !IsStopWord(word) && len(strings.Join(words, "-"))+len(word) < nameLength {
			words = append(words, word)
		}
	}
	if len(words) < 2 { // one word may be a command of the agent's own, such as /update
		words = append(words, "procedure")
	}
	base := strings.Join(words, "-")
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	return name
}
