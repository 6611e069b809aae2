package guard

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestMaskReachesSecretsInMarkupAndEscapes(t *testing.T) {
	const body = "aB3dE5fG7hI9jK1lM3nO5pQ7rS9tU1vW3xY5"
	s := newSecrets([]string{"Tr0ub4dor&Made/Up77x", "Grüße-aus-Köln7"})
	basic := base64.StdEncoding.EncodeToString([]byte("app:Tr0ub4dor&Made/Up77x"))
	for text, part := range map[string]string{
		"Tr0ub4dor&amp;Made&#x2F;Up77x":                "Made",
		`Tr0ub4dor\&Made/Up77x`:                        "Made",
		"Gru\u0308ße-aus-Ko\u0308ln7":                  "aus",
		"sent " + basic:                                basic[10:24],
		`ghp\_` + body:                                 body,
		"backup_ghp_" + body + ".txt":                  body,
		"\u009b32mghp_" + body:                         body,
		"postgres://app:4821/MadeUp7x@db.example.com":  "Made",
		"redis://app:77/madeupx@cache:6379/0":          "madeup",
		"Clave: Verano2024x":                           "Verano",
		"palavra-passe: Verao2024x":                    "Verao",
		"<password>XmlMade2024</password>":             "Made",
		"| password | TblMade2024x |":                  "Made",
		"password:\n  NextMade2024x":                   "Made",
		"CREATE USER a IDENTIFIED BY 'SqlMade2024'":    "Made",
		"docker login -u a -p DockMade2024":            "Made",
		`{"name":"DB_PASSWORD","value":"K8sMade2024"}`: "Made",
		"- name: DB_PASSWORD\n  value: K8sMade2024x":   "Made",
		`define("DB_PASSWORD", "PhpMade2024x");`:       "Made",
		`password: "pa(ss)Made24"`:                     "Made",
	} {
		if got := s.Mask(text); strings.Contains(got, part) {
			t.Errorf("Mask(%q) = %q", text, got)
		}
	}
}

func TestTheIDOfAConversationIsNoSecret(t *testing.T) {
	const id = "4275c331-eb69-4f9a-a0f9-a5b527e93134"
	for text, secret := range map[string]bool{
		"metadata:\n  originSessionId: " + id: false, `{"sessionId":"` + id + `"}`: false, "sessionid=" + id: true, "token: " + id: true,
		`{"childSessionKey": "agent:work:subagent:` + id + `"}`: false, `{"key":"agent:main:dashboard:` + id + `"}`: false,
	} {
		if masked := Redact(text) != text; masked != secret || Scan(text).Allowed() == secret {
			t.Errorf("%q is masked as %q, with the findings %v", text, Redact(text), Scan(text).Findings)
		}
	}
}

func TestMaskLeavesWhatOnlyStandsNearALabel(t *testing.T) {
	const id = "3f2b8c1e-7a4d-4e9b-b6c2-91d05e7f8a34"
	for _, text := range []string{
		"second pass: `minimal`",
		"(P5 test-pin) → `33f6c4d`",
		"docker run -p 8080:8080 app",
		"| password | required |",
		"http://registry:4873/@scope/pkg http://registry:4873/left-pad@1.3.0 http://nas:8080/ana@example.com",
		"docker://registry:5000/app2@sha256:12ab http://localhost:3000/Ana1@example.com",
		`sed 's|https://[^:]*:\([^@]*\)@.*|\1|'`,
		`grep -in "password\|secret\|api_key\|token.*=\|private_key"`,
		"<password>${DB_PASSWORD}</password>",
		"https://files.example.com/o/chart.png?alt=media&#x26;token=" + id,
		"https://example.com/image?url=snapshot.jpg%3Falt%3Dmedia%26token%3D" + id,
	} {
		if got := Redact(text); got != text {
			t.Errorf("Redact(%q) = %q", text, got)
		}
	}
}
