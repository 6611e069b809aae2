package guard_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store/guard"
	"cairn/store/storetest"
)

func maskSettings(t *testing.T, text string) (string, bool) {
	t.Helper()
	known := storetest.Home(t, map[string]string{"config.yaml": text}).Secrets()
	masked, err := known.MaskSettings(text)
	if err != nil {
		t.Fatal(err)
	}
	return masked.Text, !masked.Reformatted
}

func TestCredentialsAreCutOutAndNoOtherByteChanges(t *testing.T) {
	for name, c := range map[string][2]string{
		"nested":          {"a:\n  b:\n    api_key:   abc  # mine\n  n: 1\n", "a:\n  b:\n    api_key:   \"\"  # mine\n  n: 1\n"},
		"flow":            {"m: {é: ü, apiKey: 'it''s', n: 2}\n", "m: {é: ü, apiKey: \"\", n: 2}\n"},
		"list":            {"api_keys:\n- one\n- \"t\\\"wo\"\n", "api_keys:\n- \"\"\n- \"\"\n"},
		"map of keys":     {"api_keys: {openai: one}\n", "api_keys: {openai: \"\"}\n"},
		"block":           {"private_key: |-\n  one\n  two\n\nn: 1\n", "private_key: \"\"\n\nn: 1\n"},
		"two lines":       {"password: one\n  two\nn: 1\n", "password: \"\"\nn: 1\n"},
		"number":          {"password: 1234\n", "password: \"\"\n"},
		"anchor":          {"x: &k !!str one\ntoken: *k\n", "x: &k !!str \"\"\ntoken: *k\n"},
		"merged":          {"x: &e {A: Opaque-Value}\nenv: {<<: *e}\n", "x: &e {A: \"\"}\nenv: {<<: *e}\n"},
		"repeated":        {"token: one\ntoken: two\n", "token: \"\"\ntoken: \"\"\n"},
		"comment":         {"# api_key: old-one-1\nn: 1 # token=old-two-2\n", "# api_key: [REDACTED]\nn: 1 # token=[REDACTED]\n"},
		"copied":          {"token: long-enough\nnote: was long-enough\n", "token: \"\"\nnote: \"was [REDACTED]\"\n"},
		"CRLF":            {"token: a\r\nb:\r\n  secret: b\r\n", "token: \"\"\r\nb:\r\n  secret: \"\"\r\n"},
		"environment":     {"env: {GH: Opaque-Value, DEBUG: '1', ROOT: /srv/data}\n", "env: {GH: \"\", DEBUG: '1', ROOT: /srv/data}\n"},
		"headers":         {"headers: {Authorization: Bearer abc, Accept: text/plain}\n", "headers: {Authorization: \"\", Accept: text/plain}\n"},
		"arguments":       {"args: [-y, --api-key, abc, --token=abc-def, serve]\n", "args: [-y, --api-key, \"\", \"--token=[REDACTED]\", serve]\n"},
		"name and value":  {"v: [{name: API_KEY, value: abc}]\n", "v: [{name: API_KEY, value: \"\"}]\n"},
		"URL":             {"url: pg://me:pw@localhost/x?key=k&a=1\n", "url: \"pg://me:[REDACTED]@localhost/x?key=[REDACTED]&a=1\"\n"},
		"token in a path": {"url: http://localhost/s/a1b2c3d4e5f6a7b8c9d0e1f2/mcp\n", "url: \"http://localhost/s/[REDACTED]/mcp\"\n"},
		"command":         {"command: run --password abcd now\n", "command: \"run --password [REDACTED] now\"\n"},
		"JSON":            {`{"hosts": {"apiKey": "abc"}}`, `{"hosts": {"apiKey": ""}}`},
	} {
		t.Run(name, func(t *testing.T) {
			if got, spliced := maskSettings(t, c[0]); got != c[1] || !spliced {
				t.Errorf("got %q (spliced: %t), want %q", got, spliced, c[1])
			}
		})
	}
}

func TestSettingsThatAreNoCredentialsStay(t *testing.T) {
	const text = `# api_key: "your-key-here"
# Empty passwords: Setting one is allowed.
model: {api_key: "${KEY}", key_env: MY_API_KEY, max_tokens: 4096, token_budget: 100, base_url: "http://localhost:1/v1"}
voice: {record_key: ctrl+b}
security: {redact_secrets: true}
terminal: {ssh_key: ~/.ssh/id_rsa, password: "op://vault/item/field"}
prompt: |
  # The key: honesty
loop: &loop [*loop]
mcp_servers:
  auth: {command: some-server, auth: oauth, headers: {Authorization: "Bearer ${TOKEN}"}}
`
	if got, _ := maskSettings(t, text); got != text {
		t.Errorf("got:\n%s", got)
	}
}

func TestSettingsThatCannotBeSplicedAreRewritten(t *testing.T) {
	got, spliced := maskSettings(t, "# token: planted-1\rn: 1\rtoken: planted-2\r")
	if want := "n: 1\ntoken: \"\"\n"; got != want || spliced {
		t.Errorf("got %q (spliced: %t), want %q", got, spliced, want)
	}
}

func TestHermesExampleSettingsLoseOnlySampleKeys(t *testing.T) {
	data, err := os.ReadFile(filepath.Join(os.Getenv("HERMES_SRC"), "cli-config.yaml.example"))
	if err != nil {
		t.Skip("HERMES_SRC is not set, or has no example")
	}
	got, spliced := maskSettings(t, string(data))
	if !spliced {
		t.Fatal("the example was rewritten")
	}
	for line := range strings.Lines(got) {
		if !strings.Contains(string(data), line) && !strings.Contains(line, `: "`+guard.Mask+`"`) {
			t.Errorf("changed: %s", line)
		}
	}
}
