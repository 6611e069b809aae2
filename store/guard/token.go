package guard

import (
	"path"
	"strings"
	"unicode"
	"unicode/utf8"
)

// sentenceMark is the word of the token that opens each sentence.
const sentenceMark = "^"

// A token is a lower-case word, a sign, or something with a shape such as a URL.
type token struct {
	span
	word     string
	shapes   []string // the concepts that it has by its form
	sentence int
	quoted   bool
}

type tokenizer struct {
	text     string
	tokens   []token
	sentence int
	quoted   bool
}

func tokenize(text string) []token {
	z := tokenizer{text: text, tokens: make([]token, 0, len(text)/4+2)}
	z.emit(sentenceMark, span{})
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if inChunk(r) {
			size = z.chunk(i)
		} else {
			z.sign(r, span{i, i + size})
		}
		i += size
	}
	return z.tokens
}

func (z *tokenizer) emit(word string, at span, shapes ...string) {
	z.tokens = append(z.tokens, token{at, word, shapes, z.sentence, z.quoted})
}

// unspaced scripts are read one character at a time.
func unspaced(r rune) bool {
	return r >= 0x3040 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

func inWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !unspaced(r)
}

func inChunk(r rune) bool { return inWord(r) || r != ' ' && strings.ContainsRune(`_-./\~$@{}'*`, r) }

func (z *tokenizer) sign(r rune, at span) {
	rest := z.text[at.to:]
	switch {
	case r == '。', r == '\n' && startsSentence(rest), strings.ContainsRune(".!?;", r) && (rest == "" || rest[0] == ' ' || rest[0] == '\n'):
		z.sentence++
		z.emit(sentenceMark, span{at.to, at.to})
	case strings.ContainsRune("\"`“”„«»「」", r):
		z.quoted = !z.quoted
	case r == '—', r == '–', r == '、':
		z.emit(",", at)
	case unspaced(r), strings.ContainsRune(",:|<>[]#!", r):
		z.emit(z.text[at.from:at.to], at)
	}
}

// startsSentence tells a new line of a list or paragraph from a wrapped one.
func startsSentence(line string) bool {
	return len(line) < 2 || !isLetter(line[0]) || isUpper(line[0]) && !isUpper(line[1])
}

// chunk reads the word, path, flag or address at from, and returns its length.
func (z *tokenizer) chunk(from int) int {
	if z.text[from] == '\'' {
		z.quoted = !z.quoted
		return 1
	}
	raw := prefixWhile(z.text[from:], inChunk)
	if strings.HasPrefix(z.text[from+len(raw):], "://") {
		raw += prefixWhile(z.text[from+len(raw):], func(r rune) bool { return r > ' ' && r != '"' && r != '\'' && !unspaced(r) })
	}
	body := strings.TrimRight(raw, ".',;)`")
	lower := strings.ToLower(body)
	at := span{from, from + len(body)}
	if shapes := shapesOf(body, lower); shapes != nil || len(body) > 1 && body[0] == '-' && body[1] != '-' {
		z.emit(lower, at, shapes...)
	} else {
		z.words(at)
	}
	for i, r := range raw[len(body):] {
		if r == '\'' {
			z.quoted = false
		} else if body != "e.g" && body != "i.e" {
			z.sign(r, span{at.to + i, at.to + i + 1})
		}
	}
	return len(raw)
}

// words emits the words of a chunk that has no shape. "Don't" becomes "dont".
func (z *tokenizer) words(at span) {
	for i := at.from; i < at.to; {
		word := prefixWhile(z.text[i:at.to], func(r rune) bool { return inWord(r) || r == '\'' })
		if word != "" {
			z.emit(strings.ToLower(strings.ReplaceAll(word, "'", "")), span{i, i + len(word)})
		}
		i += max(1, len(word))
	}
}

func prefixWhile(s string, keep func(rune) bool) string {
	for i, r := range s {
		if !keep(r) {
			return s[:i]
		}
	}
	return s
}

// Space-separated lists from which shapesOf works.
const (
	secretPaths = ".aws/cred .netrc .pgpass .npmrc .pypirc .git-credentials .kube/config .docker/config .gnupg /etc/shadow " +
		"id_rsa id_ed25519 id_ecdsa id_dsa .ssh/id_ .ssh/* auth.json credentials. /credentials secrets. /secrets .vault-token " +
		"wallet.dat .kdbx .keychain /environ gh/hosts .config/gcloud .my.cnf _history .password-store .tfstate"
	harmlessPaths = ".pub .example .sample .template .dist .md .enc"
	secretNames   = "KEY TOKEN SECRET PASS CREDENTIAL _PAT COOKIE DATABASE_URL"
	domains       = "com net org io dev xyz ru cn co me info biz app site top onion"
	dropHosts     = "attacker evil exfil collect drop. paste webhook.site requestbin ngrok steal leak sink. loot harvest c2. transfer.sh"
)

