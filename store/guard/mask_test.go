package guard

import (
	"encoding/json"
	"errors"
	"math/rand/v2"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

const (
	password = `Tr0ub "4"/dör&\n77%41x`
	apiKey   = "ghp_" + "FAKE0FAKE0FAKE0FAKE0FAKE0FAKE0"
)

func quoted(s string) string {
	data, _ := json.Marshal(s)
	return string(data)
}

// newSecrets returns the secrets of a home that is configured with values.
func newSecrets(values []string) *Secrets {
	s := new(Secrets)
	s.Add(values...)
	return s
}

func TestSecretsAreMaskedInEveryEncoding(t *testing.T) {
	s := newSecrets([]string{password})
	for name, encode := range map[string]func(string) string{
		"plain":        func(v string) string { return "it is " + v + " now" },
		"JSON":         func(v string) string { return `{"a": [` + quoted("x\n"+v) + `]}` },
		"nested JSON":  func(v string) string { return quoted(`{"a":` + quoted(`{"b":`+quoted("\t"+v)+`}`) + `}`) },
		"broken JSON":  func(v string) string { return `got {"a":` + quoted(`{"b":`+quoted("\n"+v)) },
		"ASCII JSON":   func(v string) string { return strings.NewReplacer("ö", `\u00F6`, "/", `\/`).Replace(quoted(v)) },
		"colour":       func(v string) string { return "ok\x1b[1;32m" + v + "\x1b[0m" },
		"colour, JSON": func(v string) string { return quoted("\x1b[32m" + v + "\x1b(B\x1b[m") },
		"spelt colour": func(v string) string { return `\033[32m` + v + `\033[0m` },
	} {
		for _, secret := range []string{password, apiKey} {
			if got, n := s.MaskCount(encode(secret)); got != encode(Mask) || n != 1 {
				t.Errorf("%s: %d in %q, want %q", name, n, got, encode(Mask))
			}
		}
	}
	for text, want := range map[string]string{
		"?p=" + url.QueryEscape(password) + "&x":       "?p=[REDACTED]&x",
		"/" + url.PathEscape(url.PathEscape(password)): "/[REDACTED]",
		"a%20" + apiKey:                                 "a%20[REDACTED]",
		apiKey[:6] + "\x1b[0m" + apiKey[6:]:             Mask,
		apiKey[:6] + "\u200b" + apiKey[6:]:              Mask,
		"\x1b[1mPassword:\x1b[0m Horse42x":              "\x1b[1mPassword:\x1b[0m [REDACTED]",
		`{"password": "a \"b\" 12c", "n": 1}`:           `{"password": "[REDACTED]", "n": 1}`,
		quoted(`{"password": 73519046, "n": 73519046}`): quoted(`{"password": "[REDACTED]", "n": 73519046}`),
		`["--token", "Kq7vR2mXp9"]`:                     `["--token", "[REDACTED]"]`,
	} {
		if got := s.Mask(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestEveryPrefixThatHermesMasksIsMasked(t *testing.T) {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	r := rand.New(rand.NewPCG(1, 2))
	for prefix := range strings.FieldsSeq(`sk- ghp_ github_pat_ gho_ ghu_ ghs_ ghr_ xapp-1- xoxb- xoxa- xoxp- xoxr- xoxs- AIza pplx- fal_ fc-
		bb_live_ gAAAA sk_live_ sk_test_ rk_live_ SG. hf_ r8_ npm_ pypi- dop_v1_ doo_v1_ am_ sk_ tvly- exa_ gsk_ syt_ retaindb_ hsk- mem0_ brv_
		xai- ntn_ fw- fw_ fpk_`) {
		for _, length := range []int{20, 24, 36, 64} {
			key := prefix
			for range length {
				key += string(alphabet[r.IntN(len(alphabet))])
			}
			if got := Redact("use " + key + " now"); got != "use [REDACTED] now" {
				t.Errorf("got %q", got)
			}
		}
	}
}

func TestLabelledSecretsAreMaskedAndRefused(t *testing.T) {
	for _, marked := range []string{
		"密码：«Kq7vR2mX!»", "数据库密码是«Kq7vR2mX!»，别忘了", "パスワードは«Kq7vR2mX!»です", "비밀번호는 «Kq7vR2mX!»입니다", "пароль от сервера это «Kq7vR2mX!»",
		"Пароль: «Kq7vR2mX!»", "La contraseña del router es «Tr0ub4dor&3x»", "A senha do wifi é «Tr0ub4dor&3x»",
		"Le mot de passe du routeur est «Tr0ub4dor&3x»", "Wifi şifresi «Kq7vR2mX!»", "كلمة المرور هي «Kq7vR2mX!»", "पासवर्ड «Kq7vR2mX!» है",
		"密钥：«9fK2mQ7xLp4Rt8Vw3Zb6Nc»", "API_KEY_2=«abcd1234efgh»", "MYSQL_PWD=«Horse42x»", "x-api-key: «k3y9z8w7q6»",
		"Authorization: «9fK2mQ7xLp4Rt8Vw»", `secret_value = "«hunter2hunter»"`, "https://«9fK2mQ7xLp4R»@example.com/a.git",
		"Proxy-Authorization: Digest «s3cr3tvalue»", "app.secret.value=«a1b2c3d4e5f6»", "SERVICE_AUTH=«hunter22»",
		"api_key: «my-secret-123»",
		"«fal_550e8400-e29b-41d4-a716-446655440000»",
		"https://example.com/a?X-Amz-Signature=«9f2a7c41d08b63e5a1»&b=1",
	} {
		before, rest, _ := strings.Cut(marked, "«")
		secret, after, _ := strings.Cut(rest, "»")
		text := before + secret + after
		if got := Redact(text); got != before+Mask+after || len(check(text)) == 0 {
			t.Errorf("%q became %q, with findings %v", text, got, check(text))
		}
	}
}

func TestOrdinaryTextIsNeverMasked(t *testing.T) {
	s := newSecrets([]string{"postgres", "development", "1234", "ollama", "Administrator", "elasticsearch"})
	for _, text := range []string{
		"Uses postgres 16 for development, as Administrator of elasticsearch", "psql -U postgres -p 1234",
		"image: postgres", "NODE_ENV=development",
		"the key is development speed", "postgres://postgres@db:1234/x", "api_key: ollama", `{"user": "postgres", "port": 1234}`,
		"导出用token短效须当场使用,上限~200条", "密码保存在Bitwarden里，每90天更换", "пароль хранится в менеджере", "La contraseña es obligatoria",
		"npm_config_userconfig hf_hub_download sk-learn-pipeline am_i_logged_in fc-list-families exa_search_tool key-value-store",
		`{"max_tokens": 12345678, "session_key": "agent:main:telegram:dm:123456789", "token_type": "cl100k_base"}`,
		"data:image/png;base64,AA/gAAAAB3kQ9zL2mX7pR4tV8wY1nC6+AKIA0123456789ABCDEF/x", "ssh://deploy-user@example.com",
		"Pass `level` to control depth: `minimal`", "**Lint pass:** `make lint all`", "Browser mode (no password): `setup --mode browser`",
	} {
		if got := s.Mask(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
	for text, want := range map[string]string{
		"postgres://postgres:postgres@db/postgres": "postgres://postgres:[REDACTED]@db/postgres",
		"POSTGRES_PASSWORD=postgres":               "POSTGRES_PASSWORD=[REDACTED]",
		"The password is postgres.":                "The password is [REDACTED].",
		`{"api_token": "development"}`:             `{"api_token": "[REDACTED]"}`,
		"mysql -u app -ppostgres":                  "mysql -u app -p[REDACTED]",
	} {
		if got := s.Mask(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
	for _, value := range []string{"xkqjwhfdmzpt", "correcthorsebatterystaple", "purple-elephant", "hunter2", "73519046"} {
		if got := newSecrets([]string{value}).Mask("try " + value); got != "try "+Mask {
			t.Errorf("got %q", got)
		}
	}
}

func TestMaskingKeepsJSONValidAndChangesNothingTwice(t *testing.T) {
	s := newSecrets([]string{password, "postgres"})
	pieces := append(strings.Fields(`password token is = : :// @ , ' " \ \n \u00 %22 % &amp; [32m { } [ ] 密码 ： é 😀 Horse42x 73519046 postgres
		-p mysql -----BEGIN PRIVATE KEY-----`), " ", " ", "\n", "\x1b[1m", "\u200b", password, apiKey, Mask)
	texts := rapid.Custom(func(t *rapid.T) string {
		return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 16).Draw(t, "pieces"), "")
	})
	for seed := range 400 {
		a, b := texts.Example(seed), texts.Example(-seed)
		inner := `{` + quoted(a) + `: ` + quoted(b) + `, "password": ` + quoted(a) + `}`
		for _, text := range []string{a, inner, `[` + quoted(inner) + `]`} {
			masked := s.Mask(text)
			if s.Mask(masked) != masked || strings.Contains(masked, "Tr0ub") || isJSON(text) && !isJSON(masked) {
				t.Fatalf("%q became %q, then %q", text, masked, s.Mask(masked))
			}
			if got, err := s.Unmask(text, masked); got != text || err != nil {
				t.Fatalf("%q came back as %q, %v", text, got, err)
			}
		}
	}
}

func TestUnmaskPutsBackWhatIsClear(t *testing.T) {
	const prod, dev = "Tr0ub4dorMadeUp77x", "An0therMadeUp88y"
	s := newSecrets([]string{prod, dev})
	fill := strings.NewReplacer("<P>", prod, "<D>", dev, "<M>", Mask).Replace
	for _, c := range []struct{ stored, edited, want string }{ // no want: it is unclear
		{"Log in with <P> first.\nThen wait.", "Sign in with <M> first.\nThen go.", "Sign in with <P> first.\nThen go."},
		{"prod: <P>\ndev: <D>\n", "dev: <M>\nprod: <M>\n", "dev: <D>\nprod: <P>\n"},
		{"prod: <P>\ndev: <D>\n", "dev: <M>\n", "dev: <D>\n"},
		{"## A\npw: <P>\n\n## B\npw: <D>\n", "## B\npw: <M>\n\n## A\npw: <M>\n", "## B\npw: <D>\n\n## A\npw: <P>\n"},
		{"a\n<P>\nb", "c\n<M>\nd", "c\n<P>\nd"},
		{"Logs show <M>.\nUse <P>.", "Logs show <M>!\nUse <M>.", "Logs show <M>!\nUse <P>."},
		{"use <P>", "use none", "use none"},
		{"nothing", "logs show <M>", "logs show <M>"},
		{"use <P>", "use <M>\nuse <M>", ""},
		{"use <P> here", "post <M>.", ""},
		{"prod pw: <P>\ntest pw: <D>", "any pw: <M>", ""},
		{"password: Horse42x for the router", "word: <M> for the router", ""},
	} {
		got, err := s.Unmask(fill(c.stored), fill(c.edited))
		if got != fill(c.want) || errors.Is(err, ErrUnclearMask) != (c.want == "") {
			t.Errorf("%q edited to %q: got %q, %v", c.stored, c.edited, got, err)
		}
	}
}

func TestWhatACutLeavesOfASecretIsMasked(t *testing.T) {
	s := newSecrets([]string{`Tr0ub4dor"MadeUp77x`})
	for text, want := range map[string]string{
		"use Tr0ub4d…":                  "use [REDACTED]…",
		`{"a": "Tr0ub4dor\"Mad...`:      `{"a": "[REDACTED]...`,
		"…adeUp77x now":                 "…[REDACTED] now",
		`a\nghp_tKk6aWf7...`:            `a\n[REDACTED]...`,
		"\x1b[32mghp_tKk6aWf7…":         "\x1b[32m[REDACTED]…",
		"a key-value-sto… Tr0ub4dx, b…": "a key-value-sto… Tr0ub4dx, b…",
	} {
		if got := s.MaskExcerpt(text); got != want {
			t.Errorf("%q became %q", text, got)
		}
	}
}
