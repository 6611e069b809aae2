package store_test

import (
	"testing"

	"cairn/store/storetest"
)

func TestEnvFileReadsAsTheAgentReadsIt(t *testing.T) {
	t.Setenv("KEY", "process")
	t.Setenv("OUTER", "outer")
	for file, want := range map[string]string{
		"":                              "process",
		"# KEY=comment":                 "process",
		"KEY":                           "process",
		"KEY=":                          "",
		"KEY=\nNEXT=1":                  "",
		"\ufeffKEY=a\r\n":               "a",
		"  export KEY = a b  ":          "a b",
		"KEY=a\nKEY=b":                  "b",
		"KEY=a=b":                       "a=b",
		"KEY=a # comment":               "a",
		"KEY= # comment":                "",
		"KEY=a#b":                       "a#b",
		"KEY=#a":                        "#a",
		`KEY="a # b" # comment`:         "a # b",
		`KEY="a\n\"b\" \\n"`:            "a\n\"b\" \\n",
		`KEY='a\n'`:                     `a\n`,
		`KEY='it\'s'`:                   "it's",
		"KEY=\"a\nKEY=b\"":              "a\nKEY=b",
		"A=1\nKEY=${A}/${OUTER}/$A":     "1/outer/$A",
		"KEY=${KEY}:more":               "process:more",
		"KEY=a${UNSET_IN_TEST}b":        "ab",
		"KEY=${UNSET_IN_TEST:-default}": "default",
		"KEY=${OUTER:-default}":         "outer",
	} {
		if got := storetest.Home(t, map[string]string{".env": file}).Env().Get("KEY"); got != want {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}
