package hub_test

import (
	"encoding/json"
	"fmt"
	"os"
	"testing"

	"cairn/skills/hub"
	"cairn/store/storetest"
)

// Where folders cannot be swapped in one step, this is what a crash between the two renames leaves.
func TestInterruptedChangeRestoresEditedSkill(t *testing.T) {
	w := newFixture(t, nil, files{"SKILL.md": manifest})
	w.mustInstall(hub.Installed)
	var lock struct {
		Installed map[string]struct {
			Hash string `json:"content_hash"`
		}
	}
	equal(t, json.Unmarshal([]byte(storetest.Read(t, w.home.Path(lockPath))), &lock), nil)
	bench := w.home.Path("skills/.hub/cairn-change")
	storetest.Write(t, w.home.Path("skills/deploy/notes.txt"), "Mine.")
	storetest.Write(t, bench+"/incoming/SKILL.md", manifest)
	storetest.Write(t, bench+"/plan.json", fmt.Sprintf(
		`{"format": 1, "origin": {"skill": "deploy", "path": "deploy"}, "recorded": %[1]q, "incoming": %[1]q}`, lock.Installed["deploy"].Hash))
	equal(t, os.Rename(w.home.Path("skills/deploy"), bench+"/outgoing"), nil)

	w.update(false, hub.UpToDate)
	equal(t, storetest.Read(t, w.home.Path("skills/deploy/notes.txt")), "Mine.")
	if _, err := os.Stat(bench); err == nil {
		t.Error("the unfinished change is still there")
	}
}
