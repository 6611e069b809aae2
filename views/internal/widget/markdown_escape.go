package widget

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/sys/lazy"
)

// CommonMark reads paths, globs, tags and list numbers as markup, and glamour then drops or rewrites them, even after
// a backslash. So punctuation that is not plainly markup passes through glamour as noncharacters, which [themes.Plain]
// has removed from the text.
const (
	punctuation  = "!#$%&()*+-./:;<=>?@[\\]^_`{|}~"
	firstEscape  = '\ufdd0'
	escapedSpace = string(firstEscape + rune(len(punctuation)))
)

var (
	// lineParts splits a line into its quote marks, its indent, its heading marks or bullet, and the rest.
	lineParts = lazy.Regexp(`^( {0,3}(?:>(?: |$)){1,8})?( *)(#{1,6} +|[-*] +)?(.*)`)
	ruleLine  = lazy.Regexp(`^-{3,} *$`)
	// signedLine matches a line of a diff or a crontab, where a leading - or * is no bullet.
	signedLine = lazy.Regexp(`^ *(?:\+ |\* (?:[\d*/,-]+ ){4})`)
)

const codeSpan = "``.+?``|`[^`]+`"

// inlineSpan matches code, bold, italics or a link. Emphasis must start and end as a phrase does, which a glob does not.
var inlineSpan = lazy.Regexp(codeSpan +
	"|\\*\\*(?:" + codeSpan + "|[^\\s*`/.\\\\])(?:(?:" + codeSpan + "|[^*`])*?(?:" + codeSpan + "|[^\\s*`/\\\\]))??\\*\\*" +
	"|\\*\\pL[^*`]*[\\pL.!?]\\*" +
	"|\\[[^][`*]+\\]\\([^\\s()]+\\)")

func escape(text string) string {
	return strings.Map(func(r rune) rune {
		if i := strings.IndexRune(punctuation, r); i >= 0 {
			return firstEscape + rune(i)
		}
		return r
	}, text)
}

func unescapeRune(r rune) rune {
	if i := int(r - firstEscape); i >= 0 && i <= len(punctuation) {
		return rune((punctuation + " ")[i])
	}
	return r
}

// keepsText reports whether drawn has every character of escaped that is neither markup nor space.
func keepsText(escaped, drawn string) bool {
	spare := map[rune]int{}
	for _, r := range drawn {
		spare[r]++
	}
	return !strings.ContainsFunc(escaped, func(r rune) bool {
		spare[r]--
		return spare[r] < 0 && !unicode.IsSpace(r) && !strings.ContainsRune(punctuation, r)
	})
}

// escapeProse leaves headings, quotations, rules and inline spans as markup. Lists become lines of a
// paragraph, because glamour renumbers their items and joins the paragraphs of an item.
func escapeProse(text string) string {
	var out strings.Builder
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		lines := strings.Split(paragraph, "\n")
		signed, quoted := slices.ContainsFunc(lines, signedLine().MatchString), false
		for _, line := range lines {
			m := lineParts().FindStringSubmatch(line)
			quote, indent, mark, rest := m[1], strings.Repeat(escapedSpace, len(m[2])), m[3], escapeInline(m[4])
			switch {
			case ruleLine().MatchString(line):
				rest = "***" // dashes would make a heading of the line above
			case mark == "" && rest == "":
				indent = ""
			case mark == "", mark[0] == '#' && indent == "" && rest != "":
			case mark[0] == '#', signed, rest == "":
				mark = escape(mark)
			default:
				mark = "•" + mark[1:]
			}
			if quoted && quote == "" { // or the line would continue the quotation
				out.WriteString("\n")
			}
			quoted = quote != ""
			out.WriteString(quote + indent + mark + rest + "\n")
		}
		out.WriteString("\n")
	}
	return out.String()
}

// escapeInline escapes a line, except for the spans that stand apart from the words around them.
func escapeInline(line string) string {
	var out strings.Builder
	done := 0
	for _, at := range inlineSpan().FindAllStringIndex(line, -1) {
		if !standsApart(line[:at[0]], line[at[1]:]) {
			continue
		}
		out.WriteString(escape(line[done:at[0]]))
		done = at[1]
		switch span := line[at[0]:at[1]]; {
		case strings.HasPrefix(span, "``"):
			out.WriteString("`" + escape(span[2:len(span)-2]) + "`")
		case span[0] == '`':
			out.WriteString("`" + escape(span[1:len(span)-1]) + "`")
		case span[0] == '[':
			out.WriteString("[" + escape(span) + "](#)") // the target stays in the text, since glamour rewrites it
		case span[1] == '*':
			out.WriteString("**" + escapeInline(span[2:len(span)-2]) + "**")
		default:
			out.WriteString("*" + escape(span) + "*") // the stars stay, since *draft* may be a glob
		}
	}
	return out.String() + escape(line[done:])
}

// standsApart reports whether the text on both sides of a span ends a word there: with a space,
// with the punctuation of a sentence, or with a script that is written without spaces.
func standsApart(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, `(["'`))
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, `)]"'.,:;!?`))
	return endsWord(last) && endsWord(next)
}

func endsWord(r rune) bool {
	return r == ' ' || r >= utf8.RuneSelf && !unicode.In(r, unicode.Latin, unicode.Cyrillic, unicode.Greek)
}
