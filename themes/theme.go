// Package themes gives colours their roles, and makes stored text safe to print.
package themes

import (
	"fmt"
	"io"

	"github.com/charmbracelet/lipgloss"
	"github.com/muesli/termenv"
)

// Name selects a theme.
type Name string

// The themes. Auto stands for Dark or Light, whichever suits the terminal's background.
const (
	Auto  Name = "auto"
	Dark  Name = "dark"
	Light Name = "light"
	Mono  Name = "mono"
)

// Parse returns the theme called s.
func Parse(s string) (Name, error) {
	switch name := Name(s); name {
	case Auto, Dark, Light, Mono:
		return name, nil
	default:
		return "", fmt.Errorf("there is no theme %q", s)
	}
}

// palette holds a colour for each role. An empty one leaves the terminal's own.
type palette struct {
	accent, muted, border, match, success, warning, danger string
}

// onMatch is the colour of highlighted text, which sits on the match colour.
const onMatch = "#16181d"

var palettes = map[Name]palette{
	Dark: {
		accent:  "#5fd0c0",
		muted:   "#969cab",
		border:  "#60687a",
		match:   "#f2d479",
		success: "#9bd38a",
		warning: "#f0b267",
		danger:  "#ff8585",
	},
	Light: {
		accent:  "#006d69",
		muted:   "#5f6673",
		border:  "#8890a0",
		match:   "#ffe08a",
		success: "#28722b",
		warning: "#8f5500",
		danger:  "#bd2430",
	},
}

// Theme holds a style for each role. Body text has none: it keeps the terminal's colours.
// Colour never carries meaning alone, so that Mono loses nothing.
type Theme struct {
	Text     lipgloss.Style // no styling; the base for a style of one's own
	Strong   lipgloss.Style
	Selected lipgloss.Style // the row, tab or field that has the focus
	Accent   lipgloss.Style
	Muted    lipgloss.Style
	Border   lipgloss.Style
	Match    lipgloss.Style
	Success  lipgloss.Style
	Warning  lipgloss.Style
	Danger   lipgloss.Style

	colors  palette
	profile termenv.Profile
}

// New returns the named theme for a terminal with the given colour depth. [termenv.Ascii] gives a
// theme that writes no escape codes at all, for pipes; Mono on any other profile keeps bold, faint
// and reverse video. Auto is taken as Dark: asking the terminal is the caller's job.
func New(name Name, profile termenv.Profile) *Theme {
	if name == Auto {
		name = Dark
	}
	renderer := lipgloss.NewRenderer(io.Discard)
	renderer.SetColorProfile(profile)
	renderer.SetHasDarkBackground(name != Light)
	text, colors := renderer.NewStyle(), palettes[name]
	in := func(color string) lipgloss.Style { return text.Foreground(lipgloss.Color(color)) }
	t := &Theme{
		Text:     text,
		Strong:   text.Bold(true),
		Selected: in(colors.accent).Bold(true),
		Accent:   in(colors.accent),
		Muted:    in(colors.muted),
		Border:   in(colors.border),
		Match:    in(onMatch).Background(lipgloss.Color(colors.match)),
		Success:  in(colors.success),
		Warning:  in(colors.warning),
		Danger:   in(colors.danger),
		colors:   colors,
		profile:  profile,
	}
	if name == Mono {
		t.Match, t.Danger, t.Border = text.Reverse(true), t.Strong, text.Faint(true)
	}
	return t
}
