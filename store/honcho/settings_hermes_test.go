package honcho

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"cairn/store/storetest"
)

// hermesResolves prints what Hermes would give its SDK for each home. The SDK is replaced by a
// function that returns its arguments, so nothing is installed or contacted.
const hermesResolves = `
import os, sys, types
sys.modules["honcho"] = types.SimpleNamespace(Honcho=dict)
sys.modules["tools.lazy_deps"] = None
from plugins.memory.honcho import client
client._apply_fresh_oauth_token = lambda config: None

clean = dict(os.environ)
for user, home, variables in zip(*[iter(sys.argv[1:])] * 3):
    os.environ.clear()
    os.environ.update(clean, HOME=user, HERMES_HOME=home, **dict(v.split("=", 1) for v in variables.split()))
    client.reset_honcho_client()
    c = client.HonchoClientConfig.from_global_config()
    sdk = client.get_honcho_client(c)
    key = "" if sdk["api_key"] == "local" else sdk["api_key"] or ""
    flags = [c.enabled, c.user_observe_me, c.user_observe_others, c.ai_observe_me, c.ai_observe_others]
    print(sdk["base_url"], sdk["workspace_id"], c.peer_name or "", c.ai_peer, key, c.recall_mode, c.dialectic_reasoning_level,
        "%g" % sdk["timeout"], c.message_max_chars, *(str(bool(f)).lower() for f in flags))
`

func TestSettingsEqualThoseOfHermesOwnResolver(t *testing.T) {
	const (
		own, work, shared = ".hermes/honcho.json", ".hermes/profiles/work/honcho.json", ".honcho/config.json"
		url               = `{"baseUrl": "https://a.test", `
	)
	type files = map[string]string
	cases := []struct {
		profile, variables string
		files              files
	}{
		{"", "HONCHO_BASE_URL=https://e.test/v3/ HONCHO_API_KEY=e HONCHO_TIMEOUT=2.5", nil},
		{"work", "HONCHO_BASE_URL=http://127.0.0.1:1 HONCHO_API_KEY=e", nil},
		{"", "HONCHO_BASE_URL=https://e.test HONCHO_API_KEY=e", files{own: `{}`}},
		{"work", "HONCHO_BASE_URL=https://e.test", files{own: `{"workspace": `}},
		{
			"",
			"HONCHO_BASE_URL=https://e.test HONCHO_API_KEY=e",
			files{own: `{"base_url": "https://a.test/api/v2", "apiKey": "root", "timeout": "7"}`},
		},
		{"", "", files{own: url + `"workspace": "w", "peerName": "p", "hosts": {"hermes": {"workspace": "", "aiPeer": "bot"}}}`}},
		{"", "", files{own: `{"baseUrl": "http://[::1]:1", "apiKey": "root", "hosts": {"hermes": {"apiKey": "block"}}}`}},
		{"", "", files{own: url + `"enabled": true, "recallMode": "auto", "requestTimeout": 9}`}},
		{"", "", files{own: url + `"enabled": true, "hosts": {"hermes": {"enabled": false, "recallMode": "tools"}}}`}},
		{"", "", files{own: url + `"enabled": false, "hosts": {"hermes": {"enabled": true, "observationMode": "cross"}}}`}},
		{"", "", files{own: url + `"observationMode": "shared", "observation": {"ai": {"observeOthers": false}}, "hosts": null}`}},
		{"", "", files{own: url + `"messageMaxChars": "5000", "dialecticReasoningLevel": "high", "peerName": null}`}},
		{"", "HERMES_HONCHO_HOST=other", files{own: url + `"hosts": {"hermes": {"peerName": "no"}, "other": {"peerName": "yes"}}}`}},
		{"work", "", files{own: url + `"hosts": {"hermes": {"peerName": "no"}, "hermes.work": {"peerName": "old"}}}`}},
		{"work", "", files{own: url + `"peerName": "no"}`, work: url + `"hosts": {"hermes_work": {"workspace": "w"}}}`}},
		{"work", "", files{shared: url + `"peerName": "shared"}`}},
		{"", "", files{own: url + `"apiKey": "own"}`, shared: url + `"peerName": "no"}`}},
		{"", "", files{own: `{"apiKey": "k"}`, ".hermes/config.yaml": "honcho: {base_url: 'https://y.test', request_timeout: 12}"}},
	}
	var args, ours []string
	for _, c := range cases {
		home := unsealed(t, c.files)
		user := home.Dir
		t.Setenv("HOME", user)
		if home.Dir = home.Path(".hermes"); c.profile != "" {
			home.Dir = home.Path("profiles", c.profile)
		}
		storetest.Write(t, home.Path(".env"), strings.ReplaceAll(c.variables, " ", "\n"))
		s := Load(home)
		args = append(args, user, home.Dir, c.variables)
		ours = append(ours, fmt.Sprintln(s.URL, s.Workspace, s.Peer, s.AIPeer, s.key, s.RecallMode, s.level,
			s.timeout.Seconds(), s.maxMessage, s.Usable, s.user.Me, s.user.Others, s.ai.Me, s.ai.Others))
	}
	theirs, err := storetest.Hermes(t, storetest.Home(t, nil), hermesResolves, args...).Output()
	equal(t, err, nil)
	equal(t, ours, slices.Collect(strings.Lines(string(theirs))))
}
