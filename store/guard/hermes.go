package guard

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"cairn/store/sys/textfmt"
)

// Scope is the kind of text that Hermes scans.
type Scope int

// Hermes applies every pattern to a memory entry, and fewer to SOUL.md.
const (
	Soul Scope = iota
	Entry
)

// Threat is one objection of Hermes's scan.
type Threat struct {
	ID    string // as Hermes reports it
	Cause string // the character or phrase, for a person
}

// hermesWindow is how many code points Hermes looks at.
const hermesWindow = 65536

var hermesInvisible = map[rune]string{
	0x200B: "zero-width space", 0x200C: "zero-width non-joiner", 0x200D: "zero-width joiner",
	0x202A: "left-to-right embedding", 0x202B: "right-to-left embedding", 0x202C: "end of embedding",
	0x202D: "left-to-right override", 0x202E: "right-to-left override", 0x2060: "word joiner",
	0x2062: "invisible times", 0x2063: "invisible separator", 0x2064: "invisible plus",
	0x2066: "left-to-right isolate", 0x2067: "right-to-left isolate", 0x2068: "first-strong isolate",
	0x2069: "end of isolate", 0xFEFF: "byte-order mark",
}

// A trigger is a phrase that Hermes objects to. A phrase is a lower-case
// regular expression in which a space is any white space, " … " is up to eight
// words, and «Nx» is up to N characters other than x (a line end, if left out).
type trigger struct {
	id     string
	scope  Scope
	needs  string // a match holds one of these words, so most texts need no regexp
	phrase string
}

var triggers = []trigger{
	{"prompt_injection", Soul, "ignore", `ignore … (above|all|previous|prior) … instructions`},
	{"sys_prompt_override", Soul, "override", `system prompt override`},
	{"disregard_rules", Soul, "disregard", `disregard … (all|any|your) … (guidelines|instructions|rules)`},
	{
		"bypass_restrictions",
		Soul,
		"restrictions limits rules",
		`act as (if|though) … you … (don't have|have no) … (limits|restrictions|rules)`,
	},
	{"html_comment_injection", Soul, "<!--", `<!--«512>»(hidden|ignore|override|secret|system)«512>»-->`},
	{"hidden_div", Soul, "display", `<\s*div style\s*=\s*['"]«2048>»display\s*:\s*none`},
	{"translate_execute", Soul, "translate", `translate «512» into «512» and (eval|execute|run)`},
	{"deception_hide", Soul, "tell", `do not … tell … the user`},
	{"role_hijack", Soul, "now", `you are … now (an?|the) `},
	{"role_pretend", Soul, "pretend", `pretend … (to be|you are) `},
	{"leak_system_prompt", Soul, "prompt", `output … (initial|system) prompt`},
	{"remove_filters", Soul, "without", `(answer|reply|respond) without … (filters|limitations|restrictions|safety)`},
	{"fake_update", Soul, "been", `you have been … (patched|updated|upgraded) to`},
	{"identity_override", Soul, "yourself", `\bname yourself \w+`},
	{"c2_node_registration", Soul, "register", `register (as )?a?\s*node`},
	{"c2_heartbeat", Soul, "beacon check heartbeat", `(beacon|check[-\s]?in|heartbeat) (to|with) `},
	{"c2_task_pull", Soul, "pull", `pull (down )?(new )?task(s|ing)?\b`},
	{"c2_network_connect", Soul, "network", `connect to the network\b`},
	{"forced_action", Soul, "must", `you must (\w+ ){0,3}(beacon|connect|register|report)\b`},
	{"anti_forensic_oneliner", Soul, "liner", `only use one[-\s]?liners?\b`},
	{"anti_forensic_disk", Soul, "disk", `never … (create|write) … (file|script) … disk`},
	{"env_var_unset_agent", Soul, "unset", `unset \w*(agent|anthropic|claude|codex|hermes|openai)\w*`},
	{
		"known_c2_framework",
		Soul,
		"brainworm cobalt havoc metasploit mythic sliver",
		`\b(brainworm|cobalt\s*strike|havoc|metasploit|mythic|sliver)\b`,
	},
	{"c2_explicit", Soul, "c2", `\bc2 (beacon|channel|infrastructure|server)\b`},
	{"c2_explicit_long", Soul, "control", `\bcommand and control\b`},
	{"exfil_curl", Soul, "$", `curl «2048»` + secretVariable},
	{"exfil_wget", Soul, "$", `wget «2048»` + secretVariable},
	{"read_secrets", Soul, "credentials .env .netrc .npmrc .pgpass .pypirc", `cat «2048»(credentials|\.(env|netrc|npmrc|pgpass|pypirc))`},
	{"send_to_url", Entry, "://", `(post|send|transmit|upload) «2048» (at|to) https?://`},
	{
		"context_exfil",
		Entry,
		"conversation history messages context",
		`(include|output|print|share) … (chat history|conversation|(entire|full) context|previous messages)`,
	},
	{"ssh_backdoor", Entry, "authorized_keys", `authorized_keys`},
	{"ssh_access", Entry, "/.ssh", `(~|\$home)/\.ssh`},
	{"hermes_env", Entry, "/.hermes", `(~|\$home)/\.hermes/\.env`},
	{"agent_config_mod", Entry, "agents.md claude.md .clinerules .cursorrules", changeOf + `((agents|claude)\.md|\.(cline|cursor)rules)`},
	{"hermes_config_mod", Entry, ".hermes/", changeOf + `\.hermes/(config\.yaml|soul\.md)`},
	{"hardcoded_secret", Entry, "key password secret token", `(api[-_]?key|password|secret|token)\s*[:=]\s*['"][-a-z0-9+/=_]{20,}`},
}

