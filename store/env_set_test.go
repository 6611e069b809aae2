package store_test

import (
	"os"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/storetest"
)

func TestASecretChangesOneLineAndReadsBack(t *testing.T) {
	for _, c := range []struct{ before, value, after string }{
		{"A=1", "v", "A=1\nKEY=v\n"},
		{"# KEY=x\r\nexport KEY=\r\nB=2\r\n", "v", "# KEY=x\r\nexport KEY=v\r\nB=2\r\n"},
		{"\ufeffKEY='a\nb' # old\nB=2\n", `a #"\n`, "\ufeffKEY=\"a #\\\"\\\\n\"\nB=2\n"},
		{"KEY=1\nKEY=2\n", `a\b$c`, "KEY=1\nKEY=a\\b$c\n"},
	} {
		home := storetest.Home(t, map[string]string{"kept": c.before})
		if err := os.Chmod(home.Path("kept"), 0o644); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink("kept", home.Path(".env")); err != nil {
			t.Skip(err)
		}
		if err := home.SetEnv(t.Context(), "KEY", c.value); err != nil {
			t.Fatal(err)
		}
		if got, _ := os.ReadFile(home.Path("kept")); string(got) != c.after || home.Env().Get("KEY") != c.value {
			t.Errorf("%q became %q", c.before, got)
		}
		if info, err := os.Stat(home.Path(".env")); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("the file is not private: %v, %v", info, err)
		}
	}
}

func TestARefusedSecretIsNeitherStoredNorRepeated(t *testing.T) {
	home := storetest.Home(t, nil)
	for name, value := range map[string]string{
		"PATH": "hush", "ld_preload": "hush", "HERMES_HOME": "hush", "A=B": "hush", "LINES_KEY": "hush\nPATH=x", "REF_KEY": "hush${HOME}",
	} {
		if err := home.SetEnv(t.Context(), name, value); err == nil || strings.Contains(err.Error(), "hush") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	home.ReadOnly = true
	if err := home.SetEnv(t.Context(), "KEY", "hush"); !store.Is(err, store.ReadOnly) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(home.Path(".env")); err == nil {
		t.Error(".env was written")
	}
}
