package ui_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

const notes = "Uses vim\n§\nLikes tea"

// startFull opens a home with something to lose on every tab.
func startFull(t *testing.T, tab views.Tab) (*uitest.Screen, store.Home) {
	t.Helper()
	t.Chdir(t.TempDir())
	home := storetest.Home(t, map[string]string{
		"memories/MEMORY.md":     notes,
		"memories/SCRATCHPAD.md": "- [x] water the plants\n",
		"skills/notes/SKILL.md":  "---\nname: notes\ndescription: Take notes\n---\nWrite it down.\n",
	})
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	then := time.Now().Add(-time.Hour)
	if _, err := db.Start(t.Context(), sessions.StartOptions{ID: "s1", Title: "Garden", Time: then}); err != nil {
		t.Fatal(err)
	}
	if err := db.End(t.Context(), "s1", "cli_close", then); err != nil {
		t.Fatal(err)
	}
	return uitest.Start(t, ui.Options{Home: home, Start: views.Goto{Tab: tab}}), home
}

func paste(text string) tea.KeyMsg {
	return tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(text), Paste: true}
}

func TestKeysBehindAnOpeningKeyGoToWhatItOpens(t *testing.T) {
	for name, test := range map[string]struct {
		tab         views.Tab
		burst, then []string
		want        string
	}{
		"a picker":               {views.Sessions, []string{"Xdai"}, []string{"ly.md"}, "› daily.md"},
		"a prompt":               {views.Skills, []string{"adep"}, []string{"loy"}, "› deploy"},
		"a prompt after reading": {views.Sessions, []string{"t", " ", "diary"}, nil, "› Garden diary"},
		"a prompt on a new tab":  {views.Memory, []string{"3t", " ", "diary", "enter"}, nil, `Renamed "Garden" to "Garden diary"`},
		"an editor":              {views.Memory, []string{"adrinks", " ", "coffee"}, nil, "drinks coffee"},
		"the scratchpad":         {views.Memory, []string{"]]]acheck", " ", "docs"}, nil, "› check docs"},
		"the switcher":           {views.Memory, []string{"ctrl+g", "dev"}, nil, "› dev"},
		"another tab":            {views.Skills, []string{"1d"}, nil, "Ignored keys"},
		"another file":           {views.Memory, []string{"][d"}, nil, "Ignored keys"},
		"a prompt on a page":     {views.Memory, []string{"HX", "ctrl+u", "hunter"}, nil, "› hunter"},
		"the history":            {views.Memory, []string{"Hdocker"}, nil, "Changes to memory"},
		"the tidy page":          {views.Memory, []string{"cd"}, nil, "12 freed"},
	} {
		t.Run(name, func(t *testing.T) {
			s, home := startFull(t, test.tab)
			s.Burst(test.burst...).Burst(test.then...).Shows(test.want)
			if got, _ := os.ReadFile(home.Path("memories", "MEMORY.md")); string(got) != notes {
				t.Errorf("MEMORY.md is now %q", got)
			}
		})
	}
}

func TestTheLinesOfAPasteWithoutBracketsAreNoCommands(t *testing.T) {
	lines := []string{"line", " ", "one", "enter", "do", " ", "the", " ", "dishes", "enter", "enter", "and", " ", "more"}
	for name, test := range map[string]struct {
		keys        []string
		shows, adds string
	}{
		"in an editor": {[]string{"a"}, "and more", "\n§\nline one\ndo the dishes\n\nand more"},
		"in a prompt":  {[]string{"]", "]", "]", "a"}, "Ignored keys", ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, home := startFull(t, views.Memory)
			s.Press(test.keys...).Burst(lines...).Shows(test.shows).Press("enter")
			if got := storetest.Read(t, home.Path("memories", "MEMORY.md")); got != notes+test.adds {
				t.Errorf("MEMORY.md is now %q", got)
			}
		})
	}

	s, home := startFull(t, views.Memory)
	s.Press("/").Burst("e", "enter", "d").Shows("Ignored keys")
	if got := storetest.Read(t, home.Path("memories", "MEMORY.md")); got != notes {
		t.Errorf("after a paste into the filter, MEMORY.md is %q", got)
	}
}

