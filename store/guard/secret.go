package guard

import (
	"iter"
	"slices"
	"strings"
	"unicode/utf8"
)

// secretKinds says in words what each rule finds.
var secretKinds = map[string]string{
	"provider_key":   "an API key or token",
	"private_key":    "a private key",
	"signed_token":   "a signed token",
	"url_password":   "a URL with a password or token in it",
	"labelled_token": "what looks like a key or token",
	"password":       "a password",
	"configured":     "a credential that the agent is configured with",
}

// A secret is the place of a credential, without its label.
type secret struct {
	span
	rule string
}

// secrets yields the secrets of text in order, without overlaps. It visits each
// word once and looks a bounded way ahead unless it finds one, so it is linear.
func secrets(text string) iter.Seq[secret] {
	return func(yield func(secret) bool) {
		var labelled secret // found ahead of i; the words on the way are still read
		for i := 0; i < len(text) || labelled.rule != ""; {
			if labelled.rule != "" && i >= labelled.from {
				if !yield(labelled) {
					return
				}
				i, labelled = max(i, labelled.to), secret{}
				continue
			}
			if text[i] == '\\' && i+1 < len(text) && strings.IndexByte("nrt", text[i+1]) >= 0 {
				i += 2 // an escaped line end in JSON is no part of the next word
				continue
			}
			if !wordBytes[text[i]] {
				switch c := text[i]; {
				case c == 0x1b, c == '[':
					i += max(0, terminalCode(text[i:])-1) // nor is the letter that ends a colour code
				case c >= utf8.RuneSelf && utf8.RuneStart(c) && labelled.rule == "":
					labelled = foreignSecret(text, i)
				}
				i++
				continue
			}
			word := span{i, endOfWord(text, i)}
			i = word.to
			if strings.HasPrefix(text[i:], ",") && strings.HasSuffix(text[:i], ";base64") {
				// A picture or a sound holds the start of a key by chance.
				i = skip(text, i+1, func(c byte) bool { return isWordByte(c) || c == '+' || c == '/' })
				continue
			}
			if !mayLeadToSecret(text, word) {
				continue
			}
			if s := shapedSecret(text, word); s.rule != "" {
				if labelled.rule != "" && s.to > labelled.from {
					s.span, labelled = span{min(s.from, labelled.from), max(s.to, labelled.to)}, secret{}
				}
				if !yield(s) {
					return
				}
				i = s.to
			} else if labelled.rule == "" {
				labelled = labelledSecret(text, word)
			}
		}
	}
}

// keyPrefixes start the keys that providers issue.
var keyPrefixes = strings.Fields(`sk- sk_live_ sk_test_ sk_ rk_live_ rk_test_ whsec_ ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- glrt- gldt-
	xoxb- xoxp- xoxa- xoxs- xoxr- xoxe- xapp- AIza GOCSPX- hf_ npm_ pypi- dop_v1_ doo_v1_ dckr_pat_ shpat_ shpss_ gsk_ xai- pplx- r8_ tvly-
	lin_api_ ntn_ sbp_ tskey- nvapi- glsa_ sntrys_ ATATT AGE-SECRET-KEY- PMAK- dapi sq0atp- key- pul- figd_ SG. ya29. hvs. dp.st. dp.pt.
	fal_ fc- bb_live_ bb_test_ gAAAA am_ exa_ syt_ retaindb_ hsk- mem0_ brv_ fw- fw_ fpk_ hch- csk- jina_ pcsk_ lsv2_ shpca_ shppa_`)

// shapedSecret recognises a secret by its own form, starting at word. A new form must pass [mayLeadToSecret].
func shapedSecret(text string, word span) secret {
	w, rest := text[word.from:word.to], text[word.to:]
	switch {
	case strings.HasSuffix(w, "--BEGIN"):
		return privateKey(text, word)
	case strings.HasPrefix(rest, "://"):
		return urlSecret(text, word.to+len("://"))
	case len(w) >= 10 && strings.HasPrefix(w, "eyJ") && strings.HasPrefix(rest, ".") && len(rest) > 10 && isWordByte(rest[1]) && rest[1] != '-':
		return secret{span{word.from, endOfKey(text, word.from)}, "signed_token"}
	case len(w) >= 16 && strings.HasPrefix(w, "eyJhbGci"): // the header alone
		return secret{word, "signed_token"}
	case len(w) >= 16 && len(w) <= 24 && containsAny(w[:4], "AKIA ASIA") && w == strings.ToUpper(w) && !placeholder(w):
		return secret{word, "provider_key"}
	case len(w) >= 8 && strings.HasPrefix(rest, ":") && strings.Trim(strings.TrimPrefix(w, "bot"), "0123456789") == "":
		// A Telegram bot's number and key.
		if end := skip(text, word.to+1, isWordByte); end-word.to > 30 && random(text[word.to+1:end]) {
			return secret{span{word.from, end}, "provider_key"}
		}
	case len(w) >= 13 || len(w) <= 4 && len(rest) > 10 && rest[0] == '.':
		if s := providerKey(text, word); s.rule != "" {
			return s
		}
		return joinedKey(text, word)
	}
	return secret{}
}

