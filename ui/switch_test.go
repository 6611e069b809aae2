package ui_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/internal/demo"
	"cairn/ui/internal/goldentest"
	"cairn/ui/uitest"
	"cairn/views"
)

// twoProfiles returns the default home of two. Each has one conversation, and the two share an id, as after a clone.
func twoProfiles(t *testing.T, project string) store.Home {
	t.Helper()
	home := storetest.Home(t, map[string]string{"profiles/work/SOUL.md": ""})
	work := home
	work.Dir = home.Path("profiles", "work")
	for i, h := range []store.Home{home, work} {
		word, at := []string{"garden", "invoice"}[i], time.Now().Add(-time.Duration(i+1)*time.Hour)
		db := sessions.New(h, sessions.DefaultPath(h))
		_, err := db.Start(t.Context(), sessions.StartOptions{ID: "same", Title: "About the " + word, Cwd: project, Time: at})
		if err == nil {
			err = db.Append(t.Context(), "same", sessions.Message{Role: sessions.User, Text: "Plan my " + word, Time: sessions.Time{Time: at}})
		}
		if err != nil || db.Close() != nil {
			t.Fatal(err)
		}
	}
	return home
}

// follow starts the interface again as s asked for.
func follow(t *testing.T, s *uitest.Screen) *uitest.Screen {
	t.Helper()
	if !s.Quit || s.Model().Next() == nil {
		t.Fatalf("nothing was switched to:\n%s", s.Text())
	}
	return uitest.Start(t, *s.Model().Next())
}

func TestOnlyAnotherProfileEndsTheProgram(t *testing.T) {
	home := twoProfiles(t, "")
	for _, size := range uitest.Sizes {
		s := uitest.Start(t, ui.Options{Home: home}).Resize(size[0], size[1])
		if s.Press("3", "ctrl+g").Shows("Hermes · default", "open now", "Hermes · work", "All agents").Press("enter"); s.Quit {
			t.Error("choosing the open profile ended the program")
		}
		follow(t, s.Press("ctrl+g", "down", "enter")).Shows("Hermes · work", "About the invoice").Hides("garden")
	}
}

func TestARecentOrTypedFolderBecomesTheProject(t *testing.T) {
	recent, typed := filepath.Join(t.TempDir(), "shop"), filepath.Join(t.TempDir(), "my "+strings.Repeat("long ", 12)+"name")
	storetest.Write(t, filepath.Join(recent, "AGENTS.md"), "Use tabs")
	storetest.Write(t, filepath.Join(typed, "AGENTS.md"), "Use spaces")
	opts := ui.Options{Home: twoProfiles(t, recent), Start: views.Goto{Tab: views.Context}}

	s := uitest.Start(t, opts).Press("ctrl+g").Type("shop").Shows("Project shop").Press("enter")
	if follow(t, s).Shows("Hermes · default · shop"); s.Model().Next().Home.Project != recent {
		t.Errorf("the project is %q", s.Model().Next().Home.Project)
	}
	s = uitest.Start(t, opts).Press("ctrl+g").Type(typed + "x").Press("enter").Shows("there is no folder")
	follow(t, s.Press("ctrl+g").Type(typed).Press("enter")).Resize(60, 20).Shows("Hermes · default · my long")

	if err := os.RemoveAll(recent); err != nil {
		t.Fatal(err)
	}
	uitest.Start(t, opts).Press("ctrl+g").Hides("Project shop")
}

func TestAllAgentsReadsAndResumesEachRowInItsOwnHome(t *testing.T) {
	home := twoProfiles(t, "")
	s := follow(t, uitest.Start(t, ui.Options{Home: home}).Press("ctrl+g").Type("all").Press("enter"))
	s.Shows("All agents", "About the garden", "Hermes · default", "About the invoice", "Hermes · work")
	s.Press("down", "enter").Shows("Plan my invoice").Press("esc", "d").Hides("Delete")
	s.Press("/").Type("plan").Shows("2 sessions").Type(" invoi").Shows("1 session").Hides("garden").Press("esc")
	follow(t, s.Press("O")).Shows("Hermes · work", "Plan my invoice").Hides("All agents")

	picker := new(ui.Picker)
	uitest.Start(t, ui.Options{Home: home, All: true, Picker: picker, Start: views.Goto{Tab: views.Sessions}}).Press("down", "enter")
	if picker.SessionID != "same" || picker.Home.Dir != home.Path("profiles", "work") {
		t.Errorf("picked %+v", picker)
	}
}

func TestSearchingEverythingCoversAllAgents(t *testing.T) {
	home := twoProfiles(t, "")
	storetest.Write(t, home.Path("profiles", "work", "memories", "MEMORY.md"), "The plan is in the red folder")
	find := func(text string) *uitest.Screen {
		return uitest.Start(t, ui.Options{Home: home, All: true}).Press("ctrl+k").Type(text)
	}
	find("plan").Shows("All agents", "3 results", "Hermes · work · memory", "Hermes · default · sessions")
	find("zebra").Shows("Nothing found in any home")
	find("garden").Press("enter").Shows("Plan my garden").Hides("1 result")
	follow(t, find("invoice").Press("enter")).Shows("All agents", "Plan my invoice")
	follow(t, find("red folder").Press("enter")).Shows("Hermes · work", "MEMORY.md", "red folder")
	uitest.Start(t, ui.Options{Home: home}).Press("ctrl+k").Type("plan").Shows("1 result")
}

func TestADamagedHomeLeavesTheOthersListed(t *testing.T) {
	home := twoProfiles(t, "")
	storetest.Write(t, home.Path("state.db"), "not a database, though long enough to be taken for one")
	uitest.Start(t, ui.Options{Home: home, All: true}).Press("3").Shows("Hermes · default is left out", "About the invoice")
}

func TestFramesOfBothSamples(t *testing.T) {
	skipIfShort(t)
	user, discard, err := files.MkdirTemp(t.TempDir(), files.SampleUser)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(discard)
	now := time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	home := storetest.Recognized(store.Home{Dir: filepath.Join(user, ".hermes"), Sealed: true})
	if err := errors.Join(demo.Build(t.Context(), home, now), demo.BuildClaude(user, now)); err != nil {
		t.Fatal(err)
	}
	match := func(name string, s *uitest.Screen) {
		frame := searchTime.ReplaceAllString(s.Text(), " $1 … ms")
		goldentest.Match(t, filepath.Join("testdata", "frames", name+".txt"), strings.TrimRight(frame, " ")+"\n")
	}
	s := uitest.Start(t, ui.Options{Home: home, Demo: true, Now: func() time.Time { return now }})
	s = follow(t, s.Press("3", "ctrl+g").Type("claude").Press("enter")).Resize(80, 24).Press("ctrl+g")
	match("switch", s)
	match("sessions-all", follow(t, s.Type("all").Press("enter")).Resize(80, 24).Press("/").Type("restic"))
}

func TestAHintsCommandReachesTheOpenHome(t *testing.T) {
	home := storetest.Home(t, nil)
	home.Sealed = false
	failure := views.Failure{Err: store.Errorf(store.Damaged, "it broke").Hintf("run `cairn doctor`")}
	uitest.Start(t, ui.Options{Home: home}).Send(failure).Shows("cairn --home ")
}
