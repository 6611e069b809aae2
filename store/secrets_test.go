package store_test

import (
	"os"
	"path/filepath"
	"testing"

	"cairn/store"
)

func TestEveryConfiguredCredentialIsKnown(t *testing.T) {
	const secret = "plum/Tree+42"
	for _, c := range [][2]string{
		{".env", "MYSQL_PWD=" + secret},
		{".env", "\ufeffexport DB_PASSWORD = '" + secret + "' # mine\r\n"},
		{".env", "# OLD_API_KEY=" + secret},
		{".env", "A_TOKEN=" + secret + "\nA_TOKEN=other"},
		{".env", "DATABASE_URL=postgres://app:plum%2FTree+42@db/x"},
		{"config.yaml", "model:\n  api_key: " + secret},
		{"config.yaml", "model:\n\tapi_key: " + secret + "\n  : ["},
		{"config.yaml", "model: {api_key: " + secret + ", b: [}"},
		{"config.yaml", "a: &a " + secret + "\nmodel: {apiKey: *a}"},
		{"config.yaml", "mcp_servers: {a: {args: [--token, " + secret + "]}}"},
		{"config.yaml", "mcp_servers: {a: {headers: {Authorization: Bearer " + secret + "}}}"},
		{"cairn/config.yaml", "format: 99\nmodel: {base_url: 'https://example.com/?api_key=" + secret + "'}"},
		{"auth.json", `{"providers": {"a": {"tokens": {"refresh_token": "plum\/Tree+42"}}}}`},
		{"auth.json", `{"providers":{"a":{"refresh_token":"` + secret + `"`},
		{"honcho.json", `{"hosts": {"hermes": {"apiKey": "` + secret + `"}}}`},
		{"../../auth.json", `{"access_token": "` + secret + `"}`},
	} {
		home := store.Home{Dir: filepath.Join(t.TempDir(), "profiles", "work"), Sealed: true}
		if err := os.MkdirAll(home.Own(), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(home.Path(c[0]), []byte(c[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := home.Secrets().Mask("try " + secret + " now"); got != "try [REDACTED] now" {
			t.Errorf("with %q in %s: got %q", c[1], c[0], got)
		}
	}
}

func TestSettingsThatAreNoCredentialsAreNotMasked(t *testing.T) {
	home := store.Home{Dir: t.TempDir(), Sealed: true}
	const config = "model: {default: gpt-4o-2024-08-06, api_key_env: OPENAI_API_KEY, max_tokens: 10000000, api_key: '${UNSET}'}\n" +
		"voice: {record_key: ctrl+shift+b}\nterminal: {ssh_key: ~/.ssh/id_ed25519}\nsort: {key: last-active}\n"
	if err := os.WriteFile(home.Path("config.yaml"), []byte(config), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := home.Secrets().Mask(config); got != config {
		t.Errorf("got %s", got)
	}
}