// distinctivePrefixes are the prefixes that start a key even in the middle of a word.
var distinctivePrefixes = strings.Fields("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_ glpat- sk_live_ sk-ant- sk-proj- xoxb- xoxp-")

// joinedKey finds a key that other letters run into, as in a file's name.
func joinedKey(text string, word span) secret {
	if word.to-word.from < 24 {
		return secret{}
	}
	for _, prefix := range distinctivePrefixes {
		if i := strings.Index(text[word.from:word.to], prefix); i > 0 && random(text[word.from+i+len(prefix):word.to]) {
			return providerKey(text, span{word.from + i, word.to})
		}
	}
	return secret{}
}

func providerKey(text string, word span) secret {
	if start := text[word.from:]; len(start) < 3 || !keyStarts.has(start[0], start[1], start[2]) {
		return secret{}
	}
	for _, prefix := range keyPrefixes {
		if text[word.from] != prefix[0] || !strings.HasPrefix(text[word.from:], prefix) {
			continue
		}
		start, end := word.from+len(prefix), word.to
		if strings.HasSuffix(prefix, ".") {
			if strings.HasSuffix(text[:word.from], ".") { // the middle of a dotted name
				continue
			}
			end = endOfKey(ahead(text, 0, start+maxValue), start)
		}
		// A short prefix also starts ordinary names, so more is asked of what follows it.
		body := text[start:max(start, end)]
		distinct := containsAny(prefix, "ghp_ gho_ ghs_ ghu_ ghr_ _live_ _pat_ glpat xox AIza") ||
			strings.HasPrefix(body, "proj-") || strings.HasPrefix(body, "ant-")
		if prefix == "gAAAA" && (len(body) < 20 || hasSuffix(text[:word.from], "+ /")) { // the middle of base64
			continue
		}
		if len(body) >= 10 && (generated(body) || distinct && (len(body) >= 20 || !madeOfWords(body))) && !placeholder(body) {
			if strings.HasSuffix(prefix, ".") {
				end = endOfKey(text, start)
			}
			return secret{span{word.from, end}, "provider_key"}
		}
	}
	return secret{}
}

// endOfKey returns the end of the dot-separated words that start at from.
func endOfKey(text string, from int) int {
	end := skip(text, from, func(c byte) bool { return isWordByte(c) || c == '.' })
	return from + len(strings.TrimRight(text[from:end], "."))
}

// privateKey finds a PEM block. One that was cut short ends where its base64 does.
func privateKey(text string, begin span) secret {
	label, _, closed := strings.Cut(ahead(text, begin.to, 48), "-----")
	if !closed || !strings.Contains(label, "PRIVATE KEY") {
		return secret{}
	}
	start := begin.to + len(label) + len("-----")
	body := ahead(text, start, 16<<10)
	if i := strings.Index(body, "-----"); i >= 0 && strings.HasPrefix(body[i:], "-----END") {
		if name, _, ok := strings.Cut(ahead(body, i+len("-----"), 56), "-----"); ok && hasBase64(body[:i]) {
			return secret{span{begin.from, start + i + len(name) + 2*len("-----")}, "private_key"}
		}
	}
	end := start
	for {
		from := skip(text, end, func(c byte) bool { return c <= ' ' || c == '\\' })
		to := skip(text, from, func(c byte) bool { return !notBase64(rune(c)) && c != '-' || c == '=' })
		if to-from < 16 {
			break
		}
		end = to
	}
	if end == start {
		return secret{}
	}
	return secret{span{begin.from, end}, "private_key"}
}

func hasBase64(s string) bool {
	for word := range strings.FieldsFuncSeq(s, notBase64) {
		if len(word) >= 8 && !placeholder(word) {
			return true
		}
	}
	return false
}

