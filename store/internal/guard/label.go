package guard

import (
	"slices"
	"strings"
	"unicode"
)

// maxValue is how much of a value is read to judge it.
const maxValue = 256

var (
	passwordLabels = strings.Fields("password passwd passphrase passcode pwd pass pw pin psk passwort senha")
	tokenLabels    = strings.Fields("key token secret bearer basic key_base credential credentials auth cookie sig sessionid")
)

const (
	// publicKinds qualify a key or token that is no secret.
	publicKinds = "public pub publishable host gpg pgp ssh cache primary foreign partition sort idempotency object s3 page next continuation kms site fingerprint issue project contract"
	// stockPasswords are what documentation and local set-ups use.
	stockPasswords = "password pass passwd pw pwd secret postgres root admin test dev guest user example none null true false required string"
	// passwordTalk is said about passwords, and looks like one.
	passwordTalk = "1password argon2 bcrypt scrypt pbkdf2 sha1 sha2 sha5 sha- md5 base64 aes- aes2 utf-8 oauth 2fa -char -digit -bit -day op:// keepass"
)

// labelledSecret finds the value that follows word, if word is a label such as
// "password", "API_KEY" or "--token".
func labelledSecret(text string, word span) secret {
	name := text[word.from:word.to]
	switch name {
	case "mysql", "mysqldump", "mariadb", "sshpass", "redis-cli", "curl":
		return passwordOption(text, name, word.to)
	case "login", "Login", "creds", "Creds", "credentials", "Credentials":
		if s := loginPair(text, word.to); s.rule != "" {
			return s
		}
	case "use", "Use", "enter", "Enter", "type", "Type":
		return passwordBeforeLabel(text, word.to)
	case "phrase", "mnemonic":
		return seedPhrase(text, word.to)
	}
	isPassword := hasLabel(name, passwordLabels) || name == "key" && containsAny(strings.ToLower(text[max(0, word.from-8):word.from]), "wifi wi-fi wlan wpa")
	if !isPassword && !hasLabel(name, tokenLabels) {
		return secret{}
	}
	for _, v := range valuesAfter(text, word.to) {
		value := text[v.from:v.to]
		switch {
		case isPassword && looksLikePassword(name, value, v) && !placeholder(value):
			return secret{v.whole(text), "password"}
		case !isPassword && looksLikeToken(name, value, v) && !placeholder(value) && !isPublic(text, word):
			return secret{v.whole(text), "labelled_token"}
		}
	}
	return secret{}
}

// hasLabel reports whether name ends in a label, as db_pass does and bypass does not.
func hasLabel(name string, labels []string) bool {
	last := name[len(name)-1] | 0x20 // in lower case
	return slices.ContainsFunc(labels, func(label string) bool {
		i := len(name) - len(label)
		return i >= 0 && last == label[len(label)-1] && strings.EqualFold(name[i:], label) &&
			(i == 0 || len(label) > 4 || !isLetter(name[i-1]) || isUpper(name[i]) && !isUpper(name[i-1]) || strings.EqualFold(name[:i], "api"))
	})
}

