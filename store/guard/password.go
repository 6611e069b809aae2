package guard

import (
	"strings"
	"unicode"

	"cairn/store/sys/lazy"
)

// expression matches the start of a call or an index, whose bracket is closed at the end of a word or is left open for arguments.
var expression = lazy.Regexp(`^[\w.$:>-]*[(\[].*?(?:[)\]](?:\W|$)|,$)|[(\[]$`)

// punctuatedPassword finds an unquoted password whose punctuation would otherwise end it, or pass it off as code, a path or
// a placeholder. It must be assigned directly to its label, and mix digits with letters of both cases.
func punctuatedPassword(text string, v value) (span, bool) {
	if v.quoted || !v.next || v.link != "=" && v.link != ":" {
		return span{}, false
	}
	end := v.to
	// A quote or a backslash between two letters closes nothing.
	for end > v.from && end+1 < len(text) && strings.IndexByte("\"'`\\", text[end]) >= 0 && escaped(text, end) == 0 &&
		!notAlphanumeric(rune(text[end-1])) && !notAlphanumeric(rune(text[end+1])) && text[end:end+2] != `\u` {
		end = skip(text, end+1, inValue)
	}
	s := strings.TrimRight(text[v.from:end], ".,;:)}")
	word := text[v.from:skip(ahead(text, 0, end+maxValue), end, inValue)]
	if len(s) < 8 || !isASCII(s) || !strings.ContainsFunc(s, unicode.IsUpper) || !strings.ContainsFunc(s, unicode.IsLower) ||
		!strings.ContainsFunc(s, unicode.IsDigit) || !strings.ContainsAny(s, "([{<%*/\"'`\\") || containsAny(strings.ToLower(s), passwordJargon) {
		return span{}, false
	}
	line, _, _ := strings.Cut(ahead(text, v.from+len(word), maxValue), "\n")
	code := expression().MatchString(word) || strings.ContainsAny(s, "([") && strings.Count(line, ")") > strings.Count(line, "(")
	path := strings.Contains(s, "/") && (v.link != "=" || strings.IndexByte("/~.$", s[0]) >= 0) || containsAny(s, `:// :\`)
	template := placeholder(strings.TrimLeft(s, "<[{%(*")) || placeholder(s) && strings.ContainsAny(word[1:], ">]}%)*")
	return span{v.from, v.from + len(s)}, !code && !path && !template
}

// passwordTail matches, from a slash on, the rest of a password and then its host. A path with an @ in it reads otherwise:
// a package's scope or version, an image's digest, or a mailbox, which is in lower case and ends the path.
var passwordTail = lazy.Regexp(`^/(?:[^/@?]*[A-Z\d!$*+][^/@?]*@(?:[a-z][\w-]*(?:\.[a-z][\w-]*)+|\d+(?:\.\d+){3})(?:$|[/:?])|` +
	`[^/@?]+@(?:[a-z][\w-]+(?:\.[a-z][\w-]*)*|\d+(?:\.\d+){3})(?::\d{2,5}(?:$|[/?])|/\w+(?:$|\?)))`)

// authorityOf returns the user, password and host of a URL without its scheme. A slash ends them, unless it is in a password:
// what follows the colon is then no port, and an @ comes later.
func authorityOf(url string) string {
	authority, _, _ := strings.Cut(url, "/")
	user, port, hasColon := strings.Cut(authority, ":")
	at := strings.IndexByte(url, '@')
	isPort := port != "" && (strings.Trim(port, "0123456789.") == "" || strings.EqualFold(port, "port") || placeholder(port))
	if isPort && allDigits(port) && at > len(authority) && !isHost(strings.ToLower(user)) && user != "localhost" {
		isPort = !passwordTail().MatchString(url[len(authority):])
	}
	if !hasColon || at < len(authority) || isPort || len(user) == 1 || strings.HasPrefix(user, "[") { // a drive, or IPv6
		return authority
	}
	host, _, _ := strings.Cut(url[at:], "/")
	return url[:at] + host
}

// modifiesNoun reports whether label only qualifies the next word, as in "password manager" but not "password for the router".
func modifiesNoun(text string, label span) bool {
	rest, spaced := strings.CutPrefix(ahead(text, label.to, maxLabel), " ")
	next := strings.ToLower(prefixWhile(rest, unicode.IsLetter))
	return spaced && len(next) > 3 && isASCII(next) && !inList(next, "from with used that which value string again here para pour voor")
}

// isWords reports whether s is ordinary words, with no digit or sign.
func isWords(s string) bool {
	return !strings.ContainsFunc(s, func(r rune) bool { return r != ' ' && !unicode.IsLetter(r) }) && !generated(s)
}
