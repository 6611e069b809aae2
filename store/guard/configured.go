package guard

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"cairn/store/sys/lazy"
)

var (
	urlPassword = lazy.Regexp(`://[^\s/:@]*:([^\s/]+)@`)
	urlField    = lazy.Regexp(`[?&;]([\w.-]+)=([^\s&;#"']+)`)
	urlSegment  = lazy.Regexp(`/([\w=-]{24,})`)
	urlAccount  = lazy.Regexp(`/(accounts?|projects?|deployments|v1)/`) // an id in an API's address is no credential

	// passwordPlace matches text that ends where a password begins. Its groups are a label or an option.
	passwordPlace = lazy.Regexp("(?:([\\pL\\d_-]+)[\"'`*]*(?:[ \\t]*[=:：]| is )[ \\t\"'`*]*|(--[\\w-]+|[Pp]assword) [\"'`]|(--[\\w-]+) |" +
		`Bearer |(?:mysql|mariadb|sshpass)[^\n]* -p ?|://[^\s/:@]*:)$`)
)

// Add learns values that are credentials. It passes over what only stands in for one, or says where one is kept.
func (s *Secrets) Add(values ...string) {
	for _, value := range values {
		switch value = withoutScheme(value); {
		case len(value) < 4, Placeholder(value):
		case ordinary(value):
			s.words = with(s.words, value)
		default:
			// These spellings are not undone by any of the encodings.
			s.values = with(s.values, value, strings.ReplaceAll(value, " ", "+"), strings.ReplaceAll(value, "\n", "\r\n"),
				url.QueryEscape(value), base64.RawStdEncoding.EncodeToString([]byte(value)), norm.NFC.String(value), norm.NFD.String(value))
			s.values = with(s.values, insideBase64(value)...)
			s.heads = newHeadSet(s.values)
		}
	}
}

// Values returns the configured values that are secret wherever they stand, in each of their spellings.
func (s *Secrets) Values() []string { return slices.Clone(s.values) }

// insideBase64 returns what value looks like inside longer base64, as in "user:value", at each of the three offsets.
func insideBase64(value string) (forms []string) {
	const shortest = 12 // a shorter one would turn up in pictures by chance
	for offset := range min(3, len(value)) {
		rest := value[offset:]
		if form := base64.StdEncoding.EncodeToString([]byte(rest[:len(rest)/3*3])); len(form) >= shortest {
			forms = append(forms, form)
		}
	}
	return forms
}

// Learn adds the credentials in one setting: all of the value if the name says so, and otherwise
// what a URL or a command line in it holds.
func (s *Secrets) Learn(name, value string) {
	// Many things are called a key, so there the value must be more than words.
	if SecretName(name) && (credentialName(name) || !madeOfWords(value)) && !strings.Contains(value, "://") {
		s.Add(value)
	}
	for found := range secrets(value) {
		s.Add(value[found.from:found.to])
	}
	if !strings.Contains(value, "://") {
		return
	}
	for _, m := range urlPassword().FindAllStringSubmatch(value, -1) {
		s.addEncoded(m[1])
	}
	for _, m := range urlField().FindAllStringSubmatch(value, -1) {
		if SecretName(m[1]) {
			s.addEncoded(m[2])
		}
	}
	for _, m := range urlSegment().FindAllStringSubmatch(value, -1) {
		if random(m[1]) && !urlAccount().MatchString(value) {
			s.Add(m[1])
		}
	}
}

// LearnPassed is [Secrets.Learn] for a variable, header or argument that is handed to a program.
// There a value that looks generated is a credential under any name that does not say otherwise.
func (s *Secrets) LearnPassed(name, value string) {
	s.Learn(name, value)
	if value = withoutScheme(value); len(value) >= 20 && random(value) && !strings.ContainsAny(value, " /:,@") && !plainName(nameWords(name)) {
		s.Add(value)
	}
}

func (s *Secrets) addEncoded(value string) {
	decoded, _ := url.PathUnescape(value) // empty, if it is not encoded after all
	s.Add(value, decoded)
}

