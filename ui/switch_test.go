package ui_test

import (
	"testing"

	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
)

func TestALoneProfileSaysHowToGetAnother(t *testing.T) {
	start(t, ui.Options{}).Press("ctrl+g").Shows("only profile", "cairn profile import")
}

func TestOnlyAnotherProfileEndsTheProgram(t *testing.T) {
	home := storetest.Home(t, map[string]string{"profiles/work/SOUL.md": ""})
	for _, size := range uitest.Sizes {
		s := uitest.Start(t, ui.Options{Home: home}).Resize(size[0], size[1])
		if s.Press("ctrl+g").Shows("default · Hermes", "open now", "work · Hermes").Press("enter"); s.Quit {
			t.Error("choosing the open profile ended the program")
		}
		if s.Press("ctrl+g", "down", "enter"); !s.Quit {
			t.Errorf("choosing another did nothing:\n%s", s.Text())
		}
	}
}
