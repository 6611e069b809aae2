package cli_test

import (
	"os/exec"
	"strings"
	"testing"

	"cairn/store/sessions"
)

func TestResumingAConversationThatIsOpenElsewhereAsksFirst(t *testing.T) {
	d := fixtureWith(t, "cairn")
	d.install(`echo "agent got $*"`)
	db := sessions.New(d.home, sessions.DefaultPath(d.home))
	_, err := db.Start(t.Context(), sessions.StartOptions{ID: "live", Title: "in use"})
	d.must(err)
	d.must(db.Close())

	agent := exec.CommandContext(t.Context(), "sh", "-c", `exec 3<"$0"; echo; read -r _`, d.home.Path("state.db"), "--resume", "live")
	_, err = agent.StdinPipe()
	d.must(err)
	ready, err := agent.StdoutPipe()
	d.must(err)
	d.must(agent.Start())
	t.Cleanup(func() { _ = agent.Wait() }) // the end of the test kills it
	_, err = ready.Read(make([]byte, 1))
	d.must(err)

	for flags, want := range map[string]string{"--json": `"open":true`, "--exec": "add--force", "--exec --force": "agentgot"} {
		piped := exec.CommandContext(t.Context(), d.cairn, strings.Fields("-r live "+flags)...)
		piped.Env = d.env
		out, err := piped.CombinedOutput()
		if !strings.Contains(strings.Join(strings.Fields(string(out)), ""), want) || (err != nil) != (flags == "--exec") {
			t.Errorf("%s: %v, wrote %s", flags, err, out)
		}
	}

	for answer, status := range map[string]int{"y": 0, "\r": 1} {
		run := d.start("-r", "live", "--exec")
		run.expect("resume anyway")
		if run.press(answer); run.wait() != status || strings.Contains(run.seen, "agent got") != (status == 0) {
			t.Errorf("after %q, wrote %q", answer, run.seen)
		}
	}

	run := d.start("--tab", "sessions", "--theme", "dark")
	run.expect("in use")
	run.press("oy")
	run.expect("resume anyway")
	if strings.Contains(run.seen, "agent got") {
		t.Errorf("a key that came before the question answered it: %q", run.seen)
	}
	run.press("y")
	run.expect("Back from the agent")
	if run.press("\x03"); run.wait() != 0 {
		t.Errorf("wrote %q", run.seen)
	}
}
