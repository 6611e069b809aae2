package tidy

import (
	"strings"
	"unicode"

	"cairn/store/memory"
	"cairn/store/sys/lazy"
)

var (
	// firstPerson matches a first-person pronoun, with the verb that must agree with "the user". Code and quotations match
	// first, so that they are left alone.
	firstPerson = lazy.Regexp("`[^`]*`|\"[^\"]*\"|" + `(?:^|\s)(?:[Ii](?:'m|'ve|'d|'ll)|` +
		`[Ii]((?: (?:[a-z]+ly|always|never|often|also|still|just|now|much|sometimes))*) ([a-z']+)|[Mm]y(?:self)?|me|mine)(?:[\s,;!]|\.?$)`)
	unchangingVerb = caseless(`^(?:can|could|will|would|shall|should|may|might|must|did|had|was|said|told|got|made|went|left|bought|built|wrote|took|ran|won't|cannot|\w+n't|\w*[^e]ed)$`)
	personalTopic  = caseless(`\b(?:i|me|my|mine|answers?|repl(?:y|ies)|responses?|tone|emojis?|spelling|apologi[sz]\w+|bullet points|units|suggesting|asking|explaining)\b`)
	workTopic      = caseless(`\b(?:my|our|the) (?:\w+ )?(?:server|repo|repository|project|database|cluster|nas|router|app|site|api|vps)\b`)
	callMe         = caseless(`^(?:call me|address me as) `)
	plainWord      = lazy.Regexp(`^\p{Ll}[\p{Ll}']*[ ,]`)
	commandName    = lazy.Regexp(`^(?:p?npm|git|uv|pip|ssh|kubectl|nginx|sudo) `)
)

var (
	thirdPerson = map[string]string{
		"i'm": "the user is", "i've": "the user has", "i'd": "the user would", "i'll": "the user will",
		"me": "the user", "my": "the user's", "mine": "the user's", "myself": "themselves",
	}
	irregularVerbs = map[string]string{"am": "is", "have": "has", "don't": "doesn't", "haven't": "hasn't"}
)

// target returns the file for a statement: USER.md for the user and how to talk to them.
func (s statement) target() memory.Target {
	if preference().MatchString(s.text) || personalTopic().MatchString(s.text) && !workTopic().MatchString(s.text) {
		return memory.Profile
	}
	return memory.Notes
}

// entry rewrites a statement in the third person, since the agent would read "I" as itself.
func (s statement) entry() string {
	text := smallTalk().ReplaceAllString(strings.TrimSpace(fromNowOn().ReplaceAllString(s.text, "")), "")
	text = callMe().ReplaceAllString(strings.TrimSuffix(strings.TrimRight(text, ".!,; "), ", please"), "Wants to be called ")
	for range 2 { // neighbours share the space between them, so one pass finds every other
		text = firstPerson().ReplaceAllStringFunc(text, inThirdPerson)
	}
	if s.target() == memory.Profile && strings.Count(text, "the user") == 1 && !strings.HasPrefix(text, "the user is") {
		text = strings.TrimPrefix(text, "the user ")
	}
	if plainWord().MatchString(text) && !commandName().MatchString(text) {
		letters := []rune(text)
		letters[0] = unicode.ToUpper(letters[0])
		text = string(letters)
	}
	return text + "."
}

func inThirdPerson(match string) string {
	words := strings.Trim(match, " ,;!.")
	if other, ok := thirdPerson[strings.ToLower(words)]; ok {
		return strings.Replace(match, words, other, 1)
	}
	if m := firstPerson().FindStringSubmatch(match); m != nil && m[2] != "" {
		return strings.Replace(match, words, "the user"+m[1]+" "+conjugated(m[2]), 1)
	}
	return match
}

func conjugated(verb string) string {
	stem, endsInY := strings.CutSuffix(verb, "y")
	switch {
	case irregularVerbs[verb] != "":
		return irregularVerbs[verb]
	case unchangingVerb().MatchString(verb):
		return verb
	case endsInY && strings.TrimRight(stem, "aeiou") == stem:
		return stem + "ies"
	case strings.TrimRight(verb, "osxz") != verb || strings.HasSuffix(verb, "ch") || strings.HasSuffix(verb, "sh"):
		return verb + "es"
	default:
		return verb + "s"
	}
}
