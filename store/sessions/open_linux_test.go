package sessions_test

import (
	"os/exec"
	"testing"
	"time"

	"cairn/store/sessions"
	"cairn/store/sessions/internal/dbtest"
)

// runAgent starts a process that keeps the store open, as Hermes does, and returns what stops it.
func runAgent(b *dbtest.Store, args ...string) (stop func()) {
	b.TB.Helper()
	script := []string{"-c", `exec 3<"$0"; echo; read -r _; exit 0`, b.Home.Path("state.db")}
	cmd := exec.CommandContext(b.TB.Context(), "sh", append(script, args...)...)
	in, err := cmd.StdinPipe()
	dbtest.Check(b.TB, err)
	out, err := cmd.StdoutPipe()
	dbtest.Check(b.TB, err)
	dbtest.Check(b.TB, cmd.Start())
	_, err = out.Read(make([]byte, 1))
	dbtest.Check(b.TB, err)
	return func() {
		dbtest.Check(b.TB, in.Close())
		dbtest.Check(b.TB, cmd.Wait())
	}
}

func wantOpen(b *dbtest.Store, when string, want map[string]sessions.OpenState) {
	b.TB.Helper()
	for id, state := range want {
		got, err := b.OpenState(b.TB.Context(), id)
		dbtest.Check(b.TB, err)
		dbtest.Equal(b.TB, when+": "+id, got, state)
	}
}

func TestAConversationIsOpenOnlyWhileAnAgentIsOnIt(t *testing.T) {
	dbtest.Slow(t)
	type states = map[string]sessions.OpenState
	const yes, no, unknown = sessions.OpenYes, sessions.OpenNo, sessions.OpenUnknown
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "crashed", Source: "cli"}, "hello")
	b.MustStart(sessions.StartOptions{ID: "chat", Source: "telegram"}, "hello")
	b.MustStart(sessions.StartOptions{ID: "closed", Source: "cli"}, "hello")
	b.MustEnd("closed", "cli_close")
	wantOpen(b, "with no agent", states{"crashed": no, "chat": no, "closed": no})

	stop := runAgent(b, "gateway", "run")
	wantOpen(b, "beside a gateway", states{"crashed": no, "chat": unknown, "closed": no})
	stop()

	stop = runAgent(b, "--resume", "closed")
	wantOpen(b, "resumed by id", states{"crashed": no, "chat": no, "closed": yes})
	stop()

	stop = runAgent(b)
	wantOpen(b, "before the agent's first turn", states{"crashed": unknown, "closed": no})
	b.Clock = time.Now()
	b.Say("closed", "written after another agent ended it")
	wantOpen(b, "after a turn", states{"crashed": unknown, "closed": yes})
	stop()

	stop = runAgent(b)
	own, oneShot := time.Now().Format("20060102_150405_aaaaaa"), time.Now().Add(5*time.Second).Format("20060102_150405_bbbbbb")
	b.MustStart(sessions.StartOptions{ID: oneShot, Source: "cli"}, "hello")
	b.MustStart(sessions.StartOptions{ID: own, Source: "cli"}, "hello")
	wantOpen(b, "beside a run that has exited", states{own: yes, oneShot: no, "crashed": no})
	stop()
	wantOpen(b, "after the agent was killed", states{own: no})
}

func TestWorkUnderWayKeepsEverySegmentOfAChatOpen(t *testing.T) {
	dbtest.Slow(t)
	b := dbtest.New(t)
	b.MustStart(sessions.StartOptions{ID: "owner", Source: "local"}, "hello")
	b.MustStart(sessions.StartOptions{ID: "later", Source: "local"}, "hello")
	b.Exec(`UPDATE sessions SET chat_id = 'owner';
		CREATE TABLE session_turn_leases (conversation_id, expires_at);
		CREATE TABLE session_admissions (target_session_id, status);
		INSERT INTO session_admissions VALUES ('owner', 'started');
		INSERT INTO session_turn_leases VALUES ('owner', unixepoch() - 1)`)
	wantOpen(b, "after a crash", map[string]sessions.OpenState{"later": sessions.OpenNo})
	stop := runAgent(b, "gateway")
	wantOpen(b, "with a prompt admitted", map[string]sessions.OpenState{"later": sessions.OpenYes})
	stop()
	b.Exec(`UPDATE session_turn_leases SET expires_at = unixepoch() + 600`)
	wantOpen(b, "under a lease", map[string]sessions.OpenState{"later": sessions.OpenYes})
}
