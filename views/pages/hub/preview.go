package hub

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cairn/skills/hub"
	"cairn/skills/hub/source"
	"cairn/skills/scan"
	"cairn/store/sys/textfmt"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// labelWidth is the cells that a fact's label takes.
const labelWidth = 10

func resultLines(r widget.Renderer, s source.Result) []string {
	return widget.Paragraphs(
		r.Text(themes.Line(s.Description)),
		labelled(r, "Source", widget.Dotted(s.Source, trustText(s.Trust)), "Address", s.Identifier),
		r.Styled("Not scanned yet. Enter fetches and scans it, and installs nothing.", r.Theme.Muted),
	)
}

// inspectionLines puts the scan first, so that it is read before anything the skill's author wrote.
// SKILL.md is shown as written, since rendering would hide its comments.
func (p *page) inspectionLines(r widget.Renderer, in *hub.Inspection) []string {
	verdict := widget.Verdict(r.Theme, scan.Report{Verdict: in.Verdict, Findings: scanFindings(in.Findings)})
	return widget.Paragraphs(
		slices.Concat(
			r.Wrap(verdict+r.Theme.Muted.Render(" · "+textfmt.Count(len(in.Files), "file", "files")+" scanned")),
			r.Notes("✗", r.Theme.Danger, in.Refusal),
			r.Notes("!", r.Theme.Warning, append([]string{in.Obstacle}, in.Warnings...)...),
		),
		r.Findings(scanFindings(in.Findings)),
		p.originLines(r, in.Origin, "Files", strings.Join(in.Files, ", ")),
		append(r.Styled("SKILL.md", r.Theme.Strong), r.Code(in.Content, "markdown")...),
	)
}

func (p *page) installedLines(r widget.Renderer, s hub.Skill) []string {
	updated := widget.Ago(widget.OrZero(s.UpdatedAt), p.env.Now())
	return widget.Paragraphs(
		append(r.Wrap(statusLabel(r.Theme, s)), r.Notes("!", r.Theme.Warning, s.Reason)...),
		labelled(r, "Newer", strings.Join(s.Changes, ", "), "You edited", strings.Join(s.Edits, ", "),
			"Conflicts", strings.Join(s.Conflicts, ", ")),
		p.originLines(r, s.Origin, "Scan", s.Verdict, "Updated", updated),
	)
}

func (p *page) heldLines(r widget.Renderer, s hub.Held) []string {
	return widget.Paragraphs(
		r.Notes("✗", r.Theme.Danger, s.Reason),
		r.Findings(scanFindings(s.Findings)),
		p.originLines(r, s.Origin, "Held in", s.Dir),
	)
}

// scanFindings returns the scan's own part of each finding.
func scanFindings(found []hub.Finding) (plain []scan.Finding) {
	for _, f := range found {
		plain = append(plain, f.Finding)
	}
	return plain
}

func (p *page) originLines(r widget.Renderer, o hub.Origin, more ...string) []string {
	return labelled(r, append([]string{
		"Source", widget.Dotted(o.Source, trustText(o.Trust)),
		"Address", o.Identifier,
		"Version", fmt.Sprintf("%.12s", o.Revision),
		"Folder", p.env.Home.SkillFile(o.Path),
	}, more...)...)
}

// trustText says who stands behind a source.
func trustText(trust string) string {
	words := map[string]string{"builtin": "ships with the agent", "trusted": "a known publisher", "community": "anyone can publish here"}
	return cmp.Or(words[trust], trust)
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

// statusLabel draws an installed skill's status in a word or two.
func statusLabel(theme *themes.Theme, s hub.Skill) string {
	text, style := statusText(s.Status), theme.Warning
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

func statusText(status hub.Status) string { return strings.ReplaceAll(string(status), "_", " ") }

// labelled draws alternating labels and values, and leaves out the empty values.
func labelled(r widget.Renderer, pairs ...string) (lines []string) {
	r.Width -= labelWidth + 1
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			label := widget.Fit(r.Theme.Muted.Render(pair[0]), labelWidth+1)
			lines = append(lines, widget.Hang(label, r.Text(themes.Line(pair[1])))...)
		}
	}
	return lines
}
