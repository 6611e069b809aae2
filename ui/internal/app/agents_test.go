package app_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/storetest"
	"cairn/ui/internal/app"
)

func TestProfilesOfBothAgentsAreListed(t *testing.T) {
	user := userFolder(t, map[string]string{
		".hermes/active_profile":                "\ufeffWork\r\n",
		".hermes/profiles/a-file":               "",
		".sero-ui/workspaces/global/MEMORY.md":  "",
		"studio/workspaces/global/MEMORY.md":    "",
		"unlisted/workspaces/global/MEMORY.md":  "",
		".hermes/profiles/default/memories/.ok": "",
	})
	t.Setenv("HERMES_HOME", "")
	storetest.Write(t, filepath.Join(user, ".sero-ui/profiles.json"), fmt.Sprintf(
		`{"activeProfileId":"1","profiles":[{"id":"1","name":"Studio","path":%q},{"id":"2","name":"Gone","path":%q}]}`,
		filepath.Join(user, "studio"), filepath.Join(user, "gone")))

	for dir, want := range map[string]string{
		".hermes/profiles/play": "hermes/default >hermes/play hermes/work* sero/default sero/Studio*",
		"studio":                "sero/default >sero/Studio* hermes/default hermes/play hermes/work*",
		"unlisted":              ">sero/unlisted sero/default sero/Studio* hermes/default hermes/play hermes/work*",
		"data":                  ">hermes/default* hermes/ops sero/default sero/Studio*",
		"not-made-yet":          ">hermes/default* sero/default sero/Studio*",
	} {
		profiles, warnings := app.Profiles(storetest.Recognized(store.Home{Dir: filepath.Join(user, dir)}))
		if got := describe(profiles); got != want || warnings != nil {
			t.Errorf("from %s: %s, warnings %q; want %s", dir, got, warnings, want)
		}
	}
	if sealed, _ := app.Profiles(storetest.Recognized(store.Home{Dir: filepath.Join(user, "data"), Sealed: true})); describe(
		sealed,
	) != ">hermes/default* hermes/ops" {
		t.Errorf("a sealed home lists %s", describe(sealed))
	}
}

func TestADamagedListOfSeroProfilesHidesNoneOfHermess(t *testing.T) {
	user := userFolder(t, map[string]string{".sero-ui/profiles.json": "{"})
	profiles, warnings := app.Profiles(storetest.Recognized(store.Home{Dir: filepath.Join(user, ".hermes")}))
	if len(profiles) != 3 || len(warnings) != 1 || !strings.Contains(warnings[0], "profiles.json") {
		t.Errorf("%s, warnings %q", describe(profiles), warnings)
	}
}

// describe puts > before the current profile and * after each active one.
func describe(profiles []store.Profile) string {
	var words []string
	for _, p := range profiles {
		word := p.Agent + "/" + p.Name
		if p.Current {
			word = ">" + word
		}
		if p.Active {
			word += "*"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}

// userFolder makes a user's home folder with two Hermes roots, .hermes and data, and moves into it.
func userFolder(t *testing.T, files map[string]string) string {
	t.Helper()
	user := storetest.Home(t, files).Dir
	for _, dir := range []string{".hermes/profiles/work", ".hermes/profiles/play", ".hermes/copy", "data/profiles/ops", "data/profiles/Old One"} {
		storetest.Write(t, filepath.Join(user, dir, "SOUL.md"), "")
	}
	t.Setenv("HOME", user)
	t.Chdir(user)
	return user
}