func TestKeysWaitForAPromptHoweverSlowItIs(t *testing.T) {
	s, _ := startFull(t, views.Sessions)
	opened := s.Hold(func() { s.Press("t") })
	s.Press("d", "y").Send(paste(" pasted")).Shows("your keys are waiting")
	opened()
	s.Shows("› Gardendy pasted").Press("esc")

	s.Hold(func() { s.Press("t") })
	s.Press("d", "esc").Hides("your keys are waiting", "Delete").Press("?").Shows("Keys")
}

func TestAQuestionIsNotAnsweredByKeysThatCameBeforeIt(t *testing.T) {
	s, home := startFull(t, views.Skills)
	s.Burst("dy", " ", "y").Shows("Delete notes?", "Ignored keys")
	s.Resize(30, 8).Press("y").Resize(80, 24).Shows("Delete notes?").Press("y")
	if _, err := os.Stat(home.Path("skills", "notes")); !os.IsNotExist(err) {
		t.Errorf("y did not answer the question once it was shown: %v", err)
	}

	s.Press("3").Burst("dy").Shows("Ignored keys").Press("esc")
	planned := s.Hold(func() { s.Press("d") })
	s.Press("y")
	planned()
	s.Shows("Ignored keys").Press("esc").Resize(30, 8).Press("d", "y").Resize(80, 24).Press("r").Shows("Garden").Hides("Delete")
}

func TestKeysTypedAheadChangeNothingOnAPageThatWasNotDrawn(t *testing.T) {
	s, home := startFull(t, views.Memory)
	s.Burst("2", " ").Shows("Ignored keys")
	if _, err := os.Stat(home.Path("config.yaml")); !os.IsNotExist(err) {
		t.Errorf("a skill was disabled unseen: %v", err)
	}
	s.Press(" ").Shows("Turned off")
}

func TestALongPasteIsKeptWholeAndOneWithNoPlaceIsReported(t *testing.T) {
	s, home := startFull(t, views.Memory)
	s.Send(paste("dd")).Shows("the paste was ignored", "Uses vim")
	long := strings.Repeat("word ", 600) + "end"
	s.Send(views.Goto{Tab: views.Memory, Ref: "daily/"}).Press("a").Send(paste(long)).Press("enter")
	logs, _ := filepath.Glob(home.Path("memories", "*", "*.md"))
	if len(logs) != 1 {
		t.Fatalf("the daily logs are %q\n%s", logs, s.Text())
	}
	if got, _ := os.ReadFile(logs[0]); !strings.Contains(string(got), long) {
		t.Errorf("the log has %d bytes of a paste of %d", len(got), len(long))
	}
}

func TestAnEditorThatReturnsAtOnceKeepsItsCopy(t *testing.T) {
	s, _ := startFull(t, views.Memory)
	t.Setenv("TMPDIR", t.TempDir())
	t.Setenv("VISUAL", "true")
	s.Press("E").Shows("returned at once", "--wait")
	if copies, _ := filepath.Glob(filepath.Join(os.TempDir(), "cairn-edit-*", "*")); len(copies) != 1 {
		t.Errorf("the copies are %q, want one", copies)
	}
}

func TestRescuedTextGoesAfterThirtyDays(t *testing.T) {
	home, tmp := storetest.Home(t, nil), t.TempDir()
	t.Setenv("TMPDIR", tmp)
	files := []struct {
		path  string
		days  int
		stays bool
	}{
		{home.Own("drafts", "cairn-draft-1.md"), 31, false},
		{home.Own("drafts", "cairn-draft-2.md"), 29, true},
		{filepath.Join(tmp, "cairn-draft-3.md"), 31, false},
		{filepath.Join(tmp, "cairn-panic-4.txt"), 31, false},
		{filepath.Join(tmp, "other.txt"), 31, true},
	}
	for _, f := range files {
		then := time.Now().AddDate(0, 0, -f.days)
		for _, err := range []error{os.MkdirAll(filepath.Dir(f.path), 0o700), os.WriteFile(f.path, nil, 0o600), os.Chtimes(f.path, then, then)} {
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	uitest.Start(t, ui.Options{Home: home}).Shows("An unsaved draft is kept")
	for _, f := range files {
		if _, err := os.Stat(f.path); (err == nil) != f.stays {
			t.Errorf("%s: %v; want it to stay: %t", f.path, err, f.stays)
		}
	}
}
