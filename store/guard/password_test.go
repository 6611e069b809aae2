package guard

import (
	"strings"
	"testing"
)

// wantMasked checks that just the part of each text between « and » is masked, and nothing in a text without them.
func wantMasked(t *testing.T, texts ...string) {
	t.Helper()
	for _, marked := range texts {
		want := marked
		if before, rest, ok := strings.Cut(marked, "«"); ok {
			_, after, _ := strings.Cut(rest, "»")
			want = before + Mask + after
		}
		if got := Redact(strings.NewReplacer("«", "", "»", "").Replace(marked)); got != want {
			t.Errorf("%q became %q", marked, got)
		}
	}
}

func TestAnUnquotedPasswordMayHoldAnyPunctuation(t *testing.T) {
	for _, sign := range "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~" {
		wantMasked(t, "password=«pa"+string(sign)+"ssW0rd9x» and on", "DB_PASSWORD=«Xk29"+string(sign)+"mQ7z»")
	}
	wantMasked(t, "password: «pa(ss)W0rd9»", "password=«p@ss(W0rd)x»", "password=«(paSsW0rd9»", "password=«*paSsW0rd9»",
		"password=getPass2()", "password=readSecret(user1)", "password = hashOf(pw1, salt)", "password=sys.Argv[1]",
		`password=os.Getenv2("PW")`, "password=makeOne(a1 + b)", "password=<MyPassw0rd>", "password=%MyPass1%",
		"password=/run/Secrets/db1", `password=C:\Keys\Db1.txt`, "password: Work/Postgres16")
}

func TestAURLPasswordMayHoldASlash(t *testing.T) {
	wantMasked(t, "postgres://app:«aB3/xY9+kQ»@db.example.com:5432/app", "redis://:«/aB3x/Y9»@cache", "https://me:«ab/c@d»@example.com/a",
		"https://example.com:8443/users/a@example.com", "http://localhost:${PORT}/@scope/pkg", "http://host:port/@me",
		"http://[::1]:80/a@b", "file://C:/Users/a@b", "https://example.com/@me")
}

func TestAWordAfterAPhraseAboutPasswordsIsNoPassword(t *testing.T) {
	wantMasked(t, "password manager: `Bitwarden`", `Password policy: "strict rotation"`, "Her password manager is 'Dashlane'",
		"password for the router: `«sunshine»`", `password value: "«sunshine»"`, "password manager login: `«Horse42x!»`")
}
