package memory_test

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
)

// departures are the recorded calls that cairn answers differently on purpose: with a code, or with
// success and these entries.
var departures = func() map[string]any {
	const project, tests, deploys = "Project is a Go service in ~/code/ledger", "Tests run with make test", "Deploys go out on Tuesdays"
	return map[string]any{
		"add-content-with-delimiter":         store.BadArguments,
		"add-content-ending-in-section-sign": store.BadArguments,
		"add-keeps-bom":                      joined(project, tests),
		"replace-into-duplicate":             joined(project, tests),
		"replace-shrinks-but-still-over":     joined(project, tests, "Deploy Tue"),
		"replace-new-text-spelling":          joined(project, tests, "Deploys are daily"),
		"remove-exact-entry-inside-another":  "Use tabs in Makefiles only",
		"remove-content-spelling":            joined(project, tests),
		"drift-blank-lines":                  project,
		"drift-trailing-space":               joined(project, "Tests run with just test"),
		"drift-trailing-delimiter":           project,
		"drift-entry-over-limit":             0, // the index of the recorded entry that stays
		"batch-drift-even-for-add":           joined(project, tests, deploys),
		"scan-refuses-zero-width":            "Use tabs",
	}
}()

func TestRecordedToolCalls(t *testing.T) {
	var recorded struct {
		Cases []struct {
			ID, File, Quirk string
			Limit           int
			Before, After   *string
			Entries         []string
			Call            json.RawMessage
			Code            store.Code `json:"error_kind"`
		}
	}
	storetest.FixtureJSON(t, "hermes-memory/operations.json", &recorded)
	for _, c := range recorded.Cases {
		t.Run(c.ID, func(t *testing.T) {
			home := storetest.OldHome(t, nil)
			s, path := subject{memory.New(home), t, home}.limit(c.Limit), home.Path("memories", c.File)
			if c.Before != nil {
				storetest.Write(t, path, *c.Before)
			}
			switch departure := departures[c.ID].(type) {
			case store.Code:
				c.Code, c.After = departure, c.Before
			case string:
				c.Code, c.After = "", &departure
			case int:
				c.Code, c.After = "", &c.Entries[departure]
			}
			if (departures[c.ID] != nil) != (c.Quirk != "") {
				t.Errorf("the recording and the departures disagree: %q", c.Quirk)
			}
			if file, err := s.Apply(t.Context(), memory.Notes, c.Call); c.Code == "" {
				s.ok(file, err)
			} else {
				s.fails(c.Code)(file, err)
			}
			if got, err := os.ReadFile(path); (err != nil) != (c.After == nil) || c.After != nil && string(got) != *c.After {
				t.Errorf("the file holds %q (%v)", got, err)
			}
		})
	}
}

func TestRecordedHandEditedFiles(t *testing.T) {
	var recorded struct {
		Files []struct {
			File   string
			Agree  bool
			Hermes struct {
				Loads   bool
				Blocked []int
			}
			Person struct{ Entries []string }
		}
	}
	storetest.FixtureJSON(t, "hermes-memory/hand-edited/expected.json", &recorded)
	for _, c := range recorded.Files {
		t.Run(c.File, func(t *testing.T) {
			s := holding(t).old()
			storetest.CopyFixture(t, "hermes-memory/hand-edited/"+c.File, s.Path(memory.Notes))
			file := s.read()
			for i, entry := range file.Entries {
				if want := !c.Hermes.Loads || slices.Contains(c.Hermes.Blocked, i); entry.HiddenByHermes != want {
					t.Errorf("entry %d: hidden is %v", i, entry.HiddenByHermes)
				}
			}
			if !c.Agree && len(file.Warnings)+len(c.Hermes.Blocked) == 0 || c.Agree && file.NeedsRepair {
				t.Errorf("the warnings are %q", file.Warnings)
			}
			got := file.Texts()
			if file.NeedsSplit {
				got = memory.Split(file.Unsplit())
			}
			if c.File == "windows-1252.md" { // its encoding is not guessed
				c.Person.Entries = []string{"Caf\ufffd orders close at 17:00", "Gr\ufffd\ufffden are in cm", "Deploys go out on Tuesdays"}
			}
			if !slices.Equal(got, c.Person.Entries) {
				t.Errorf("got %q, want %q", got, c.Person.Entries)
			}
		})
	}
}

// addAll adds count entries, named after their writer.
func addAll(s subject, writer string, count int) (err error) {
	for i := range count {
		_, failed := s.Add(s.t.Context(), memory.Notes, fmt.Sprintf("%s %d", writer, i))
		err = errors.Join(err, failed)
	}
	return err
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	s := holding(t)
	var writers sync.WaitGroup
	for _, writer := range []string{"a", "b", "c"} {
		writers.Go(func() {
			if err := addAll(s, writer, 10); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	if got := len(s.read().Entries); got != 30 {
		t.Errorf("%d of 30 entries are left", got)
	}
}

func TestCairnAndHermesAtOnceLoseNothing(t *testing.T) {
	s := holding(t).limit(100_000)
	// Hermes waits to see each of cairn's entries, so that neither can finish before the other starts.
	hermes := storetest.Hermes(t, s.home, `
import sys
from tools.memory_tool import MemoryStore
store = MemoryStore(memory_char_limit=100000)
print("ready", flush=True)
for i in range(150):
    while f"cairn {i}" not in open(sys.argv[1], encoding="utf-8").read():
        pass
    assert store.add("memory", f"hermes {i}")["success"]
`, s.Path(memory.Notes))
	out, err := hermes.StdoutPipe()
	if err = errors.Join(err, hermes.Start()); err != nil {
		t.Fatal(err)
	}
	bufio.NewScanner(out).Scan()
	if err := addAll(s, "cairn", 150); err != nil {
		t.Fatal(err)
	}
	if err := hermes.Wait(); err != nil {
		t.Fatal(err)
	}
	if got := len(s.read().Entries); got != 300 {
		t.Errorf("%d of 300 entries are left", got)
	}
}
