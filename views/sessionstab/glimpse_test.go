package sessionstab_test

import (
	"fmt"
	"strings"
	"testing"

	"cairn/store/sessions"
	"cairn/views"
)

func TestALongConversationShowsItsTextBeforeItIsCounted(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	messages := make([]sessions.Message, 300)
	for i := range messages {
		messages[i] = user(fmt.Sprintf("number %d.", i+1))
	}
	a.talk(titled("long"), messages...)
	a.talk(titled("other"), user("hello"))
	for key, want := range map[string][]string{"": {"number 150.", "150/300"}, "G": {"number 300.", "300/300"}, "g": {"number 1.", "1/300"}} {
		s := newStepper(a)
		s.send(views.Goto{Tab: views.Sessions, Ref: "long", Message: 150})
		s.step()
		if s.shows(t, "number 150."); strings.Contains(s.View.View(), "/300") {
			t.Error("the first drawing waited for the whole outline")
		}
		s.press(key)
		s.finish()
		s.shows(t, want...)
	}
}
