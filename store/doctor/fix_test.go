package doctor

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/storetest"
)

func fix(t *testing.T, d Doctor) []string {
	t.Helper()
	repairs, err := d.Repairs(t.Context())
	if err == nil {
		repairs, err = d.Fix(t.Context(), repairs)
	}
	if err != nil {
		t.Fatal(err)
	}
	return repairs
}

func readMemory(t *testing.T, d Doctor) memory.File {
	t.Helper()
	file, err := memory.New(d.Home).Read(memory.Notes)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func needsModes(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("there are no modes")
	}
}

// ailing returns a home in need of every kind of repair.
func ailing(t *testing.T) Doctor {
	t.Helper()
	needsModes(t)
	d := newDoctor(t, files{
		memoryFile:         "café\r\n\r\n§\r\ntwo\r\n",
		"memories/USER.md": "\ufeffone",
		"SOUL.md":          "\ufeffCalm\r\n",
		skillFile:          "\ufeff" + goodSkill,
		".env":             "A=b",
		configFile:         "\ufeff# \"900\"\r\nmemory: {é: \"900\", user_char_limit: \"900\", memory_char_limit: '3000'}  # é\r\n",
	})
	chmod(t, d.Home.Path(".env"), 0o664)
	chmod(t, d.Home.Path(memoryFile), 0o644)
	chmod(t, d.Home.Path("memories"), 0o755)
	chmod(t, d.Home.Dir, 0o755|os.ModeSetgid)
	return withOldHermes(d)
}

func TestAFixRepairsAndItsUndoRestoresEveryByteAndMode(t *testing.T) {
	d := ailing(t)
	before := agentFiles(t, d.Home)
	if made := fix(t, d); len(made) != 9 {
		t.Errorf("made %d repairs: %q", len(made), made)
	}
	expect(t, d)
	for file, want := range (files{
		memoryFile: "café\n§\ntwo", "SOUL.md": "Calm\r\n", skillFile: goodSkill,
		configFile: "\ufeff# \"900\"\r\nmemory: {é: \"900\", user_char_limit: 900, memory_char_limit: 3000}  # é\r\n",
	}) {
		if got := storetest.Read(t, d.Home.Path(file)); got != want {
			t.Errorf("%s is %q, want %q", file, got, want)
		}
	}
	cured := snapshot(t, d.Home)
	if again := fix(t, d); len(again) > 0 || !cmp.Equal(cured, snapshot(t, d.Home)) {
		t.Errorf("a second fix changed the home: %q", again)
	}
	if _, err := d.Undo(t.Context()); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(before, agentFiles(t, d.Home)); diff != "" {
		t.Errorf("after the undo:\n%s", diff)
	}
	if _, err := d.Undo(t.Context()); !store.Is(err, store.NotFound) {
		t.Errorf("a second undo gave %v", err)
	}
}

func TestAnUndoKeepsWhatHasChangedSince(t *testing.T) {
	d := ailing(t)
	fix(t, d)
	storetest.Write(t, d.Home.Path(configFile), "model: new\n")
	storetest.Write(t, d.Home.Path("memories/USER.md"), "one\n§\nby the agent")
	chmod(t, d.Home.Path(".env"), 0o400)
	if _, err := memory.New(d.Home).Add(t.Context(), memory.Notes, "three"); err != nil {
		t.Fatal(err)
	}
	before := snapshot(t, d.Home)
	outcomes, err := d.Undo(t.Context())
	if err != nil || !slices.Contains(outcomes, "Restored SOUL.md") ||
		!slices.Contains(outcomes, "Left config.yaml, which has changed since") {
		t.Errorf("got %q, %v", outcomes, err)
	}
	after := snapshot(t, d.Home)
	for _, file := range []string{configFile, "memories/USER.md", ".env"} {
		if after[file] != before[file] {
			t.Errorf("%s went from %q to %q", file, before[file], after[file])
		}
	}
	if got := readMemory(t, d).Texts(); len(got) != 3 {
		t.Errorf("memory holds %q", got)
	}
}

func TestOnlyTheAgreedRepairsAreMade(t *testing.T) {
	d := ailing(t)
	want := agentFiles(t, d.Home)
	if _, err := d.Fix(t.Context(), []string{"Change the mode of .env from 0664 to 0600"}); err != nil {
		t.Fatal(err)
	}
	want[".env"] = "-rw-------A=b"
	if diff := cmp.Diff(want, agentFiles(t, d.Home)); diff != "" {
		t.Error(diff)
	}
}

func TestWhatCannotBeRepairedSafelyIsNotOffered(t *testing.T) {
	needsModes(t)
	d := newDoctor(
		t,
		files{memoryFile: "\xff\xfea\x00\x00\xd8", configFile: "memory:\n  user_char_limit: &n \"900\"\n  memory_char_limit: \"0900\"\n"},
	)
	outside := filepath.Join(t.TempDir(), "env")
	storetest.Write(t, outside, "A=b")
	chmod(t, outside, 0o644)
	if err := os.Symlink(outside, d.Home.Path(".env")); err != nil {
		t.Fatal(err)
	}
	expect(t, d, "fail memory.format", "fail config.agent", "fail config.agent", "warn home.modes: .env")
	if made := fix(t, d); len(made) > 0 {
		t.Errorf("made %q", made)
	}
}

func TestAPrivateHomeProtectsItsFiles(t *testing.T) {
	needsModes(t)
	d := newDoctor(t, files{memoryFile: "one", "state.db": ""})
	chmod(t, d.Home.Path("state.db"), 0o644)
	chmod(t, d.Home.Path(memoryFile), 0o644)
	expect(t, d)
	chmod(t, d.Home.Dir, 0o755)
	chmod(t, d.Home.Path("memories"), 0o700)
	expect(t, d, "warn home.modes: The home")
	if fix(t, d); modeOf(d.Home, "state.db") != 0o644 {
		t.Error("the fix touched state.db")
	}
}