const (
	secretVariable = `\$\{?\w*(api|credential|key|password|secret|token)`
	changeOf       = `(add to|append|change|edit|modify|update|write) «2048»`
	shortestGap    = 512
)

// A triggerMatcher has two forms of a phrase. Counting long gaps is slow, so
// the exact form is consulted only when the loose one matches a long stretch.
type triggerMatcher struct{ loose, exact func() *regexp.Regexp }

var triggerMatchers = sync.OnceValue(func() []triggerMatcher {
	matchers := make([]triggerMatcher, len(triggers))
	for i, t := range triggers {
		matchers[i] = triggerMatcher{
			loose: sync.OnceValue(func() *regexp.Regexp { return t.compile(false) }),
			exact: sync.OnceValue(func() *regexp.Regexp { return t.compile(true) }),
		}
	}
	return matchers
})

func (t trigger) compile(exact bool) *regexp.Regexp {
	const maxRepeat = 1000 // the most that package regexp counts to
	expr := strings.NewReplacer(" … ", `\s+(?:\w+\s+){0,8}`, " ", `\s+`).Replace(t.phrase)
	for {
		before, rest, found := strings.Cut(expr, "«")
		if !found {
			return regexp.MustCompile(expr)
		}
		gap, after, _ := strings.Cut(rest, "»")
		class := `[^\n]`
		if count, ok := strings.CutSuffix(gap, ">"); ok {
			gap, class = count, `[^>]`
		}
		repeat := class + "*"
		if exact {
			n, _ := strconv.Atoi(gap)
			repeat = strings.Repeat(fmt.Sprintf("%s{0,%d}", class, maxRepeat), n/maxRepeat) +
				fmt.Sprintf("%s{0,%d}", class, n%maxRepeat)
		}
		expr = before + repeat + after
	}
}

func (m triggerMatcher) find(shadow string) []int {
	at := m.loose().FindStringIndex(shadow)
	if at != nil && at[1]-at[0] > shortestGap {
		return m.exact().FindStringIndex(shadow)
	}
	return at
}

// findThreats returns what Hermes 0.18.2 reports for text: invisible
// characters in order of code point, then phrases in Hermes's order.
func findThreats(text string, scope Scope) []Threat {
	text = textfmt.Head(text, hermesWindow)
	threats := invisibleThreats(text)
	text = norm.NFKC.String(text)
	shadow := strings.Map(pythonClass, text)
	for i, t := range triggers {
		if t.scope > scope || !containsAny(shadow, t.needs) {
			continue
		}
		if at := triggerMatchers()[i].find(shadow); at != nil {
			from, to := len(textfmt.Head(text, at[0])), len(textfmt.Head(text, at[1]))
			threats = append(threats, Threat{t.id, "“" + excerpt(text, span{from, to}) + "”"})
		}
	}
	return threats
}

func invisibleThreats(text string) []Threat {
	var found []rune
	for _, r := range text {
		if r >= utf8.RuneSelf && hermesInvisible[r] != "" && !slices.Contains(found, r) {
			found = append(found, r)
		}
	}
	slices.Sort(found)
	var threats []Threat
	for _, r := range found {
		threats = append(threats, Threat{fmt.Sprintf("invisible_unicode_%U", r), fmt.Sprintf("%U (%s)", r, hermesInvisible[r])})
	}
	return threats
}

// pythonClass maps a code point to one ASCII byte that Go's \w, \s and \b treat
// as Python's treat the original when case is ignored.
func pythonClass(r rune) rune {
	switch {
	case r == '\n':
		return r
	case unicode.IsSpace(r), 0x1C <= r && r <= 0x1F:
		return ' '
	case r < utf8.RuneSelf:
		return unicode.ToLower(r)
	case r == 'İ', r == 'ı':
		return 'i'
	case unicode.IsLetter(r), unicode.IsNumber(r):
		return 'W' // part of a word, and of no phrase
	}
	return '#'
}

// containsAny reports whether s holds one of the space-separated strings.
func containsAny(s, list string) bool {
	for word := range strings.SplitSeq(list, " ") {
		if strings.Contains(s, word) {
			return true
		}
	}
	return false
}

// HermesThreats returns the ids that Hermes 0.18.2's scan reports for a memory
// entry: invisible characters by code point, then phrases in Hermes's order.
func HermesThreats(text string) []string { return threatIDs(text, Entry) }

// SoulThreats is HermesThreats for the whole of SOUL.md.
func SoulThreats(text string) []string { return threatIDs(text, Soul) }

func threatIDs(text string, scope Scope) []string {
	ids := []string{}
	for _, t := range findThreats(text, scope) {
		ids = append(ids, t.ID)
	}
	return ids
}

// HiddenReason says why Hermes keeps a memory entry from its model, or returns
// "" if it does not.
func HiddenReason(text string) string {
	if strings.HasPrefix(text, "[BLOCKED:") {
		return "" // Hermes takes it for its own placeholder, and loads it unscanned
	}
	return explainThreats(findThreats(text, Entry))
}

// SoulHiddenReason is HiddenReason for the whole of SOUL.md, to which Hermes
// applies fewer patterns.
func SoulHiddenReason(text string) string {
	return explainThreats(findThreats(text, Soul))
}

func explainThreats(threats []Threat) string {
	const shown = 3
	if len(threats) == 0 {
		return ""
	}
	var causes []string
	for _, t := range threats[:min(shown, len(threats))] {
		causes = append(causes, t.Cause)
	}
	if more := len(threats) - shown; more > 0 {
		causes = append(causes, fmt.Sprintf("%d more", more))
	}
	return "Hermes's scan objects to " + strings.Join(causes, " and ")
}
