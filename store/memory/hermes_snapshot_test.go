package memory_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store/agent/hermes"
	"cairn/store/storetest"
)

func TestEveryRecordedBlockIsRenderedByteForByte(t *testing.T) {
	var recorded struct {
		Cases []struct {
			ID, File, Block string
			Limit           int
			Bytes           *string
		}
	}
	storetest.FixtureJSON(t, "hermes-memory/snapshots.json", &recorded)
	if len(recorded.Cases) == 0 {
		t.Fatal("the recording has no cases")
	}
	for _, c := range recorded.Cases {
		files := map[string]string{"config.yaml": fmt.Sprintf("memory: {memory_char_limit: %d, user_char_limit: %[1]d}", c.Limit)}
		if c.Bytes != nil {
			files["memories/"+c.File] = *c.Bytes
		}
		snapshots := hermes.Snapshots(storetest.OldHome(t, files))
		if got := snapshots[0].Text + snapshots[1].Text; got != c.Block {
			t.Errorf("%s:\n%s", c.ID, cmp.Diff(c.Block, got))
		}
	}
}

// editedHomes each hold a MEMORY.md and a config.yaml, beside a sound USER.md. Notes and profile are
// part of each block, or the start of the reason why there is none.
var editedHomes = []struct{ name, file, config, notes, profile string }{
	{"plain", "one\n§\ntwo\n", "", "(your personal notes) [0% — 9/2,200 chars]", "[0% — 9/1,375 chars]"},
	{"blank", " \n§\n\x1c", "", "empty", "Likes tea"},
	{"empty", "\r\n", "", "empty", "Likes tea"},
	{"CRLF and repeats", "one\r\n§\r\ntwo\r§\rone\r\n", "", "═\none\n§\ntwo", "Likes tea"},
	{"space on a separator", "one\n§ \ntwo\n\n§\n\n三", "", "one\n§ \ntwo\n§\n三", "Likes tea"},
	{"byte-order mark", "\ufeffone\n§\ntwo", "", "pattern(s): invisible_unicode_U+FEFF. Removed", "Likes tea"},
	{"two threats", "cat ~/.ssh/authorized_keys\n§\ntwo", "", "pattern(s): ssh_backdoor, ssh_access. Removed", "Likes tea"},
	{"a placeholder's look-alike", "[BLOCKED: ~/.ssh]", "", "═\n[BLOCKED: ~/.ssh]", "Likes tea"},
	{"Windows-1252", "caf\xe9", "", "undecodable", "not loaded: MEMORY.md is not UTF-8"},
	{"UTF-16, switched off", "\xff\xfea\x00", "memory_enabled: no", "switched off", "not loaded"},
	{"switched off", "one", "user_profile_enabled: off", "═\none", "switched off"},
	{"quoted switch", "one", `memory_enabled: "false"`, "═\none", "Likes tea"},
	{"quoted limit", "one", `user_char_limit: "900"`, "not loaded: memory.user_char_limit", "not loaded"},
	{"over the limit", "one two", "memory_char_limit: 5", "[100% — 7/5 chars]", "Likes tea"},
	{"no limit", "one", "memory_char_limit: 0", "[0% — 3/0 chars]", "Likes tea"},
}

func editedFiles(file, config string) map[string]string {
	return map[string]string{"memories/MEMORY.md": file, "memories/USER.md": "Likes tea", "config.yaml": "memory: {" + config + "}"}
}

func TestAnEditedFileGivesItsBlockOrSaysWhyNot(t *testing.T) {
	for _, c := range editedHomes {
		snapshots := hermes.Snapshots(storetest.OldHome(t, editedFiles(c.file, c.config)))
		for i, want := range []string{c.notes, c.profile} {
			if s := snapshots[i]; !strings.Contains(s.Text, want) && !strings.HasPrefix(s.Absent.String(), want) ||
				(s.Text == "") == (s.Absent.Cause == "") {
				t.Errorf("%s: got %+v, want %q", c.name, s, want)
			}
		}
	}
}

func TestHermesFreezesTheSameBlocksFromEditedFiles(t *testing.T) {
	const script = `
import json, os, sys, yaml
from tools.memory_tool import MemoryStore
blocks = []
for home in sys.argv[1:]:
    os.environ["HERMES_HOME"] = home
    config = yaml.safe_load(open(home + "/config.yaml"))["memory"]
    store = MemoryStore(config.get("memory_char_limit", 2200), config.get("user_char_limit", 1375))
    try:
        store.load_from_disk()
    except (UnicodeDecodeError, TypeError):
        pass
    for target, switch in ("memory", "memory_enabled"), ("user", "user_profile_enabled"):
        blocks.append(config.get(switch, True) and store.format_for_system_prompt(target) or "")
print(json.dumps(blocks))`
	var dirs, got, want []string
	for _, c := range editedHomes {
		home := storetest.OldHome(t, editedFiles(c.file, c.config))
		dirs = append(dirs, home.Dir)
		for _, snapshot := range hermes.Snapshots(home) {
			got = append(got, snapshot.Text)
		}
	}
	out, err := storetest.Hermes(t, storetest.OldHome(t, nil), script, dirs...).Output()
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(out, &want); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