// with adds values to a list that has the longest first.
func with(list []string, values ...string) []string {
	for _, value := range values {
		i, found := slices.BinarySearchFunc(list, value, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
		if !found {
			list = slices.Insert(list, i, value)
		}
	}
	return list
}

// appendConfigured appends the places of the configured values in text.
func (s *Secrets) appendConfigured(found []hit, text string) []hit {
	if !s.heads.mayOccurIn(text) {
		return s.appendWords(found, text)
	}
	for _, value := range s.values {
		for at := index(text, value, 0); at >= 0; at = index(text, value, at+len(value)) {
			// A short value or a number turns up inside others by chance.
			if place := (span{at, at + len(value)}); len(value) >= 8 && !allDigits(value) || isWholeWord(text, place) {
				found = append(found, hit{secret: secret{place, "configured"}})
			}
		}
	}
	return s.appendWords(found, text)
}

// appendWords appends the places where a configured value that is an ordinary word stands as a password.
func (s *Secrets) appendWords(found []hit, text string) []hit {
	for _, word := range s.words {
		for at := index(text, word, 0); at >= 0; at = index(text, word, at+len(word)) {
			if place := (span{at, at + len(word)}); inPasswordPosition(text, place) {
				found = append(found, hit{secret: secret{place, "configured"}})
			}
		}
	}
	return found
}

func inPasswordPosition(text string, word span) bool {
	before, after := text[max(0, word.from-maxLabel):word.from], text[word.to:]
	if after != "" && isWordByte(after[0]) || strings.HasPrefix(after, "://") || !mayPrecedePassword(before) {
		return false
	}
	m := passwordPlace().FindStringSubmatch(before)
	if m == nil {
		return false
	}
	if strings.HasPrefix(m[0], "://") || strings.HasPrefix(after, "@") && strings.HasSuffix(before, ":") {
		return strings.HasPrefix(after, "@") && strings.Contains(before, "://")
	}
	label := m[1] + m[2] + m[3]
	return label == "" || credentialName(label) || foreignPassword(label)
}

// mayPrecedePassword spares most uses of a word the slower [passwordPlace].
func mayPrecedePassword(before string) bool {
	return strings.ContainsAny(before, "=:：") || containsAny(before, "-- -p Bearer assword") || strings.Contains(before, " is ")
}

func isWholeWord(text string, at span) bool {
	joins := func(i int) bool { return 0 <= i && i < len(text) && (isLetter(text[i]) || isDigit(text[i])) }
	return !joins(at.from-1) && !joins(at.to) || strings.HasSuffix(text[:at.from], " -p")
}

func index(text, part string, from int) int {
	if i := strings.Index(text[from:], part); i >= 0 {
		return from + i
	}
	return -1
}

func withoutScheme(value string) string {
	value = strings.TrimSpace(value)
	if scheme, rest, _ := strings.Cut(value, " "); rest != "" && inList(strings.ToLower(scheme), "bearer basic token bot") {
		return strings.TrimSpace(rest)
	}
	return value
}

// Placeholder reports whether the value of a credential's setting is empty, stands in for one, or says where one is kept.
func Placeholder(value string) bool {
	value = withoutScheme(value)
	return value == "" || isDummyValue(value) || isPath(value)
}

// isDummyValue reports whether value is a switch, or what people write where no credential is needed or before they have one.
func isDummyValue(value string) bool {
	const stock = "true false null none auto oauth bearer basic ollama lm-studio not-needed no-key-required sk-no-key-required " +
		"placeholder required optional default disabled api_key api-key"
	lower := strings.ToLower(value)
	return inList(lower, stock) || strings.HasPrefix(lower, "your") && madeOfWords(value) ||
		value[0] == '<' && strings.HasSuffix(value, ">") ||
		strings.Contains(value, "${") || value[0] == '$' && value == strings.ToUpper(value) && madeOfWords(value[1:]) ||
		hasSuffix(lower, "... xxxx -here _here") || strings.Contains(lower, "redacted") || strings.Contains(Mask, value) ||
		strings.HasPrefix(value, "agent:") || // the key of a gateway's conversation
		!strings.ContainsFunc(value, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) })
}

// isPath reports whether value says where a key is kept, and so is not one.
func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./")
	}
	_, err := os.Lstat(value)
	return err == nil || madeOfWords(value) || strings.Contains(value, "/.ssh/") || hasSuffix(value, ".json .pem .key")
}
