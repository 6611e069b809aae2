package sessions_test

import (
	"testing"

	"cairn/store/sessions"
)

func TestACallsSubject(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"description": "Look", "command": "make bench"}`:      "make bench",
		`{"command": ["bash", "-lc", "ls -l"]}`:                 "ls -l",
		`{"command": ["git", "status"]}`:                        "git status",
		`{"old_string": "a", "file_path": "/shop/tax.py"}`:      "tax.py",
		`{"file_path": "/shopping/tax.py"}`:                     "/shopping/tax.py",
		`{"path": "/shop/api", "pattern": "TODO"}`:              "TODO",
		`"*** Add File: /shop/a.go\n+x\n*** Update File: b.go"`: "a.go, b.go",
		`{"action": "write", "file_path": "notes.md"}`:          "",
		`{"count": 3}`: "",
		`not JSON`:     "",
	} {
		if got := (sessions.ToolCall{Arguments: arguments}).Subject("/shop"); got != want {
			t.Errorf("%s gives %q, want %q", arguments, got, want)
		}
	}
}
