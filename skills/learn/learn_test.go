package learn_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"cairn/skills"
	"cairn/skills/learn"
	"cairn/store"
	"cairn/store/model/modeltest"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

// recordTask records a conversation. A line is "$ command" that worked, "! command" that failed,
// "skill_… name", or what the user said.
func recordTask(t *testing.T, db *sessions.DB, title string, lines ...string) {
	t.Helper()
	id := modeltest.Conversation(t, db, sessions.StartOptions{Title: title}, "Please see to this job for me")
	var messages []sessions.Message
	for _, line := range lines {
		mark, rest, _ := strings.Cut(line, " ")
		tool, key, result := "terminal", "command", `{"output": "done", "exit_code": 0, "error": null}`
		switch mark {
		case "$":
		case "!":
			result = `{"output": "\u001b[31mError: no access\u001b[0m\nbye", "exit_code": 1}`
		case "skill_view", "skill_manage":
			tool, key = mark, "name"
		default:
			messages = append(messages, sessions.Message{Role: sessions.User, Text: line})
			continue
		}
		args, _ := json.Marshal(map[string]string{key: rest})
		messages = append(messages,
			sessions.Message{Role: sessions.Assistant, ToolCalls: []sessions.ToolCall{{ID: "c", Name: tool, Arguments: string(args)}}},
			sessions.Message{Role: sessions.Tool, ToolCallID: "c", Text: result})
	}
	if err := db.Append(t.Context(), id, messages...); err != nil {
		t.Fatal(err)
	}
}

func suggestedSkills(t *testing.T, home store.Home, db *sessions.DB) []learn.Draft {
	t.Helper()
	found, err := learn.Suggest(t.Context(), home, db, "")
	if err != nil {
		t.Fatal(err)
	}
	return found.Suggestions
}

func TestEachTriggerIsFoundAndOrdinaryWorkIsNot(t *testing.T) {
	for want, jobs := range map[string][][]string{
		"[complex_task]":      {{"$ a", "$ b", "$ c", "$ d", "$ e"}},
		"[error_recovered]":   {{"! sudo make", "$ make"}},
		"[user_correction]":   {{"$ npm ci", "No, use pnpm, not npm.", "$ pnpm i"}},
		"[repeated_workflow]": {{"$ make dump A", "$ make load A"}, {"$ ls", "$ make dump B", "$ make load B"}},
		"": {
			{"$ a", "$ b", "$ c", "$ d"},
			{"$ make", "! make test"},
			{"$ f", "No, thanks."},
			{"$ go vet", "$ go test"},
			{"$ go vet", "$ ship", "$ go test"},
			{"$ ls", "$ git status"},
			{"$ ls", "$ git status"},
			{"! g", "$ g -f", "skill_manage g"},
		},
	} {
		home, db := modeltest.Home(t, nil)
		for _, lines := range jobs {
			recordTask(t, db, "", lines...)
		}
		got := ""
		for _, d := range suggestedSkills(t, home, db) {
			got += fmt.Sprint(d.Triggers)
		}
		if got != want {
			t.Errorf("%q gave %q, want %q", jobs, got, want)
		}
	}
}

func TestADraftIsAValidSkillOfWhatWorkedWithoutSecrets(t *testing.T) {
	home, db := modeltest.Home(t, map[string]string{".env": "SHIP_TOKEN=plum-orchard-4471\n"})
	recordTask(t, db, `Ship: the "site" to every one of the regions that we have, and then some more`,
		"$ npm ci", "No, use pnpm, not npm.", "$ pnpm i", "! ship", "$ ship -t plum-orchard-4471", "$ cat <<E\n```\nE", "$ pnpm test")
	d := suggestedSkills(t, home, db)[0]
	for _, want := range []string{
		"1. Run `pnpm i`.\n2. Run `ship -t [REDACTED]`.\n3. Run:\n   ````sh\n", "“No, use pnpm, not npm.”",
		"`ship` failed with `Error: no access`. What worked next: `ship -t [REDACTED]`.", "## Verification\n\n- `pnpm test` succeeds.",
	} {
		if !strings.Contains(d.Draft, want) {
			t.Errorf("the draft lacks %q:\n%s", want, d.Draft)
		}
	}
	if _, description, err := skills.Check(d.Draft); err != nil || len([]rune(description)) > 60 {
		t.Errorf("description %q, error %v", description, err)
	}
}

func TestASimilarOrLoadedSkillIsNamedAndNeverChanged(t *testing.T) {
	const skill = "---\nname: site-deploy\ndescription: Publish\n---\n1. `make push`\n"
	for title, first := range map[string]string{"Deploying the site": "$ ls", "Friday": "skill_view site-deploy"} {
		home, db := modeltest.Home(t, map[string]string{"skills/site-deploy/SKILL.md": skill})
		recordTask(t, db, title, first, "! make push", "$ make login", "$ make push")
		d := suggestedSkills(t, home, db)[0]
		if d.Similar != "site-deploy" || d.Name == d.Similar {
			t.Fatalf("%s: %+v", title, d)
		}
		if _, err := d.Save(t.Context(), home); err != nil {
			t.Fatal(err)
		}
		if again := suggestedSkills(t, home, db); len(again) > 0 || storetest.Read(t, home.SkillPath("site-deploy", "SKILL.md")) != skill {
			t.Errorf("%s: the skill was changed, or suggested again: %+v", title, again)
		}
	}
}

func TestWorkThatASkillAlreadyDescribesIsNotSuggested(t *testing.T) {
	home, db := modeltest.Home(
		t,
		map[string]string{"skills/ship/SKILL.md": "---\nname: ship\ndescription: Publish\n---\n`make a`, `make b`\n"},
	)
	recordTask(t, db, "Friday", "skill_view ship", "$ ls", "$ pwd", "$ make a", "$ make b")
	if found := suggestedSkills(t, home, db); len(found) > 0 {
		t.Errorf("suggested %+v", found)
	}
}

func TestPolishRejectsInvalidOrInventedText(t *testing.T) {
	home, db := modeltest.Home(t, nil)
	recordTask(t, db, "Build docs", "! sudo make", "$ make docs")
	d := suggestedSkills(t, home, db)[0]
	for _, c := range []struct{ old, changed, problem string }{
		{"1. Run", "1. From the top folder, run", ""},
		{"---\nname", "Here you are\nname", "cannot be saved"},
		{"name: build-docs", "name: other", "another name"},
		{`"Build docs"`, strings.Repeat("long ", 13), "over 60"},
		{"## Pitfalls", "", "four sections"},
		{"Run `make docs`", "Run `make publish`", "makes up"},
		{"Run `make docs`", "Run !`make docs`", "run on loading"},
	} {
		llm, _ := modeltest.Client(t, home, modeltest.Says(strings.Replace(d.Draft, c.old, c.changed, 1)))
		got, err := d.Polish(t.Context(), llm)
		if taken := got.Draft != d.Draft; taken != (c.problem == "") || !strings.Contains(fmt.Sprint(err), c.problem) {
			t.Errorf("%q: taken %v, error %v", c.changed, taken, err)
		}
	}
}
