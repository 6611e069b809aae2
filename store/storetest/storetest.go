// Package storetest makes temporary homes for tests, and reaches the optional outside material:
// recorded fixtures through CAIRN_FIXTURES, and Hermes's own code through HERMES_SRC.
package storetest

import (
	"cmp"
	"crypto/sha256"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"cairn/store"
	"cairn/store/agent/hermes"
	"cairn/store/agent/sero"
)

// Home returns a temporary home holding files, which maps slash-separated paths to their content.
func Home(tb testing.TB, files map[string]string) store.Home {
	tb.Helper()
	home := store.Home{Dir: tb.TempDir(), Sealed: true}
	for name, content := range files {
		Write(tb, home.Path(name), content)
	}
	return Recognized(home)
}

// OldHome is [Home] with a state.db that marks it as a home of Hermes 0.18.2.
func OldHome(tb testing.TB, files map[string]string) store.Home {
	tb.Helper()
	return MarkOld(tb, Home(tb, files))
}

// MarkOld gives home the two tables of state.db by which Hermes 0.18.2 is recognised, and returns it.
func MarkOld(tb testing.TB, home store.Home) store.Home {
	tb.Helper()
	db, err := sql.Open("sqlite", home.Path("state.db"))
	must(tb, err)
	_, err = db.ExecContext(tb.Context(), `PRAGMA synchronous = OFF;
		CREATE TABLE IF NOT EXISTS schema_version AS SELECT 21 AS version;
		CREATE TABLE IF NOT EXISTS compression_locks (session_id TEXT PRIMARY KEY, holder TEXT, acquired_at REAL, expires_at REAL)`)
	must(tb, errors.Join(err, db.Close()))
	return home
}

// Recognized returns home with its agent set: Sero if it holds Sero's files, and otherwise Hermes.
func Recognized(home store.Home) store.Home {
	if home.Agent = (hermes.Agent{}); (sero.Agent{}).Recognize(home.Dir) == nil {
		home.Agent = sero.Agent{}
	}
	return home
}

// Write writes a file, and the folders above it.
func Write(tb testing.TB, path, content string) {
	tb.Helper()
	must(tb, os.MkdirAll(filepath.Dir(path), 0o700))
	must(tb, os.WriteFile(path, []byte(content), 0o600))
}

// Read returns the content of a file.
func Read(tb testing.TB, path string) string {
	tb.Helper()
	data, err := os.ReadFile(path)
	must(tb, err)
	return string(data)
}

// Digest maps each file under dir to a hash of its content, for showing that nothing changed.
// It opens the files, so no database among them may be open in this process.
func Digest(tb testing.TB, dir string) map[string]string {
	tb.Helper()
	sums := map[string]string{}
	must(tb, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			sum := sha256.Sum256([]byte(Read(tb, filepath.Join(dir, name))))
			sums[name] = hex.EncodeToString(sum[:])
		}
		return err
	}))
	return sums
}

// Fixture returns the path of a recorded fixture, for reading only. It skips the test when
// CAIRN_FIXTURES is unset.
func Fixture(tb testing.TB, name string) string {
	tb.Helper()
	return filepath.Join(required(tb, "CAIRN_FIXTURES"), name)
}

// FixtureJSON decodes a recorded fixture into v.
func FixtureJSON(tb testing.TB, name string, v any) {
	tb.Helper()
	must(tb, json.Unmarshal([]byte(Read(tb, Fixture(tb, name))), v))
}

// CopyFixture copies a recorded file or folder to dest, where it may be written.
func CopyFixture(tb testing.TB, name, dest string) {
	tb.Helper()
	source := Fixture(tb, name)
	info, err := os.Stat(source)
	must(tb, err)
	if info.IsDir() {
		must(tb, os.CopyFS(dest, os.DirFS(source)))
	} else {
		Write(tb, dest, Read(tb, source))
	}
}

// Python is found at the start, since a test may empty PATH to hide the hermes command from cairn.
var (
	startPath = os.Getenv("PATH")
	python, _ = exec.LookPath(cmp.Or(os.Getenv("HERMES_PYTHON"), "python3")) // if there is none, the command fails
)

// Hermes returns a command that runs a Python script on home, with Hermes's modules importable.
// It skips the test when HERMES_SRC is unset. HERMES_PYTHON names an interpreter other than python3.
func Hermes(tb testing.TB, home store.Home, script string, args ...string) *exec.Cmd {
	tb.Helper()
	source := required(tb, "HERMES_SRC")
	cmd := exec.CommandContext(tb.Context(), python, append([]string{"-c", script}, args...)...)
	cmd.Env = append(os.Environ(), "PATH="+startPath, "HERMES_HOME="+home.Dir, "PYTHONPATH="+source, "PYTHONDONTWRITEBYTECODE=1")
	cmd.Stderr = tb.Output()
	return cmd
}

func required(tb testing.TB, variable string) string {
	tb.Helper()
	value := os.Getenv(variable)
	if value == "" {
		tb.Skipf("%s is not set", variable)
	}
	return value
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}
