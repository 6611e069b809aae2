package sessions_test

import (
	"testing"

	"cairn/store/model/modeltest"
	"cairn/store/sessions"
)

func oneUntitled(t *testing.T) *agent {
	t.Helper()
	a := newAgent(t)
	a.talk(titled("taken"), user("something else"))
	a.talk(sessions.StartOptions{ID: "u"}, user("can you mend the build?"), reply("Mended."))
	return a
}

func TestTitleKeySuggestsATitleAndKeepsARefusedDraft(t *testing.T) {
	t.Parallel()
	s := oneUntitled(t).open()
	s.Press("t").Shows("Title (suggested)", "Mend the build").Press("ctrl+u").Type("taken").Press("enter")
	s.Shows("already has the title").Type(" too").Press("enter").Shows(`Titled "taken too"`).Hides("untitled")
}

func TestEveryUntitledConversationCanBeTitledAtOnce(t *testing.T) {
	t.Parallel()
	s := oneUntitled(t).open()
	s.Press("T").Shows("Title 1 conversation?").Press("y").Shows("Titled 1 conversation", "Mend the build")
	s.Press("T").Shows("Nothing to title")
}

func TestModelWritesTitlesAfterConsent(t *testing.T) {
	a := oneUntitled(t)
	server := modeltest.Start(t, modeltest.Says("Build repair"))
	server.Use(t, a.home)
	a.open().Press("T", "m").Shows("Send to " + server.Host).Press("y").Shows("Build repair")
}

func TestThePaletteNamesAndStartsConversations(t *testing.T) {
	t.Parallel()
	s := oneUntitled(t).open()
	s.Press(":").Type("/title the build").Press("enter").Shows(`Titled "the build"`)
	s.Press(":").Type("/new fresh start").Press("enter").Shows(`Started "fresh start"`)
	s.Press("t").Type("!").Press("enter").Shows(`Renamed "fresh start" to "fresh start!"`)
}
