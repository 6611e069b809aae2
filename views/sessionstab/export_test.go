package sessionstab_test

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
	export := func() { s.Press("x").Shows("Markdown", "JSONL").Press("enter", "ctrl+u").Type("out.md").Press("enter") }
	export()
	s.Shows("Exported 1 message")
	storetest.Write(t, "out.md", "mine")
	export()
	s.Shows("Replace the file?").Press("y")
	if text := storetest.Read(t, "out.md"); !strings.Contains(text, "hello there") {
		t.Errorf("the file holds %q", text)
	}
}
