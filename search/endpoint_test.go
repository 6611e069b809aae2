package search_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"cairn/search"
	"cairn/store"
	"cairn/store/storetest"
)

// embeddings starts a server whose vectors tell only whether a text is about tea. Its second
// result gives all that it has been sent.
func embeddings(t *testing.T) (*httptest.Server, func() string) {
	t.Helper()
	var mu sync.Mutex
	var sent []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Input []string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		var data []string
		for i, text := range request.Input {
			sent, data = append(sent, text), append(data, fmt.Sprintf(`{"index":%d,"embedding":[1,%d]}`, i, strings.Count(text, "tea")))
		}
		fmt.Fprintf(w, `{"data":[%s]}`, strings.Join(data, ","))
	}))
	t.Cleanup(server.Close)
	return server, func() string {
		mu.Lock()
		defer mu.Unlock()
		return strings.Join(sent, "\n")
	}
}

func expectFallback(t *testing.T, home store.Home, reason string) {
	t.Helper()
	found := find(t, home, search.Query{Text: "tea", Mode: search.Deep})
	if found.Mode != search.Keyword || len(found.Results) == 0 || !strings.Contains(strings.Join(found.Warnings, "\n"), reason) {
		t.Fatalf("want results by keyword because of %q, got %+v", reason, found)
	}
}

func TestAnEndpointIsSentOnlyWhatWasAgreed(t *testing.T) {
	const secret = "plain-words-as-a-secret"
	home := storetest.Home(t, map[string]string{
		"memories/MEMORY.md": entries("The shop opens with "+secret, "Drinks tea"),
		".env":               "SHOP_API_KEY=" + secret,
		"plur/engrams.yaml":  engramStore,
	})
	_, db := open(t, home)
	keyLine := strings.Repeat("FAKE0key", 8) + "\n"
	addConversation(t, db, "a private talk\n-----BEGIN PRIVATE KEY-----\n"+strings.Repeat(keyLine, 30)+"-----END PRIVATE KEY-----")
	configure := func(server *httptest.Server, conversations bool) {
		storetest.Write(
			t,
			home.Own("config.yaml"),
			fmt.Sprintf("embeddings: {base_url: %q, name: small, conversations: %t}", server.URL, conversations),
		)
	}
	allowAndFind := func() search.Results {
		endpoint, err := search.NewEndpoint(home)
		if err == nil {
			err = endpoint.Allow(t.Context())
		}
		if err != nil {
			t.Fatal(err)
		}
		return find(t, home, search.Query{Text: "teapot", Mode: search.Semantic})
	}

	server, sent := embeddings(t)
	configure(server, false)
	if expectFallback(t, home, "not agreed"); sent() != "" {
		t.Fatalf("sent before agreement: %s", sent())
	}
	if found := allowAndFind(); !strings.HasPrefix(found.Backend, "small at ") || texts(found)[0] != "Drinks tea" {
		t.Errorf("found %+v", found)
	}
	if got := sent(); !strings.Contains(got, "opens with [REDACTED]") || strings.Contains(got, "private") {
		t.Errorf("sent %s", got)
	}

	configure(server, true)
	expectFallback(t, home, "not agreed")
	if allowAndFind(); !strings.Contains(sent(), "a private talk") || strings.Contains(sent(), "FAKE0key") {
		t.Errorf("after opting in, want the talk without its key, which is longer than a passage; sent %s", sent())
	}
	if strings.Contains(sent(), "mechanic") {
		t.Errorf("an engram was sent: %s", sent())
	}
	other, _ := embeddings(t)
	configure(other, false)
	expectFallback(t, home, "not agreed")

	configure(server, false)
	server.Close()
	expectFallback(t, home, "cannot be reached")
}

func qmdHome(t *testing.T) store.Home {
	t.Helper()
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("QMD_EMBED_MODEL", "")
	return storetest.Home(
		t,
		map[string]string{"memories/MEMORY.md": entries("Owns a bicycle", "Drinks tea"), "cairn/config.yaml": "search: {backend: qmd}"},
	)
}

func TestWithoutQMDTheSearchIsByKeyword(t *testing.T) {
	home := qmdHome(t)
	t.Setenv("PATH", t.TempDir())
	expectFallback(t, home, "qmd is not installed")
}

func TestRealQMDFindsAnEntry(t *testing.T) {
	if testing.Short() {
		t.Skip("runs qmd")
	}
	if _, err := exec.LookPath("qmd"); err != nil {
		t.Skip("qmd is not on the PATH")
	}
	home := qmdHome(t)
	if found := find(t, home, search.Query{Text: "tea"}); found.Backend != "qmd" || strings.Join(texts(found), "|") != "Drinks tea" {
		t.Errorf("found %+v", found)
	}
	expectFallback(t, home, "no embedding model")
}

// standInQMD searches as qmd does: it deletes the punctuation in each word of the query, and requires every word.
const standInQMD = `#!/bin/sh
[ "$3" = search ] || exit 0
files=$(ls texts/*)
for word in $(echo "$8" | tr -cd 'A-Za-z0-9 '); do files=$(grep -ilw "$word" $files /dev/null); done
echo "[$(for file in $files; do echo '{"score":1,"file":"'$file'"}'; done | paste -sd, -)]"
`

func TestQMDFindsWhatTheBuiltInSearchFinds(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the stand-in is a shell script")
	}
	home, bin := qmdHome(t), t.TempDir()
	const backups, billing = "Backups go to /srv/backup", "Billing is ana@example.com, not backups"
	storetest.Write(t, home.Path("memories/MEMORY.md"), entries(backups, billing))
	if err := os.WriteFile(filepath.Join(bin, "qmd"), []byte(standInQMD), 0o700); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	for query, want := range map[string]string{
		"/srv/backup": "qmd " + backups, "ana@example.com": "qmd " + billing,
		"srv OR nothing": "BM25 " + backups, "backups NOT billing": "BM25 " + backups, "what is the billing?": "BM25 " + billing,
	} {
		if found := find(t, home, search.Query{Text: query}); found.Backend+" "+strings.Join(texts(found), "|") != want {
			t.Errorf("%s found %+v", query, found)
		}
	}
}
