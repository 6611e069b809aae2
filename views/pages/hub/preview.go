package hub

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/skills/hub"
	"cairn/skills/hub/source"
	"cairn/skills/scan"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// labelWidth is the cells that a fact's label takes.
const labelWidth = 10

func resultLines(r widget.Renderer, s source.Result) []string {
	return widget.Paragraphs(
		r.Text(themes.Line(s.Description)),
		facts(r, "Source", widget.Dotted(s.Source, s.Trust), "Address", s.Identifier),
		r.Styled("Not scanned yet. Enter fetches and scans it, and installs nothing.", r.Theme.Muted),
	)
}

// inspectionLines puts the scan first, so that it is read before anything the skill's author wrote.
// SKILL.md is shown as written, since rendering would hide its comments.
func inspectionLines(r widget.Renderer, in *hub.Inspection) []string {
	return widget.Paragraphs(
		slices.Concat(
			r.Wrap(
				widget.Verdict(
					r.Theme,
					scan.Report{Verdict: in.Verdict, Findings: scanned(in.Findings)},
				)+r.Theme.Muted.Render(
					" · "+widget.Count(len(in.Files), "file", "files")+" scanned",
				),
			),
			r.Notes("✗", r.Theme.Danger, in.Refusal),
			r.Notes("!", r.Theme.Warning, append([]string{in.Obstacle}, in.Warnings...)...),
		),
		r.Findings(scanned(in.Findings)),
		originLines(r, in.Origin, "Files", strings.Join(in.Files, ", ")),
		append(r.Styled("SKILL.md", r.Theme.Strong), r.Code(in.Content, "markdown")...),
	)
}

func installedLines(r widget.Renderer, s hub.Skill, now time.Time) []string {
	updated := ""
	if s.UpdatedAt != nil {
		updated = widget.Ago(*s.UpdatedAt, now)
	}
	return widget.Paragraphs(
		append(r.Wrap(standing(r.Theme, s)), r.Notes("!", r.Theme.Warning, s.Reason)...),
		facts(
			r,
			"New in",
			strings.Join(s.Changes, ", "),
			"You edited",
			strings.Join(s.Edits, ", "),
			"Conflicts",
			strings.Join(s.Conflicts, ", "),
		),
		originLines(r, s.Origin, "Scan", s.Verdict, "Updated", updated),
	)
}

func heldLines(r widget.Renderer, s hub.Held) []string {
	return widget.Paragraphs(
		r.Notes("✗", r.Theme.Danger, s.Reason),
		r.Findings(scanned(s.Findings)),
		originLines(r, s.Origin, "Held in", s.Dir),
	)
}

// scanned returns the scan's own part of each finding.
func scanned(found []hub.Finding) (plain []scan.Finding) {
	for _, f := range found {
		plain = append(plain, f.Finding)
	}
	return plain
}

func originLines(r widget.Renderer, o hub.Origin, more ...string) []string {
	return facts(r, append([]string{
		"Source",
		widget.Dotted(o.Source, o.Trust),
		"Address",
		o.Identifier,
		"Revision",
		fmt.Sprintf("%.12s", o.Revision),
		"Folder",
		"skills/" + o.Path,
	}, more...)...)
}

func badge(theme *themes.Theme, verdict string) string {
	switch verdict {
	case scan.Safe:
		return theme.Success.Render("✓ safe")
	case scan.Caution:
		return theme.Warning.Render("! caution")
	default:
		return theme.Danger.Render("✗ " + themes.Line(verdict))
	}
}

// standing says in a word or two how an installed skill stands.
func standing(theme *themes.Theme, s hub.Skill) string {
	text, style := words(s.Status), theme.Warning
	switch s.Status {
	case hub.UpdateAvailable:
		text, style = "↑ update", theme.Accent
	case hub.Installed, hub.UpToDate:
		style = theme.Muted
	default:
	}
	if s.Edited {
		return theme.Muted.Render("edited · ") + style.Render(text)
	}
	return style.Render(text)
}

func words(status hub.Status) string { return strings.ReplaceAll(string(status), "_", " ") }

// facts draws alternating labels and values, and leaves out the empty values.
func facts(r widget.Renderer, pairs ...string) (lines []string) {
	r.Width -= labelWidth + 1
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			label := widget.Fit(r.Theme.Muted.Render(pair[0]), labelWidth+1)
			lines = append(lines, widget.Hang(label, r.Text(themes.Line(pair[1])))...)
		}
	}
	return lines
}
