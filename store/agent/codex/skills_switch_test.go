package codex

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/agent"
)

var (
	switchHome = store.Home{Dir: "/u/.codex"}
	switched   = agent.Skill{Root: agent.SkillRoot{Dir: "/u/s"}, Path: "a/SKILL.md", Name: "a"}
)

const (
	offTable = "[[skills.config]]\npath = \"/u/s/a/SKILL.md\"\nenabled = false\n"
	offRule  = `{ path = "/u/s/a/SKILL.md", enabled = false }`
)

var configSwitches = []struct {
	before, after string
	on            bool
}{
	{"", offTable, false},
	{"a = 1\n\n" + offTable + "\n[b]\n", "a = 1\n\n[b]\n", true},
	{"[skills]\nconfig = [] # [none]\n", "[skills]\nconfig = [" + offRule + "] # [none]\n", false},
	{"skills = { max_context_tokens = 9 }", "skills = { max_context_tokens = 9 , config = [" + offRule + "]}", false},
	{"skills.config = [{name='a',enabled=false}]", "skills.config = [{name='a',enabled=true}]", true},
	{"s = '''\n" + offTable + "'''\n" + offTable, "s = '''\n" + offTable + "'''\n", true},
	{"[[skills.config]] # slow\nenabled = false\nname = 'a'\n", "[[skills.config]] # slow\nenabled = true\nname = 'a'\n", true},
	{"[[skills.config]]\nname = 'a'\nenabled = true\n", "[[skills.config]]\nname = 'a'\nenabled = false\n", false},
}

func TestASwitchEditsEachWayOfWritingARule(t *testing.T) {
	for _, c := range configSwitches {
		if got, err := switchInConfig(switchHome, c.before, switched, c.on); err != nil || got != c.after {
			t.Errorf("%q became %q, %v; want %q", c.before, got, err, c.after)
		}
	}
}

func TestEnablingOneOfTwoNamesakesLeavesTheOtherOff(t *testing.T) {
	const byName = "[[skills.config]]\nname = \"a\"\nenabled = false\n"
	skill := switched
	skill.Namesakes = true
	want := byName + "\n" + strings.Replace(offTable, "false", "true", 1)
	if got, err := switchInConfig(switchHome, byName, skill, true); err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestOffAndOnAgainGivesAnyConfigItsBytesBack(t *testing.T) {
	pieces := []string{
		"# enabled = false", "[mcp_servers.x]\nenabled = false\nargs = [']']", "[features]\n\tx = nan", "[skills]\nmax_context_tokens = 9", "",
		"[[skills.config]]\nname = \"b\"\nenabled = false", "[t]\ns = \"\"\"\n[[skills.config]]\n\"\"\"", "[projects.\"/a b\"]\nd = 1979-05-27",
	}
	rapid.Check(t, func(t *rapid.T) {
		before := strings.Join(rapid.SliceOfDistinct(rapid.SampledFrom(pieces), rapid.ID).Draw(t, "pieces"), "\n")
		before = rapid.SampledFrom([]string{"", "\ufeff"}).Draw(t, "mark") + before + rapid.SampledFrom([]string{"", "\n"}).Draw(t, "end")
		before = strings.ReplaceAll(before, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "line end"))
		off, err := switchInConfig(switchHome, before, switched, false)
		if err != nil || !strings.HasPrefix(off, before) || off == before {
			t.Fatalf("%q became %q, %v", before, off, err)
		}
		if on, err := switchInConfig(switchHome, off, switched, true); err != nil || on != before {
			t.Fatalf("%q came back as %q, %v", before, on, err)
		}
	})
}

func FuzzSwitchInConfig(f *testing.F) {
	for _, c := range configSwitches {
		f.Add(c.before, c.on)
	}
	f.Fuzz(func(t *testing.T, text string, on bool) {
		after, err := switchInConfig(switchHome, text, switched, on)
		if err != nil {
			return
		}
		if settings, err := parseSkillSettings(after); err != nil || settings.enables(switchHome, switched) != on {
			t.Fatalf("%q became %q, %v", text, after, err)
		}
		if none := func([]any) []any { return nil }; string(canonical(after, none)) != string(canonical(text, none)) {
			t.Fatalf("%q became %q, which has other settings", text, after)
		}
		if !on && strings.HasPrefix(after, text) && after != text {
			if back, err := switchInConfig(switchHome, after, switched, true); err != nil || back != text {
				t.Fatalf("%q came back as %q, %v", text, back, err)
			}
		}
	})
}
