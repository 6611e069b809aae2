package hermes

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/lazy"
)

var profileName = lazy.Regexp(`^[a-z0-9][a-z0-9_-]{0,63}$`)

// Locate finds the home that the hermes command would use. A profile that is not empty has the
// effect of its -p flag. A profile whose folder is missing is [store.NotFound].
func (Agent) Locate(profile string) (store.Home, error) {
	env := strings.TrimSpace(os.Getenv("HERMES_HOME"))
	if env != "" {
		abs, err := filepath.Abs(env)
		if err != nil {
			return store.Home{}, err
		}
		env = abs
	}
	return locate(env, profile)
}

// locate is [Agent.Locate] for a given absolute, or empty, value of HERMES_HOME.
func locate(env, profile string) (store.Home, error) {
	root, err := platformHome() // the folder of the default profile
	if env != "" && (err != nil || !within(root, env)) {
		root = homeAt(env).Root()
	} else if err != nil {
		return store.Home{}, err
	}
	if profile != "" {
		return profileHome(root, profile)
	}
	if filepath.Base(filepath.Dir(env)) == "profiles" {
		return homeAt(env), nil
	}
	active, err := store.ReadText(filepath.Join(root, "active_profile"))
	if name := strings.TrimSpace(active.Text); err == nil && name != "" && name != store.DefaultProfile {
		return profileHome(root, name)
	}
	return homeAt(cmp.Or(env, root)), nil
}

func platformHome() (string, error) {
	if local := os.Getenv("LOCALAPPDATA"); runtime.GOOS == "windows" && local != "" {
		return filepath.Join(local, "hermes"), nil
	}
	user, err := os.UserHomeDir()
	if err != nil {
		return "", store.Errorf(store.NotFound, "cannot find your home folder: %w", err).Hintf("pass --home DIR or set HERMES_HOME")
	}
	if runtime.GOOS == "windows" {
		return filepath.Join(user, "AppData", "Local", "hermes"), nil
	}
	return filepath.Join(user, ".hermes"), nil
}

func profileHome(root, name string) (store.Home, error) {
	name = strings.ToLower(strings.TrimSpace(name))
	if name == store.DefaultProfile {
		return homeAt(root), nil
	}
	if !profileName().MatchString(name) {
		return store.Home{}, store.Errorf(store.BadArguments, "%q is not a profile name", name).
			Hintf("use up to 64 letters, digits, - and _, or pass -p default")
	}
	home := homeAt(filepath.Join(root, "profiles", name))
	// Hermes marks a profile as deleted, since a program that is still running can make its folder again.
	if !home.Exists() || hasAny(homeAt(root), "profiles/.deleted/"+name) {
		return store.Home{}, store.Errorf(store.NotFound, "there is no profile %q in %s", name, filepath.Dir(home.Dir)).
			Hintf("choose an existing one with -p NAME, or pass -p default")
	}
	return home, nil
}

func within(parent, path string) bool {
	return files.Within(store.ResolveSymlinks(parent), store.ResolveSymlinks(path))
}

// Sibling returns the profile of that name which shares a root with home. One that is missing is [store.NotFound].
func Sibling(home store.Home, profile string) (store.Home, error) {
	return profileHome(home.Root(), profile)
}

// Profiles lists the profiles that share a root with open or, if that is another agent's home, those in Hermes's usual folder.
func (a Agent) Profiles(open store.Home) ([]store.Profile, error) {
	root := open.Root()
	if open.Agent != a {
		home, err := a.Locate(store.DefaultProfile)
		if err != nil || open.Sealed || !home.Exists() {
			return nil, err
		}
		root = home.Dir
	}
	chosen, _ := store.ReadText(filepath.Join(root, "active_profile")) // without it, the default is active
	active, _ := profileHome(root, cmp.Or(chosen.Text, store.DefaultProfile))
	profiles := []store.Profile{{Name: store.DefaultProfile, Agent: a.ID(), Path: root, Active: cmp.Or(active.Dir, root) == root}}
	folders, err := os.ReadDir(filepath.Join(root, "profiles"))
	for _, folder := range folders {
		if home, err := profileHome(root, folder.Name()); err == nil && home.Dir != root && home.Profile() == folder.Name() {
			profiles = append(profiles, store.Profile{Name: folder.Name(), Agent: a.ID(), Path: home.Dir, Active: home == active})
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return profiles, err
}
