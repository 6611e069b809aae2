package sessions_test

import (
	"testing"

	"cairn/store"
	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
)

func storedPrompt(t *testing.T, b *dbtest.Store, id string) string {
	t.Helper()
	p, err := b.Prompt(t.Context(), id)
	dbtest.Check(t, err)
	return p.Text
}

func TestRefreshKeepsTheMessagesAndTheFolder(t *testing.T) {
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "a", SystemPrompt: "Old.\nCurrent working directory: /code/shop\n"}, "user: hello")
	b.MustEnd("a", "cli_close")
	before := b.Dump()["messages"]
	dbtest.Check(t, b.Refresh(t.Context(), "a"))
	s, err := b.Resolve(t.Context(), "a")
	dbtest.Check(t, err)
	dbtest.Equal(t, "after", []string{storedPrompt(t, b, "a"), s.Cwd, b.Dump()["messages"]}, []string{"", "/code/shop", before})
	dbtest.WantCode(t, b.Refresh(t.Context(), "missing"), store.NotFound)
}

func TestRefreshLeavesASharedPromptToTheOthers(t *testing.T) {
	b := dbtest.New(t)
	b.StartAndEnd("a", "b")
	b.Exec(`ALTER TABLE sessions ADD COLUMN system_prompt_hash; CREATE TABLE system_prompts (hash TEXT PRIMARY KEY, prompt TEXT NOT NULL);
		INSERT INTO system_prompts VALUES ('h', 'Shared.'); UPDATE sessions SET system_prompt_hash = 'h'`)
	dbtest.Check(t, b.Refresh(t.Context(), "a"))
	dbtest.Equal(t, "prompts", []string{storedPrompt(t, b, "a"), storedPrompt(t, b, "b")}, []string{"", "Shared."})
	dbtest.Check(t, b.Refresh(t.Context(), "b"))
	b.Exec("UPDATE sessions SET system_prompt_hash = 'h'")
	dbtest.Equal(t, "the prompt that nothing named", storedPrompt(t, b, "b"), "")
}

func TestRefreshRefusesWhatAnAgentHolds(t *testing.T) {
	b := gatewayStore(t)
	startLocal(b, sessions.StartOptions{ID: "local-1", SystemPrompt: "Old."}, "local-1")
	b.MustStart(sessions.StartOptions{ID: "busy", SystemPrompt: "Old."})
	b.Exec("CREATE TABLE compression_locks AS SELECT 'busy' AS session_id, 1e11 AS expires_at")
	for id, code := range map[string]store.Code{"local-1": store.Unsupported, "busy": store.InUse} {
		err := b.Refresh(t.Context(), id)
		dbtest.WantCode(t, err, code)
		dbtest.Equal(t, id, []string{store.Explain(err).Hint, storedPrompt(t, b, id)}, []string{sessions.RefreshInAgent, "Old."})
	}
}
