package skills_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store/storetest"
)

func TestAnInvocationIsTheRecordedMessage(t *testing.T) {
	var want struct {
		Invocation struct{ Typed, Message string }
	}
	storetest.FixtureJSON(t, "skills/expected.json", &want)
	home := fixtureHome(t, "tree")
	catalog := load(t, home)
	got, err := catalog.Invoke(home, want.Invocation.Typed)
	if err != nil {
		t.Fatal(err)
	}
	message := strings.NewReplacer(
		"$HERMES_HOME", home.Dir,
		"<dogfood/SKILL.md, trimmed>", strings.TrimSpace(open(t, catalog, "dogfood").Content),
	).Replace(want.Invocation.Message)
	if diff := cmp.Diff(message, got.Message); diff != "" {
		t.Error(diff)
	}
}
