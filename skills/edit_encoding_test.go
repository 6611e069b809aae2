package skills_test

import (
	"strings"
	"testing"

	"cairn/skills"
	"cairn/store"
)

func TestAPatchKeepsASupportingFilesEncoding(t *testing.T) {
	for name, c := range map[string]struct {
		data, with string
		code       store.Code
	}{
		"not UTF-8":        {"caf\xe9 1\r\n", "2", store.Unsupported},
		"byte-order mark":  {"\ufeffcafé 1\r\n", "2", ""},
		"UTF-16":           {"\xff\xfea\x001\x00\r\x00\n\x00", "2", ""},
		"carriage returns": {"a\r1\r", "2", ""},
		"two encodings":    {"café caf\xe9 1\n", "2", store.Unsupported},
	} {
		t.Run(name, func(t *testing.T) {
			home := newHome(t, map[string]string{"skills/a/SKILL.md": skillFile("a"), "skills/a/assets/t.csv": c.data})
			outcomeIs(t, c.code)(skills.Writer{Home: home}.Patch(t.Context(), "a", skills.Replacement{File: "assets/t.csv", Old: "1", New: c.with}))
			want := c.data
			if c.code == "" {
				want = strings.Replace(want, "1", c.with, 1)
			}
			if got := contentOf(t, home, "a/assets/t.csv"); got != want {
				t.Errorf("the file holds %q, want %q", got, want)
			}
		})
	}
}
