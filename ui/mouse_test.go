package ui_test

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
)

func TestAClickSelectsATabAndARow(t *testing.T) {
	open := demoScreens(t)
	for _, size := range uitest.Sizes {
		s := open("").Resize(size[0], size[1]).Click(" 4 ").Shows("[4 Context")
		s.Click("USER.md  ").Shows("> ✓ USER.md")
		s.Click(" 1 ").Shows("[1 Memory")
	}
}

// cursorLine matches the first line of a selected row.
var cursorLine = regexp.MustCompile(`^[│ ]{0,2}[>▌] `)

func TestAClickSelectsWhatTheArrowKeysDo(t *testing.T) {
	skipIfShort(t)
	open := demoScreens(t)
	for _, route := range []string{"1", "[", "[ [", "c", "c l", "2", "3", "3 / p o s t g r e s", "4", "5", "D", "ctrl+k g o"} {
		s := open(route).Resize(120, 35)
		before := s.Text()
		want := s.Press("down", "down").Text()
		y := slices.IndexFunc(strings.Split(want, "\n"), cursorLine.MatchString)
		if want == before || y < 0 {
			t.Fatalf("after %q the arrow keys select nothing:\n%s", route, want)
		}
		if got := s.Press("up", "up").Send(tea.MouseMsg{X: 10, Y: y, Button: tea.MouseButtonLeft}).Text(); got != want {
			t.Errorf("after %q a click gave\n%s\nwant\n%s", route, got, want)
		}
	}
}

func TestAClickOnAnOptionChoosesIt(t *testing.T) {
	open := demoScreens(t)
	s := open("3 I").Click("7d").Shows("[7d]")
	s.Click("90d").Shows("[90d]")
	open("").Click("SOUL.md").Shows("[SOUL.md").Click("USER.md").Shows("[USER.md")
}

func TestTheWheelMovesWhatIsUnderIt(t *testing.T) {
	open := demoScreens(t)
	if got, want := open("4").Mouse(tea.MouseButtonWheelDown, "> ").Text(), open("4 j").Text(); got != want {
		t.Errorf("over the list the wheel gave\n%s\nwant\n%s", got, want)
	}
	s := open("4").Resize(100, 12)
	before := strings.Split(s.Text(), "\n")[3]
	after := strings.Split(s.Send(tea.MouseMsg{X: 80, Y: 5, Button: tea.MouseButtonWheelDown}).Text(), "\n")[3]
	if list := string([]rune(before)[:40]); after == before || !strings.HasPrefix(after, list) {
		t.Errorf("over the preview the wheel changed %q to %q, want only the preview to move", before, after)
	}
}

func TestTheMouseNeitherAnswersNorTypes(t *testing.T) {
	for _, route := range []string{"a t e a", "a t e a ctrl+c", ":", "ctrl+k"} {
		s := uitest.Start(t, ui.Options{Home: storetest.Home(t, nil)}).Press(strings.Fields(route)...)
		before := s.Text()
		for y := 1; y < 35; y++ {
			s.Send(tea.MouseMsg{X: 2 * y, Y: y, Button: tea.MouseButtonLeft}, tea.MouseMsg{X: 60, Y: y, Button: tea.MouseButtonRight})
		}
		for range 40 {
			s.Send(tea.MouseMsg{X: 60, Y: 12, Button: tea.MouseButtonWheelUp})
		}
		if s.Text() != before || s.Quit {
			t.Errorf("after %q the mouse changed\n%s\nto\n%s", route, before, s.Text())
		}
	}
}

func TestAMouseReportSplitBetweenReadsIsNotTyped(t *testing.T) {
	const report = "<65;10;5M"
	s := uitest.Start(t, ui.Options{Home: storetest.Home(t, nil)}).Press(":")
	for cut := 1; cut < len(report); cut++ {
		s.Send(tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune("["), Alt: true}).Press(report[:cut], report[cut:]+"z")
		s.Shows(fmt.Sprintf("› %s ", strings.Repeat("z", cut)))
	}
}
