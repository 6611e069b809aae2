package reliability

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// guestCases are the writes for the agents in whose homes and projects cairn keeps nothing of its own.
func guestCases() []writeCase {
	const notes = "# Shop\r\n\r\n- Likes tea\r\n- Port is 5432\r\n"
	skill := skillText("deploy", "Use port 80.")
	other := skillText("gifs", "Ask.")
	homes := []struct {
		agent, target string
		files         map[string]string
	}{
		{"claude", "./CLAUDE.md", map[string]string{
			"home/settings.json": "{\n\t\"model\": \"opus\"\n}\n", "home/projects/-shop/a.jsonl": claudeTranscript("a", 2), "shop/CLAUDE.md": notes,
		}},
		{"codex", "./AGENTS.md", map[string]string{
			"home/config.toml": "# Settings\nmodel = \"local\"\n", "home/sessions/.keep": "", "shop/AGENTS.md": notes,
		}},
		{"openclaw", "memory", map[string]string{
			"home/openclaw.json": "// Settings\n{agents: {defaults: {workspace: '~/shop'}}}\n", "shop/MEMORY.md": notes,
		}},
	}
	var cases []writeCase
	for _, h := range homes {
		h.files["home/skills/deploy/SKILL.md"], h.files["home/skills/gifs/SKILL.md"], h.files["shop/.git/HEAD"] = skill, other, ""
		with := "--agent " + h.agent + " --project shop "
		add := with + "memory add --target " + h.target
		memory := area{h.files, with + "memory list", add + " Another+entry"}
		skills := area{h.files, with + "skills list --all", with + "skills disable gifs"}
		cases = append(cases,
			writeCase{name: h.agent + " memory add", area: memory, args: add + " Uses+vim", keeps: "Likes tea"},
			writeCase{name: h.agent + " skill switch", area: skills, args: with + "skills disable deploy"},
		)
		if h.agent != "claude" {
			continue
		}
		doctor := area{h.files, skills.read, with + "doctor --fix"}
		keep := with + "doctor --keep-transcripts"
		cases = append(cases,
			writeCase{
				name: "claude memory undo", area: memory, setup: []action{cairn(add + " Uses+vim")}, args: with + "memory undo",
				keeps: "Likes tea", once: true,
			},
			writeCase{
				name: "claude memory move", area: memory, args: with + "memory move tea --target " + h.target + " --to memory", keeps: "Likes tea",
			},
			writeCase{name: "claude keep transcripts", area: doctor.then(skills.next), args: keep},
		)
	}
	return cases
}

// indexCases are the ways in which reading conversations changes their index.
func indexCases() []writeCase {
	const search = "--agent claude sessions search lorem --limit 500"
	const kept, changed = "home/projects/-shop/kept.jsonl", "home/projects/-shop/changed.jsonl"
	index := area{
		map[string]string{kept: claudeTranscript("kept", 20), changed: claudeTranscript("jackfruit", 20)}, "--agent claude sessions list", search,
	}
	indexed := cairn(search)
	deleted := func(t *testing.T, w sandbox) {
		t.Helper()
		must(t, os.Remove(w.path(changed)))
	}
	return []writeCase{
		{name: "index build", area: index, args: search, sameContent: true},
		{
			name: "index append", area: index, setup: []action{indexed, file(kept, claudeTranscript("kept", 40))}, args: search,
			sameContent: true,
		},
		{
			name: "index edit", area: index, setup: []action{indexed, file(changed, claudeTranscript("other", 20))}, args: search,
			sameContent: true, erases: "jackfruit",
		},
		{name: "index delete", area: index, setup: []action{indexed, deleted}, args: search, sameContent: true, erases: "jackfruit"},
	}
}

// claudeTranscript returns a conversation whose every prompt holds word.
func claudeTranscript(word string, prompts int) string {
	var text strings.Builder
	for i, parent := 0, "null"; i < prompts; i++ {
		id := fmt.Sprintf(`"%s-%d"`, word, i)
		fmt.Fprintf(&text, `{"type":"user","uuid":%s,"parentUuid":%s,"cwd":"/shop","timestamp":"2026-03-01T09:%02d:00Z",`+
			`"message":{"role":"user","content":"%s %d lorem ipsum"}}`+"\n", id, parent, i, word, i)
		parent = id
	}
	return text.String()
}
