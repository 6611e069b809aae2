package tidy

import (
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff/lcs"
	"github.com/charmbracelet/lipgloss"

	"cairn/store/sys/lazy"
	"cairn/themes"
	"cairn/views/internal/widget"
)

// word matches a word, or one character of a script without spaces.
var word = lazy.Regexp(`[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|[^\s\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+`)

// side is one of two texts that are compared.
type side struct {
	heading, text string
	notes         []string // warnings; empty ones are left out
}

func (s side) draw(r widget.Renderer, body []string) []string {
	return slices.Concat(r.Styled(s.heading, r.Theme.Muted), body, r.Notes("!", r.Theme.Warning, s.notes...))
}

// compare draws two texts side by side, or stacked, with the words in which they differ marked.
func compare(r widget.Renderer, left, right side, stacked bool) []string {
	left.text, right.text = themes.Line(left.text), themes.Line(right.text)
	var inLeft, inRight [][2]int
	for _, diff := range lcs.DiffLines(comparedWords(left.text), comparedWords(right.text)) {
		inLeft, inRight = append(inLeft, [2]int{diff.Start, diff.End}), append(inRight, [2]int{diff.ReplStart, diff.ReplEnd})
	}
	legend := r.Wrap(marked(r.Theme, "Marked words", [][2]int{{0, 2}}) + r.Theme.Muted.Render(" are where they differ."))
	if len(inLeft) == 0 {
		legend = r.Styled("They have the same words.", r.Theme.Muted)
	}
	if !stacked {
		r.Width = (r.Width - 3) / 2
	}
	a, b := left.draw(r, r.Wrap(marked(r.Theme, left.text, inLeft))), right.draw(r, r.Wrap(marked(r.Theme, right.text, inRight)))
	if stacked {
		return append(widget.Paragraphs(a, b), legend...)
	}
	rows := max(len(a), len(b))
	lines := widget.Block(a, r.Width, rows)
	for i, line := range widget.Block(b, r.Width, rows) {
		lines[i] += r.Theme.Border.Render(" │ ") + line
	}
	return widget.Paragraphs(lines, legend)
}

// comparedWords returns the words of text, without their case and the punctuation round them.
func comparedWords(text string) []string {
	words := word().FindAllString(text, -1)
	for i := range words {
		words[i] = strings.ToLower(strings.Trim(words[i], `.,;:!?()"`))
	}
	return words
}

// marked marks runs of the words of text: in colour, or between « and » in a theme that has none.
func marked(theme *themes.Theme, text string, runs [][2]int) string {
	words, done := word().FindAllStringIndex(text, -1), 0
	var out strings.Builder
	for _, run := range runs {
		if run[0] == run[1] {
			continue
		}
		start, end := words[run[0]][0], words[run[1]-1][1]
		differing := text[start:end]
		if _, mono := theme.Warning.GetForeground().(lipgloss.NoColor); mono || theme.Warning.Render(differing) == differing {
			differing = "«" + differing + "»"
		}
		out.WriteString(text[done:start] + theme.Warning.Bold(true).Render(differing))
		done = end
	}
	return out.String() + text[done:]
}
