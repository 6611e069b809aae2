// Package external opens text in the user's editor.
package external

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/charmbracelet/x/editor"

	"cairn/store"
)

// Copy is text in a private temporary file. The agent's own files are never opened in an editor,
// which would write them without the lock and leave swap files beside them.
type Copy struct {
	Path string

	text    string
	created time.Time
}

// DirPrefix begins the name of a copy's folder, in the temporary folder.
const DirPrefix = "cairn-edit-"

// launchTime is how long an editor may take to hand a file to a window of its own and return.
const launchTime = 2 * time.Second

// NewCopy writes text to a file called name, in a new folder that only this user can enter.
func NewCopy(name, text string) (Copy, error) {
	dir, err := os.MkdirTemp("", DirPrefix)
	if err != nil {
		return Copy{}, err
	}
	c := Copy{Path: filepath.Join(dir, filepath.Base(name)), text: text, created: time.Now()}
	if err := os.WriteFile(c.Path, []byte(text), 0o600); err != nil {
		c.Remove()
		return Copy{}, err
	}
	return c, nil
}

// Editor returns the command that opens the copy in $VISUAL, else $EDITOR, else the system's editor.
func (c Copy) Editor() (*exec.Cmd, error) {
	setting := strings.TrimSpace(cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR")))
	if setting == "" {
		return editor.Command("cairn", c.Path)
	}
	if program, err := exec.LookPath(setting); err == nil {
		return exec.Command(program, c.Path), nil //nolint:noctx // the user ends their editor
	}
	// As in git, the setting is a shell command. The path stays an argument, and is never parsed.
	if shell, err := exec.LookPath("sh"); err == nil {
		return exec.Command(shell, "-c", setting+` "$@"`, "sh", c.Path), nil //nolint:noctx // as above
	}
	words := strings.Fields(setting)
	return exec.Command(words[0], append(words[1:], c.Path)...), nil //nolint:noctx // as above
}

// Result returns the text as the editor left it, given the error from running the editor.
func (c Copy) Result(runErr error) (string, error) {
	if runErr != nil {
		return "", store.Errorf(store.Unavailable, "the editor failed (%w), so nothing was changed", runErr).
			Hintf("set $EDITOR to an editor that waits, such as vim or \"code --wait\"")
	}
	data, err := store.ReadFile(c.Path)
	if err != nil {
		return "", err
	}
	return store.DecodeInput(c.Path, data)
}

// StillOpen returns a warning if the editor has returned at once with the text unchanged, as one that
// does not wait for its window does. The copy must then stay, since the user may yet save to it.
func (c Copy) StillOpen(edited string) *store.Error {
	if edited != c.text || time.Since(c.created) > launchTime {
		return nil
	}
	return store.Errorf(store.Unavailable, "the editor returned at once, with nothing changed").
		Hintf("if it is still open, what you save stays in %s; set $EDITOR to one that waits, such as \"code --wait\"", c.Path)
}

// Remove deletes the copy, and anything that the editor left beside it.
func (c Copy) Remove() {
	_ = os.RemoveAll(filepath.Dir(c.Path)) // it is in the temporary folder; nothing more can be done
}
