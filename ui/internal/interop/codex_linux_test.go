package interop

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"cairn/store/storetest"
)

const codexConfig = `model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[features]
memories = true
daemon_auto_start = false
[memories]
generate_memories = false
[projects.%q]
trust_level = "trusted"
`

type codexRig struct {
	*rig
	model *responsesModel
}

func newCodexRig(t *testing.T) *codexRig {
	t.Helper()
	model := new(responsesModel)
	r := &codexRig{newRig(t, model), model}
	r.env = []string{"MOCK_KEY=made-up"}
	r.install("codex", os.Getenv("CODEX_BINARY"))
	storetest.Write(t, filepath.Join(r.home, ".codex", "config.toml"), fmt.Sprintf(codexConfig, r.url, r.project))
	must(t, r.command("git", "init", "-q").Run())
	return r
}

// ask runs one turn in a new conversation.
func (r *codexRig) ask(prompt, reply string) {
	r.t.Helper()
	r.model.say(reply)
	if out, err := r.command(os.Getenv("CODEX_BINARY"), "exec", prompt).CombinedOutput(); err != nil {
		r.t.Fatalf("codex exec: %v\n%s", err, out)
	}
}

// wantSent checks that the summary and the instructions in text are, byte for byte, those of the latest request.
func (r *codexRig) wantSent(what, text string) {
	r.t.Helper()
	marks := map[string]string{"MEMORY_SUMMARY BEGINS": "MEMORY_SUMMARY ENDS", "# AGENTS.md instructions for": "</INSTRUCTIONS>"}
	for start, end := range marks {
		part := func(text string) string {
			_, rest, _ := strings.Cut(text, start)
			inner, _, _ := strings.Cut(rest, end)
			return inner
		}
		if got, sent := part(text), part(r.model.wire()); got != sent || sent == "" {
			r.t.Errorf("after %q, %s has\n%q\nbut Codex sent\n%q", start, what, got, sent)
		}
	}
}

func TestCodexRemembersAndResumes(t *testing.T) {
	if !isolated(t, "CODEX_BINARY") {
		return
	}
	r := newCodexRig(t)
	root := r.project
	r.project = filepath.Join(root, "api")
	storetest.Write(t, filepath.Join(r.home, ".codex", "memories", "memory_summary.md"), strings.Repeat("- Likes 字 and tea.\n", 600))
	storetest.Write(t, filepath.Join(root, "AGENTS.md"), "- Use tabs.\n")
	storetest.Write(t, filepath.Join(r.project, "AGENTS.md"), strings.Repeat("字", 11000))

	patch := "*** Begin Patch\n*** Update File: ../AGENTS.md\n@@\n - Use tabs.\n+- The staging port is 5433.\n*** End Patch"
	r.model.run("await tools.apply_patch(" + strconv.Quote(patch) + ")")
	r.ask("Remember the marzipan port.", "Noted.")

	var found struct {
		Hits []struct {
			SessionID string `json:"session_id"`
		}
	}
	if r.cairn(&found, "sessions", "search", "marzipan"); len(found.Hits) != 1 {
		t.Fatalf("the prompt gives the hits %+v", found.Hits)
	}
	id := found.Hits[0].SessionID
	var context struct{ Text string }
	r.cairn(&context, "context", "--session", id)
	r.wantSent("the recorded prompt", context.Text)

	target := "--target=" + filepath.Join(root, "AGENTS.md")
	var why any
	if r.cairn(&why, "memory", "why", "5433", target); !strings.Contains(fmt.Sprint(why), id) {
		t.Errorf("the entry is not traced to %s: %v", id, why)
	}
	r.cairn(new(any), "memory", "patch", "5433", "5434", target)
	r.cairn(new(any), "memory", "add", "Answer in Portuguese.")
	r.ask("Which port?", "That one.")
	if wire := r.model.wire(); !strings.Contains(wire, "port is 5434") || !strings.Contains(wire, "Answer in Portuguese.") {
		t.Errorf("the edits were not sent:\n%s", wire)
	}
	r.cairn(&context, "context")
	r.wantSent("the context", context.Text)

	resume := r.command(os.Getenv("CAIRN_BINARY"), "--resume", id, "--exec")
	resume.Dir = r.home
	r.model.say("Resumed.")
	r.converse(resume, "Noted.", "And the saffron?", "Resumed.")
	wire := r.model.wire()
	if !strings.Contains(wire, "marzipan") || !strings.Contains(wire, "port is 5434") || strings.Contains(wire, "<cwd>"+r.home+"</cwd>") {
		t.Errorf("the conversation did not go on in its folder with today's memory:\n%s", wire)
	}
	if r.cairn(&found, "sessions", "search", "saffron"); len(found.Hits) != 1 || found.Hits[0].SessionID != id {
		t.Errorf("the resumed turn gives the hits %+v", found.Hits)
	}
	r.cairn(&context, "context", "--session", id)
	if !strings.Contains(context.Text, "port is 5434") {
		t.Errorf("the recorded prompt lacks the instructions that were sent again:\n%s", context.Text)
	}
}