func isPublic(text string, label span) bool {
	words := strings.FieldsFunc(strings.ToLower(text[max(0, label.from-24):label.to]), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	n := len(words)
	return n > 1 && inList(words[n-2], publicKinds) || n > 0 && inList(strings.TrimSuffix(strings.TrimSuffix(words[n-1], "key"), "token"), publicKinds)
}

// A value is a word or quotation that may be a secret.
type value struct {
	span
	link   string // what ties it to its label: "=", ":", "is", or "" for mere nearness
	quoted bool
}

// whole extends a value that was too long to be read to its end.
func (v value) whole(text string) span {
	if v.to-v.from < maxValue/2 {
		return v.span
	}
	return span{v.from, skip(text, v.to, inValue)}
}

func inValue(c byte) bool { return c > ' ' && c != '"' && c != '\'' && c != '`' && c != '\\' }

// valuesAfter returns the word after a label, and those that the same sentence
// ties to it, as in "password for the router is …".
func valuesAfter(text string, i int) []value {
	const maxWords = 8
	text = ahead(text, 0, i+maxValue)
	var values []value
	link := ""
	if strings.HasPrefix(text[i:], "'s ") {
		i += len("'s")
	}
	for i < len(text) && strings.IndexByte("\"'`*\\", text[i]) >= 0 && escaped(text, i) == 0 {
		i++
	}
	for n := 0; n < maxWords && i < len(text); {
		switch c := text[i]; {
		case c == '\\' && escaped(text, i) == 't':
			i = skip(text, i, isBackslash) + 1
		case escaped(text, i) != 0, !inValue(c) && c > ' ' && escaped(text, i+1) == 'n': // the line ends, perhaps after a closing quote
			return values
		case c == '=', c == ':':
			link = text[i : i+1]
			i++
		case c == ' ', c == '\t', c == '\\', c == '>' && link != "", c == '*' && link != "" && strings.HasPrefix(text[i:], "** "):
			i = skip(text, i+1, func(d byte) bool { return d == c })
		case c < ' ', c == ',', c == '.', c == ';':
			return values
		default:
			v, end := valueAt(text, i)
			word := text[v.from:v.to]
			if inList(word, "is was to now ist es est — – - → ->") {
				link, i = "is", end
				continue
			}
			if v.link = link; n == 0 || link != "" {
				values = append(values, v)
			}
			if link == "=" || link == ":" || strings.IndexByte(".;,", text[end-1]) >= 0 {
				return values
			}
			if link, i, n = "", end, n+1; text[end-1] == ':' {
				link = ":"
			}
		}
	}
	return values
}

// escaped returns n, r or t if JSON's escape for such a space is at i, once or more over, and otherwise 0.
func escaped(text string, i int) byte {
	if end := skip(text, i, isBackslash); end > i && end < len(text) && strings.IndexByte("nrt", text[end]) >= 0 {
		return text[end]
	}
	return 0
}

func isBackslash(c byte) bool { return c == '\\' }

// valueAt reads the word or quotation at i, and returns where the next may start.
func valueAt(text string, i int) (v value, end int) {
	if !inValue(text[i]) {
		if n := strings.IndexAny(text[i+1:], text[i:i+1]+"\n"); n >= 0 && text[i+1+n] == text[i] {
			return value{span: span{i + 1, i + 1 + len(strings.TrimSuffix(text[i+1:i+1+n], `\`))}, quoted: true}, i + n + 2
		}
		i++
	}
	end = skip(text, i, inValue)
	word := text[i:end]
	// In a query or connection string the next field follows at once.
	if cut := strings.IndexAny(word, "&;"); cut > 0 && strings.Contains(word[cut:], "=") {
		word = word[:cut]
	}
	return value{span: span{i, i + len(strings.TrimRight(word, ".,;:)}"))}}, end
}

func looksLikeToken(label, s string, v value) bool {
	if len(s) < 12 || !strings.ContainsAny(s, "0123456789") && !random(s) || strings.ContainsAny(s, " (<") ||
		isReference(s) || containsAny(s, "SHA256: sha256: pk_ AAAAB3 AAAAC3") {
		return false
	}
	bare := strings.EqualFold(label, "key")
	if uuid := len(s) == 36 && strings.Count(s, "-") == 4 && strings.Trim(s, "0123456789abcdefABCDEF-") == ""; uuid {
		return !bare || v.link != ""
	}
	if bare && len(s) < 20 {
		return false
	}
	return random(s) || !bare && v.link == "=" && len(s) >= 16 && strings.ContainsFunc(s, unicode.IsDigit) &&
		(strings.ContainsFunc(s, unicode.IsUpper) || label == strings.ToUpper(label))
}

func looksLikePassword(label, s string, v value) bool {
	lower := strings.ToLower(s)
	if strings.EqualFold(label, "pin") {
		return v.link != "" && len(s) >= 4 && strings.Trim(s, "0123456789") == ""
	}
	if len(s) < 6 || isReference(s) || inList(lower, stockPasswords) || containsAny(lower, passwordTalk) || strings.ContainsAny(s, "([") {
		return false
	}
	letters, digits := strings.ContainsFunc(s, unicode.IsLetter), strings.ContainsAny(s, "0123456789")
	mixed := letters && (digits || strings.ContainsAny(strings.Trim(s, "!"), "!@#$%^&*+"))
	switch {
	case strings.EqualFold(label, "pass") && v.link != "=" && v.link != ":": // usually the verb
		return false
	case v.link == "":
		return mixed && !strings.Contains(s, " ") && (v.quoted || label[0] == '-' || s != lower || random(s) || len(s) > 8)
	case v.quoted:
		return v.link != "is" || mixed || len(label) > 4
	case v.link == "=" && label == strings.ToUpper(label):
		return true
	}
	return mixed || random(s) || strings.Trim(s, "0123456789") == "" || letters && strings.Count(s, "-") >= 3
}

// isReference reports whether s says where a secret is: a path, address or variable.
func isReference(s string) bool {
	return s[0] == '~' || s[0] == '.' || s[0] == '-' || strings.Contains(s, "://") || isHost(strings.ToLower(s)) ||
		strings.Contains(s, "/") && (s == strings.ToLower(s) || !random(s)) ||
		strings.ContainsAny(s, "_.") && !random(s) && (containsAny(s, secretNames) || containsAny(s, "env. config. self. settings. secrets. var."))
}

// passwordOption finds a password among the options of a command.
func passwordOption(text, command string, from int) secret {
	option := " -p"
	switch command {
	case "curl":
		option = " -u "
	case "redis-cli":
		option = " -a "
	}
	line, _, _ := strings.Cut(ahead(text, from, maxValue), "\n")
	i := strings.Index(line, option)
	if i < 0 {
		return secret{}
	}
	if i += len(option); command == "sshpass" {
		i = skip(line, i, func(c byte) bool { return c == ' ' })
	}
	if i == len(line) || line[i] <= ' ' || line[i] == '\\' {
		return secret{}
	}
	v, _ := valueAt(line, i)
	if command == "curl" {
		user, _, _ := strings.Cut(line[v.from:v.to], ":")
		v.from = min(v.to, v.from+len(user)+1)
	}
	if s := line[v.from:v.to]; len(s) < 4 || placeholder(s) || inList(strings.ToLower(s), stockPasswords) {
		return secret{}
	}
	return secret{span{from + v.from, from + v.to}, "password"}
}

// loginPair finds the password in "login: name / password".
func loginPair(text string, from int) secret {
	line, _, _ := strings.Cut(ahead(text, from, 80), "\n")
	i := strings.Index(line, " / ") + len(" / ")
	if i < len(" / ") || i == len(line) || !inValue(line[i]) {
		return secret{}
	}
	v, _ := valueAt(line, i)
	if s := line[v.from:v.to]; placeholder(s) || !looksLikePassword("login", s, v) {
		return secret{}
	}
	return secret{span{from + v.from, from + v.to}, "password"}
}

// passwordBeforeLabel finds the password in "use … as the VPN password".
func passwordBeforeLabel(text string, from int) secret {
	line, _, _ := strings.Cut(ahead(text, from, 80), "\n")
	if len(line) < 2 || line[0] != ' ' || line[1] <= ' ' {
		return secret{}
	}
	v, end := valueAt(line, 1)
	rest, ok := strings.CutPrefix(line[end:], " as ")
	phrase := prefixWhile(rest, func(r rune) bool { return r == ' ' || unicode.IsLetter(r) })
	words := strings.Fields(phrase)
	// The label ends the phrase: "as the password manager" names a tool.
	if !ok || len(words) == 0 || !hasLabel(words[len(words)-1], passwordLabels) {
		return secret{}
	}
	if s := line[v.from:v.to]; placeholder(s) || !looksLikePassword(words[len(words)-1], s, v) {
		return secret{}
	}
	return secret{span{from + v.from, from + v.to}, "password"}
}

// seedPhrase finds the twelve or more short words that restore a wallet.
func seedPhrase(text string, from int) secret {
	rest := strings.TrimPrefix(ahead(text, from, maxValue), " is")
	list := strings.TrimLeft(rest, `:= "'`)
	start := from + len(ahead(text, from, maxValue)) - len(list)
	list = strings.TrimSpace(prefixWhile(list, func(r rune) bool { return r == ' ' || 'a' <= r && r <= 'z' }))
	words := strings.Fields(list)
	if len(words) < 12 || slices.ContainsFunc(words, func(w string) bool { return len(w) < 3 || len(w) > 8 || w == "the" || w == "and" }) {
		return secret{}
	}
	return secret{span{start, start + len(list)}, "password"}
}
