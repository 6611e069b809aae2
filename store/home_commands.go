package store

import (
	"strings"

	"cairn/store/sys/lazy"
)

// Commands says how a command line begins if it is to reach one home. The zero value adds nothing.
type Commands struct {
	Cairn  string // such as "cairn -p work"
	Hermes string // such as "hermes -p work"
}

// Commands returns the beginnings that reach h, whether or not HERMES_HOME is as it is now when they are run.
func (h Home) Commands() Commands {
	reaches := func(profile string) bool {
		here, errHere := Locate(profile)
		elsewhere, errElsewhere := locate("", profile)
		return errHere == nil && errElsewhere == nil && unlinked(here.Dir) == unlinked(h.Dir) && unlinked(elsewhere.Dir) == unlinked(h.Dir)
	}
	switch name := h.Profile(); {
	case h.Sealed:
		return Commands{Cairn: "cairn --demo", Hermes: "HERMES_HOME=" + ShellWord(h.Dir) + " hermes"}
	case name == DefaultProfile && reaches(""):
		return Commands{Cairn: "cairn", Hermes: "hermes"}
	case reaches(name):
		return Commands{Cairn: "cairn -p " + name, Hermes: "hermes -p " + name}
	}
	c := Commands{Cairn: "cairn --home " + ShellWord(h.Dir), Hermes: "HERMES_HOME=" + ShellWord(h.Dir) + " hermes"}
	if flag, _ := h.ProfileFlag(); flag != "" { // without one, the variable is the most that can be said
		c.Hermes += " -p " + flag
	}
	return c
}

var quotedCommand = lazy.Regexp("[`'](cairn|hermes) [a-z]")

// Rewrite makes each quoted command in text, such as `cairn doctor`, reach the home.
func (c Commands) Rewrite(text string) string {
	if c == (Commands{}) {
		return text
	}
	return quotedCommand().ReplaceAllStringFunc(text, strings.NewReplacer("cairn ", c.Cairn+" ", "hermes ", c.Hermes+" ").Replace)
}

var plainWord = lazy.Regexp(`^[A-Za-z0-9._/-]+$`)

// ShellWord spells text so that a shell takes it for one word.
func ShellWord(text string) string {
	if plainWord().MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
