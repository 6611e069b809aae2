package model_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/model/modeltest"
	"cairn/store/storetest"
)

func TestSecretsAreRemovedFromWhatIsSent(t *testing.T) {
	m, server := modeltest.Client(t, storetest.Home(t, map[string]string{
		".env":        "BOT_TOKEN=green<teapot\nCITY=Edinburgh",
		"config.yaml": "custom_providers: [{api_key: quiet-harbour}]",
	}), modeltest.Says("```text\nfine\n```"))
	got, err := m.Ask(t.Context(), "quiet-harbour", `Edinburgh green<teapot green\u003cteapot ghp_`+strings.Repeat("aB3x", 9))
	if got != "fine" || err != nil {
		t.Fatalf("got %q, %v", got, err)
	}
	if sent := server.Requests()[0].Text; sent != "[REDACTED]\nEdinburgh [REDACTED] [REDACTED] [REDACTED]\n" {
		t.Errorf("sent %q", sent)
	}
}

func TestAskJSON(t *testing.T) {
	for answer, want := range map[string][]string{
		`{"items":[]}`:                     {},
		`{"items":["ends with </think>"]}`: {"ends with </think>"},
		"<think>{\"items\":[\"no\"]}</think>```json\n{\"items\":[\"a\"]}\n```": {"a"},
		"{\"items\":[\"no\"]}?</think>\n{\"items\":[\"a\"]}":                   {"a"},
		`Entries [1] and [two] merge: {"items":["a"]} Done.`:                   {"a"},
		`<think>{"items":["no"]}`:                                              nil,
		`{"more":[{"items":["no"]},`:                                           nil,
		`{"other":1}`:                                                          nil,
		`{"items":["a",2]}`:                                                    nil,
		`I cannot help.`:                                                       nil,
	} {
		m, _ := modeltest.Client(t, storetest.Home(t, nil), modeltest.Says(answer))
		var got struct{ Items []string }
		err := m.AskJSON(t.Context(), "do", "this", &got)
		if !slices.Equal(got.Items, want) || store.Is(err, store.Unavailable) != (want == nil) {
			t.Errorf("%q: got %q, %v", answer, got.Items, err)
		}
	}
}
