package guard

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// maxLabel is the length of the longest name that is read as a label.
const maxLabel = 80

// SecretName reports whether the name of a setting, variable or header says that its value is a credential.
func SecretName(name string) bool {
	words := nameWords(name)
	return credentialName(name) || !plainName(words) && len(words) > 0 &&
		inList(words[len(words)-1], "key keys auth cookie cookies sig signature")
}

// credentialName is [SecretName] without the words that have everyday meanings too, such as "key".
func credentialName(name string) bool {
	words := nameWords(name)
	if len(words) == 0 || plainName(words) {
		return false
	}
	return inList(words[len(words)-1], "tokens pass pwd pw pat authorization bearer jwt") ||
		containsAny(strings.Join(words, "_"), "api_key access_key private_key key_material") ||
		slices.ContainsFunc(words, func(word string) bool {
			return hasSuffix(word, "token secret secrets password passwords passwd passphrase apikey apikeys accesskey secretkey privatekey "+
				"credential credentials")
		})
}

func plainName(words []string) bool {
	const endings = "env var file path dir url uri endpoint host port id ids name type provider model region level mode format version " +
		"command cmd scope scopes user users username email agent accept referer title timeout ttl limit enabled method source label at " +
		"count usage budget length hint prefix ref hash fingerprint policy strategy strategies expiry channel"
	if len(words) == 0 {
		return false
	}
	last, name := words[len(words)-1], strings.Join(words, "_")
	return inList(last, endings) || hasSuffix(name, "record_key public_key sort_key session_key config_key page_token") ||
		last == "tokens" && !hasSuffix(name, "api_tokens access_tokens auth_tokens bot_tokens")
}

// nameWords cuts a name into lower-case words, at signs, digits and the humps of camel case.
func nameWords(name string) []string {
	var words []string
	for i := 0; i < len(name); i++ {
		if from := i; isLetter(name[i]) {
			for i+1 < len(name) && isLetter(name[i+1]) && (isUpper(name[i]) || !isUpper(name[i+1])) {
				i++
			}
			words = append(words, strings.ToLower(name[from:i+1]))
		}
	}
	return words
}

// ordinary reports whether a value could turn up in text that does not mean it: it is a word, a small number, or very short.
func ordinary(value string) bool {
	const longestWord = 15
	n := utf8.RuneCountInString(value)
	if n < 6 || n < 8 && allDigits(value) {
		return true
	}
	_, first := utf8.DecodeRuneInString(value)
	oneCase := value[first:] == strings.ToLower(value[first:]) || value == strings.ToUpper(value)
	return n <= longestWord && oneCase && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) }) &&
		pronounceable(value)
}

// madeOfWords reports whether s is words and small numbers with signs between them, as names in code are.
func madeOfWords(s string) bool {
	parts := strings.FieldsFunc(s, notAlphanumeric)
	return !random(s) && !slices.ContainsFunc(nameWords(s), func(word string) bool { return !pronounceable(word) }) &&
		!slices.ContainsFunc(parts, func(part string) bool {
			return len(part) >= 8 && strings.ContainsAny(part, "0123456789")
		})
}

// commonBigrams holds, for each letter from a to z, those that commonly come after it in a word.
var commonBigrams = [26]string{
	"bcdfghiklmnprstuvwxyz", "abeijlorsuy", "acehikloqrstuy", "abdegilmorsuvy", "abcdefghiklmnopqrstuvwxy", "aefilortuy", "aeghilmnorsu",
	"aeimnortuy", "abcdefgklmnoprstvxz", "aeiou", "aeilnsuy", "abcdefiklmopstuvy", "abeimnopsuy", "acdefgijklmnopstuvy",
	"abcdefgijklmnoprstuvwxy", "aehiloprstuy", "lu", "abcdefgiklmnoprstuvwy", "acehiklmnopqstuwy", "acefghilmoprstuwy",
	"abcdefgilmnoprstx", "aeio", "aehinors", "aceipt", "aceilmnopst", "aeioz",
}

// pronounceable reports whether the letters of s follow each other as they do in words: few pairs of them are rare.
func pronounceable(s string) bool {
	s = strings.ToLower(s)
	rare := 0
	for i := 1; i < len(s); i++ {
		if isLetter(s[i-1]) && isLetter(s[i]) && strings.IndexByte(commonBigrams[s[i-1]-'a'], s[i]) < 0 {
			rare++
		}
	}
	return rare <= 1+len(s)/8
}

func allDigits(s string) bool { return skip(s, 0, isDigit) == len(s) }

func isASCII(s string) bool {
	return skip(s, 0, func(c byte) bool { return c < utf8.RuneSelf }) == len(s)
}

// hasSuffix reports whether s ends in one of the space-separated suffixes.
func hasSuffix(s, suffixes string) bool {
	for suffix := range strings.SplitSeq(suffixes, " ") {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}
