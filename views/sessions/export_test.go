package sessions_test

import (
	"strings"
	"testing"

	"cairn/store/storetest"
)

func TestExportAsksBeforeReplacingAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	a := newAgent(t)
	a.talk(titled("first words"), user("hello there"))
	s := a.open()
	export := func() { s.Press("X").Shows("Markdown", "JSONL").Press("enter", "ctrl+u").Type("out.md").Press("enter") }
	export()
	s.Shows("Exported 1 message")
	storetest.Write(t, "out.md", "mine")
	export()
	s.Shows("Replace the file?").Press("y")
	if text := storetest.Read(t, "out.md"); !strings.Contains(text, "hello there") {
		t.Errorf("the file holds %q", text)
	}
}

func TestExportAndImportKeepEveryConversation(t *testing.T) {
	t.Chdir(t.TempDir())
	everyday(t).open().Press(":").Type("export every").Press("enter", "down", "down", "enter", "ctrl+u").
		Type("all.jsonl").Press("enter").Shows("Exported")

	s := newAgent(t).open()
	load := func() { s.Press(":").Type("import conversations").Press("enter").Type("all.jsonl").Press("enter") }
	load()
	s.Shows("Imported").Hides("already here").Send(changed).Shows("rust lifetimes", "home lab")
	load()
	s.Shows("Imported 0 sessions", "already here")
}

func TestImportNamesABadLineAndKeepsTheRest(t *testing.T) {
	t.Chdir(t.TempDir())
	everyday(t).open().Press("X", "down", "down", "enter", "ctrl+u").Type("one.jsonl").Press("enter")
	storetest.Write(t, "one.jsonl", storetest.Read(t, "one.jsonl")+"nonsense\n")

	s := newAgent(t).open().Press(":").Type("import conversations").Press("enter").Type("one.jsonl").Press("enter")
	s.Shows("Imported 1 session", "line 2", "esc close").Hides("cancel")
	s.Press("enter").Send(changed).Shows("rust lifetimes").Hides("line 2")
}
