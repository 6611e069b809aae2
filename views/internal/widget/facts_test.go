package widget_test

import (
	"slices"
	"testing"

	"github.com/charmbracelet/x/ansi"
	"github.com/muesli/termenv"

	"cairn/themes"
	"cairn/views/internal/widget"
)

func TestFactsWrapBetweenItems(t *testing.T) {
	r := widget.Renderer{Theme: themes.New(themes.Mono, termenv.Ascii), Width: 24}
	got, want := r.Facts("142 characters", "", "6%", "≈36 tokens"), []string{"142 characters · 6%", "≈36 tokens"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAHintKeepsItsBackquotesOnlyWhereColourCannotStandForThem(t *testing.T) {
	for _, c := range []struct {
		theme      themes.Name
		hint, want string
	}{
		{themes.Dark, "run `cairn doctor`", "run cairn doctor"},
		{themes.Dark, "remove the ` from it", "remove the ` from it"},
		{themes.Mono, "run `cairn doctor`", "run `cairn doctor`"},
	} {
		if got := ansi.Strip(widget.Hint(themes.New(c.theme, termenv.TrueColor), c.hint)); got != c.want {
			t.Errorf("%s: got %q, want %q", c.theme, got, c.want)
		}
	}
}
