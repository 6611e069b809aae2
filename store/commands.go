package store

import (
	"strings"

	"cairn/store/sys/lazy"
)

// Commands says how a command line begins if it is to reach one home. The zero value adds nothing.
type Commands struct {
	Cairn   string // such as "cairn -p work"
	Program string // the agent's program, such as "hermes"
	Agent   string // what takes its place, such as "hermes -p work"
}

// Commands returns the command prefixes that reach h.
func (h Home) Commands() Commands { return h.Agent.Commands(h) }

var quotedCommand = lazy.Regexp("[`'][a-z]+ [a-z]")

// Rewrite makes each quoted command in text, such as `cairn doctor`, reach the home.
func (c Commands) Rewrite(text string) string {
	if c == (Commands{}) {
		return text
	}
	return quotedCommand().ReplaceAllStringFunc(text, func(match string) string {
		quote, verb := match[:1], match[len(match)-2:]
		switch match[1 : len(match)-2] {
		case "cairn":
			return quote + c.Cairn + verb
		case c.Program:
			return quote + c.Agent + verb
		}
		return match
	})
}

var plainWord = lazy.Regexp(`^[A-Za-z0-9._/-]+$`)

// ShellQuote quotes text so that a shell reads it as one word.
func ShellQuote(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
