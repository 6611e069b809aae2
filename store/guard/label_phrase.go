package guard

import (
	"slices"
	"strings"
	"unicode"
)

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
	registry := command == "docker" || command == "podman"
	if i < 0 || registry && !strings.HasPrefix(line, " login ") {
		return secret{}
	}
	if i += len(option); command == "sshpass" || registry {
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
	if s := line[v.from:v.to]; len(s) < 4 || placeholder(s) || inList(strings.ToLower(s), commonPasswords) {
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
