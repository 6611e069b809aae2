package tidy

import (
	"regexp"
	"strings"

	"cairn/store/sessions"
	"cairn/store/sys/lazy"
)

// The patterns match one sentence, in any case.
var (
	smallTalk = caseless(`^(?:(?:ok(?:ay)?|oh|ah|ugh|hey|hi|also|and|but|so|well|good|great|thanks|right|yes|btw|by the way|fyi|please|just|one more thing)\b[,:!]?\s+)+`)
	question  = caseless(`[?？]\W*$|^(?:what|why|how|where|who|which|when (?:do|did|is|was|will)|(?:do|does|did|can|could|should|would|will|is|are|have) (?:you|i|we|it|there|that|this))\b`)
	temporary = caseless(`\b(?:for now|right now|this time|just this once|today|tonight|tomorrow|yesterday|for this (?:one|task|answer|reply)|in this (?:case|chat)|at the moment|yet|maybe|what if|suppose|pretend|kidding)\b`)
	// needsContext matches a sentence that starts or ends with a word that means nothing outside the conversation.
	needsContext = caseless(`^(?:it|that|these|those|they|he|she|there you|this (?:is|was|one))\b|^(?:\S+ ){1,3}(?:it|that|this|them|those|these|(?:that|this|the \w+) one)(?: again| way| please)?\W*$|` +
		`\bthe (?:first|second|third|last|other|former|latter) (?:one|option|version)\b`)

	rememberPrefix = caseless(`^(?:(?:can|could|would|will) you (?:please )?|i (?:want|need|would like) you to |always )?` +
		`(?:remember|memori[sz]e|(?:keep|bear) in mind|(?:don't|do not|never) forget|(?:make a|take) note|note(?: that|:)|` +
		`for (?:future reference|the record|next time)|(?:save|add) (?:this )?to (?:your )?memory|so you know)(?:(?: this| that)?\s*[:,]| that\b)?\s+(.+)`)
	rememberSuffix = caseless(`^(.+?)(?:,| -| —|;) (?:for future reference|(?:please |so )?remember (?:that|this)|keep (?:that|this) in mind)\W*$`)
	rememberThat   = caseless(`^(?:(?:remember|save|note|memori[sz]e|don't forget) (?:that|this)(?: one| for \w+(?: \w+)?| please)?|keep (?:that|this) in mind|write (?:that|this) down|remember)\W*$`)
	recollection   = caseless(`^(?:when|how|what|where|why|the time|that time|me)\b`)

	fromNowOn = caseless(`,?\s*\b(?:from now on|from here on|going forward|in (?:the )?future|henceforth)\b,?`)
	rule      = caseless(`^(?:(?:you (?:should|must) )?(?:always|never)|(?:don't|do not) ever|(?:stop|quit) \w+ing|call me|address me|whenever (?:i|you)|every time (?:i|you))\s|` +
		`^(?:don't|do not|no more|keep|use)\b.*\b(?:(?:your|in) (?:answers|replies|responses)|(?:answers|replies|responses) (?:short|brief)|by default|any ?more|emojis?)\b`)
	idiom      = caseless(`^(?:never (?:mind|heard|seen|thought|had|been|knew|on|in|the|again|\w+[^e]ed)|always (?:the|a|been|good|happy|nice|\w+[^se]s)|call me (?:back|at|when|if|later))\b`)
	preference = caseless(`^(?:personally,? )?i(?: (?:really|much|strongly|generally|usually|do))* (?:prefer|hate|dislike|can't stand|(?:don't|do not) like|(?:like|love) (?:my|to|when|it when|\w+s\b)|always|never (?:use|want|eat|drink|work)|usually|only use)|` +
		`^i(?:'d| would) (?:rather|prefer)\b|^my (?:preference|preferred \w+|favou?rite \w+) is\b`)
	aboutSelf = caseless(`^(?:my (?:name|time ?zone|pronouns|birthday|native language|editor|shell) (?:is|are)|i (?:live in|work (?:at|as|for)|go by)|` +
		`i(?:'m| am) (?:allergic|based in|(?:a )?(?:vegetarian|vegan)|colou?r-?blind|left-handed|dyslexic))\b`)
	convention = caseless(`^(?:we (?:always|never|only use|prefer|don't use)|our (?:convention|policy|rule) is)\b`)

	objection = caseless(`^(?:(?:no+|nope|wrong|incorrect|not quite|correction)(?:\s*[,.:;!—–]+|\s+-|$)|actually\b,?|` +
		`(?:(?:that|this|it)(?:'s| is)|you(?:'re| are)) (?:wrong|incorrect|mistaken|outdated|not (?:right|correct|true|what i \w+(?: for)?))\b[,.:;!]*|` +
		`you got (?:it|that) wrong[,.:;!]*|i (?:already )?(?:told you|said|meant)(?: already| before)?(?: that| to)?\b[,:]?)\s*(?:[—–-]\s+)?`)
	declining      = caseless(`^(?:thanks|thank you|that's (?:all|fine|it|ok)|it's (?:fine|ok)|never ?mind|i'm (?:good|fine)|not (?:now|yet)|go ahead|leave it|let's|yes)\b`)
	contrast       = caseless(`\w, (?:not|never) \S|\b(?:instead of|rather than|no longer)\b|^(?:don't|do not) use\b.*\buse\b`)
	assertion      = caseless(`\b(?:is|are|uses?|runs?|lives?|listens?|goes|has|have|needs?|must|should|deploys?|stores?|moved|always|never)\b`)
	useInstruction = caseless(`^(?:(?:we|i) use|use|(?:don't|do not) use)\b`)
)

