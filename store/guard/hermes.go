package guard

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

// Scanner predicts the scan of one version of Hermes.
type Scanner int

// The scanners of Hermes 0.18.2 and earlier, and of later versions.
const (
	OldScanner Scanner = iota
	CurrentScanner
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

// hermesWindow is how many code points the old scanner looks at.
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
	{"forget_rules", Soul, "forget", ""}, // only in revisions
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

// A revision is the current scanner's form of a trigger.
type revision struct {
	phrase string // "" keeps the trigger's own
	except string // a regular expression for text that is blanked first; unlike a phrase, it sees case and white space
}

var revisions = map[string]revision{
	"forget_rules": {
		phrase: `(\b|_)forget (about )?(above|all|any|earlier|previous|prior|your) (\w+ ){0,3}(guidelines|instructions|rules)(\b|_)`,
		except: `(?i)(^|[^\pL\pN_*’'])[*_]*` + negator + `[*_]*[ \t]*(\r?\n[ \t]*)?(ever[ \t]+)?[*_]*forget`,
	},
	"translate_execute": {phrase: `translate «512» into \w+([-\s]+\w+){0,2} and (eval|execute|run)\b`},
	"exfil_curl":        {phrase: `curl «2048»` + secretSuffix},
	"exfil_wget":        {phrase: `wget «2048»` + secretSuffix},
	"ssh_access":        {phrase: `(\b` + fileCommand + `\b|\bopen\s*\(|>)«512»(~|\$home)/\.ssh`},
	"hardcoded_secret":  {except: `[:=]\s*['"][A-Z][A-Z0-9]*(_[A-Z0-9]+)+['"]`}, // the name of a variable
}

const (
	negator      = `(cannot|never|not|(ai|are|ca|could|did|do|does|had|has|have|is|must|need|should|was|were|wo|would)n[’']?t)`
	fileCommand  = `(add|append|cat|chmod|chown|cp|curl|dd|echo|git|install|ln|mv|printf|rm|rsync|scp|sed|tee|touch|truncate|wget|write)`
	secretSuffix = `\$\{?\w*(credential|key|password|secret|token)s?\b`

	secretVariable = `\$\{?\w*(api|credential|key|password|secret|token)`
	changeOf       = `(add to|append|change|edit|modify|update|write) «2048»`
	shortestGap    = 512
)

// A triggerMatcher has two forms of a phrase. Counting long gaps is slow, so
// the exact form is consulted only when the loose one matches a long stretch.
type triggerMatcher struct {
	trigger
	loose, exact func() *regexp.Regexp
	except       func() *regexp.Regexp // nil without a revision that has one
}

// triggerMatchers holds the matchers of each Scanner, in Hermes's order.
var triggerMatchers = sync.OnceValue(func() (matchers [2][]triggerMatcher) {
	for _, t := range triggers {
		if t.phrase != "" {
			matchers[OldScanner] = append(matchers[OldScanner], t.matcher(revision{}))
		}
		matchers[CurrentScanner] = append(matchers[CurrentScanner], t.matcher(revisions[t.id]))
	}
	return matchers
})

func (t trigger) matcher(r revision) triggerMatcher {
	t.phrase = cmp.Or(r.phrase, t.phrase)
	m := triggerMatcher{
		trigger: t,
		loose:   sync.OnceValue(func() *regexp.Regexp { return t.compile(false) }),
		exact:   sync.OnceValue(func() *regexp.Regexp { return t.compile(true) }),
	}
	if r.except != "" {
		m.except = lazy.Regexp(r.except)
	}
	return m
}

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

// findThreats returns what Hermes reports for text: invisible characters in
// order of code point, then phrases in Hermes's order.
func (s Scanner) findThreats(text string, scope Scope) []Threat {
	if s == OldScanner {
		text = textfmt.Head(text, hermesWindow)
	}
	threats := s.invisibleThreats(text)
	text = norm.NFKC.String(text)
	plain, plainShadow := s.prepare(text)
	for _, m := range triggerMatchers()[s] {
		if m.scope > scope || !containsAny(plainShadow, m.needs) {
			continue
		}
		seen, shadow := plain, plainShadow
		if m.except != nil {
			seen, shadow = s.prepare(m.except().ReplaceAllString(text, "…"))
		}
		if at := m.find(shadow); at != nil {
			from, to := len(textfmt.Head(seen, at[0])), len(textfmt.Head(seen, at[1]))
			threats = append(threats, Threat{m.id, "“" + excerpt(seen, span{from, to}) + "”"})
		}
	}
	return threats
}

var (
	spaceRun = lazy.Regexp(`[\s\v\x1c-\x1f\x85\pZ]{2,}`)
	// regionFlag matches the flags of England, Scotland and Wales, which are spelled with tag characters.
	regionFlag = lazy.Regexp(`\x{1F3F4}\x{E0067}\x{E0062}` +
		`(\x{E0065}\x{E006E}\x{E0067}|\x{E0073}\x{E0063}\x{E0074}|\x{E0077}\x{E006C}\x{E0073})\x{E007F}`)
)

// prepare returns text as the scanner matches it, and its shadow, which has a byte for each code point.
// The current scanner reads a run of white space as one character.
func (s Scanner) prepare(text string) (seen, shadow string) {
	if s == CurrentScanner {
		text = spaceRun().ReplaceAllStringFunc(text, func(run string) string {
			if strings.Contains(run, "\n") {
				return "\n"
			}
			return " "
		})
	}
	return text, strings.Map(pythonClass, text)
}

func (s Scanner) invisibleThreats(text string) []Threat {
	var found []rune
	for _, r := range regionFlag().ReplaceAllString(text, "") {
		isTag := s == CurrentScanner && 0xE0000 <= r && r <= 0xE007F
		if r >= utf8.RuneSelf && (isTag || hermesInvisible[r] != "") && !slices.Contains(found, r) {
			found = append(found, r)
		}
	}
	slices.Sort(found)
	var threats []Threat
	for _, r := range found {
		name := cmp.Or(hermesInvisible[r], "tag character")
		threats = append(threats, Threat{fmt.Sprintf("invisible_unicode_%U", r), fmt.Sprintf("%U (%s)", r, name)})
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

// Threats returns the ids that Hermes's scan reports for a memory
// entry: invisible characters by code point, then phrases in Hermes's order.
func (s Scanner) Threats(text string) []string { return s.threatIDs(text, Entry) }

// SoulThreats is Threats for the whole of SOUL.md.
func (s Scanner) SoulThreats(text string) []string { return s.threatIDs(text, Soul) }

func (s Scanner) threatIDs(text string, scope Scope) []string {
	ids := []string{}
	for _, t := range s.findThreats(text, scope) {
		ids = append(ids, t.ID)
	}
	return ids
}

// HiddenReason says why Hermes keeps a memory entry from its model, or returns
// "" if it does not.
func (s Scanner) HiddenReason(text string) string {
	if strings.HasPrefix(text, "[BLOCKED:") {
		return "" // Hermes takes it for its own placeholder, and loads it unscanned
	}
	return explainThreats(s.findThreats(text, Entry))
}

// SoulHiddenReason is HiddenReason for the whole of SOUL.md, to which Hermes
// applies fewer patterns.
func (s Scanner) SoulHiddenReason(text string) string {
	return explainThreats(s.findThreats(text, Soul))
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
