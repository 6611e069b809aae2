package sessions_test

import (
	"fmt"
	"slices"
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

func TestAListStopsGrowingAndSaysHowToGoFurther(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(titled("latest"), user("hello"))
	a.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 5200)
		INSERT INTO sessions (id, source, started_at) SELECT 's' || i, 'cli', 1e9 + i FROM n`)
	a.open().Press(slices.Repeat([]string{"G"}, 9)...).Shows("5,120 of 5,120+", "until:DATE").
		Resize(60, 20).Shows("The list stops at 5,120", "until:DATE", "\n> ")
}
