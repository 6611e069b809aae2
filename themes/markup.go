package themes

import (
	"github.com/alecthomas/chroma/v2"
	"github.com/charmbracelet/glamour"
	"github.com/charmbracelet/glamour/ansi"
	"github.com/charmbracelet/lipgloss"
)

// Glamour returns the options that make glamour draw with the theme's roles, and with no margins.
// Naming the style also keeps glamour from querying the terminal.
func (t *Theme) Glamour() glamour.TermRendererOption {
	type (
		style = ansi.StylePrimitive
		block = ansi.StyleBlock
	)
	on := new(true)
	accent, muted := color(t.colors.accent), color(t.colors.muted)
	code := style{Color: color(t.colors.warning)}
	if code.Color == nil {
		code.Prefix, code.Suffix = "`", "`"
	}
	heading := func(marks string) block { return block{StylePrimitive: style{Prefix: marks + " "}} }
	return glamour.WithOptions(glamour.WithColorProfile(t.profile), glamour.WithStyles(ansi.StyleConfig{
		BlockQuote:     block{StylePrimitive: style{Color: muted}, Indent: new(uint(1)), IndentToken: new("│ ")},
		Heading:        block{StylePrimitive: style{BlockSuffix: "\n", Color: accent, Bold: on}},
		H1:             heading("#"),
		H2:             heading("##"),
		H3:             heading("###"),
		H4:             heading("####"),
		H5:             heading("#####"),
		H6:             heading("######"),
		Emph:           style{Italic: on},
		Strong:         style{Bold: on},
		HorizontalRule: style{Color: color(t.colors.border), Format: "\n────────\n"},
		LinkText:       style{Color: accent},
		Code:           block{StylePrimitive: code},
	}))
}

func color(hex string) *string {
	if hex == "" {
		return nil
	}
	return &hex
}

// Syntax returns the style for a token of source code.
func (t *Theme) Syntax(token chroma.TokenType) lipgloss.Style {
	switch {
	case token.InCategory(chroma.Comment):
		return t.Muted
	case token.InCategory(chroma.Keyword), token == chroma.NameTag, token == chroma.NameBuiltin, token == chroma.NameAttribute:
		return t.Accent
	case token.InSubCategory(chroma.LiteralString), token == chroma.GenericInserted:
		return t.Success
	case token.InSubCategory(chroma.LiteralNumber), token == chroma.NameVariable, token == chroma.NameDecorator:
		return t.Warning
	case token == chroma.GenericDeleted:
		return t.Danger
	case token == chroma.NameFunction, token == chroma.NameClass, token == chroma.GenericHeading, token == chroma.GenericSubheading:
		return t.Strong
	default:
		return t.Text
	}
}
