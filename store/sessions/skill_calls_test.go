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
		var read []struct{ name, action string }
		for _, op := range (sessions.ToolCall{Arguments: arguments}).SkillOperations() {
			read = append(read, struct{ name, action string }{op.Name, op.Action})
		}
		if got := fmt.Sprint(read); got != want {
			t.Errorf("%s: got %s, want %s", arguments, got, want)
		}
	}
}
