package skills

import (
	"path/filepath"
	"slices"
	"strings"

	"cairn/skills"
	"cairn/store/files"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// drawCard describes the selected skill from the catalog alone, so it needs no I/O.
func (t *tab) drawCard() {
	s := t.selected()
	if s == nil {
		t.card.Set(nil, t.frame.Rows())
		return
	}
	r := t.frame.Renderer()
	marked := r
	if words := strings.Fields(t.query.Value()); len(words) > 0 {
		marked.Match = func(line string) [][2]int { return findWords(line, words) }
	}
	t.card.Set(widget.Paragraphs(
		subtitle(r, *s),
		marked.Text(themes.Line(s.Description)),
		warnings(r, *s),
		slices.Concat(
			fact(r, "Changed", t.changed(s)),
			fact(r, "Used", t.uses(*s)),
			fact(r, "Cost", cost(*s)),
			fact(r, "Needs", variableStates(*s)),
			fact(marked, "Tags", strings.Join(s.Tags, ", ")),
			pathFact(r, t.shortPath(*s)),
		),
		indexLine(r, *s),
	), t.frame.Rows())
}

// indexLine shows the skill's line in the system prompt, which is all that the agent sees when it chooses a skill.
func indexLine(r widget.Renderer, s skills.Skill) []string {
	if s.IndexLine == "" {
		return nil
	}
	lines := r.Styled("In the agent's system prompt", r.Theme.Muted)
	r.Width -= 2
	return append(lines, quoted(r.Theme, r.Text(s.IndexLine))...)
}

// quoted draws a bar, two cells wide, beside lines that are shown as they are stored.
func quoted(theme *themes.Theme, lines []string) []string {
	return widget.Indent(theme.Border.Render("▎ "), lines)
}

func cost(s skills.Skill) string {
	if s.Tokens == 0 {
		return "nothing while the agent is not offered it"
	}
	return tokens(s.Tokens) + " a request, ≈" + widget.Number(s.FullTokens) + " more when it is read"
}

func (t *tab) uses(s skills.Skill) string {
	if kept := s.KeptFor(t.env.Now()); s.Uses == 0 && kept != "" {
		return "not yet, but " + kept
	} else if s.Uses == 0 {
		return "never"
	}
	uses, last := widget.Number(s.Uses)+" times", ", last "
	if s.Uses == 1 {
		uses, last = "once", ", "
	}
	if s.LastUsed != nil {
		uses += last + widget.Ago(*s.LastUsed, t.env.Now())
	}
	return uses
}

// shortPath leaves out the home, which the top line already shows.
func (t *tab) shortPath(s skills.Skill) string {
	return files.AbbreviateHome(strings.TrimPrefix(filepath.Join(s.Root, s.Path), t.env.Home.Dir+string(filepath.Separator)))
}

// subtitle gives a skill's command, version and origin.
func subtitle(r widget.Renderer, s skills.Skill) []string {
	version, origin := "", strings.ToLower(homeGroup(&s).name)
	if s.Version != "" {
		version = "v" + strings.TrimPrefix(themes.Line(s.Version), "v")
	}
	if s.Pinned {
		origin += " · pinned"
	}
	command := r.Theme.Accent.Render(themes.Line(string(s.Slash)))
	if s.Slash == "" {
		command = r.Theme.Muted.Render("no slash command")
	}
	return r.Wrap(command + r.Theme.Muted.Render(" · "+widget.Dotted(version, origin)))
}

// warnings says why a skill is hidden, and where the agent reads it differently.
func warnings(r widget.Renderer, s skills.Skill) []string {
	var lines []string
	switch {
	case s.Disabled() && s.Scope != "":
		_, why, _ := strings.Cut(string(s.Hidden), ": ")
		lines = r.Notes("✗", r.Theme.Danger, "Turned off: "+why+". Press space to turn it on.")
	case s.Disabled():
		lines = r.Notes("✗", r.Theme.Danger, "Turned off in config.yaml. Press space to turn it on.")
	case s.Hidden == skills.InArchive:
		lines = r.Notes("✗", r.Theme.Danger, "Archived. Press z to restore it.")
	case s.Hidden != "":
		lines = r.Notes("✗", r.Theme.Danger, "Not offered to the agent, "+string(s.Hidden))
	}
	if len(s.MissingEnv) > 0 {
		lines = append(lines, r.Notes("!", r.Theme.Warning, "Set-up needed: press S to enter "+strings.Join(s.MissingEnv, ", "))...)
	}
	return append(lines, r.Notes("!", r.Theme.Warning, s.Warnings.Messages()...)...)
}

func fact(r widget.Renderer, label, value string) []string {
	return r.Labelled(label, themes.Line(value))
}

// pathFact breaks a path that is too long after a folder, so that no name is split.
func pathFact(r widget.Renderer, path string) []string {
	var lines []string
	label, line := "Path", ""
	for step := range strings.SplitAfterSeq(themes.Line(path), string(filepath.Separator)) {
		if line != "" && widget.Width(line+step) > r.Width-widget.LabelWidth {
			lines, label, line = append(lines, fact(r, label, line)...), "", ""
		}
		line += step
	}
	return append(lines, fact(r, label, line)...)
}
