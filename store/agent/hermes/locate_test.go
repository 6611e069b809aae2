package hermes_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/agent/hermes"
	"cairn/store/storetest"
)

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

func TestLocateFollowsHermes(t *testing.T) {
	for _, c := range []struct{ name, env, flag, active, want string }{
		{name: "the platform's default", want: ".hermes"},
		{name: "HERMES_HOME", env: "data", want: "data"},
		{name: "a blank HERMES_HOME", env: " ", want: ".hermes"},
		{name: "a HERMES_HOME that does not exist yet", env: "new", want: "new"},
		{name: "no ~ expansion", env: "~/data", want: "~/data"},
		{name: "a folder inside the default", env: ".hermes/copy", want: ".hermes/copy"},
		{name: "the active profile", active: "work\n", want: ".hermes/profiles/work"},
		{name: "an active profile saved on Windows", active: "\ufeffWork\r\n", want: ".hermes/profiles/work"},
		{name: "the active profile over HERMES_HOME", env: ".hermes", active: "work", want: ".hermes/profiles/work"},
		{name: "an active default", active: "default\n", want: ".hermes"},
		{name: "another root's active profile", env: "data", active: "work", want: "data"},
		{name: "a profile in HERMES_HOME over the active one", env: ".hermes/profiles/play/", active: "work", want: ".hermes/profiles/play"},
		{name: "the flag over everything", env: ".hermes/profiles/play", active: "play", flag: "Work", want: ".hermes/profiles/work"},
		{name: "the flag for the root", env: "data/profiles/ops", active: "work", flag: "default", want: "data"},
		{name: "the flag under another root", env: "data", flag: "ops", want: "data/profiles/ops"},
		{name: "the flag from inside the default", env: ".hermes/copy", flag: "work", want: ".hermes/profiles/work"},
	} {
		t.Run(c.name, func(t *testing.T) {
			user := userFolder(t, map[string]string{".hermes/active_profile": c.active})
			t.Setenv("HERMES_HOME", c.env)
			home, err := (hermes.Agent{}).Locate(c.flag)
			if want := filepath.Join(user, c.want); err != nil || home.Dir != want {
				t.Errorf("got %q, %v; want %q", home.Dir, err, want)
			}
		})
	}
}

func TestLocateSeesThroughALinkToTheDefault(t *testing.T) {
	user := userFolder(t, nil)
	if err := os.Symlink(filepath.Join(user, ".hermes", "copy"), "link"); err != nil {
		t.Skip(err)
	}
	t.Setenv("HERMES_HOME", "link")
	if home, err := (hermes.Agent{}).Locate("work"); err != nil || home.Dir != filepath.Join(user, ".hermes/profiles/work") {
		t.Errorf("got %q, %v", home.Dir, err)
	}
}

func TestLocateRefusesAProfileThatIsNotThere(t *testing.T) {
	userFolder(t, map[string]string{".hermes/active_profile": "gone"})
	t.Setenv("HERMES_HOME", "")
	for flag, code := range map[string]store.Code{
		"": store.NotFound, "absent": store.NotFound, "../copy": store.BadArguments, "a b": store.BadArguments,
	} {
		if _, err := (hermes.Agent{}).Locate(flag); !store.Is(err, code) || store.Explain(err).Hint == "" {
			t.Errorf("Locate(%q) = %v, want %s with a hint", flag, err, code)
		}
	}
}

func TestProfileFlagLeadsHermesBackToTheHome(t *testing.T) {
	user := userFolder(t, nil)
	for dir, want := range map[string]string{
		".hermes": "default", ".hermes/profiles/work": "work", "data": "default", "data/profiles/ops": "ops",
		".hermes/copy": "", "data/profiles/Old One": "",
	} {
		if got, err := profileFlag(filepath.Join(user, dir)); err != nil || got != want {
			t.Errorf("%s: got %q, %v; want %q", dir, got, err, want)
		}
	}
	storetest.Write(t, ".hermes/active_profile", "work")
	if _, err := profileFlag(filepath.Join(user, ".hermes/copy")); !store.Is(err, store.Unsupported) {
		t.Errorf("a home that the active profile hides gave %v", err)
	}
}

// profileFlag returns the value of -p in the command that starts Hermes in dir.
func profileFlag(dir string) (string, error) {
	argv, _, err := hermes.Agent{}.Launch(store.Home{Dir: dir})
	return strings.TrimPrefix(strings.Join(argv[1:], " "), "-p "), err
}
