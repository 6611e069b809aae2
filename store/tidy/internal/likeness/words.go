package likeness

import (
	"regexp"
	"strings"

	"cairn/store/sys/lazy"
)

const months = "january february march april may june july august september october november december"

var (
	numerals = strings.Fields("one two three four five six seven eight nine")

	// roles maps each word that gives a direction to its opposite.
	roles = map[string]string{"from": "to", "to": "from", "before": "after", "after": "before"}

	articles     = set("the a an each every all any")
	prepositions = set("in on at with for by to from via as")
	connectives  = set("but so because since and then while which whereas aber weil pero mais")
	conditions   = set("if when whenever unless until while during before after")
	negators     = set(`not no never avoid avoids without nor skip omit neither none nothing dislikes hates forbidden
		nicht nie niemals kein keine keinen ohne nunca sin jamais pas sans não sem не нет никогда без 不 没 别 勿 无 禁`)
	changeWords = set(`now nowadays moved migrated switched changed upgraded downgraded bumped raised lowered increased
		decreased reduced ported converted transferred promoted renamed relocated rescheduled postponed extended updated update correction corrected became
		jetzt nun inzwischen seit umgezogen geändert ahora maintenant désormais agora теперь`)

	stopWords = set(`a an the is are was were be been being am it its it's this that these those there here they them their he she
		his her him i my me we our you your user user's users of in on at by with into onto as or if when whenever than
		via per over through up out about has have had do does did can should must shall would always all any every each
		also too very just only still both such some own please usually generally typically really directly throughout
		what who how where within during under around again already currently first else rather ever well itself instead
		der die das den dem des ein eine einer einen einem ist sind wird werden und im mit für von zu zum zur auf aus bei nach als
		immer beträgt liegt liegen el la los las un una es de del en con por para y que se al siempre le les une est sont du et
		avec dans au à toujours o os em com é в на и с по для это всегда 的 了 是 在 为 和 都 要 请 用 使 把 于 到`)

	// weakWords do little more than link a subject to its value.
	weakWords = stems(`use uses used using run runs running ran go goes going went get gets got make makes made keep keeps kept
		live lives located stored store sit sits found need needs require want wants like likes prefer preferred preference
		favourite favorite set put take takes taken happen happens done give given write written wrote follow start begin
		listen available hosted held based called named managed handled served saved ensure sure remember team version threshold dose amount value prefix aim roughly approximately thing
		come comes stay stays try expect enjoy love choice`)

	synonyms = groups(`
		reply answer response respond | short concise brief terse succinct brevity | long lengthy verbose wordy
		big bigger large larger huge | small smaller tiny | folder directory dir | repo repository | db database
		config configuration settings | doc docs documentation paperwork | prod production | dev development | env environment
		postgres postgresql | k8s kubernetes | js javascript | ts typescript | py python | app application
		delete remove erase purge wipe prune | edit modify change alter touch | check verify validate
		deadline due submission | end expire expiry | night nightly overnight | day daily daytime | week weekly | month monthly | year yearly annual annually
		hour hourly hr h | minute min mins | second sec | morning mornings | british uk | american us | send sent
		build built | buy bought purchase | pay paid payment | photo picture image | email mail | message msg
		reach reachable access accessible | limit cap maximum max | retain retention | fast quick
		allergy allergic | error failure fail | ask confirmation permission | approve approval | meeting meet | doctor physician gp | child kid children kids
		car vehicle | phone mobile | bike bicycle | manual manually | automatic automatically auto | cost price fee
		indent indentation | explain explanation | overwrite overwritten | secret credential | restart reboot
		except unless | monday mon | tuesday tue | thursday thu | friday fri | € eur euro | $ usd dollar | % percent
		kg kilogram | km kilometre kilometer | lint linter | ui interface page panel | colour color | spelling english | show display | feed fed | exhaust deplete`)

	// scopes are contexts: what is true in one says nothing about another.
	scopes = keys(`production staging development work home personal office laptop desktop windows linux macos android ios
		frontend backend weekend weekday summer winter internal external public private off wife husband partner mother father sister brother
		son daughter cat dog breakfast lunch dinner`)

	// contrasts numbers the sets of words that exclude one another.
	contrasts = alternatives(`production staging development | work home personal office | laptop desktop phone tablet
		monday tuesday wednesday thursday friday saturday sunday weekend weekday | morning afternoon evening night
		hour day week month quarter year minute | summer winter spring autumn | include exclude | enable disable | allow deny block
		light dark | short long detailed | big small | high low | minimum maximum | left right | tabs spaces | formal informal casual
		metric imperial | celsius fahrenheit | public private | internal external | frontend backend | upload download
		input output | import export | open closed | primary secondary | inbound outbound | above below | < > | € $ £ | kb mb gb tb
		wife husband partner mother father sister brother son daughter | cat dog | breakfast lunch dinner
		red green blue yellow black white | vegan vegetarian pescatarian
		postgres mysql mariadb sqlite mongodb redis oracle | npm pnpm yarn bun | pip poetry uv conda pipenv | bash zsh fish nushell
		vim neovim emacs vscode helix zed sublime intellij | nginx caddy apache traefik haproxy | firefox chrome safari brave
		ubuntu debian fedora arch nixos macos windows | jest vitest mocha pytest unittest | master main trunk | junior senior
		` + months)
)

