package store_test

import (
	"slices"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/storetest"
)

func configOf(t *testing.T, yaml string) *store.Config {
	t.Helper()
	t.Setenv("HERMES_MANAGED_DIR", t.TempDir())
	return storetest.Home(t, map[string]string{"config.yaml": yaml, ".env": "LIMIT=900\nNAME=notes"}).Config()
}

func TestNumbersReadAsHermesReadsThem(t *testing.T) {
	const fallback = 2200
	for yaml, want := range map[string]int{
		"":                                fallback,
		"# nothing\n":                     fallback,
		"m:\n":                            fallback,
		"m: {n: ~}":                       fallback,
		"m: {n: 0}":                       0,
		"m: {n: 1_500}":                   1500,
		"m: {n: 0x100}":                   256,
		"m: {n: 04}":                      4,
		"m: {n: 1500.0}":                  1500,
		"m: {n: '1,500'}":                 1500,
		"m: {n: '${LIMIT}'}":              900,
		"\ufeffm:\r\n  n: 7\r\n":          7,
		"m: {n: 1, n: 2}":                 2,
		"m: {n: 1}\nm: {other: 2}":        fallback,
		"a: &a 5\nm: {n: *a}":             5,
		"a: &a {n: 5}\nm: {<<: *a}":       5,
		"a: &a {n: 5}\nm: {n: 6, <<: *a}": 6,
		"a: &a {n: 5}\nm: {<<: [{}, *a]}": 5,
		"m: &m {<<: *m}":                  fallback,
		"\xff\xfem\x00:\x00 \x00{\x00n\x00:\x00 \x008\x00}\x00": 8,
	} {
		c := configOf(t, yaml)
		if got := c.Int("m.n", fallback); got != want || len(c.Warnings()) > 0 {
			t.Errorf("%q: got %d and warnings %q, want %d", yaml, got, c.Warnings(), want)
		}
	}
}

func TestAnUnusableValueFallsBackWithOneWarning(t *testing.T) {
	for _, value := range []string{"lots", "0365", "1.000", "1.5", "'1,5'", "[1]", "{a: 1}", ".inf", "1e30", "${UNSET_IN_TEST}", "$LIMIT"} {
		c := configOf(t, "m:\n  n: "+value)
		c.Int("m.n", 3)
		if got := c.Int("m.n", 3); got != 3 || len(c.Warnings()) != 1 || !strings.Contains(c.Warnings()[0], "line 2: m.n") {
			t.Errorf("%s: got %d and warnings %q", value, got, c.Warnings())
		}
	}
}

func TestABrokenFileGivesTheDefaultsAndSaysSo(t *testing.T) {
	for _, yaml := range []string{"n: 1\nm: [", "n: 1\n\tm: 2", "- n", "just words"} {
		c := configOf(t, yaml)
		if c.Has("n") || len(c.Warnings()) != 1 || !strings.Contains(c.Warnings()[0], "config.yaml") {
			t.Errorf("%q: warnings %q", yaml, c.Warnings())
		}
	}
}

func TestSwitchesTakeTheWordsOfYAML11(t *testing.T) {
	for word, want := range map[string]bool{"yes": true, "On": true, "TRUE": true, "no": false, "off": false, "'false'": false, "0": false} {
		if got := configOf(t, "on: "+word).Bool("on", !want); got != want {
			t.Errorf("%s: got %v", word, got)
		}
	}
}

func TestOnlyBracedVariablesThatAreSetExpand(t *testing.T) {
	got := configOf(t, "s: ${NAME} $NAME ${NAME:-x} ${UNSET_IN_TEST}").String("s", "")
	if want := "notes $NAME ${NAME:-x} ${UNSET_IN_TEST}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestListsReadAsPeopleWriteThem(t *testing.T) {
	for value, want := range map[string][]string{
		"[a, '${NAME}', ~, '']": {"a", "notes"},
		"\n  - a\n  - 2":        {"a", "2"},
		"a":                     {"a"},
		`'["a", "b"]'`:          {"a", "b"},
		"'[a]: b'":              {"[a]: b"},
		"[run, {id}]":           {"run", "{id}"},
		"{a: b}":                nil,
		"[]":                    nil,
	} {
		if got := configOf(t, "l: "+value).Strings("l"); !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", value, got, want)
		}
	}
}

func TestWhatAListCannotHoldIsNotDroppedInSilence(t *testing.T) {
	for _, value := range []string{"{a: b}", "[a, [b]]", "[a, {b: c}]"} {
		c := configOf(t, "l: "+value)
		if c.Strings("l"); len(c.Warnings()) != 1 {
			t.Errorf("%s: warnings %q", value, c.Warnings())
		}
	}
}

func TestTheAdministratorsConfigWinsKeyByKey(t *testing.T) {
	t.Setenv("HERMES_MANAGED_DIR", storetest.Home(t, map[string]string{"config.yaml": "m: {a: 9}"}).Dir)
	c := storetest.Home(t, map[string]string{"config.yaml": "m: {a: 1, b: 2}"}).Config()
	if a, b := c.Int("m.a", 0), c.Int("m.b", 0); a != 9 || b != 2 {
		t.Errorf("got %d and %d, want 9 and 2", a, b)
	}
}

func TestSettingsFromANewerCairnAreIgnored(t *testing.T) {
	for format, want := range map[string]string{"1": "light", "2": "auto"} {
		c := storetest.Home(t, map[string]string{"cairn/config.yaml": "theme: light\nformat: " + format}).Settings()
		if got := c.String("theme", "auto"); got != want || (len(c.Warnings()) > 0) != (format == "2") {
			t.Errorf("format %s: got %q and warnings %q", format, got, c.Warnings())
		}
	}
}
