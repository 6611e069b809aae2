package cli

import (
	"fmt"
	"math"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"cairn/store/plur"
	"cairn/themes"
)

// show prints what a change did, if it was one, and then each engram.
func (g *engramsGroup) show(result plur.Result) error {
	return g.out.Styled(result, func() string {
		var blocks []string
		if result.Summary != "" {
			blocks = append(blocks, themes.Line(result.Summary)+"\n")
		}
		for _, e := range result.Engrams {
			blocks = append(blocks, engramBlock(g.out.Theme(), e, g.out.Width()))
		}
		if g.out.Width() == 0 {
			return strings.Join(blocks, "")
		}
		return strings.Join(blocks, "\n")
	})
}

// engramBlock draws an engram: on a terminal with its statement wrapped below it, elsewhere on one line.
func engramBlock(theme *themes.Theme, e plur.Engram, width int) string {
	heading := fmt.Sprintf("%s  %s %.2f  %s", theme.Accent.Render(themes.Line(e.ID)), strengthBar(theme, e.Strength), e.Strength,
		theme.Muted.Render(themes.Line(strings.Join(engramFacts(e), " · "))))
	state := themes.Line(engramState(e))
	if width == 0 {
		if state != "" {
			heading += " · " + state
		}
		return heading + "  " + themes.Line(e.Statement) + "\n"
	}
	block := ansi.Truncate(heading, width, "…") + "\n" + hanging(e.Statement, width)
	if state != "" {
		block += "  " + theme.Warning.Render("↳ "+state) + "\n"
	}
	return block
}

// hanging wraps stored text under the heading that it belongs to.
func hanging(text string, width int) string {
	return "  " + strings.ReplaceAll(ansi.Wrap(themes.Line(text), max(min(width, 100)-2, 10), ""), "\n", "\n  ") + "\n"
}

func strengthBar(theme *themes.Theme, strength float64) string {
	const cells = 10
	full, style := int(math.Round(strength*cells)), theme.Success
	if strength < 0.3 {
		style = theme.Warning
	}
	return style.Render(strings.Repeat("█", full)) + theme.Border.Render(strings.Repeat("░", cells-full))
}

func engramFacts(e plur.Engram) []string {
	facts := []string{e.Scope}
	if e.Pinned {
		facts = append(facts, "pinned")
	}
	if e.Visibility != "private" {
		facts = append(facts, e.Visibility)
	}
	if e.Origin != "" {
		facts = append(facts, "from "+e.Origin)
	}
	if len(e.Tags) > 0 {
		facts = append(facts, "#"+strings.Join(e.Tags, " #"))
	}
	return facts
}

// engramState says why an engram may be kept out of a context, or gives "".
func engramState(e plur.Engram) string {
	switch {
	case e.Status != "active":
		return e.Status
	case e.Expired:
		return "out of date"
	case len(e.SupersededBy) > 0:
		return "corrected by " + e.SupersededBy[len(e.SupersededBy)-1]
	}
	return ""
}
