package guard

import (
	"slices"
	"strings"
	"unicode"
)

var (
	passwordLabels = strings.Fields("password passwd passphrase passcode pwd pass pw pin psk " +
		"passwort kennwort senha contrasena wachtwoord haslo parola sifre salasana heslo passord adgangskode palavra-passe clave mdp")
	tokenLabels = strings.Fields("key token secret bearer basic key_base credential credentials auth authorization cookie sig jwt sessionid")
)

const (
	// publicKinds qualify a key or token that is no secret.
	publicKinds = "public pub publishable host gpg pgp ssh cache primary foreign partition sort idempotency object s3 page next continuation kms site fingerprint issue project contract"
	// commonPasswords are what documentation and local set-ups use.
	commonPasswords = "password pass passwd pw pwd secret postgres root admin test dev guest user example none null true false required string"
	// passwordJargon is said about passwords, and looks like one.
	passwordJargon = "1password argon2 bcrypt scrypt pbkdf2 sha1 sha2 sha5 sha- md5 base64 aes- aes2 utf-8 oauth 2fa -char -digit -bit -day op:// keepass"
)

// labelledSecret finds the value that follows word, if word is a label such as
// "password", "API_KEY" or "--token". A word that it knows by name must be in [leadWords].
func labelledSecret(text string, word span) secret {
	name := text[word.from:word.to]
	switch name {
	case "mysql", "mysqldump", "mariadb", "sshpass", "redis-cli", "curl", "docker", "podman":
		return passwordOption(text, name, word.to)
	case "login", "Login", "creds", "Creds", "credentials", "Credentials":
		if s := loginPair(text, word.to); s.rule != "" {
			return s
		}
	case "use", "Use", "enter", "Enter", "type", "Type":
		return passwordBeforeLabel(text, word.to)
	case "IDENTIFIED", "identified":
		if strings.EqualFold(ahead(text, word.to, len(" by '")), " by '") {
			return valueOf(text, span{word.from, word.to + len(" by")}, "password", true)
		}
	case "phrase", "mnemonic":
		return seedPhrase(text, word.to)
	}
	isPassword := hasLabel(name, passwordLabels) ||
		name == "key" && containsAny(strings.ToLower(text[max(0, word.from-8):word.from]), "wifi wi-fi wlan wpa")
	if word.from > 0 && text[word.from-1] == '.' && strings.HasPrefix(text[word.to:], "=") && !isPassword {
		// A property such as app.api.key is named by all its parts.
		before := text[max(0, word.to-maxLabel):word.to]
		dotted := before[strings.LastIndexFunc(before, func(r rune) bool { return r != '.' && (r > 'z' || !isWordByte(byte(r))) })+1:]
		if credentialName(dotted) {
			return valueOf(text, word, dotted, false)
		}
	}
	if isPassword || hasLabel(name, tokenLabels) || assigned(text, word) {
		return valueOf(text, word, name, isPassword)
	}
	if strings.IndexByte("chklmjsCHKLMJS", name[0]) >= 0 { // a look in the index for each word would be slow
		return foreignSecret(text, word.from)
	}
	return secret{}
}

// assigned reports whether word is a name such as API_KEY_2, with its label inside, that is given a value.
func assigned(text string, word span) bool {
	name, rest := text[word.from:word.to], strings.TrimLeft(ahead(text, word.to, 4), `"' `)
	if rest == "" || rest[0] != '=' && rest[0] != ':' || len(name) < 7 || len(name) > maxLabel {
		return false
	}
	lower := strings.ToLower(name)
	return containsAny(lower, "key token secret passw credential") && credentialName(name) ||
		strings.HasSuffix(lower, "signature") && rest[0] == '=' && hasSuffix(text[:word.from], "? &")
}

// valueOf finds the password or token that follows the label at word, which means name.
func valueOf(text string, word span, name string, isPassword bool) secret {
	for _, v := range append(valuesAfter(text, word.to), valueInMarkup(text, word.to)...) {
		value := text[v.from:v.to]
		if isPassword && !strings.Contains(value, Mask) && !hasLabel(name, []string{"pin"}) {
			if at, ok := punctuatedPassword(text, v); ok {
				return secret{span{at.from, max(at.to, v.whole(text).to)}, "password"}
			}
		}
		switch {
		case strings.HasPrefix(value, Mask):
			return secret{}
		case isPassword && !v.next && isWords(value) && modifiesNoun(text, word): // password manager: `Bitwarden`
		case isPassword && looksLikePassword(name, value, v) && !placeholder(value):
			return secret{v.whole(text), "password"}
		case !isPassword && looksLikeToken(name, value, v) && !placeholder(value) && !isPublic(text, word) && !inImageURL(text, word):
			return secret{v.whole(text), "labelled_token"}
		}
	}
	return secret{}
}

// hasLabel reports whether name ends in a label, as db_pass does and bypass does not. The labels must be among [labelEnds].
func hasLabel(name string, labels []string) bool {
	if n := len(name); n == 0 || n >= 3 && !labelEnds.has(name[n-3], name[n-2], name[n-1]) {
		return false
	}
	last := name[len(name)-1] | 0x20 // in lower case
	return slices.ContainsFunc(labels, func(label string) bool {
		i := len(name) - len(label)
		return i >= 0 && last == label[len(label)-1] && strings.EqualFold(name[i:], label) &&
			(i == 0 || len(label) > 4 || !isLetter(name[i-1]) || isUpper(name[i]) && !isUpper(name[i-1]) || strings.EqualFold(name[:i], "api"))
	})
}

