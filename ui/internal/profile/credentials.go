package profile

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"cairn/store"
)

const redacted = "[REDACTED]"

// sessionKey begins the name of a gateway's conversation, which is stored under "session_key" and opens nothing.
const sessionKey = "agent:"

// switches are values that choose a way of signing in, or none.
const switches = "true false yes no on off null ~ none auto oauth bearer basic"

// credentials are the secret values that a home is configured with.
type credentials struct {
	spellings []string // the longest first, so that masking leaves no part of one
}

// add notes values, except those so ordinary that masking them would spoil innocent text.
func (c *credentials) add(values ...string) {
	for _, value := range values {
		value = withoutScheme(value)
		if len(value) < 6 || len(value) < 8 && !mixed(value) || standsIn(value) || isPath(value) || strings.HasPrefix(value, sessionKey) {
			continue
		}
		c.spellings = append(c.spellings, store.Spellings(value)...)
		c.spellings = append(c.spellings, url.QueryEscape(value), base64.RawStdEncoding.EncodeToString([]byte(value)))
	}
	slices.SortFunc(c.spellings, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	c.spellings = slices.Compact(c.spellings)
}

// learn notes the credentials in a file named base. A vault exists to hold them.
func (c *credentials) learn(base string, data []byte, vault bool) {
	text := strings.TrimSpace(store.Decode(data).Text)
	var found finder
	if vault && !strings.ContainsAny(text, " \n{=") {
		found.note(text)
	}
	if doc, err := parseSettings(data); err == nil && !isDotenv(base) && doc.structured() {
		c.add(append(found.values, doc.values...)...)
		return
	}
	// Every line counts, even one that is commented out or overridden: an old key may still work.
	for line := range strings.Lines(text) {
		if m := patterns().assignment.FindStringSubmatch(line); m != nil {
			found.scalar(m[2]+m[3]+strings.TrimSpace(m[4]), roleOf(m[1], positional))
		} else {
			found.text(line)
		}
	}
	c.add(found.values...)
}

func (c *credentials) in(text string) bool {
	return slices.ContainsFunc(c.spellings, func(spelling string) bool { return strings.Contains(text, spelling) })
}

func (c *credentials) mask(text string) string {
	for _, spelling := range c.spellings {
		text = strings.ReplaceAll(text, spelling, redacted)
	}
	return text
}

// role is what its place in a file of settings says about a value.
type role int

const (
	plain      role = iota // a secret only if it has the form of one
	positional             // in an environment, headers or arguments: a secret if it looks made up by a machine
	passed                 // handed to another program by name: a secret unless it is plainly none
	secret                 // named as one
)

// roleOf returns the role of the value of a key, in a section whose other values have the given role.
func roleOf(key string, section role) role {
	words := strings.FieldsFunc(strings.ToLower(patterns().hump.ReplaceAllString(key, "${1}_$2")), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return section
	}
	last, name := words[len(words)-1], strings.Join(words, "_")
	switch {
	case among(last, `env var file path dir url uri endpoint host port id name type provider model region level mode format version
		command cmd scope scopes user username email agent accept referer title timeout ttl limit enabled method source label at`),
		hasSuffix(name, "record_key public_key sort_key hotkey"), last == "tokens" && len(words) > 1 && !hasSuffix(name, "api_tokens access_tokens auth_tokens bot_tokens"):
		return plain
	case among(last, "key keys tokens pass pwd pat auth authorization bearer cookie cookies jwt sig signature"),
		slices.ContainsFunc(words, func(word string) bool {
			return hasSuffix(word, "token secret secrets password passwords passwd passphrase apikey apikeys accesskey secretkey privatekey credential credentials")
		}), strings.Contains(name, "api_key"):
		return secret
	default:
		return section
	}
}

// finder cuts credentials out of values, and keeps what it has cut.
type finder struct{ values []string }

func (f *finder) note(value string) { f.values = append(f.values, value) }

// scalar returns value without its credentials: empty, if it is one.
func (f *finder) scalar(value string, r role) string {
	bare := withoutScheme(patterns().reference.ReplaceAllString(value, ""))
	switch {
	case strings.Trim(bare, " :/") == "", among(strings.ToLower(bare), switches), isPath(bare):
		return value
	case r == secret:
		f.note(value)
		return ""
	case r >= positional && opaque(bare):
		f.note(bare)
		return ""
	case r == passed && len(bare) >= 8 && !patterns().harmless.MatchString(bare):
		f.text(value)
		if mixed(bare) && len(bare) >= 12 {
			f.note(bare)
		}
		return ""
	default:
		return f.text(value)
	}
}

// text cuts the credentials out of free text, such as a URL, a command line or a comment.
func (f *finder) text(s string) string {
	s = f.cut(s, patterns().userinfo, func(user, _ string) bool { return user != "" })
	s = f.cut(s, patterns().tokenUser, func(_, value string) bool { return mixed(value) })
	s = f.cut(s, patterns().query, func(key, _ string) bool { return roleOf(key, plain) == secret })
	s = f.cut(s, patterns().segment, func(_, value string) bool { return opaque(value) && !patterns().account.MatchString(s) })
	s = f.cut(s, patterns().bearer, func(_, value string) bool { return !standsIn(value) && strings.ContainsAny(value, "0123456789-_") })
	s = f.cut(s, patterns().flag, isLabelled)
	s = f.cut(s, patterns().assigned, isLabelled)
	s = f.cut(s, patterns().quoted, isLabelled)
	s = f.cut(s, patterns().last, isLabelled)
	s = f.cut(s, patterns().labelled, func(key, value string) bool { return mixed(value) && isLabelled(key, value) })
	masked := store.Redact(s)
	if before, after, one := strings.Cut(masked, redacted); one && masked != s && strings.HasSuffix(s[len(before):], after) {
		f.note(s[len(before) : len(s)-len(after)])
	}
	return masked
}

// innocent reports whether settings that cannot be parsed have no word under which a credential could stand.
func innocent(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && r != '_' && r != '-' })
	return len(text) <= maxSettings && new(finder).text(text) == text && !slices.ContainsFunc(words, func(word string) bool {
		return roleOf(word, plain) == secret || hasSuffix(strings.ToLower(word), "env environment headers args")
	})
}

// isLabelled reports whether key marks value as a credential. Prose speaks of keys and tokens too.
func isLabelled(key, value string) bool {
	prose := !strings.ContainsAny(value, "0123456789-_") && among(strings.ToLower(key), "key keys token tokens auth pass secret secrets credentials authorization")
	return roleOf(key, plain) == secret && !prose && !standsIn(value) && !isPath(value) && value[0] != '$'
}

// cut masks the second group of each match of pattern that is a credential, given the first group.
func (f *finder) cut(s string, pattern *regexp.Regexp, isCredential func(label, value string) bool) string {
	var out strings.Builder
	done := 0
	for from := 0; ; {
		m := pattern.FindStringSubmatchIndex(s[from:])
		if m == nil {
			return out.String() + s[done:]
		}
		label, value := s[from+m[2]:from+m[3]], s[from+m[4]:from+m[5]]
		if strings.Contains(value, "${") || strings.HasPrefix(value, "[REDACTED") || !isCredential(label, value) {
			from += m[4] // the value may be the next label
			continue
		}
		f.note(value)
		if decoded, err := url.PathUnescape(value); err == nil {
			f.note(decoded)
		}
		out.WriteString(s[done:from+m[4]] + redacted)
		from += m[5]
		done = from
	}
}
