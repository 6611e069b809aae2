// Package term reports whether a stream is a terminal, and its width and colours.
//
// bubbletea's init asks the terminal for its background colour, which swallows typed-ahead input
// and stalls every command for five seconds where no answer comes. Go initialises ready packages
// in the order of their import paths, so this package's init settles the question first. For that
// it may import only packages that bubbletea imports too, which is why the colour query, which needs
// bubbletea, is in the package background.
package term

import (
	"io"
	"os"
	"strings"

	"github.com/charmbracelet/lipgloss"
	"github.com/charmbracelet/x/term"
	"github.com/muesli/termenv"
)

func init() { lipgloss.SetHasDarkBackground(true) }

// defaultWidth is assumed of a terminal that does not know its size.
const defaultWidth = 80

// Is reports whether stream, a reader or a writer, is a terminal.
func Is(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(file.Fd())
}

// Capable reports whether stream is a terminal that understands escape codes.
func Capable(stream any) bool { return Is(stream) && os.Getenv("TERM") != "dumb" }

// Width returns the number of columns of stream, or 0 if it is not a terminal.
func Width(stream any) int {
	if !Is(stream) {
		return 0
	}
	if width, _, err := term.GetSize(stream.(*os.File).Fd()); err == nil && width > 0 {
		return width
	}
	return defaultWidth
}

// Colors returns the colour depth of out, going by the environment. A capable terminal gets at
// least [termenv.ANSI], even under NO_COLOR, since the mono theme needs bold and reverse video.
func Colors(out io.Writer) termenv.Profile {
	if !Capable(out) {
		return termenv.Ascii
	}
	if profile := termenv.NewOutput(out, termenv.WithTTY(true)).ColorProfile(); profile != termenv.Ascii {
		return profile
	}
	return termenv.ANSI
}

// SaysLight reports whether COLORFGBG, which some terminals set, names a light background.
func SaysLight() bool {
	colors := os.Getenv("COLORFGBG")
	return strings.HasSuffix(colors, ";7") || strings.HasSuffix(colors, ";15")
}
