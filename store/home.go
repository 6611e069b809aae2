// Package store is cairn's lowest layer: it represents an agent's home, reads its
// configuration, and changes its files safely, through a lock, a journal and an atomic rename.
package store

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cairn/store/files"
)

// DefaultProfile names the profile whose home is the root itself.
const DefaultProfile = "default"

// Home is the folder in which an agent keeps its memory, skills and conversations.
// It need not exist: the first write creates it.
type Home struct {
	Dir      string // absolute path
	Agent    Agent  // the product that owns the folder
	ReadOnly bool   // refuse every write, to cairn's own folder too

	// Project is the absolute path of the folder that the agent's next session would start in, or "" for none.
	// It need not exist.
	Project string

	// Sealed keeps a sample home apart from what all of a person's homes share: their engrams,
	// their Honcho account and their other profiles. It has its own inside Dir, or none.
	Sealed bool

	// Expected says that Dir was there when cairn started. If it goes, as a disk that is unmounted
	// does, writes are refused and do not begin a new home in its place.
	Expected bool

	// Client names the agent that writes through this Home, such as an MCP client, and is empty for the
	// person. The journal records it, and keeps such writes apart from the person's own.
	Client string
}

func isProfile(dir string) bool { return filepath.Base(filepath.Dir(dir)) == "profiles" }

// ResolveSymlinks follows the symbolic links in as much of an absolute path as exists.
func ResolveSymlinks(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(ResolveSymlinks(parent), filepath.Base(path))
	}
	return path
}

// Profile returns the name of the profile that h is: its folder's, if that is inside one called profiles.
func (h Home) Profile() string {
	if isProfile(h.Dir) {
		return filepath.Base(h.Dir)
	}
	return DefaultProfile
}

// Root returns the folder of the default profile, which holds the named ones.
func (h Home) Root() string {
	if isProfile(h.Dir) {
		return filepath.Dir(filepath.Dir(h.Dir))
	}
	return h.Dir
}

// Exists reports whether the home's folder is there.
func (h Home) Exists() bool { return files.IsDir(h.Dir) }

// Path joins elem onto the home's folder. A name from [Home.File] gives that file's path.
func (h Home) Path(elem ...string) string {
	name := filepath.Join(elem...)
	if dir, file, ok := splitProjectFile(name); ok {
		return filepath.Join(dir, file)
	}
	if first, rest, _ := strings.Cut(name, string(filepath.Separator)); first == ownFolder {
		return filepath.Join(h.ownDir(), rest)
	}
	return filepath.Join(h.Dir, name)
}

const ownFolder = "cairn"

// ownDir returns cairn's own folder. For a [Layout.Guest] it is in the user's state folder, under a name that follows the home.
func (h Home) ownDir() string {
	state := os.Getenv("XDG_STATE_HOME")
	if user, err := os.UserHomeDir(); err == nil && !filepath.IsAbs(state) {
		state = filepath.Join(user, ".local", "state")
	}
	if !h.Layout().Guest || h.Sealed || !filepath.IsAbs(state) {
		return filepath.Join(h.Dir, ownFolder)
	}
	return filepath.Join(state, ownFolder, fmt.Sprintf("%s-%.6x", h.Agent.ID(), sha256.Sum256([]byte(ResolveSymlinks(h.Dir)))))
}

// SearchIndex is the folder, in [Home.Own], of what search derives from the home's texts. It can be deleted at any time.
const SearchIndex = "index"

// ConfigPath returns the file that [Home.Config] reads.
func (h Home) ConfigPath() string { return h.Path("config.yaml") }

// EnvPath returns the file that [Home.Env] reads.
func (h Home) EnvPath() string { return h.Path(".env") }

// Own joins elem onto cairn's own folder for the home, which holds its settings and its journal.
func (h Home) Own(elem ...string) string {
	return h.Path(ownFolder, filepath.Join(elem...))
}

// Reachable returns an [Unavailable] error if h is Expected and its folder has gone.
func (h Home) Reachable() error {
	if h.Expected && !h.Exists() {
		return Errorf(Unavailable, "the home %s has gone", h.Dir).Hintf("put it back or mount its disk, and cairn will carry on")
	}
	return nil
}

// Writable returns a [ReadOnly] error if h must not be written, or that of [Home.Reachable]. Every
// write begins with it.
func (h Home) Writable() error {
	if h.ReadOnly {
		return Errorf(ReadOnly, "cairn was started read-only").Hintf("start it without --read-only to make changes")
	}
	return h.Reachable()
}

// missing reports whether err means that a file is not there, the only failure that reads as empty.
func missing(err error) bool { return errors.Is(err, fs.ErrNotExist) }

// SamePath reports whether two absolute paths lead to the same place, which need not exist.
func SamePath(a, b string) bool { return ResolveSymlinks(a) == ResolveSymlinks(b) }
