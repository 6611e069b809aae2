package memory_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"cairn/store"
	"cairn/store/history"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/sessions/prune"
	"cairn/store/storetest"
	"cairn/views"
)

// addConversation stores a conversation in which the person says something and, after a long reply, the agent
// calls its memory tool.
func addConversation(t *testing.T, home store.Home, title, said string, calls ...string) {
	t.Helper()
	db, at := sessions.New(home, sessions.DefaultPath(home)), sessions.Time{Time: time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)}
	defer db.Close()
	messages := []sessions.Message{
		{Role: sessions.User, Text: said, Time: at},
		{Role: sessions.Assistant, Text: strings.Repeat("Well.\n\n", 40), Time: at},
	}
	for i, arguments := range calls {
		id := fmt.Sprint(title, i)
		messages = append(messages,
			sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: id, Name: "memory", Arguments: arguments}}, Time: at},
			sessions.Message{Role: sessions.Tool, ToolCallID: id, Text: `{"success": true}`, Time: at})
	}
	session, err := db.Start(t.Context(), sessions.StartOptions{Title: title, Time: at.Time})
	if err == nil {
		err = db.Append(t.Context(), session.ID, messages...)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func TestAWrongEntryIsTracedAndCorrected(t *testing.T) {
	home := storetest.Home(t, map[string]string{notes: "Port 5432"})
	addConversation(t, home, "Ports", "it is on 5433", `{"action":"add","content":"Port 5432"}`)
	s := openHome(t, home)
	s.Shows(" 9 ", "Added by the agent", "ago, in “Ports” · w opens it there")
	s.Press("w").Shows("You had just said: “it is on 5433”", "Port 5432", "esc back to memory")
	s.Press("esc", "e", "backspace").Type("3").Press("ctrl+s").Shows("Rewritten in cairn")
	s.Press("w").Shows("2 versions on record", "+ Port 5432").Press("enter").Shows("not in a conversation")
	s.Press("j", "enter").Shows("You had just said").Press("esc").Resize(60, 20).Shows("2 versions")
	s.Press("e", "backspace").Type("4").Press("ctrl+s")
	s.holds("Port 5434")
}

func TestAnEntryWithNoRecordOffersMentions(t *testing.T) {
	home := storetest.Home(t, map[string]string{notes: joined("Staging runs in Frankfurt", "Likes tea")})
	addConversation(t, home, "Regions", "move staging to Frankfurt")
	s := openHome(t, home)
	s.Shows("No record of who wrote this").Press("w").Shows("No record of its writing", "Mention", "Regions")
	s.Press("enter").Shows("Only a mention", "move staging").Press("esc", "esc", "j", "w").Shows("No conversation mentions it")
}

func TestACallStoredAfterItsWriteIsPickedUp(t *testing.T) {
	s := open(t, "Likes tea")
	s.agentWrites("Uses vim")
	s.Shows("No record")
	addConversation(t, s.home, "Editors", "I use vim", `{"action":"add","content":"Uses vim"}`)
	s.Send(views.Changed{Tab: views.Sessions}).Wait().Shows("Added by the agent", "Editors")
}

func TestAnOriginOutlivesItsConversation(t *testing.T) {
	home := storetest.Home(t, map[string]string{notes: "Uses vim"})
	addConversation(t, home, "Editors", "I use vim", `{"action":"add","content":"Uses vim"}`)
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	session, err := db.Resolve(t.Context(), "Editors")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := prune.PlanDelete(t.Context(), db, prune.DeleteOptions{ID: session.ID, Force: true})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := history.New(memory.New(home), db).Remove(t.Context(), plan, "", nil); err != nil {
		t.Fatal(err)
	}
	openHome(t, home).Shows("Editors", "has been deleted").Press("w").Shows("1 version on record", "I use vim", "has been deleted")
}
