package store

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// seroRegistry is profiles.json, in which Sero's desktop app lists its homes. It is only ever read.
type seroRegistry struct {
	Active   string        `json:"activeProfileId"`
	Profiles []seroProfile `json:"profiles"`

	root string // the folder that holds it
}

type seroProfile struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	Path string `json:"path"`
}

// Discover finds the home to use when none is named: Hermes's, as [Locate] finds it, or Sero's if
// HERMES_HOME is not set and only Sero's exists.
func Discover(profile string) (Home, error) {
	standard, err := platformHome()
	if err == nil && strings.TrimSpace(os.Getenv("HERMES_HOME")) == "" && !(Home{Dir: standard}).Exists() {
		if home, err := LocateSero(profile); !Is(err, NotFound) {
			return home, err
		}
	}
	return Locate(profile)
}

// LocateSero finds the home that Sero would use, or that of its profile with the given name or id.
// One that Sero has not set up is [NotFound], and a list of profiles that is not valid is [Damaged].
func LocateSero(profile string) (Home, error) {
	dir, err := seroDir(strings.TrimSpace(profile))
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return Home{}, err
	}
	if home := (Home{Dir: dir}); home.Sero() {
		return home, nil
	}
	return Home{}, Errorf(NotFound, "there is no Sero home in %s: it has no %s", dir, SeroWorkspace).
		Hintf("start Sero once, or name its home with SERO_HOME or --home DIR")
}

func seroDir(profile string) (string, error) {
	if dir := cmp.Or(seroEnv("SERO_HOME"), seroEnv("SERO_HOME_OVERRIDE")); dir != "" && profile == "" {
		return dir, nil
	}
	registry, err := readSeroRegistry()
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
	if strings.EqualFold(profile, DefaultProfile) {
		return registry.root, nil
	}
	return "", Errorf(NotFound, "Sero has no profile %q", profile).
		Hintf("leave out -p, or choose among: %s", cmp.Or(strings.Join(names, ", "), DefaultProfile))
}

// seroEnv reads a variable as Sero does, to which JavaScript's words for nothing mean unset.
func seroEnv(name string) string {
	if value := strings.TrimSpace(os.Getenv(name)); value != "undefined" && value != "null" {
		return value
	}
	return ""
}

func readSeroRegistry() (seroRegistry, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return seroRegistry{}, Errorf(NotFound, "cannot find your home folder: %w", err).Hintf("pass --home DIR or set SERO_HOME")
	}
	r := seroRegistry{root: filepath.Join(user, ".sero-ui")}
	path := filepath.Join(r.root, "profiles.json")
	file, err := ReadText(path)
	if err == nil && strings.TrimSpace(file.Text) != "" {
		err = json.Unmarshal([]byte(file.Text), &r)
	}
	if err != nil && !missing(err) {
		return seroRegistry{}, Errorf(Damaged, "cannot read Sero's profiles in %s: %w", path, err).
			Hintf("mend that file, or name the home with SERO_HOME or --home DIR")
	}
	r.Profiles = slices.DeleteFunc(r.Profiles, func(p seroProfile) bool { return !filepath.IsAbs(p.Path) })
	return r, nil
}

func (r seroRegistry) activeDir() string {
	if i := slices.IndexFunc(r.Profiles, func(p seroProfile) bool { return p.ID == r.Active }); i >= 0 {
		return r.Profiles[i].Path
	}
	if _, listed := r.at(r.root); listed || len(r.Profiles) == 0 {
		return r.root
	}
	return r.Profiles[0].Path
}

func (r seroRegistry) at(dir string) (seroProfile, bool) {
	for _, p := range r.Profiles {
		if unlinked(p.Path) == unlinked(dir) {
			return p, true
		}
	}
	return seroProfile{}, false
}

// SeroProfile returns the name under which Sero lists h, or "" if it does not.
func (h Home) SeroProfile() string {
	registry, _ := readSeroRegistry() // one that cannot be read lists nothing
	p, _ := registry.at(h.Dir)
	return p.Name
}
