package sero

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
)

// profileRegistry is profiles.json, in which Sero's desktop app lists its homes. It is only ever read.
type profileRegistry struct {
	Active   string              `json:"activeProfileId"`
	Profiles []registeredProfile `json:"profiles"`

	root string // the folder that holds it
}

type registeredProfile struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
}

// Locate finds the home that Sero would use, or that of its profile with the given name or id.
// One that Sero has not set up is [store.NotFound], and a list of profiles that is not valid is [store.Damaged].
func (a Agent) Locate(profile string) (store.Home, error) {
	dir, err := homeDir(strings.TrimSpace(profile))
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return store.Home{}, err
	}
	return store.Home{Dir: dir, Agent: a}, a.Recognize(dir)
}

func homeDir(profile string) (string, error) {
	if dir := cmp.Or(getenv("SERO_HOME"), getenv("SERO_HOME_OVERRIDE")); dir != "" && profile == "" {
		return dir, nil
	}
	registry, err := readRegistry()
	switch {
	case err != nil:
		return "", err
	case profile == "":
		return registry.activeDir(), nil
	}
	var names []string
	for _, p := range registry.Profiles {
		if p.ID == profile || strings.EqualFold(p.Name, profile) {
			return p.Path, nil
		}
		names = append(names, p.Name)
	}
	if strings.EqualFold(profile, store.DefaultProfile) {
		return registry.root, nil
	}
	return "", store.Errorf(store.NotFound, "Sero has no profile %q", profile).
		Hintf("leave out -p, or choose among: %s", cmp.Or(strings.Join(names, ", "), store.DefaultProfile))
}

// getenv reads a variable as Sero does, which treats "undefined" and "null" as unset.
func getenv(name string) string {
	if value := strings.TrimSpace(os.Getenv(name)); value != "undefined" && value != "null" {
		return value
	}
	return ""
}

func readRegistry() (profileRegistry, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return profileRegistry{}, store.Errorf(store.NotFound, "cannot find your home folder: %w", err).Hintf("pass --home DIR or set SERO_HOME")
	}
	r := profileRegistry{root: filepath.Join(user, ".sero-ui")}
	path := filepath.Join(r.root, registryFile)
	file, err := store.ReadText(path)
	if err == nil && strings.TrimSpace(file.Text) != "" {
		err = json.Unmarshal([]byte(file.Text), &r)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return profileRegistry{}, store.Errorf(store.Damaged, "cannot read Sero's profiles in %s: %w", path, err).
			Hintf("mend that file, or name the home with SERO_HOME or --home DIR")
	}
	r.Profiles = slices.DeleteFunc(r.Profiles, func(p registeredProfile) bool { return !filepath.IsAbs(p.Path) })
	return r, nil
}

func (r profileRegistry) activeDir() string {
	if i := slices.IndexFunc(r.Profiles, func(p registeredProfile) bool { return p.ID == r.Active }); i >= 0 {
		return r.Profiles[i].Path
	}
	if _, listed := r.at(r.root); listed || len(r.Profiles) == 0 {
		return r.root
	}
	return r.Profiles[0].Path
}

func (r profileRegistry) at(dir string) (registeredProfile, bool) {
	for _, p := range r.Profiles {
		if store.SamePath(p.Path, dir) {
			return p, true
		}
	}
	return registeredProfile{}, false
}

// Profiles lists the homes in Sero's registry that exist. A sample home sees none.
func (a Agent) Profiles(open store.Home) ([]store.Profile, error) {
	if open.Sealed {
		return nil, nil
	}
	registry, err := readRegistry()
	if err != nil {
		return nil, err
	}
	listed := registry.Profiles
	if _, ok := registry.at(registry.root); !ok {
		listed = slices.Insert(slices.Clone(listed), 0, registeredProfile{Name: store.DefaultProfile, Path: registry.root})
	}
	var profiles []store.Profile
	for _, p := range listed {
		if a.Recognize(p.Path) == nil {
			active := p.Path == registry.activeDir()
			profiles = append(profiles, store.Profile{Name: cmp.Or(p.Name, p.ID), Agent: a.ID(), Path: p.Path, Active: active})
		}
	}
	return profiles, nil
}
