package widget

import (
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v2"
	"github.com/alecthomas/chroma/v2/lexers"
	"github.com/charmbracelet/lipgloss"

	"cairn/themes"
)

const (
	// proseWidth is the longest line that is comfortable to read.
	proseWidth = 100
	// maxMarkup is the most bytes of one block that are worth styling; more is shown as plain text.
	maxMarkup = 48 << 10
	// maxLexing is how long code of over quickCode bytes may take to colour. Lexers read to the end
	// of the text at every comment or string that is left open, so size alone does not bound them.
	maxLexing = 500 * time.Millisecond
	quickCode = 2 << 10
)

// Renderer turns stored text into lines that are safe to print and at most Width cells wide.
// Its methods may run on any goroutine.
type Renderer struct {
	Theme *themes.Theme
	Width int
	// Match, if set, returns the byte ranges to highlight in a line, in order.
	Match func(line string) [][2]int
}

// Text wraps text and changes nothing else.
func (r Renderer) Text(text string) []string { return r.Styled(text, r.Theme.Text) }

// Styled wraps text and draws it in one style.
func (r Renderer) Styled(text string, style lipgloss.Style) []string {
	var lines []string
	runs := []run{{codes: styleCodes(style)}}
	for line := range strings.SplitSeq(printable(text), "\n") {
		lines = append(lines, r.highlightAndWrap(styled{line, runs})...)
	}
	return lines
}

// Wrap wraps a line that the caller has already made safe and styled.
func (r Renderer) Wrap(line string) []string { return r.highlightAndWrap(parse(line)) }

// Marked reports whether a rendered line shows a match.
func (r Renderer) Marked(line string) bool {
	codes := styleCodes(r.Theme.Match)
	return codes != "" && strings.Contains(line, codes)
}

// Code draws source code with syntax colours. The language is a name or a file name; one that is
// unknown gives plain text, since guessing costs more than all the rest.
func (r Renderer) Code(source, language string) []string {
	source = strings.TrimRight(printable(source), "\n")
	lexer := lexerFor(language)
	if lexer == nil || len(source) > maxMarkup {
		return r.Text(source)
	}
	tokens, ok := tokenise(lexer, source+"\n", maxLexing)
	if !ok {
		return r.Text(source)
	}
	var lines []string
	codes := map[chroma.TokenType]string{}
	for _, row := range chroma.SplitTokensIntoLines(tokens) {
		var text strings.Builder
		runs := []run{{}}
		for _, token := range row {
			if _, known := codes[token.Type]; !known {
				codes[token.Type] = styleCodes(r.Theme.Syntax(token.Type))
			}
			runs = append(runs, run{text.Len(), codes[token.Type]})
			text.WriteString(strings.TrimSuffix(token.Value, "\n"))
		}
		lines = append(lines, r.highlightAndWrap(styled{text.String(), runs})...)
	}
	return lines
}

// tokenise splits source, and reports false if that fails or takes longer than timeout.
func tokenise(lexer chroma.Lexer, source string, timeout time.Duration) ([]chroma.Token, bool) {
	next, err := lexer.Tokenise(nil, source)
	if err != nil {
		return nil, false
	}
	var tokens []chroma.Token
	start := time.Now()
	for token := next(); token != chroma.EOF; token = next() {
		if len(source) > quickCode && time.Since(start) > timeout {
			return nil, false
		}
		if last := len(tokens) - 1; last >= 0 && tokens[last].Type == token.Type && len(tokens[last].Value) < quickCode {
			tokens[last].Value += token.Value
		} else if token.Value != "" {
			tokens = append(tokens, token)
		}
	}
	return tokens, true
}

// lexerFor remembers its answers, because a miss in chroma tries every file pattern it has.
func lexerFor(language string) chroma.Lexer {
	if language == "" {
		return nil
	}
	found, ok := lexerCache.Load(language)
	if !ok {
		found = lexers.Get(language)
		lexerCache.Store(language, found)
	}
	lexer, _ := found.(chroma.Lexer)
	return lexer
}

var lexerCache sync.Map

// highlightAndWrap highlights a line and then wraps it, so that a match may run over the end of a line.
func (r Renderer) highlightAndWrap(line styled) []string {
	if r.Match != nil {
		line = line.mark(r.Match(line.text), styleCodes(r.Theme.Match))
	}
	return line.wrap(max(r.Width, 2))
}

func printable(text string) string { return strings.ReplaceAll(themes.Plain(text), "\t", "    ") }
