package ui_test

import (
	"errors"
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

func addConversation(t *testing.T, home store.Home, title string) {
	t.Helper()
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	_, err := db.Start(t.Context(), sessions.StartOptions{ID: "a", Title: title})
	must(t, errors.Join(err, db.Append(t.Context(), "a", sessions.Message{Role: sessions.User, Text: "hello"})))
}

func TestSessionsAreListedOnlyOnceTheyAreAskedFor(t *testing.T) {
	home := storetest.Home(t, nil)
	addConversation(t, home, "there before")
	s := uitest.Start(t, ui.Options{Home: home})
	read := s.Hold(func() { s.Press("3") })
	s.Hides("there before")
	read()
	s.Shows("there before")

	s = uitest.Start(t, ui.Options{Home: home}).Press(":").Type("copy the session's id").Press("enter")
	if s.Clipboard != "a" {
		t.Errorf("the palette copied %q", s.Clipboard)
	}
}

func TestAHiddenTabReadsAChangeOnlyWhenItIsShown(t *testing.T) {
	home := storetest.Home(t, nil)
	s := uitest.Start(t, ui.Options{Home: home}).Press("3", "1")
	addConversation(t, home, "written meanwhile")
	s.Send(views.Changed{Tab: views.Sessions})

	read := s.Hold(func() { s.Press("3") })
	s.Hides("written meanwhile")
	read()
	s.Shows("written meanwhile")
}

func TestThePaletteOffersASkillThatCameWhileItsTabWasHidden(t *testing.T) {
	home := storetest.Home(t, nil)
	s := uitest.Start(t, ui.Options{Home: home})
	storetest.Write(t, home.Path("skills", "gifs", "SKILL.md"), "---\nname: gifs\ndescription: Finds pictures\n---\nSearch.\n")
	s.Send(views.Changed{Tab: views.Skills}).Press(":").Type("/gif").Shows("Finds pictures")
}
