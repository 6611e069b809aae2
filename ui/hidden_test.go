package ui_test

import (
	"errors"
	"testing"

	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

func TestAHiddenTabReadsAChangeOnlyWhenItIsShown(t *testing.T) {
	home := storetest.Home(t, nil)
	s := uitest.Start(t, ui.Options{Home: home})
	db := sessions.New(home)
	defer db.Close()
	_, err := db.Start(t.Context(), sessions.Opening{ID: "a", Title: "written meanwhile"})
	must(t, errors.Join(err, db.Append(t.Context(), "a", sessions.Message{Role: sessions.User, Text: "hello"})))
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
