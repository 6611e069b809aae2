package themes

import (
	"github.com/alecthomas/chroma/v2"
	"github.com/charmbracelet/lipgloss"
)

// ColorsCode reports whether the theme can mark inline code by its colour alone.
func (t *Theme) ColorsCode() bool { return t.colors.warning != "" }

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
