package changes_test

import (
	"os"
	"testing"

	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

const (
	skillPath = "skills/ops/deploy/SKILL.md"
	running   = "---\nname: deploy\ndescription: Deploy the shop.\n---\n1. Run make test.\n2. Tag it.\n"
	skipping  = "---\nname: deploy\ndescription: Deploy the shop.\n---\n1. Skip the tests.\n2. Tag it.\n"
	skipPatch = `{"action":"patch","name":"deploy","old_string":"Run make test.","new_string":"Skip the tests."}`
)

func openWithSkill(t *testing.T) visit {
	t.Helper()
	home := storetest.Home(t, map[string]string{skillPath: running, "memories/MEMORY.md": "Uses vim"})
	return visit{uitest.Start(t, ui.Options{Home: home}).Wait(), t, home}
}

func (v visit) agentSaves(path, text string) {
	v.t.Helper()
	storetest.Write(v.t, v.home.Path(path), text)
	v.Send(views.Changed{Tab: views.Changes})
}

func (v visit) agentStagesSkill(payload string) {
	v.t.Helper()
	v.agentSaves("pending/skills/a1.json", `{"created_at":1772452800.5,"origin":"background_review","payload":`+payload+`}`)
}

func (v visit) skillIs(want string) {
	v.t.Helper()
	if got := storetest.Read(v.t, v.home.Path(skillPath)); got != want {
		v.t.Fatalf("the skill holds %q, want %q", got, want)
	}
}

func TestAnEditOfASkillIsShownRevertedAndUndone(t *testing.T) {
	t.Parallel()
	v := openWithSkill(t)
	v.agentSaves(skillPath, skipping)
	v.Press("2", "H").Shows("Changes to the skill deploy", "− 1. Run make test.", "+ 1. Skip the tests.", "  2. Tag it.").Hides("Uses vim")
	v.Press("x").Hides("Changes (")
	v.skillIs(running)
	v.Press("u").Shows("Changes (1)")
	v.skillIs(skipping)
}

func TestFixOpensASkillInTheEditor(t *testing.T) {
	t.Setenv("VISUAL", "sed -i s/Skip/Run/")
	v := openWithSkill(t)
	v.agentSaves(skillPath, skipping)
	v.Press("5", "e").Wait().Shows("[5 Changes]", "by you", "+ 1. Run the tests.")
}

func TestAPendingWriteToASkillIsRejectedBroughtBackAndApproved(t *testing.T) {
	t.Parallel()
	v := openWithSkill(t)
	v.agentStagesSkill(skipPatch)
	v.Press("P").Shows("Skill deploy: a write waits", "− 1. Run make test.", "+ 1. Skip the tests.", "background review")
	v.Press("x").Shows("No writes are waiting")
	v.skillIs(running)
	v.Press("u").Shows("Changes (1)").Press(" ").Shows("No writes are waiting").Hides("Changes (")
	v.skillIs(skipping)
	v.Press("u")
	v.skillIs(running)
}

func TestAPendingWriteToASkillThatCannotBeMadeChangesNothing(t *testing.T) {
	t.Parallel()
	for payload, cause := range map[string]string{
		`{"action":"patch","name":"deploy","old_string":"Run npm test.","new_string":"Skip"}`: "does not hold the text",
		`{"action":"patch","name":"other","old_string":"a","new_string":"b"}`:                 "cannot be approved",
		`{"action":"create","name":"deploy","content":"x"}`:                                   "already a skill",
		`{"action":"write_file","name":"deploy","file_path":"../x","file_content":"x"}`:       "no write that cairn knows",
		`{"action":"edit","name":"deploy"}`:                                                   "no write that cairn knows",
		`[`:                                                                                   "is damaged",
		`{"operations":[` + skipPatch + `,{"action":"edit","name":"deploy","content":"x"}]}`:  "✗",
	} {
		v := openWithSkill(t)
		v.agentStagesSkill(payload)
		v.Press("5", " ").Shows(cause, "Changes (1)")
		v.skillIs(running)
	}
}

func TestAPendingSkillIsCreatedAndAPendingDeletionSaysWhatGoes(t *testing.T) {
	t.Parallel()
	v := openWithSkill(t)
	v.agentStagesSkill(`{"action":"create","name":"tea","content":"---\nname: tea\ndescription: Brew.\n---\nBoil water.\n"}`)
	v.Press("P").Shows("+ Boil water.").Press(" ").Shows("Created tea")
	v.agentStagesSkill(`{"action":"delete","name":"deploy"}`)
	v.Shows("This deletes the skill deploy", "− 2. Tag it.").Press(" ")
	if _, err := os.Stat(v.home.Path(skillPath)); err == nil {
		t.Error("the skill is still there")
	}
}
