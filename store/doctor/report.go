package doctor

import (
	"fmt"
	"runtime"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/ansi"
	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/themes"
)

// Report writes checks out for a person, under cairn's version and the system's name. Lines are
// wrapped at width, unless that is 0.
func (d Doctor) Report(checks []store.Check, theme *themes.Theme, width int) string {
	layout := "Hermes"
	if d.Home.Sero() {
		layout = "Sero"
	}
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s\n", theme.Strong.Render("cairn "+d.Version),
		theme.Muted.Render(fmt.Sprintf("· %s/%s · %s layout", runtime.GOOS, runtime.GOARCH, layout)))
	item := func(lead, text string, style lipgloss.Style) {
		indent := ansi.StringWidth(lead)
		if width > 2*indent {
			text = ansi.Wrap(text, width-indent, "")
		}
		for line := range strings.SplitSeq(text, "\n") {
			b.WriteString(lead + style.Render(line) + "\n")
			lead = strings.Repeat(" ", indent)
		}
	}
	marks := map[store.Status]string{
		store.StatusOK: theme.Success.Render("✓"), store.StatusWarn: theme.Warning.Render("!"), store.StatusFail: theme.Danger.Render("✗"),
	}
	tally, repairs, area := map[store.Status]int{}, 0, ""
	for _, c := range checks {
		if areaOf(c) != area {
			area = areaOf(c)
			b.WriteString("\n" + theme.Strong.Render(strings.ToUpper(area[:1])+area[1:]) + "\n")
		}
		item("  "+marks[c.Status]+" ", c.Message, theme.Text)
		if c.Hint != "" {
			item("    "+theme.Muted.Render("→")+" ", c.Hint, theme.Muted)
		}
		if tally[c.Status]++; c.Repair != "" {
			repairs++
		}
	}
	fmt.Fprintf(
		&b,
		"\n%d failed, %s, %d passed.",
		tally[store.StatusFail],
		english.Plural(tally[store.StatusWarn], "warning", "warnings"),
		tally[store.StatusOK],
	)
	if repairs > 0 {
		fmt.Fprintf(&b, " %s repairs %d.", d.Commands.Rewrite("`cairn doctor --fix`"), repairs)
	}
	return b.String() + "\n"
}
