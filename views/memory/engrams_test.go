package memory_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

const (
	engramsFile = "plur/engrams.yaml"
	someEngrams = `engrams:
  - {id: ENG-1, status: active, type: behavioral, scope: "project:shop", statement: Install with yarn., tags: [packages],
     activation: {retrieval_strength: 0.7, storage_strength: 1, frequency: 0, last_accessed: "2020-01-01"}}
  - {id: ENG-2, status: retired, type: behavioral, scope: global, statement: "Sell the \e[31mcar."}
  - {id: ENG-3, status: bogus}
`
)

func openEngrams(t *testing.T) session {
	t.Helper()
	s := openHome(t, storetest.Home(t, map[string]string{notes: "Uses vim", engramsFile: someEngrams}))
	s.Press("[").Shows("[Engrams]")
	return s
}

func TestEngramsAppearOnceThereIsAStore(t *testing.T) {
	s := open(t, "Uses vim")
	s.Hides("Engrams").Press("[").Shows("[SOUL.md]")
	storetest.Write(t, s.home.Path(engramsFile), someEngrams)
	s.Send(views.Changed{Tab: views.Memory}).Press("]").Shows("[Engrams]", "> Install with yarn.")

	storetest.Write(
		t,
		s.home.Path(engramsFile),
		someEngrams+"  - {id: ENG-4, status: active, type: behavioral, scope: global, statement: From another agent.}\n",
	)
	s.Send(views.Changed{Tab: views.Memory}).Shows("From another agent.", "> Install with yarn.")
}

func TestBrowsingEngramsChangesNoByte(t *testing.T) {
	for _, size := range uitest.Sizes {
		s := openEngrams(t)
		before := storetest.Digest(t, s.home.Path("plur"))
		s.Resize(size[0], size[1]).Shows("[Engrams]", "2 engrams", "5%", "project:shop", "retired", "1 invalid record")
		s.Press("!").Shows("ENG-3").Press("esc", "/").Type("PACKAGES").Press("enter").Shows("1 of 2").Hides("Sell")
		s.Press("enter", "G").Shows("▲", "last used").Press("esc", "esc").Shows("Sell")
		s.Press("t").Shows("0 episodes").Press("esc", "4").Shows("Engrams").Press("1", "d", "esc")
		if !maps.Equal(before, storetest.Digest(t, s.home.Path("plur"))) {
			t.Errorf("the store changed at %v", size)
		}
	}
}

func TestAnEngramIsCorrectedStrengthenedAndForgotten(t *testing.T) {
	s := openEngrams(t)
	s.Press("e").Type(" Or pnpm.").Press("ctrl+s").Shows("> Install with yarn. Or pnpm.", "superseded", "70%")
	s.Press("+").Shows("75%").Press("-").Shows("65%").Press("d").Shows("Forget ENG-").Press("y").Hides("superseded")
	s.Press("a").Type("Answer briefly.").Press("ctrl+t").Type("style").Press("enter", "ctrl+s").Shows("> Answer briefly.", "style")
	s.fileHolds(engramsFile, "bogus")
	s.fileHolds(engramsFile, "Or pnpm.")
}

func TestAForgottenEngramComesBackWithUndo(t *testing.T) {
	s := openEngrams(t)
	s.Press("d", "y").Shows("Retired ENG-1").Press("u").Shows("Undid: Retired ENG-1", "> Install with yarn.")
	s.fileHolds(engramsFile, "id: ENG-1, status: active")
	s.Press("ctrl+r").Shows("Redid: Retired ENG-1")
}

func TestACorrectionCanDropEveryTag(t *testing.T) {
	s := openEngrams(t)
	s.Press("a").Type("Answer briefly.").Press("ctrl+t").Type("brevity").Press("enter", "ctrl+s").Shows("> Answer briefly.", "brevity")
	s.Press("e", "ctrl+t", "ctrl+u", "enter", "ctrl+s").Shows("which replaces").Hides("brevity")
}

func TestAnEngramsDraftOutlivesARefusal(t *testing.T) {
	s := openEngrams(t)
	s.Press("a").Type("Answer briefly.")
	storetest.Write(t, s.home.Path(engramsFile), "engrams: [")
	s.Send(views.Changed{Tab: views.Memory}).Press("ctrl+s").Shows("New engram · unsaved", "Answer briefly.")
	s.Press("esc").Shows("Discard the draft?").Press("esc")
	storetest.Write(t, s.home.Path(engramsFile), someEngrams)
	s.Press("ctrl+s").Shows("> Answer briefly.")
}

func TestSearchContextAndEpisodesLeadToTheirSources(t *testing.T) {
	s := openEngrams(t)
	s.Press("]", "ctrl+k").Type("yarn").Press("enter").Shows("[Engrams]", "> Install with yarn.")
	storetest.Write(t, s.home.Path("config.yaml"), "plugins:\n  enabled: [plur]\n")
	s.Press("]", "4", "r").Click("Engrams").Press("enter").Shows("[Engrams]")

	db := sessions.New(s.home, sessions.DefaultPath(s.home))
	if _, err := db.Start(t.Context(), sessions.StartOptions{ID: "talk", Title: "Package managers", Time: time.Now()}); err != nil {
		t.Fatal(err)
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	storetest.Write(
		t,
		s.home.Path("plur/episodes.yaml"),
		`[{id: EP-1-abcd, summary: Chose yarn., timestamp: "2020-01-01T10:00:00Z", session_id: talk}]`,
	)
	s.Press("t").Shows("> Chose yarn.").Press("enter").Shows("Package managers").Press("esc").Shows("> Chose yarn.")
}

func BenchmarkFilteringTenThousandEngrams(b *testing.B) {
	var stored strings.Builder
	stored.WriteString("engrams:\n")
	for i := range 10_000 {
		fmt.Fprintf(
			&stored,
			"  - id: ENG-%d\n    status: active\n    type: behavioral\n    scope: global\n    statement: Deploy service %d on weekdays.\n",
			i,
			i,
		)
	}
	s := uitest.Start(b, ui.Options{Home: storetest.Home(b, map[string]string{engramsFile: stored.String()})})
	s.Press("[").Shows("10,000 engrams").Press("/")
	for b.Loop() {
		s.Press("7", "backspace")
	}
}

func TestAnEngramDraftGoesToTheEditorAndBack(t *testing.T) {
	s := openEngrams(t)
	useEditor(t, `echo "Install with pnpm." > "$1"`)
	s.Press("e", "ctrl+o").Shows("Install with pnpm.", "unsaved").Press("ctrl+s").Shows("> Install with pnpm.")
}
