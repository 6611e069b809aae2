// Package store is the ground that cairn's layers stand on: it finds an agent's home, reads its
// configuration, and changes its files safely, through a lock, a journal and an atomic rename.
package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"cairn/store/sys/lazy"
)

// DefaultProfile names the profile whose home is the root itself.
const DefaultProfile = "default"

var profileName = lazy.Regexp(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// Home is the folder in which an agent keeps its memory, skills and conversations.
// It need not exist: the first write creates it. [Home.Check] says whether that is what a person would want.
type Home struct {
	Dir      string // absolute path
	ReadOnly bool   // refuse every write, to cairn's own folder too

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

// Locate finds the home that the hermes command would use. A profile that is not empty has the
// effect of its -p flag. A profile whose folder is missing is [NotFound].
func Locate(profile string) (Home, error) {
	env := strings.TrimSpace(os.Getenv("HERMES_HOME"))
	if env != "" {
		abs, err := filepath.Abs(env)
		if err != nil {
			return Home{}, err
		}
		env = abs
	}
	return locate(env, profile)
}

// locate is [Locate] for a given absolute, or empty, value of HERMES_HOME.
func locate(env, profile string) (Home, error) {
	root, err := rootFor(env)
	if err != nil {
		return Home{}, err
	}
	if profile != "" {
		return profileHome(root, profile)
	}
	if isProfile(env) {
		return Home{Dir: env}, nil
	}
	active, err := ReadText(filepath.Join(root, "active_profile"))
	if name := strings.TrimSpace(active.Text); err == nil && name != "" && name != DefaultProfile {
		return profileHome(root, name)
	}
	if env != "" {
		return Home{Dir: env}, nil
	}
	return Home{Dir: root}, nil
}

// rootFor returns the folder that holds the default profile, given the value of HERMES_HOME.
func rootFor(env string) (string, error) {
	standard, err := platformHome()
	switch {
	case env == "":
		return standard, err
	case err == nil && within(standard, env):
		return standard, nil
	default:
		return Home{Dir: env}.Root(), nil
	}
}

func platformHome() (string, error) {
	if local := os.Getenv("LOCALAPPDATA"); runtime.GOOS == "windows" && local != "" {
		return filepath.Join(local, "hermes"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", Errorf(NotFound, "cannot find your home folder: %w", err).Hintf("pass --home DIR or set HERMES_HOME")
	}
	if runtime.GOOS == "windows" {
		return filepath.Join(user, "AppData", "Local", "hermes"), nil
	}
	return filepath.Join(user, ".hermes"), nil
}

func profileHome(root, name string) (Home, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == DefaultProfile {
		return Home{Dir: root}, nil
	}
	if !profileName().MatchString(name) {
		return Home{}, Errorf(BadArguments, "%q is not a profile name", name).
			Hintf("use up to 64 letters, digits, - and _, or pass -p default")
	}
	home := Home{Dir: filepath.Join(root, "profiles", name)}
	if !home.Exists() {
		return Home{}, Errorf(NotFound, "there is no profile %q in %s", name, filepath.Dir(home.Dir)).
			Hintf("choose an existing one with -p NAME, or pass -p default")
	}
	return home, nil
}

func isProfile(dir string) bool { return filepath.Base(filepath.Dir(dir)) == "profiles" }

func within(parent, path string) bool {
	rel, err := filepath.Rel(unlinked(parent), unlinked(path))
	return err == nil && filepath.IsLocal(rel)
}

// unlinked follows the symbolic links in as much of an absolute path as exists.
func unlinked(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(unlinked(parent), filepath.Base(path))
	}
	return path
}

// Profile returns the name of the Hermes profile that h is.
func (h Home) Profile() string {
	if isProfile(h.Dir) {
		return filepath.Base(h.Dir)
	}
	return DefaultProfile
}

// ProfileFlag returns the value of -p that makes the hermes command use h when HERMES_HOME is
// h.Dir, or "" if the flag must be left out. A home that neither way reaches is [Unsupported].
func (h Home) ProfileFlag() (string, error) {
	for _, flag := range []string{h.Profile(), ""} {
		if found, err := locate(h.Dir, flag); err == nil && unlinked(found.Dir) == unlinked(h.Dir) {
			return flag, nil
		}
	}
	return "", Errorf(Unsupported, "Hermes would open its active profile instead of %s", h.Dir).
		Hintf("run 'hermes profile use default', or move that folder out of Hermes's own")
}

// Sibling returns the Hermes profile of that name which shares a root with h. One that is missing is [NotFound].
func (h Home) Sibling(profile string) (Home, error) { return profileHome(h.Root(), profile) }

// Root returns the folder of the default profile, which holds the named ones.
func (h Home) Root() string {
	if isProfile(h.Dir) {
		return filepath.Dir(filepath.Dir(h.Dir))
	}
	return h.Dir
}

// Exists reports whether the home's folder is there.
func (h Home) Exists() bool {
	info, err := os.Stat(h.Dir)
	return err == nil && info.IsDir()
}

// Path joins elem onto the home's folder.
func (h Home) Path(elem ...string) string {
	return filepath.Join(h.Dir, filepath.Join(elem...))
}

// SearchIndex is the folder, in [Home.Own], of what search derives from the home's texts. It can be deleted at any time.
const SearchIndex = "index"

// Own joins elem onto cairn's own folder in the home, which holds its settings and its journal.
func (h Home) Own(elem ...string) string {
	return h.Path("cairn", filepath.Join(elem...))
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
