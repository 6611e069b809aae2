// Package external lends text to the person's own editor.
package external

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/charmbracelet/x/editor"

	"cairn/store"
)

// Copy is text in a private temporary file. The agent's own files are never opened in an editor,
// which would write them without the lock and leave swap files beside them.
type Copy struct {
	Path string
}

// NewCopy writes text to a file called name, in a new folder that only this user can enter.
func NewCopy(name, text string) (Copy, error) {
	dir, err := os.MkdirTemp("", "cairn-edit-")
	if err != nil {
		return Copy{}, err
	}
	c := Copy{filepath.Join(dir, filepath.Base(name))}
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
		return exec.Command(program, c.Path), nil //nolint:noctx // the person ends their editor
	}
	// As in git, the setting is a shell command. The path stays an argument, and is never parsed.
	if shell, err := exec.LookPath("sh"); err == nil {
		return exec.Command(shell, "-c", setting+` "$@"`, "sh", c.Path), nil //nolint:noctx // as above
	}
	words := strings.Fields(setting)
	return exec.Command(words[0], append(words[1:], c.Path)...), nil //nolint:noctx // as above
}

// Result returns the text as the editor left it, given what running the editor returned.
func (c Copy) Result(ran error) (string, error) {
	if ran != nil {
		return "", store.Errorf(store.Unavailable, "the editor failed (%w), so nothing was changed", ran).
			Hintf("set $EDITOR to an editor that waits, such as vim or \"code --wait\"")
	}
	text, err := store.ReadText(c.Path)
	return text.Text, err
}

// Remove deletes the copy, and anything that the editor left beside it.
func (c Copy) Remove() {
	_ = os.RemoveAll(filepath.Dir(c.Path)) // it is in the temporary folder; nothing more can be done
}
