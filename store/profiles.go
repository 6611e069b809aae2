package store

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// Profile is a home that an agent knows by name.
type Profile struct {
	Name    string `json:"name"`
	Agent   string `json:"agent"` // "hermes" or "sero"
	Path    string `json:"path"`
	Active  bool   `json:"active"`  // its agent starts in it
	Current bool   `json:"current"` // it is the home that was asked
}

// Profiles lists the profiles of h's own agent, h among them, and then those of the other agent.
// What cannot be read is left out and described in the warnings.
func (h Home) Profiles() (profiles []Profile, warnings []string) {
	listers := []func() ([]Profile, error){h.hermesProfiles, h.seroProfiles}
	own := Profile{Name: h.Profile(), Agent: "hermes", Path: h.Dir}
	if h.Sero() {
		slices.Reverse(listers)
		own.Name, own.Agent = filepath.Base(h.Dir), "sero"
	}
	for _, list := range listers {
		listed, err := list()
		if err != nil {
			warnings = append(warnings, err.Error())
		}
		profiles = append(profiles, listed...)
	}
	at := slices.IndexFunc(profiles, func(p Profile) bool { return unlinked(p.Path) == unlinked(h.Dir) })
	if at < 0 {
		profiles, at = slices.Insert(profiles, 0, own), 0
	}
	profiles[at].Current = true
	return profiles, warnings
}

func (h Home) hermesProfiles() ([]Profile, error) {
	root := h.Root()
	if h.Sero() {
		home, err := Locate(DefaultProfile)
		if err != nil || h.Sealed || !home.Exists() || home.Sero() {
			return nil, err
		}
		root = home.Dir
	}
	chosen, _ := ReadText(filepath.Join(root, "active_profile")) // without it, the default is active
	active, _ := profileHome(root, cmp.Or(chosen.Text, DefaultProfile))
	profiles := []Profile{{Name: DefaultProfile, Agent: "hermes", Path: root, Active: cmp.Or(active.Dir, root) == root}}
	folders, err := os.ReadDir(filepath.Join(root, "profiles"))
	for _, folder := range folders {
		if home, err := profileHome(root, folder.Name()); err == nil && home.Dir != root && home.Profile() == folder.Name() {
			profiles = append(profiles, Profile{Name: folder.Name(), Agent: "hermes", Path: home.Dir, Active: home == active})
		}
	}
	if missing(err) {
		err = nil
	}
	return profiles, err
}

func (h Home) seroProfiles() ([]Profile, error) {
	if h.Sealed {
		return nil, nil
	}
	registry, err := readSeroRegistry()
	if err != nil {
		return nil, err
	}
	listed := registry.Profiles
	if _, ok := registry.at(registry.root); !ok {
		listed = slices.Insert(slices.Clone(listed), 0, seroProfile{Name: DefaultProfile, Path: registry.root})
	}
	var profiles []Profile
	for _, p := range listed {
		if (Home{Dir: p.Path}).Sero() {
			profiles = append(profiles, Profile{Name: cmp.Or(p.Name, p.ID), Agent: "sero", Path: p.Path, Active: p.Path == registry.activeDir()})
		}
	}
	return profiles, nil
}
