package sessions

import "testing"

func TestPlainExcerpt(t *testing.T) {
	for line, want := range map[string]string{
		`{"output": "echo ${HOME} done", "exit_code": 0, "error": null}`: `output: echo ${HOME} done, exit_code: 0, error: null`,
		`terminal {"command":"make test"}`:                               `terminal command: make test`,
		`{ "hits": [ { "id": 1 }, { "id": 2 } ] }`:                       `hits: id: 1, id: 2`,
		`…"tags": ["a", "b"], "ok": true, "name": "x"…`:                  `…tags: a, b, ok: true, name: x…`,
		`{"result": "{\"city\": \"Z\u00fcrich\"}"}`:                      `result: city: Zürich`,
		`{"password": "correct horse battery", "user": "ana"}`:           `password: [REDACTED], user: ana`,
		`She said "yes", "no" and {maybe}`:                               `She said "yes", "no" and {maybe}`,
	} {
		if got, _ := PlainExcerpt(line); got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}
