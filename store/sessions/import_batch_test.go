package sessions_test

import (
	"strings"
	"testing"

	"cairn/store/sessions"
)

func TestSessionsImportedTogetherKeepTheirOwnFields(t *testing.T) {
	const (
		plain   = `{"id": "a", "source": "cli", "started_at": 1, "messages": [{"role": "user", "content": "one", "timestamp": 1}]}`
		empty   = `{"id": "b", "source": "cli", "started_at": 2, "messages": []}`
		thought = `{"id": "c", "source": "cli", "started_at": 3, "messages": [{"role": "assistant", "content": "two", "reasoning": "why", "timestamp": 3}]}`
	)
	b := newBench(t)
	done, err := b.Import(t.Context(), strings.NewReader(strings.Join([]string{plain, empty, thought, thought}, "\n")), nil)
	check(t, err)
	equal(t, "counts", []int{done.Sessions, done.Messages, done.Skipped, len(done.Warnings)}, []int{3, 2, 1, 0})
	equal(t, "texts", textsOf(b.show("a", sessions.ShowOptions{})), []string{"one"})
	equal(t, "reasoning", b.show("c", sessions.ShowOptions{})[0].Reasoning, "why")
}
