package honcho

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/storetest"
)

const provider = "memory:\n  provider: honcho\n"

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func fails(t *testing.T, err error, code store.Code) {
	t.Helper()
	if !store.Is(err, code) {
		t.Fatalf("got %v, want %s", err, code)
	}
}

// unsealed returns a home that sees the environment, in which no variable of Honcho's is set.
func unsealed(t *testing.T, files map[string]string) store.Home {
	t.Helper()
	for _, name := range []string{keyVariable, "HONCHO_BASE_URL", "HONCHO_URL", "HONCHO_ENVIRONMENT", "HONCHO_TIMEOUT", "HERMES_HONCHO_HOST"} {
		t.Setenv(name, "")
	}
	home := storetest.Home(t, files)
	t.Setenv("HOME", home.Path("user"))
	home.Sealed = false
	return home
}

func TestSettingsAreResolvedInHermesOrder(t *testing.T) {
	type files = map[string]string
	for name, c := range map[string]struct {
		profile string
		files   map[string]string
		want    string // URL, workspace, peer, agent, key
	}{
		"the host block wins": {"", map[string]string{"honcho.json": `{"baseUrl": "https://a.test/v3/", "workspace": "w", "apiKey": "root",
			"hosts": {"hermes": {"baseUrl": "https://b.test", "workspace": "own", "peerName": "a b", "apiKey": "block"}}}`}, "https://b.test own a-b hermes block"},
		"a profile falls back on the root's file": {
			"work",
			files{"honcho.json": `{"apiKey": "k", "hosts": {"hermes.work": {"peerName": "p"}}}`},
			hostedURL + " hermes_work p hermes_work k",
		},
		"the shared file comes last": {
			"",
			files{"user/.honcho/config.json": "\ufeff{\"environment\": \"local\"}\r\n"},
			localURL + " hermes  hermes ",
		},
		"bad JSON leaves the environment": {
			"",
			files{"honcho.json": `{"apiKey": `, ".env": "HONCHO_API_KEY=e\nHONCHO_BASE_URL=https://u:pw@e.test?k=1"},
			"https://e.test hermes  hermes e",
		},
		"the file's key goes to loopback": {
			"",
			files{"honcho.json": `{"baseUrl": "http://127.0.0.1:1", "apiKey": "k"}`},
			"http://127.0.0.1:1 hermes  hermes k",
		},
		"a hosted key is kept from a private address": {
			"",
			files{".env": "HONCHO_API_KEY=e\nHONCHO_URL=http://100.64.0.9"},
			"http://100.64.0.9 hermes  hermes ",
		},
		"an endpoint": {
			"",
			files{"honcho.json": `{"endpoint": {"baseUrl": "https://a.test"}, "baseUrl": "https://b.test", "apiKey": "k"}`},
			"https://a.test hermes  hermes k",
		},
		"the address of Honcho's CLI": {
			"",
			files{"user/.honcho/config.json": `{"environmentUrl": "https://a.test", "apiKey": "k"}`},
			"https://a.test hermes  hermes k",
		},
		"the CLI's key stays with its address": {
			"",
			files{"honcho.json": `{"environmentUrl": "https://a.test", "apiKey": "k"}`, ".env": "HONCHO_URL=https://e.test"},
			"https://e.test hermes  hermes ",
		},
		"a default host": {
			"",
			files{"honcho.json": `{"defaultHost": "home", "hosts": {"home": {"base_url": "https://a.test"}}}`},
			"https://a.test home  home ",
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := unsealed(t, c.files)
			if c.profile != "" {
				home.Dir = home.Path("profiles", c.profile)
			}
			equal(t, Load(home).SetUp, false)
			storetest.Write(t, home.Path("config.yaml"), provider)
			s := Load(home)
			equal(t, s.SetUp, true)
			equal(t, strings.Join([]string{s.URL, s.Workspace, s.Peer, s.AIPeer, s.key}, " "), c.want)
		})
	}
}

func TestADamagedFileDoesNotFallBackOnTheHostedService(t *testing.T) {
	s := Load(
		unsealed(t, map[string]string{"config.yaml": provider, "honcho.json": `{"baseUrl": "https://a.test",}`, ".env": "HONCHO_API_KEY=k"}),
	)
	equal(t, []any{s.SetUp, s.URL, len(s.Warnings)}, []any{false, "", 1})
}

func TestTheHostedServiceIsNotAssumedWhileAnotherAddressIsNamed(t *testing.T) {
	for _, files := range []map[string]string{
		{"honcho.json": `{"apiKey": "k", "baseURL": "a.test:8000"}`},
		{"honcho.json": `{"apiKey": "k", "where": "https://a.test"}`},
		{"honcho.json": `{"apiKey": "k", "hosts": {"other": {"baseUrl": "https://a.test"}}}`},
		{".env": "HONCHO_API_KEY=k\nHONCHO_API_URL=https://a.test"},
		{".env": "HONCHO_API_KEY=k", "config.yaml": "honcho:\n\tbase_url: https://a.test"},
	} {
		home := unsealed(t, files)
		s := Load(home)
		equal(t, []any{s.Usable, s.URL, s.key, strings.Contains(s.Reason, "not assumed")}, []any{false, "", "", true})
		_, err := Setup(home, Choices{Key: "for-the-private-server"})
		fails(t, err, store.BadArguments)
	}
}

func TestASealedHomeSeesNoSharedSettings(t *testing.T) {
	home := unsealed(t, map[string]string{"config.yaml": provider, "user/.honcho/config.json": `{"apiKey": "k"}`})
	t.Setenv(keyVariable, "k")
	home.Sealed = true
	equal(t, Load(home).SetUp, false)
}

func TestSetupLeavesHermesAloneAndKeepsEachKeyWithItsServer(t *testing.T) {
	const file = `{"baseUrl": "https://a.test", "apiKey": "for-a"}`
	home := unsealed(t, map[string]string{"honcho.json": file})
	equal(t, must(Setup(home, Choices{Peer: "me"})).key, "for-a")
	equal(t, strings.Contains(storetest.Read(t, home.Own(ownFile)), "for-a"), false)
	equal(t, must(Setup(home, Choices{URL: "https://b.test"})).key, "")
	equal(t, must(Setup(home, Choices{Key: "for-b"})).key, "for-b")
	s := must(Setup(home, Choices{URL: "https://c.test"}))
	equal(t, []string{s.key, s.Peer}, []string{"", "me"})
	t.Setenv(keyVariable, "for-d")
	equal(t, must(Setup(home, Choices{URL: "https://d.test"})).key, "for-d")
	t.Setenv("HONCHO_URL", "https://d.test")
	equal(t, must(Setup(home, Choices{URL: "https://e.test"})).key, "")

	equal(t, storetest.Read(t, home.Path("honcho.json")), file)
	equal(t, must(os.Stat(home.Own(ownFile))).Mode().Perm(), 0o600)
}

func TestSetupRefusesWhatCannotWorkAndWritesNothing(t *testing.T) {
	home := storetest.Home(t, nil)
	for _, given := range []Choices{{}, {URL: "ftp://a.test"}, {URL: "https://a.test", Peer: "../x"}, {Key: "two words"}, {URL: "https://a.test", RecallMode: "all"}} {
		_, err := Setup(home, given)
		fails(t, err, store.BadArguments)
	}
	equal(t, len(must(filepath.Glob(home.Path("*")))), 0)
	storetest.Write(t, home.Own(ownFile), `{"version": 2}`)
	_, err := Setup(home, Choices{URL: "https://a.test"})
	fails(t, err, store.Unsupported)
}
