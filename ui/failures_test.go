package ui_test

import (
	"database/sql"
	"os"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

func orFail(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// homeWithConversation returns a home with one entry and one conversation.
func homeWithConversation(t *testing.T, title string) store.Home {
	t.Helper()
	home := storetest.Home(t, map[string]string{"memories/MEMORY.md": "Uses vim"})
	home.Expected = true
	db := sessions.New(home, sessions.DefaultPath(home))
	_, err := db.Start(t.Context(), sessions.StartOptions{ID: "s1", Title: title})
	orFail(t, err)
	orFail(t, db.Append(t.Context(), "s1", sessions.Message{Role: sessions.User, Text: "All about " + title}))
	orFail(t, db.Close())
	return home
}

// reload presses r, and lets the Sessions tab end its reload delay.
func reload(s *uitest.Screen) *uitest.Screen { return s.Wait().Wait().Press("r") }

func TestALongNoticeLeavesTheKeysInSight(t *testing.T) {
	for _, size := range append(uitest.Sizes, [2]int{40, 10}) {
		start(t, ui.Options{}).Resize(size[0], size[1]).Send(views.Notice{Text: strings.Repeat("long ", 24) + "end"}).Shows("end", "? help")
	}
}

func TestAStoreCorruptedWhileOpenIsReportedAndThenRecovers(t *testing.T) {
	for name, put := range map[string]func(t *testing.T, path, content string){
		"copied over": func(t *testing.T, path, content string) { t.Helper(); storetest.Write(t, path, content) },
		"replaced": func(t *testing.T, path, content string) {
			t.Helper()
			storetest.Write(t, path+".new", content)
			orFail(t, os.Rename(path+".new", path))
		},
	} {
		t.Run(name, func(t *testing.T) {
			home, backup := homeWithConversation(t, "bees"), storetest.Read(t, homeWithConversation(t, "wasps").Path("state.db"))
			s := uitest.Start(t, ui.Options{Home: home})
			reload(s.Press("3").Shows("bees")).Shows("Reloaded")
			put(t, home.Path("state.db"), strings.Repeat("not a database\n", 999))
			reload(s).Shows("✗", "state.db").Hides("Reloaded")
			reload(s.Press("1")).Shows("Uses vim", "state.db").Hides("Reloaded")
			put(t, home.Path("state.db"), backup)
			reload(s.Press("3")).Shows("wasps", "Reloaded").Hides("✗")
		})
	}
}

func TestReloadReportsAFileThatCannotBeRead(t *testing.T) {
	home := homeWithConversation(t, "bees")
	s := uitest.Start(t, ui.Options{Home: home}).Press("3")
	orFail(t, os.Mkdir(home.Path("memories", "USER.md"), 0o700))
	reload(s).Shows("USER.md").Hides("Reloaded")
}

func TestADraftSurvivesAMissingHome(t *testing.T) {
	for file, keys := range map[string][]string{"memories/MEMORY.md": {"e"}, "SOUL.md": {"]", "]", "e"}} {
		t.Run(file, func(t *testing.T) {
			home := homeWithConversation(t, "bees")
			s := uitest.Start(t, ui.Options{Home: home}).Press(keys...).Type(" and ed")
			orFail(t, os.Rename(home.Dir, home.Dir+".away"))
			s.Send(views.Changed{Tab: views.Memory}).Press("ctrl+s").Shows("has gone", "and ed")
			if home.Exists() {
				t.Fatal("a new home was begun in the place of the old")
			}
			orFail(t, os.Rename(home.Dir+".away", home.Dir))
			s.Send(views.Changed{Tab: views.Memory}).Press("ctrl+s")
			if got := storetest.Read(t, home.Path(file)); !strings.Contains(got, "and ed") || strings.Count(got, "Uses vim") > 1 {
				t.Errorf("the file holds %q\n%s", got, s.Text())
			}
		})
	}
}

func TestAMissingHomeIsReportedOnEveryTabUntilItIsBack(t *testing.T) {
	home := homeWithConversation(t, "bees")
	s := uitest.Start(t, ui.Options{Home: home})
	orFail(t, os.Rename(home.Dir, home.Dir+".away"))
	reload(s).Hides("Reloaded")
	for _, tab := range []string{"1", "2", "4", "3"} {
		s.Press(tab).Shows("put it back")
	}
	orFail(t, os.Rename(home.Dir+".away", home.Dir))
	reload(s).Wait().Shows("bees").Hides("put it back")
}

func TestASkillThatCouldNotBeSavedIsTriedAgain(t *testing.T) {
	home := homeWithConversation(t, "bees")
	t.Setenv("VISUAL", `printf -- '---\nname: tea\ndescription: Makes tea.\n---\nBoil.\n' >"$1"; mv '`+home.Dir+`' '`+home.Dir+`.away'; true`)
	s := uitest.Start(t, ui.Options{Home: home}).Press("2", "a").Type("tea").Press("enter").Shows("Not saved", "try again")
	orFail(t, os.Rename(home.Dir+".away", home.Dir))
	if s.Press("r"); !strings.Contains(storetest.Read(t, home.Path("skills", "tea", "SKILL.md")), "Boil.") {
		t.Error(s.Text())
	}
}

func TestColumnsAddedWhileOpenAreUsed(t *testing.T) {
	home := homeWithConversation(t, "bees")
	s := uitest.Start(t, ui.Options{Home: home}).Press("3").Shows("bees")
	agent, err := sql.Open("sqlite", home.Path("state.db"))
	orFail(t, err)
	defer agent.Close()
	_, err = agent.ExecContext(t.Context(), `
		CREATE TABLE system_prompts (hash TEXT PRIMARY KEY, prompt TEXT NOT NULL);
		ALTER TABLE sessions ADD COLUMN system_prompt_hash TEXT;
		ALTER TABLE sessions ADD COLUMN hidden INTEGER NOT NULL DEFAULT 0;
		UPDATE schema_version SET version = 33;
		INSERT INTO sessions (id, source, title, started_at, hidden) VALUES ('s2', 'cli', 'wasps', 1, 0), ('s3', 'cli', 'hornets', 1, 1)`)
	orFail(t, err)
	reload(s).Shows("bees", "wasps", "Reloaded").Hides("hornets")
}

func TestHermesUpgradesTheSchemaUnderAnOpenInterface(t *testing.T) {
	const upgrade = `
from hermes_state import SessionDB
db = SessionDB()
db.create_session("upgraded", "cli")
db.append_message("upgraded", "user", "a xylocarp fell")
db.close()`
	for _, fixture := range []string{"schema-06", "schema-13"} {
		t.Run(fixture, func(t *testing.T) {
			home := storetest.Home(t, nil)
			storetest.CopyFixture(t, "hermes-sessions/"+fixture+"/state.db", home.Path("state.db"))
			s := uitest.Start(t, ui.Options{Home: home}).Press("3", "/").Type("auth").Shows("refactoring auth").Press("esc", "esc")
			orFail(t, storetest.Hermes(t, home, upgrade).Run())
			reload(s).Shows("Reloaded").Press("/", "ctrl+u").Type("xyloc").Shows("a xylocarp fell")
		})
	}
}
