package profile

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

type expressions struct {
	hump, reference, assignment, harmless, opaque, account, pair *regexp.Regexp

	// These have two groups, a label and a value.
	userinfo, tokenUser, query, segment, bearer *regexp.Regexp
	flag, assigned, quoted, last, labelled      *regexp.Regexp
}

var patterns = sync.OnceValue(func() expressions {
	const label = `([A-Za-z][\w-]*)`
	return expressions{
		pair:       regexp.MustCompile(`\\\\|\\/|\\u(?i:d[89ab][0-9a-f]{2})\\u(?i:d[c-f][0-9a-f]{2})`),
		hump:       regexp.MustCompile(`([a-z])([A-Z])`),
		reference:  regexp.MustCompile(`\$\{[\w:]+\}|^\$[A-Z_]+$`),
		assignment: regexp.MustCompile(`^[\s#]*(?:export\s+)?(\w+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))`),
		harmless:   regexp.MustCompile(`^([a-z]{1,12}|[\d.:]{1,15}|\.{0,2}/\S*|~/.*|\w[\w+.-]*://\S*|[a-z]+/[a-z+.-]+)$`),
		opaque:     regexp.MustCompile(`^[\w+=-]{20,}$`),
		account:    regexp.MustCompile(`/(accounts?|projects?|deployments|v1)/`), // an id in an API's address opens nothing
		userinfo:   regexp.MustCompile(`(://[^\s/:@]*):([^\s/]+)@`),
		tokenUser:  regexp.MustCompile(`(://)([\w.~%-]{16,})(?::[^\s/]*)?@`),
		query:      regexp.MustCompile(`[?&;]([\w.-]+)=([^\s&;#"']+)`),
		segment:    regexp.MustCompile(`(://\S*?/)([\w=-]{24,})`),
		bearer:     regexp.MustCompile(`\b(Bearer|Basic) +([\w.~+/=-]{8,})`),
		assigned:   regexp.MustCompile(label + `=([^\s"'&;]{4,256})`),
		quoted:     regexp.MustCompile(label + `["']?[ \t]*[:=][ \t]*["']([^"'\n]{4,})["']`),
		last:       regexp.MustCompile(`(?m)` + label + `: +([^\s"']{4,256})(?:[ \t\r]*$| +#)`),
		labelled:   regexp.MustCompile(label + `[ \t]*[:=][ \t]*([^\s"',]{6,256})`),
		flag:       regexp.MustCompile(`--([\w-]{1,64}) +["']?([^\s"'-][^\s"']{3,})`),
	}
})

func withoutScheme(value string) string {
	value = strings.TrimSpace(value)
	if scheme, rest, _ := strings.Cut(value, " "); among(strings.ToLower(scheme), "bearer basic token bot") {
		return strings.TrimSpace(rest)
	}
	return value
}

// mixed reports whether s has both letters and digits.
func mixed(s string) bool {
	return strings.ContainsFunc(s, unicode.IsDigit) && strings.ContainsFunc(s, unicode.IsLetter)
}

// opaque reports whether s looks made up by a machine: long, and often changing between digits and letters.
func opaque(s string) bool {
	changes := 0
	for i := 1; i < len(s); i++ {
		if a, b := rune(s[i-1]), rune(s[i]); unicode.IsDigit(a) && unicode.IsLetter(b) || unicode.IsLetter(a) && unicode.IsDigit(b) {
			changes++
		}
	}
	return changes >= 4 && patterns().opaque.MatchString(s)
}

// standsIn reports whether value is what people write where no credential is needed, or before they have one.
func standsIn(value string) bool {
	value = strings.ToLower(value)
	return among(value, switches) || among(value, `password postgres secret changeme change-me ollama lm-studio not-needed no-key-required sk-no-key-required
		placeholder required optional default example disabled bearer api_key api-key`) ||
		strings.HasPrefix(value, "your") || strings.HasPrefix(value, "<") || strings.Contains(value, "${") ||
		hasSuffix(value, "... xxxx -here _here") || strings.Contains(value, "[redacted") || !strings.ContainsFunc(value, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r)
	})
}

// isPath reports whether value says where a key is kept, and so is not one.
func isPath(value string) bool {
	if !filepath.IsAbs(value) {
		return strings.HasPrefix(value, "~/") || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "op://") // a 1Password reference
	}
	_, err := os.Lstat(value)
	return err == nil || strings.Contains(value, "/.ssh/") || hasSuffix(value, ".json .pem .key")
}