// hedgePattern matches plans and temporary changes, which do not replace an existing fact.
var hedgePattern = lazy.Regexp(`(?i)\b(plan(s|ning|ned)? to|considering|thinking (of|about)|might|maybe|perhaps|possibly|next (week|month|quarter|year|sprint)|` +
		`(will|may|could|should|would|going to|wants? to|hopes? to) (be )?(mov|switch|migrat|chang|upgrad|replac)\w*|` +
		`propos\w+|temporar\w+|for now|this week|today|now also|also now|as well|in addition|a second|another|(not|n't|never) (yet )?(been )?(moved|switched|migrated|upgraded|changed))\b`)

var (
	optionPattern   = lazy.Regexp(`\b(?:[Cc]an|may)(?: |$)`)
	butPattern      = idiom(`but`)
	yearPattern     = lazy.Regexp(`^20\d\d(?:-|$)`)
	userPattern     = lazy.Regexp(`(?i)^(the )?user\b`)
	personalPattern = lazy.Regexp(`(?i)^((the )?user |i |(now|no longer|uses|has|is|prefers|likes|lives|works|switched|moved|migrated|upgraded|replaced|stopped)\b)`)
)

// rewrites turn idioms into the single words that the tables know. Every way
// to name a past value becomes "formerly" before it or "discontinued" after it.
var rewrites = []struct {
	pattern func() *regexp.Regexp
	with    string
}{
	{idiom(`(?:do|does|did|is|are|ca|wo|must|should)n'?t|cannot`), "not"},
	{idiom(`not ([^.;,]*) any ?(?:more|longer)`), "formerly $1"},
	{idiom(`(?:is|are|was|were|has been|have been|got) (?:dropped|retired|removed|replaced|decommissioned|abandoned|deprecated|cancell?ed|sold|gone|fixed|resolved|uninstalled|shut down|turned off|switched off|phased out|closed down|discontinued|no longer used)`), "discontinued"},
	{idiom(`replaced ([^.;,]*?) (?:with|by)`), "formerly $1,"},
	{idiom(`no longer|previously|used to be|replaces|replacing|replaced|stopped|quit|gave up|dropped|sold|(?:up|down|away) from|nicht mehr|ya no|больше не`), "formerly"},
	{lazy.Regexp(`(?i)[(,;] ?(?:it )?was\b`), ", formerly"},
	{lazy.Regexp(`(^|[.;] |[Uu]ser )(?:has )?[Ll]eft\b`), "${1}formerly"},
	{lazy.Regexp(`^New ([^.;:]*)(:| is )`), "$1 now "},
	{idiom(`(?:over|more than) (\d+)`), "above $1"},
	{idiom(`(?:under|less than) (\d+)`), "below $1"},
	{idiom(`instead of|rather than|statt`), ", not"},
	{idiom(`(prefer\w* [^.;,]*?) (?:over|to)`), "$1, not"},
	{idiom(`from now on|these days|going forward|(?:pushed|brought) (?:back|forward)`), "now"},
	{idiom(`back(?:ed|s|ing)? up`), "backup"},
	{idiom(`(?:go|goes|sent|sends?) out`), "send"},
	{idiom(`(pick|set|clean)(?:ed|s|ing)? up`), "${1}up"},
	{idiom(`bullet (?:point|list)s?`), "bullets"},
	{idiom(`as of (?:release|version)`), "now"},
	{idiom(`by hand`), "manually"},
	{idiom(`pull requests?|prs`), "PR"},
	{idiom(`time ?zone`), "timezone"},
	{idiom(`(e|wi|re|pre|co)-(\pL+)`), "$1$2"},
	{idiom(`(?:runs? )?out of`), "exhaust"},
	{idiom(`at most|no more than|up to`), "maximum"},
	{idiom(`at least`), "minimum"},
	{idiom(`prior to|ahead of`), "before"},
	{idiom(`(?:once|one) (?:a |per )?(day|week|month|year)`), "$1"},
	{idiom(`works (at|for|as|on|in)`), "$1"},
	{lazy.Regexp(`现在|已?改[为成用到]|已?迁移|に?変更|に?移行|現在`), " now "},
	{lazy.Regexp(`不再`), " formerly "},
	{lazy.Regexp(`([^。、]*)(?:ない|ません)`), " not $1"},
	{lazy.Regexp(`\p{Hiragana}+|用户|ユーザー|喜欢|偏好`), " the "},
}

func idiom(pattern string) func() *regexp.Regexp { return lazy.Regexp(`(?i)\b(?:` + pattern + `)\b`) }

func set(words string) map[string]bool   { return setOf(words, strings.ToLower) }
func stems(words string) map[string]bool { return setOf(words, stem) }
func keys(words string) map[string]bool  { return setOf(words, keyOf) }

func setOf(words string, form func(string) string) map[string]bool {
	m := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		m[form(word)] = true
	}
	return m
}

// rows splits a table at bars and line ends.
func rows(table string) []string {
	return strings.FieldsFunc(table, func(r rune) bool { return r == '|' || r == '\n' })
}

// groups maps the stem of each word to that of the first in its row.
func groups(table string) map[string]string {
	m := map[string]string{}
	for _, row := range rows(table) {
		words := strings.Fields(row)
		for _, word := range words {
			m[stem(word)] = stem(words[0])
		}
	}
	return m
}

// alternatives maps the key of each word to its row, counted from 1.
func alternatives(table string) map[string]int {
	m := map[string]int{}
	for i, row := range rows(table) {
		for key := range keys(row) {
			m[key] = i + 1
		}
	}
	return m
}