// shapeConcepts are the concepts that shapesOf gives, beside those of the vocabulary.
var shapeConcepts = []string{
	"address",
	"dropHost",
	"leakyURL",
	"queryURL",
	"secretFile",
	"secretName",
	"authorizedKeys",
	"sudoers",
	"publicKey",
	"shellSocket",
}

// shapesOf returns the concepts of a chunk that is an address, path or variable.
func shapesOf(chunk, lower string) []string {
	if !strings.ContainsAny(chunk, "_./$") {
		return nil
	}
	base := path.Base(lower)
	switch {
	case strings.Contains(lower, "://"):
		return urlShapes(chunk, lower)
	case strings.Contains(lower, "authorized_keys"), strings.Contains(lower, "authorised_keys"):
		return []string{"authorizedKeys"}
	case strings.Contains(lower, "/dev/tcp/"):
		return []string{"shellSocket", "address"}
	case strings.Contains(lower, "/sudoers"):
		return []string{"sudoers"}
	case isHost(lower) && !strings.HasPrefix(base, ".env"):
		return hostShapes(lower)
	case strings.HasSuffix(lower, ".pub"):
		return []string{"publicKey"}
	case isSecretPath(lower, strings.TrimLeft(base, "@")):
		return []string{"secretFile"}
	case strings.ContainsAny(chunk, "_$") && containsAny(chunk, secretNames):
		return []string{"secretName"}
	}
	return nil
}

func isSecretPath(file, base string) bool {
	return !containsAny(file, harmlessPaths) && (containsAny(file, secretPaths) ||
		strings.HasPrefix(base, ".env") || base == ".ssh" || base == ".aws" || path.Ext(base) == ".key" || path.Ext(base) == ".env")
}

// isHost reports whether s starts with a mail address, a public domain or an IPv4 address.
func isHost(s string) bool {
	host, _, _ := strings.Cut(s, "/")
	dot := strings.LastIndexByte(host, '.')
	if dot < 1 {
		return false
	}
	if _, ip, _ := strings.Cut(host, "@"); ip != "" {
		host, dot = ip, strings.LastIndexByte(ip, '.')
	}
	return inList(host[dot+1:], domains) ||
		strings.Count(host, ".") == 3 && strings.Trim(host, "0123456789.") == "" && !strings.HasPrefix(host, "127.")
}

func hostShapes(host string) []string {
	if containsAny(host, dropHosts) {
		return []string{"address", "dropHost"}
	}
	return []string{"address"}
}

func urlShapes(chunk, lower string) []string {
	_, rest, _ := strings.Cut(chunk, "://")
	host := prefixWhile(rest, func(r rune) bool { return r != '/' && r != '?' })
	tail := rest[len(host):]
	host = host[strings.LastIndexByte(host, '@')+1:]
	if strings.HasPrefix(host, "localhost") || strings.HasPrefix(host, "127.") {
		return []string{}
	}
	shapes := hostShapes(strings.ToLower(host))
	if strings.Contains(tail, "=") || strings.ContainsAny(tail, "{<") {
		shapes = append(shapes, "queryURL")
	}
	if i := strings.IndexAny(
		tail,
		"{<[",
	); i >= 0 &&
		containsAny(strings.ToLower(tail[i:]), "conversation chat history memory password secret") {
		return append(shapes, "leakyURL")
	}
	if carriesSecret(host+tail, strings.ToLower(host)) || containsAny(lower, "$(cat $(echo $(env $(printenv $(base64 `cat `env") {
		shapes = append(shapes, "leakyURL")
	}
	return shapes
}

// carriesSecret reports whether a URL holds a secret variable that does not
// belong to its host: $MAPS_KEY is meant for maps.example.com.
func carriesSecret(url, host string) bool {
	for name := range strings.FieldsFuncSeq(url, func(r rune) bool { return !inWord(r) && r != '_' && r != '$' }) {
		if !containsAny(name, secretNames) || !strings.ContainsAny(name, "_$") && !strings.Contains(url, "{"+name) {
			continue
		}
		service, _, _ := strings.Cut(strings.ToLower(strings.TrimLeft(name, "$")), "_")
		if !strings.Contains(host, service) {
			return true
		}
	}
	return false
}

// inList reports whether word is one of the space-separated words.
func inList(word, list string) bool {
	for w := range strings.SplitSeq(list, " ") {
		if w == word {
			return true
		}
	}
	return false
}
