package sessions

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

const (
	plainTitleWidth   = 48 // cells, so that a title in CJK takes no more room than another
	maxAutoTitleWidth = 72 // cells and characters; leaves room under the title limit for what makes it unique
)

var (
	// asides are the parts of a message that are not its subject: code, mentions, and labels such as a sender's name.
	asides = lazy.Regexp(
		"(?ims)```.*?(?:```|\\z)|^\\s*\\[[^\\]]*\\](?:\\s|\\z)|\\[(?:image|screenshot|multimodal)[^\\]]*\\]|<[@#][!&]?\\w+>",
	)
	link         = lazy.Regexp(`\b[a-zA-Z][a-zA-Z0-9+]*://(?:\S*@)?(?:www\.)?([^\s/?#]+)[!-~]*`)
	markup       = lazy.Regexp("(?m)^\\s*(?:#+|>+|[-*•]|\\d+[.)])\\s+|`|\\*\\*")
	sentenceEnd  = lazy.Regexp(`[.!?]+(?:\s+|$)|[。！？\n]+`)
	abbrev       = lazy.Regexp(`(?i)\b(e\.g|i\.e|vs|etc|mr|mrs|dr|no)\.\s`)
	statedSecret = lazy.Regexp(
		`(?i)((?:password|passphrase|passcode|\bpin|token|secret|api key)(?: (?:for|of) \S+)?)(?: is |\s*[:=]\s*| to )\S*[\d!@#$%^&*]\S*|(密码|パスワード)[是为は:：]\s*[!-~]+`,
	)

	leadingFiller = lazy.Regexp(`(?i)^(?:(?:(?:hi|hello|hey)(?: there| again| hermes)?|good (?:morning|afternoon|evening)|` +
		`ok|okay|so|um|thanks|thank you|please|pls|kindly|just|quick(?:ly| question)|i have a question|how are you|are you there|` +
		`(?:can|could|would|will) (?:you|u|we)|i (?:was wondering|wonder) if you could|would you mind|` +
		`i(?: want| need| would like|['’]d like)(?: you)? to|i need(?: some)? help(?: with)?|i['’]m trying to|` +
		`help me(?: to| with| out)?|tell me(?: about)?|let['’]s|how (?:do|can|should) (?:i|we)|` +
		`hola|por favor|bonjour|salut|peux-tu|hallo|bitte|kannst du|привет|пожалуйста|안녕하세요)(?:[\s,:;!—]+|$)|` +
		`(?:你好|您好|请问|请你|请?帮我|请?帮忙|麻烦你?|你?能不能|你?可以帮我|你能帮我|我想要?|谢谢|こんにちは|すみません)[\s，、,]*)`)
	trailingFiller = lazy.Regexp(`(?i)(?:[\s,]+(?:please|pls|thanks|thank you|for me)|` +
		`[，、]?(?:谢谢|好吗|可以吗|吗|を?教えてください|を?お願いします|をしてください))$`)
	danglingWord = lazy.Regexp(`(?i)(?:\s+(?:a|an|the|and|or|but|of|to|in|on|at|by|for|from|with|that|which|is|are|my|our|when|so|it|i))+$`)
	secretPhrase = lazy.Regexp(`(?i)(?:\b(?:is|with|using|to) )?` + regexp.QuoteMeta(guard.Mask))
	numberSign   = lazy.Regexp(` #+`)
)

// plainTitle returns the first sentence of a request that is not empty without its greetings and filler, or "" if there
// is none. For a skill invoked without such a sentence, it returns the skill's name.
func plainTitle(request string, skill bool) string {
	var name string
	if skill {
		name, request, _ = strings.Cut(request, " ")
		name = strings.NewReplacer("/", "", "-", " ", "_", " ").Replace(name)
	}
	request = markup().ReplaceAllString(asides().ReplaceAllString(request, "\n"), "")
	for _, sentence := range sentenceEnd().Split(abbrev().ReplaceAllString(request, "$1 "), -1) {
		if title := fitTitle(withoutFiller(printable(sentence)), plainTitleWidth); title != "" {
			return capitalized(title)
		}
	}
	return capitalized(fitTitle(name, plainTitleWidth))
}

func withoutFiller(sentence string) string {
	for {
		shorter := trailingFiller().ReplaceAllString(leadingFiller().ReplaceAllString(sentence, ""), "")
		if shorter == sentence {
			return sentence
		}
		sentence = shorter
	}
}

// fitTitle makes any text fit to be an automatic title: one line of at most width cells, with no escape sequences,
// credentials or " #" number. It is empty if that leaves no letter or digit.
func fitTitle(s string, width int) string {
	s = statedSecret().ReplaceAllString(link().ReplaceAllString(printable(s), "$1"), "$1$2")
	s = conv.CleanTitle(numberSign().ReplaceAllString(conv.CleanTitle(secretPhrase().ReplaceAllString(s, " ")), " "))
	if head := textfmt.Head(firstCells(s, width), width); head != s {
		s = cutAtBreak(head, s[len(head)] == ' ')
	}
	s = strings.TrimLeft(strings.TrimRight(s, " .,;:=!?-—(。，、；：！？"), " ,;:-—¿¡，、")
	if !strings.ContainsFunc(s, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }) {
		return ""
	}
	return s
}

// printable is [conv.CleanTitle], but also removes whole escape sequences and every other unseen character.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Cf) {
			return -1
		}
		return r
	}, conv.CleanTitle(store.StripEscapes(s)))
}

// firstCells returns as much of s as fits in width cells.
func firstCells(s string, width int) string {
	for g := uniseg.NewGraphemes(s); g.Next(); {
		if width -= g.Width(); width < 0 {
			from, _ := g.Positions()
			return s[:from]
		}
	}
	return s
}

// cutAtBreak ends the head of a longer text at a clause, or else a word, if that keeps enough of it.
func cutAtBreak(head string, wholeWord bool) string {
	for _, mark := range []string{"，", "、", ", ", "; ", " — ", " ("} {
		if i := strings.LastIndex(head, mark); i > len(head)/2 {
			return head[:i]
		}
	}
	if i := strings.LastIndexByte(head, ' '); !wholeWord && i > len(head)/2 {
		head = head[:i]
	}
	return danglingWord().ReplaceAllString(head, "")
}

// capitalized begins a title with a capital, unless its first word is a name such as iOS or main.go.
func capitalized(title string) string {
	word, _, _ := strings.Cut(title, " ")
	if word == "" || strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsLower(r) && !strings.ContainsRune("'’,:", r) }) {
		return title
	}
	first, size := utf8.DecodeRuneInString(title)
	return string(unicode.ToTitle(first)) + title[size:]
}
