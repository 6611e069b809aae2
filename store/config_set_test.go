package store_test

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/storetest"
	"cairn/store/yamldoc"
)

var listLayouts = []string{
	"",
	"# only a comment\n",
	"skills:\n",
	"skills: ~\n",
	"skills: {}\n",
	"skills: {é: 1}\n",
	"skills:   # c\n     other: 1\n",
	"skills:\n  disabled:\n",
	"skills:\n  disabled: null # c\n",
	"skills:\n  disabled: a # c\n",
	"skills:\n  disabled: '[\"a\", b]'\n",
	"skills:\n  disabled: []\n",
	"skills: {é: 1, disabled: [a, 'b']}\n",
	"skills:\n  disabled: [\n    a, # c\n    b,\n  ]\n",
	"skills:\n disabled:\n - a # c\n # c\n -   \"b\"\n other: 1\n",
	"skills:\n  disabled: [z]\nskills:\n  disabled: [y]\n  disabled:\n      - a\n",
}

func TestSettingAListKeepsTheRestOfTheFile(t *testing.T) {
	path := []string{"skills", "disabled"}
	storetest.Property(t, func(t *rapid.T) {
		pick := func(from ...string) string { return rapid.SampledFrom(from).Draw(t, "part") }
		eol := strings.NewReplacer("\n", pick("\n", "\r\n"))
		head := eol.Replace(pick("", "\uFEFF") + pick("", "---\n", "model:   'é' # c\n\n"))
		tail := pick("", "z: {a: 1} # c\n")
		src := head + eol.Replace(strings.TrimSuffix(pick(listLayouts...)+tail, pick("", "\n")))
		names := rapid.SliceOfDistinct(rapid.SampledFrom([]string{"a", "b", "no", "1.0", "周报", "x: #y", "q\"'"}), rapid.ID).Draw(t, "names")
		got, err := yamldoc.SetList(src, path, names)
		listed, _ := yamldoc.List(got, path)
		slices.Sort(listed)
		if err != nil || !slices.Equal(listed, slices.Sorted(slices.Values(names))) || !strings.HasPrefix(got, head) ||
			!strings.Contains(got, strings.TrimSpace(tail)) || strings.Count(got, "# c") != strings.Count(src, "# c") {
			t.Fatalf("%q with %q became %q, %v", src, names, got, err)
		}
	})
}

func TestTakingANameOffAgainRestoresTheBytes(t *testing.T) {
	for _, src := range listLayouts {
		home := storetest.Home(t, map[string]string{"config.yaml": src})
		err := home.SetConfig(t.Context(), "skills.disabled", func(l []string) []string { return append(l, "new") })
		if err != nil || !slices.Contains(home.Config().Strings("skills.disabled"), "new") {
			t.Fatalf("%q: not added: %v", src, err)
		}
		err = home.SetConfig(t.Context(), "skills.disabled", func(l []string) []string { return l[:len(l)-1] })
		if got := storetest.Read(t, home.Path("config.yaml")); err != nil || got != src {
			t.Errorf("%q came back as %q, %v", src, got, err)
		}
	}
}

func TestAConfigThatCannotBeEditedSafelyIsLeftAlone(t *testing.T) {
	for _, src := range []string{"skills:\n  disabled: &d [a]\nx: *d\n", "x: &s {disabled: [a]}\nskills:\n  <<: *s\n", "skills: [", "skills: 3", "a: \xe9"} {
		home := storetest.Home(t, map[string]string{"config.yaml": src})
		err := home.SetConfig(t.Context(), "skills.disabled", func([]string) []string { return []string{"new"} })
		if !store.Is(err, store.Unsupported) || storetest.Read(t, home.Path("config.yaml")) != src {
			t.Errorf("%q: %v", src, err)
		}
	}
}
