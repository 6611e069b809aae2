package doctor

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/doctor"
	"cairn/themes"
)

// Report formats checks as text, under cairn's version and the system's name. Lines are
// wrapped at width, unless that is 0.
func Report(d doctor.Doctor, version string, checks []store.Check, theme *themes.Theme, width int) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s\n", theme.Strong.Render("cairn "+version),
		theme.Muted.Render(fmt.Sprintf("· %s/%s · %s layout", runtime.GOOS, runtime.GOARCH, d.Home.Agent.Name())))
	item := func(prefix, text string, style lipgloss.Style) {
		indent := ansi.StringWidth(prefix)
		if width > 2*indent {
			text = ansi.Wrap(text, width-indent, "")
		}
		for line := range strings.SplitSeq(text, "\n") {
			b.WriteString(prefix + style.Render(line) + "\n")
			prefix = strings.Repeat(" ", indent)
		}
	}
	marks := map[store.Status]string{
		store.StatusOK: theme.Success.Render("✓"), store.StatusWarn: theme.Warning.Render("!"), store.StatusFail: theme.Danger.Render("✗"),
	}
	counts, repairs, area := map[store.Status]int{}, 0, ""
	for _, c := range checks {
		if c.Area() != area {
			area = c.Area()
			b.WriteString("\n" + theme.Strong.Render(strings.ToUpper(area[:1])+area[1:]) + "\n")
		}
		item("  "+marks[c.Status]+" ", c.Message, theme.Text)
		if c.Hint != "" {
			item("    "+theme.Muted.Render("→")+" ", c.Hint, theme.Muted)
		}
		if counts[c.Status]++; c.Repair != "" {
			repairs++
		}
	}
	warnings := english.Plural(counts[store.StatusWarn], "warning", "warnings")
	fmt.Fprintf(&b, "\n%d failed, %s, %d passed.", counts[store.StatusFail], warnings, counts[store.StatusOK])
	if repairs > 0 {
		fmt.Fprintf(&b, " %s repairs %d.", d.Commands.Rewrite("`cairn doctor --fix`"), repairs)
	}
	return b.String() + "\n"
}
