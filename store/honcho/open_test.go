package honcho

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/storetest"
)

func TestUsableSettingsAllowConnectButNotOpen(t *testing.T) {
	r := newFixture(t)
	storetest.Write(t, r.home.Path("config.yaml"), "")
	_, err := Open(r.home)
	fails(t, err, store.Unsupported)
	must(must(Connect(t.Context(), r.home)).Conclude(t.Context(), "Likes tea"))
	status := Check(t.Context(), r.home)
	equal(t, []bool{status.Usable, status.SetUp, status.Reachable}, []bool{true, false, true})

	storetest.Write(t, r.home.Path("honcho.json"), fmt.Sprintf(`{"baseUrl": %q, "enabled": false}`, r.server.URL))
	_, err = Connect(t.Context(), r.home)
	fails(t, err, store.Unsupported)
}

func TestGuessedPeerIsUnambiguousAndReadOnly(t *testing.T) {
	r := newFixture(t)
	storetest.Write(t, r.home.Path("honcho.json"), fmt.Sprintf(`{"baseUrl": %q}`, r.server.URL))
	for items, want := range map[string]string{
		``: "user",
		`{"id": "hermes"}, {"id": "user-default-shop"}`: "user-default-shop",
		`{"id": "user-a"}, {"id": "user-b"}`:            "",
		`{"id": "hermes"}, {"id": "reviewer"}`:          "",
	} {
		replyWith(r.server, http.StatusOK, `{"pages": 1, "items": [`+items+`]}`)
		client := must(Connect(t.Context(), r.home))
		_, err := client.Conclude(t.Context(), "Likes tea")
		fails(t, err, store.BadArguments)
		_, err = client.Push(t.Context(), r.db, PushOptions{All: true})
		fails(t, err, store.BadArguments)
		s := client.Settings()
		equal(t, []any{s.Peer, len(s.Warnings) > 0}, []any{want, want != ""})
	}
}

func TestStatusNeedsNoMoreRoutesThanTheCardDoes(t *testing.T) {
	r := newFixture(t)
	for _, c := range []struct {
		open      string // the only route that answers
		others    int
		reachable bool
	}{
		{"/card", http.StatusUnauthorized, true},
		{"/card", http.StatusMethodNotAllowed, true},
		{"/peers/list", http.StatusNotFound, true},
		{"/health", http.StatusNotFound, true},
		{"/health", http.StatusUnauthorized, false},
		{"/nothing", http.StatusNotFound, false},
	} {
		r.server.Intercept(func(w http.ResponseWriter, request *http.Request, _ http.Handler) {
			if !strings.HasSuffix(request.URL.Path, c.open) {
				w.WriteHeader(c.others)
			}
			fmt.Fprint(w, `{"items": [], "pages": 0, "peer_card": null}`)
		})
		if status := Check(t.Context(), r.home); status.Reachable != c.reachable {
			t.Errorf("%v: %v", c, status.Problem)
		}
	}
}
