package sessions_test

import (
	"fmt"
	"testing"

	"cairn/store/sessions"
)

func TestSkillOperationsAreReadAloneOrBatched(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"name": "a", "action": "patch"}`: "[{a patch}]",
		`{"operations": [{"name": "a", "action": "create"}, 7, {"name": "b", "action": "delete"}]}`: "[{a create} {b delete}]",
		`{"name": "a", "operations": "[{\"action\": \"patch\"}]"}`:                                  "[{a patch}]",
		`{"name": " "}`: "[]",
		`{"name": "a`:   "[]",
	} {
		if got := fmt.Sprint(sessions.ToolCall{Arguments: arguments}.SkillOperations()); got != want {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
}
