package themes

import (
	"strings"
	"testing"
	"unicode"

	"github.com/lucasb-eyer/go-colorful"
	"github.com/muesli/termenv"
	"pgregory.net/rapid"

	"cairn/store/storetest"
)

func TestPlainRemovesWhatWouldDriveATerminal(t *testing.T) {
	for stored, want := range map[string]string{
		"a\x1b[2Jb\x1b]0;title\x07c":      "abc",
		"\x1b[31mred\x1b[0m\r\nnext\rend": "red\nnext\nend",
		"open \x1b]0;never closed":        "open ]0;never closed",
		"c1 \u009b2J\u0085ok\b\x00":       "c1 ok",
		"caf\xe9 \u202etxt.exe":           "caf\ufffd txt.exe",
		"tab\t🧑\u200d🚀 北京":                "tab\t🧑\u200d🚀 北京",
	} {
		if got := Plain(stored); got != want {
			t.Errorf("Plain(%q) = %q, want %q", stored, got, want)
		}
	}
}

func TestLineLeavesNoControlCharacter(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\x1b", "[", "]", "2J", "\x07", "\x9b", "\xc2", "\u009d", "\n", "\r", "\t", "a", "\\"})
	storetest.Property(t, func(t *rapid.T) {
		if got := Line(strings.Join(rapid.SliceOf(piece).Draw(t, "pieces"), "")); strings.ContainsFunc(got, unicode.IsControl) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestTextColoursAreReadable(t *testing.T) {
	luminance := func(hex string) float64 {
		c, err := colorful.Hex(hex)
		if err != nil {
			t.Fatal(err)
		}
		_, y, _ := c.Xyz()
		return y + 0.05
	}
	for name, background := range map[Name]string{Dark: "#282c34", Light: "#f5f5f0"} {
		p := palettes[name]
		for text, ground := range map[string]string{
			p.accent: background, p.muted: background, p.success: background,
			p.warning: background, p.danger: background, onMatch: p.match,
		} {
			if a, b := luminance(text), luminance(ground); max(a, b)/min(a, b) < 4.5 {
				t.Errorf("%s: %s on %s has a contrast under 4.5", name, text, ground)
			}
		}
	}
}

func TestMonoMarksMatchesWithoutColour(t *testing.T) {
	mono := New(Mono, termenv.ANSI)
	if got, want := mono.Match.Render("hit")+mono.Accent.Render("x"), "\x1b[7mhit\x1b[0mx"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := New(Dark, termenv.Ascii).Match.Render("hit"); got != "hit" {
		t.Errorf("a theme for a pipe wrote %q", got)
	}
}