func caseless(pattern string) func() *regexp.Regexp { return lazy.Regexp(`(?i)` + pattern) }

// statement is a lasting fact or preference that the user stated, without its lead-in words.
type statement struct {
	reason     Reason
	text, said string
}

// IsCorrection reports whether a user message tells the agent that it was wrong. The caller must check that the agent
// has replied before.
func IsCorrection(m sessions.Message) bool {
	for _, s := range OwnSentences(m) {
		s = smallTalk().ReplaceAllString(s, "")
		if rest, objects := withoutObjection(s); objects && !declining().MatchString(rest) && !question().MatchString(s) ||
			useInstruction().MatchString(s) && contrast().MatchString(s) {
			return true
		}
	}
	return false
}

func withoutObjection(s string) (rest string, objects bool) {
	for rest = s; objection().MatchString(rest); {
		rest = smallTalk().ReplaceAllString(objection().ReplaceAllString(rest, ""), "")
	}
	return rest, rest != s
}

// statements returns what is worth keeping in a message.
func statements(m sessions.Message) (found []statement) {
	sentences, correcting := OwnSentences(m), IsCorrection(m)
	var carried Reason // passed on to the next sentence by one such as "Remember this:" or "Wrong."
	for i, said := range sentences {
		s, objects := withoutObjection(smallTalk().ReplaceAllString(said, ""))
		if s == "" || rememberThat().MatchString(s) {
			if carried = Correction; s != "" {
				carried = Requested
			}
			continue
		}
		if i+1 < len(sentences) {
			if next := smallTalk().ReplaceAllString(sentences[i+1], ""); rememberThat().MatchString(next) && !strings.HasSuffix(next, ":") {
				carried = Requested
			}
		}
		if objects && carried == "" {
			carried = Correction
		}
		if reason, text := classifySentence(s, carried, correcting); reason != "" && selfContained(text, reason) {
			found = append(found, statement{reason, text, said})
		}
		if carried != Requested || !inRememberList(sentences[:i]) {
			carried = ""
		}
	}
	return found
}

// inRememberList reports whether one of the earlier sentences opened a list of things to remember.
func inRememberList(earlier []string) bool {
	for _, s := range earlier {
		if strings.HasSuffix(s, ":") && rememberThat().MatchString(smallTalk().ReplaceAllString(s, "")) {
			return true
		}
	}
	return false
}

// classifySentence says why a sentence is worth keeping, if it is, and which part of it.
func classifySentence(s string, carried Reason, correcting bool) (Reason, string) {
	if m := rememberPrefix().FindStringSubmatch(s); m != nil {
		polite := !strings.HasPrefix(strings.ToLower(s), "remember") && strings.Contains(s, " that ")
		if recollection().MatchString(m[1]) || question().MatchString(s) && !polite {
			return "", ""
		}
		return Requested, strings.TrimPrefix(strings.TrimRight(m[1], "?"), "to ")
	}
	if m := rememberSuffix().FindStringSubmatch(s); m != nil && !question().MatchString(s) {
		return Requested, m[1]
	}
	switch {
	case question().MatchString(s):
		return "", ""
	case carried == Requested:
		return Requested, s
	case correcting && !declining().MatchString(s) &&
		(contrast().MatchString(s) && (assertion().MatchString(s) || carried != "") || carried != "" && assertion().MatchString(s)):
		return Correction, s
	case fromNowOn().MatchString(s),
		rule().MatchString(s) && !idiom().MatchString(s),
		preference().MatchString(s),
		aboutSelf().MatchString(s),
		convention().MatchString(s):
		return Preference, s
	}
	return "", ""
}

// selfContained reports whether text will still make sense, and hold, in another conversation.
func selfContained(text string, reason Reason) bool {
	const longest = 400
	bare := strings.TrimSpace(fromNowOn().ReplaceAllString(text, ""))
	return strings.Contains(bare, " ") && len(text) <= longest && !strings.Contains(text, quotePlaceholder) && !strings.HasSuffix(text, ":") &&
		!needsContext().MatchString(bare) && (reason == Requested || !temporary().MatchString(text))
}
