package store_test

import (
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/storetest"
)

func TestAConfigPastALimitIsNeitherUsedNorEdited(t *testing.T) {
	for limit, rest := range map[string]string{
		"larger than 2 MiB":         "# " + strings.Repeat("x", 2<<20),
		"more than 100 deep":        "a: " + strings.Repeat("[", 101) + strings.Repeat("]", 101),
		"stand for more than 2 MiB": "a: &a " + strings.Repeat("x", 3000) + "\nb: &b [" + strings.Repeat("*a,", 30) + "]\nc: [" + strings.Repeat("*b,", 30) + "]",
	} {
		home := storetest.Home(t, map[string]string{"config.yaml": "n: 1\n" + rest})
		if c := home.Config(); c.Has("n") || !strings.Contains(strings.Join(c.Warnings(), ""), limit) {
			t.Errorf("%s: the warnings are %q", limit, c.Warnings())
		}
		err := home.SetConfig(t.Context(), "skills.disabled", func([]string) []string { return []string{"a"} })
		if !store.Is(err, store.TooLong) || !strings.Contains(err.Error(), limit) {
			t.Errorf("%s: %v", limit, err)
		}
	}
}

func TestVariablesThatDoubleStopAtTheLimit(t *testing.T) {
	home := storetest.Home(t, map[string]string{
		".env":        "A=x\n" + strings.Repeat("A=${A}${A}\n", 24) + "B=" + strings.Repeat("x", 1<<20),
		"config.yaml": "one: " + strings.Repeat("${B}", 6) + "\nlist:\n" + strings.Repeat("- ${B}\n", 6),
	})
	config := home.Config()
	for _, got := range []string{home.Env().Get("A"), config.String("one", ""), strings.Join(config.Strings("list"), "")} {
		if len(got) > 5<<20 || !strings.Contains(got, "${") {
			t.Errorf("a value grew to %d bytes", len(got))
		}
	}
}
