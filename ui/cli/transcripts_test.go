package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"cairn/store/storetest"
	"cairn/ui/cli"
	"cairn/ui/internal/app"
)

func init() { commands["fillin"] = fillIn }

// fillIn replaces the script's variables in files.
func fillIn(ts *testscript.TestScript, _ bool, names []string) {
	for _, name := range names {
		ts.Check(os.WriteFile(ts.MkAbs(name), []byte(os.Expand(ts.ReadFile(name), ts.Getenv)), 0o600))
	}
}

// recordedAgent runs commands on the recorded home of one agent.
type recordedAgent struct {
	*testing.T
	id string
}

// reply has the fields of all the commands that are run on a recorded home.
type reply struct {
	Sessions []struct{ ID, Title, Project, Agent string }
	Hits     []struct {
		SessionID   string `json:"session_id"`
		MessageID   int64  `json:"message_id"`
		Role, Match string
	}
	Messages []struct{ Role, Text, Kind string }
	Prompts  int
	Folder   string
	Error    struct{ Code, Message string }
}

func (a recordedAgent) text(status int, args ...string) []byte {
	a.Helper()
	var out, errs bytes.Buffer
	args = append([]string{"--agent", a.id, "--json"}, args...)
	if got := cli.Run(a.Context(), "1.2.3", args, strings.NewReader(""), &out, &errs); got != status {
		a.Fatalf("%q exits with %d: %s%s", args, got, &out, &errs)
	}
	return out.Bytes()
}

func (a recordedAgent) run(status int, args ...string) (r reply) {
	a.Helper()
	if err := json.Unmarshal(a.text(status, args...), &r); err != nil {
		a.Fatalf("%q: %v", args, err)
	}
	return r
}

// found returns the conversation of each message that has a phrase.
func (a recordedAgent) found(phrase string, flags ...string) (ids []string) {
	a.Helper()
	for _, hit := range a.run(0, append([]string{"sessions", "search", `"` + phrase + `"`, "--limit", "0"}, flags...)...).Hits {
		if hit.Match == "" {
			ids = append(ids, hit.SessionID)
		}
	}
	return ids
}

// spoken returns the conversations in which the person or the model said a word, and did not only pass it to a tool.
func (a recordedAgent) spoken(word string) (ids []string) {
	a.Helper()
	for _, hit := range a.run(0, "sessions", "search", word, "--limit", "0").Hits {
		shown := a.run(0, "sessions", "show", hit.SessionID, "--around", fmt.Sprint(hit.MessageID), "--window", "0").Messages[0]
		if shown.Role != "tool" && strings.Contains(strings.ToLower(shown.Text), strings.ToLower(word)) {
			ids = append(ids, hit.SessionID)
		}
	}
	return ids
}

func (a recordedAgent) want(what string, got, want any) {
	a.Helper()
	if got != want {
		a.Errorf("%s is %v, want %v", what, got, want)
	}
}

// recordedSession adds what only some recorded sessions say.
type recordedSession struct {
	storetest.RecordedSession
	Copied    []string `json:"copied_words"`
	Inherited []string `json:"inherited_words"`
	Subagents []struct{ Words []string }
}

func TestTheConversationsOfRecordedHomes(t *testing.T) {
	for fixture, id := range map[string]string{"claude-code": "claude", "codex": "codex", "openclaw": "openclaw"} {
		t.Run(fixture, func(t *testing.T) {
			if app.AgentByID(id) == nil {
				t.Skip("the agent is not registered")
			}
			home, a := storetest.AgentFixture(t, fixture), recordedAgent{t, id}
			var expected struct{ Sessions []recordedSession }
			if err := json.Unmarshal(home.JSON, &expected); err != nil {
				t.Fatal(err)
			}
			t.Chdir(home.Sessions[0].Project)
			before := snapshot(t, home.Path("."+id))

			listed := a.run(0, "sessions", "list", "--limit", "0").Sessions
			a.want("the number of conversations", len(listed), len(expected.Sessions))
			for _, s := range expected.Sessions {
				want := struct{ ID, Title, Project, Agent string }{s.ID, s.Title, s.Project, id}
				a.want(fmt.Sprint("whether ", want, " is in ", listed), slices.Contains(listed, want), true)
				a.checkSession(s)
			}
			for _, word := range home.MustNotFind {
				a.want("how often "+word+" was said", len(a.spoken(word)), 0)
			}
			for word := range home.Optional {
				a.want("how often the person said "+word, len(a.found(word, "--role", "user")), 0)
			}
			for _, command := range []string{"sessions stats", "insights --days 9999", "search marzipan", "sessions export -", "-c"} {
				a.text(0, strings.Fields(command)...)
			}
			for _, command := range []string{"delete", "rename x", "restore", "append", "end", "rollover"} {
				words := strings.Fields(command)
				args := slices.Concat([]string{"--yes", "sessions", words[0], listed[0].ID}, words[1:])
				a.want("the error of "+command, a.run(1, args...).Error.Code, "unsupported")
			}
			if after := snapshot(t, home.Path("."+id)); !maps.Equal(before, after) {
				t.Errorf("the home changed from\n%v\nto\n%v", before, after)
			}
		})
	}
}

func (a recordedAgent) checkSession(s recordedSession) {
	turns := map[string]int{}
	for _, m := range a.run(0, "sessions", "show", s.ID).Messages {
		if m.Text != "" && m.Kind == "" {
			turns[m.Role]++
		}
	}
	a.want("the user's turns in "+s.ID, turns["user"], s.UserTurns)
	a.want("the replies in "+s.ID, turns["assistant"], s.AssistantTurns)
	recap := a.run(0, "--resume", s.ID)
	a.want("the prompts of "+s.ID, recap.Prompts, s.UserTurns)
	a.want("the folder of "+s.ID, recap.Folder, s.Project)

	for _, subagent := range s.Subagents {
		s.MustFind = append(s.MustFind, subagent.Words...)
	}
	for _, word := range s.MustFind {
		a.want("whether "+word+" finds "+s.ID, slices.Contains(a.found(word), s.ID), true)
	}
	for _, word := range s.MustNotFind {
		a.want("whether "+word+" finds "+s.ID, slices.Contains(a.found(word), s.ID), false)
	}
	for _, word := range slices.Concat(s.Copied, s.Inherited) {
		a.want("where the person said "+word, fmt.Sprint(a.found(word, "--role", "user")), "["+s.ForkedFrom+"]")
	}
}

// snapshot returns the content and the time of every file and folder in dir.
func snapshot(t *testing.T, dir string) map[string]string {
	t.Helper()
	state := storetest.Digest(t, dir)
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := os.Lstat(filepath.Join(dir, name))
		if err == nil {
			state[name] += info.ModTime().String()
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return state
}