// urlSecret finds the password of a URL, or the token that ends a webhook's.
func urlSecret(text string, from int) secret {
	url := text[from:skip(ahead(text, 0, from+maxValue), from, inValue)]
	authority := authorityOf(url)
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		user, password, _ := strings.Cut(authority[:at], ":")
		if len(user) >= 8 && (password == "" || password == "x-oauth-basic") && generated(user) && !placeholder(user) {
			return secret{span{from, from + len(user)}, "url_password"}
		}
		if len(password) >= 3 && password != user && !placeholder(password) && !inList(strings.ToLower(password), commonPasswords) {
			return secret{span{from + len(user) + 1, from + at}, "url_password"}
		}
	}
	if containsAny(url, "/services/T /api/webhooks/") {
		url = strings.TrimRight(url, ".,;)")
		if last := strings.LastIndexByte(url, '/') + 1; random(url[last:]) && !placeholder(url[last:]) {
			return secret{span{from + last, from + len(url)}, "url_password"}
		}
	}
	return secret{}
}

// generated is a looser [random], for a value whose prefix or label already says that it is a key.
func generated(s string) bool {
	if random(s) || isUUID(s) {
		return true
	}
	// Words in camel case are long, and a key that mixes cases falls into many short ones.
	words := nameWords(s)
	letters := len(strings.Join(words, ""))
	mixedCase := s != strings.ToLower(s) && s != strings.ToUpper(s)
	return len(words) >= 3 && mixedCase && letters < 3*len(words)+1 && len(s) < 2*letters+4 ||
		slices.ContainsFunc(words, func(word string) bool { return len(word) >= 10 && !pronounceable(word) }) ||
		slices.ContainsFunc(strings.FieldsFunc(s, notAlphanumeric), func(part string) bool {
			numbers := len(strings.FieldsFunc(part, func(r rune) bool { return r > '9' }))
			return !allDigits(part) && (len(part) >= 8 && numbers >= 2 && len(nameWords(part)) >= 2 ||
				len(part) >= 20 && (numbers > 0 || !pronounceable(part)))
		})
}

func isUUID(s string) bool {
	return len(s) == 36 && strings.Count(s, "-") == 4 && strings.Trim(s, "0123456789abcdefABCDEF-") == ""
}

func notAlphanumeric(r rune) bool {
	return r >= utf8.RuneSelf || !isLetter(byte(r)) && !isDigit(byte(r))
}

// random reports whether s has a long stretch that reads as no word or name does.
func random(s string) bool {
	for part := range strings.FieldsFuncSeq(s, func(r rune) bool { return r == '-' || r == '_' || r == '.' || r == '/' || r == ':' }) {
		if len(part) < 12 {
			continue
		}
		var digits, upper, lower, switches int
		for i := range len(part) {
			switch c := part[i]; {
			case isDigit(c):
				digits++
			case isUpper(c):
				upper++
			default:
				lower++
			}
			if i > 0 && isDigit(part[i]) != isDigit(part[i-1]) {
				switches++
			}
		}
		if switches >= 3 || switches > 0 && digits >= 6 || len(part) >= 16 && min(upper, lower)*3 >= len(part) ||
			len(part) >= 20 && (switches > 0 && (lower == 0 || upper*2 > len(part) || upper == 0) || lower+digits == 0) {
			return true
		}
	}
	return false
}

// placeholder reports whether s only stands for a secret.
func placeholder(s string) bool {
	lower := strings.ToLower(s)
	return s == "" || strings.IndexByte("<[{%(*", s[0]) >= 0 ||
		containsAny(lower, "xxxx **** ... … your redacted placeholder changeme change_me change-me ${ $( {{") ||
		s[0] == '$' && len(s) > 1 && strings.Trim(lower[1:], "abcdefghijklmnopqrstuvwxyz_:") == ""
}

func ahead(text string, from, n int) string { return text[from:min(len(text), from+n)] }

func skip(text string, i int, while func(byte) bool) int {
	for i < len(text) && while(text[i]) {
		i++
	}
	return i
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isUpper(c byte) bool    { return 'A' <= c && c <= 'Z' }
func isLetter(c byte) bool   { return isUpper(c) || 'a' <= c && c <= 'z' }
func isWordByte(c byte) bool { return isLetter(c) || isDigit(c) || c == '_' || c == '-' }
