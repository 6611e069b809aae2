package sessions_test

import (
	"strings"
	"testing"

	"cairn/store/sessions"
	"cairn/store/storetest"
)

func TestRowsNameTheirProjectAndFilterByIt(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(sessions.StartOptions{Title: "old cart", Cwd: "/code/shop-old"}, user("fix the queue"))
	a.talk(sessions.StartOptions{Title: "styles", Cwd: "/code/shop/web"}, user("a colour"))
	a.talk(sessions.StartOptions{Title: "receipts", Cwd: "/code/shop"}, user("the queue is slow"))
	a.talk(sessions.StartOptions{Title: "taxes", Cwd: "/my papers"}, user("a queue at the office"))
	s := a.open().Resize(80, 24).Shows("shop · the queue is slow", "my papers · a queue")

	s.Press("ctrl+f", "enter").Shows(`project:"/my papers"`, "taxes").Hides("receipts")
	s.Press("esc", "/").Type("project:SH").Shows("receipts", "styles", "old cart").Hides("taxes")
	s.Type("op ").Shows("receipts", "styles").Hides("old cart")
	s.Type("queue").Shows("receipts", "shop · You: ").Hides("styles", "old cart", "taxes")
	s.Press("ctrl+u").Type("project:nowhere").Shows("Filter on: project nowhere")
}

func TestUntitledRowShowsTheLastThingSaid(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(sessions.StartOptions{ID: "s"}, user("Which port?"), reply("Port 5433."), call("terminal", "{}"), result("terminal", "ok"))
	a.open().Shows("> Which port?", "last: Port 5433.").Hides("untitled")
}

func TestSnippetOfAToolIsNotJSON(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(titled("run"), user("go"), result("terminal", `{"output": "a quokka", "code": 0}`))
	a.open().Press("/").Type("quokka").Shows("Tool: output: a quokka, code: 0")
}

func TestClickSelectsARowWhileReadingOrTyping(t *testing.T) {
	t.Parallel()
	s := everyday(t).open().Press("enter").Click("home lab").Shows("> home lab", "Noted.")
	s.Press("/").Click("compose networking").Shows("> compose networking")
}

func TestRowSaysThatItIsOpenNow(t *testing.T) {
	t.Parallel()
	a := everyday(t)
	s := a.open().Hides("open now")
	a.exec("CREATE TABLE compression_locks AS SELECT 'home_lab' AS session_id, 1e11 AS expires_at")
	s.Send(changed).Shows("open now").Press("/").Type("cupboard").Shows("open now").Press("ctrl+u").Type("borrow").Hides("open now")
}

func TestMarkedConversationsAreExportedAndDeletedTogether(t *testing.T) {
	t.Chdir(t.TempDir())
	s := everyday(t).open().Press(" ").Shows("✓ rust lifetimes", "1 marked", "> home lab")
	s.Press("/").Type("postgres").Press("esc", " ").Shows("2 marked")

	s.Press("X", "enter", "enter").Shows("Exported")
	text := storetest.Read(t, "2-conversations.md")
	if !strings.Contains(text, "borrow") || !strings.Contains(text, "Postgres") || strings.Contains(text, "cupboard") {
		t.Errorf("the file holds %q", text)
	}

	s.Press("d").Shows("Delete 2 conversations?", "− rust lifetimes", "− compose networking").Press("y").Hides("marked")
	s.Press("esc").Shows("home lab").Hides("rust lifetimes", "compose networking")
	s.Press("u").Shows("rust lifetimes", "compose networking").Press(" ").Shows("1 marked").Press("esc").Hides("marked")
}

func TestExportIsNamedByTheTitle(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	a.talk(sessions.StartOptions{ID: "s", Title: "../Job queue: Postgres or $(Redis)? Café"}, user("Which?"))
	a.open().Press("X", "enter").Shows("› job-queue-postgres-or-redis-café.md")
}
