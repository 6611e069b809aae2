package sessions_test

import (
	"os/exec"
	"testing"
	"time"

	"cairn/store/sessions"
)

// runAgent starts a process that keeps the store open, as Hermes does, and returns what stops it.
func (b *bench) runAgent(args ...string) (stop func()) {
	b.tb.Helper()
	script := []string{"-c", `exec 3<"$0"; echo; read -r _; exit 0`, b.home.Path("state.db")}
	cmd := exec.CommandContext(b.tb.Context(), "sh", append(script, args...)...)
	in, err := cmd.StdinPipe()
	check(b.tb, err)
	out, err := cmd.StdoutPipe()
	check(b.tb, err)
	check(b.tb, cmd.Start())
	_, err = out.Read(make([]byte, 1))
	check(b.tb, err)
	return func() {
		check(b.tb, in.Close())
		check(b.tb, cmd.Wait())
	}
}

func (b *bench) wantOpen(when string, want map[string]sessions.OpenState) {
	b.tb.Helper()
	for id, state := range want {
		got, err := b.OpenState(b.tb.Context(), id)
		check(b.tb, err)
		equal(b.tb, when+": "+id, got, state)
	}
}

func TestAConversationIsOpenOnlyWhileAnAgentIsOnIt(t *testing.T) {
	type states = map[string]sessions.OpenState
	const yes, no, unknown = sessions.OpenYes, sessions.OpenNo, sessions.OpenUnknown
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "crashed", Source: "cli"}, "hello")
	b.start(sessions.StartOptions{ID: "chat", Source: "telegram"}, "hello")
	b.start(sessions.StartOptions{ID: "closed", Source: "cli"}, "hello")
	b.end("closed", "cli_close")
	b.wantOpen("with no agent", states{"crashed": no, "chat": no, "closed": no})

	stop := b.runAgent("gateway", "run")
	b.wantOpen("beside a gateway", states{"crashed": no, "chat": unknown, "closed": no})
	stop()

	stop = b.runAgent("--resume", "closed")
	b.wantOpen("resumed by id", states{"crashed": no, "chat": no, "closed": yes})
	stop()

	stop = b.runAgent()
	b.wantOpen("before the agent's first turn", states{"crashed": unknown, "closed": no})
	b.clock = time.Now()
	b.say("closed", "written after another agent ended it")
	b.wantOpen("after a turn", states{"crashed": unknown, "closed": yes})
	stop()

	stop = b.runAgent()
	own, oneShot := time.Now().Format("20060102_150405_aaaaaa"), time.Now().Add(5*time.Second).Format("20060102_150405_bbbbbb")
	b.start(sessions.StartOptions{ID: oneShot, Source: "cli"}, "hello")
	b.start(sessions.StartOptions{ID: own, Source: "cli"}, "hello")
	b.wantOpen("beside a run that has exited", states{own: yes, oneShot: no, "crashed": no})
	stop()
	b.wantOpen("after the agent was killed", states{own: no})
}

func TestWorkUnderWayKeepsEverySegmentOfAChatOpen(t *testing.T) {
	b := newBench(t)
	b.start(sessions.StartOptions{ID: "owner", Source: "local"}, "hello")
	b.start(sessions.StartOptions{ID: "later", Source: "local"}, "hello")
	b.exec(`UPDATE sessions SET chat_id = 'owner';
		CREATE TABLE session_turn_leases (conversation_id, expires_at);
		CREATE TABLE session_admissions (target_session_id, status);
		INSERT INTO session_admissions VALUES ('owner', 'started');
		INSERT INTO session_turn_leases VALUES ('owner', unixepoch() - 1)`)
	b.wantOpen("after a crash", map[string]sessions.OpenState{"later": sessions.OpenNo})
	stop := b.runAgent("gateway")
	b.wantOpen("with a prompt admitted", map[string]sessions.OpenState{"later": sessions.OpenYes})
	stop()
	b.exec(`UPDATE session_turn_leases SET expires_at = unixepoch() + 600`)
	b.wantOpen("under a lease", map[string]sessions.OpenState{"later": sessions.OpenYes})
}