func isPublic(text string, label span) bool {
	words := strings.FieldsFunc(
		strings.ToLower(text[max(0, label.from-24):label.to]),
		func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) },
	)
	n := len(words)
	return n > 1 && inList(words[n-2], publicKinds) ||
		n > 0 && inList(strings.TrimSuffix(strings.TrimSuffix(words[n-1], "key"), "token"), publicKinds)
}

// inImageURL reports whether label is a field of the link under which Firebase publishes a picture.
func inImageURL(text string, label span) bool {
	before := strings.ToLower(text[max(0, label.from-48):label.to])
	return containsAny(before, "alt=media alt%3dmedia 3dmedia") && containsAny(before, ".png .jpg .jpeg .gif .webp .svg .avif")
}

func looksLikeToken(label, s string, v value) bool {
	if len(s) < 8 || !isASCII(s) || strings.ContainsAny(s, " (<[") || isReference(s) || containsAny(s, "SHA256: sha256: pk_ AAAAB3 AAAAC3") {
		return false
	}
	if isUUID(s) && v.link != "=" && hasLabel(label, []string{"sessionid"}) { // it names a conversation; a cookie has "="
		return false
	}
	if strings.HasPrefix(s, "agent:") && strings.Count(s, ":") > 1 { // the key by which a gateway names a conversation
		return false
	}
	// What is assigned to a name that can only mean a credential need not look random.
	variable := v.link == "=" && label == strings.ToUpper(label)
	tied := v.link == "=" || v.link == ":" || label == "Bearer"
	if tied && v.next && !allDigits(s) && (credentialName(label) || variable && strings.HasSuffix(label, "_AUTH")) {
		literal := v.quoted || variable || !strings.ContainsAny(s, "_.") // and so no name in code
		if generated(s) || literal && strings.ContainsAny(s, "0123456789") && strings.ContainsFunc(s, unicode.IsLetter) ||
			(v.quoted || variable) && !madeOfWords(s) || variable && strings.Count(s, "-") >= 2 {
			return true
		}
	}
	if len(s) < 12 || !strings.ContainsAny(s, "0123456789") && !random(s) {
		return false
	}
	bare := strings.EqualFold(label, "key")
	if isUUID(s) {
		return !bare || v.link != ""
	}
	if bare && len(s) < 20 {
		return false
	}
	return random(s) || !bare && v.link == "=" && len(s) >= 16 && strings.ContainsFunc(s, unicode.IsDigit) &&
		(strings.ContainsFunc(s, unicode.IsUpper) || label == strings.ToUpper(label))
}

func looksLikePassword(label, s string, v value) bool {
	if strings.EqualFold(label, "pin") {
		return v.link != "" && len(s) >= 4 && strings.Trim(s, "0123456789") == ""
	}
	if v.link == "is" && hasLabel(label, []string{"pin"}) && !allDigits(s) { // a version that is pinned
		return false
	}
	if neverPassword(s) || isCall(s, v) || !isASCII(s) && !v.quoted && v.link != "=" && v.link != ":" {
		return false
	}
	letters, digits := strings.ContainsFunc(s, unicode.IsLetter), strings.ContainsAny(s, "0123456789")
	mixed := letters && (digits || strings.ContainsAny(strings.Trim(s, "!"), "!@#$%^&*+"))
	switch {
	case strings.EqualFold(label, "pass") && (v.link != "=" && v.link != ":" || !v.next || strings.Contains(s, " ")): // usually the verb
		return false
	case strings.EqualFold(label, "pass") && v.code && letters && !mixed && !random(s): // a round of work, and its command
		return false
	case v.link == "":
		return mixed && !strings.Contains(s, " ") && (v.quoted || label[0] == '-' || s != strings.ToLower(s) || random(s) || len(s) > 8)
	case v.quoted && !v.next && !mixed && strings.Contains(s, " -"): // a command with its options
		return false
	case v.quoted:
		return v.link != "is" || mixed || len(label) > 4
	case v.link == "=" && label == strings.ToUpper(label):
		return true
	}
	return mixed || random(s) || strings.Trim(s, "0123456789") == "" || letters && strings.Count(s, "-") >= 3
}

// neverPassword reports whether s is too short, or is an example, code or talk of passwords, whatever its label.
func neverPassword(s string) bool {
	lower := strings.ToLower(s)
	return len(s) < 6 || isReference(s) || inList(lower, commonPasswords) || containsAny(lower, passwordJargon)
}

// isCall reports whether the brackets in s are those of code. In a quoted word with digits they are characters like any other.
func isCall(s string, v value) bool {
	literal := v.quoted && !v.code && v.next && strings.ContainsAny(s, "0123456789") && !strings.Contains(s, " ") && !hasSuffix(s, ") ]")
	return strings.ContainsAny(s, "([") && !literal
}

// isReference reports whether s says where a secret is: a path, address or variable.
func isReference(s string) bool {
	return s[0] == '~' || s[0] == '.' || s[0] == '-' || strings.Contains(s, "://") || isHost(strings.ToLower(s)) ||
		strings.Contains(s, "/") && (s == strings.ToLower(s) || !random(s)) ||
		strings.ContainsAny(s, "_.") && !random(s) &&
			(containsAny(s, secretNames) || containsAny(s, "env. config. self. settings. secrets. var."))
}
