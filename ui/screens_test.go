package ui_test

import (
	"maps"
	"math/rand/v2"
	"strings"
	"testing"

	tea "github.com/charmbracelet/bubbletea"

	"cairn/store/honcho/honchotest"
	"cairn/store/storetest"
	"cairn/ui"
	"cairn/ui/uitest"
)

// A walk through the whole interface seldom gets as far as these screens, so each walk here starts on one.
func TestAnyKeysOnTheInnerScreensGiveAFrameThatFits(t *testing.T) {
	skipIfShort(t)
	t.Setenv("VISUAL", "true")
	t.Setenv("TMPDIR", t.TempDir()) // an editor that returns at once leaves its copy there
	t.Setenv("CAIRN_MODEL_BASE_URL", "")
	wide := strings.Repeat("北京🚀", 20)
	files := map[string]string{
		"memories/MEMORY.md":                                  "caf\xe9",
		"skills/" + wide + "/SKILL.md":                        "no front matter",
		"profiles/" + strings.Repeat("long", 15) + "/SOUL.md": "",
		"plur/engrams.yaml": "engrams:\n- {id: ENG-1, status: active, type: behavioral, scope: \"project:" + wide +
			"\", statement: \"" + wide + `\e[2J\n\tb", tags: [` + wide + "]}\n- {id: ENG-2, status: bogus}\n",
	}
	maps.Copy(files, honchotest.Start(t).Files())
	keys := strings.Fields("j k G enter enter esc tab / ? a d e f h l u y 北 " + wide + " ctrl+d ctrl+s backspace up down")
	for title, way := range map[string]string{"[Engrams]": "[", "[Honcho]": "] ] ]", "Failed": "D", "open now": "ctrl+g"} {
		t.Run(title, func(t *testing.T) {
			random := rand.New(rand.NewPCG(*walk, 0))
			for range 10 {
				s := uitest.Start(t, ui.Options{Home: storetest.Home(t, files)}).Press(strings.Fields(way)...).Shows(title)
				for range 4 {
					s.Resize(36+random.IntN(95), 9+random.IntN(32))
					for range 3 {
						s.Press(keys[random.IntN(len(keys))])
					}
				}
			}
		})
	}
}

func TestAPastePastTheLimitIsRefusedAndTheDraftStays(t *testing.T) {
	paste := tea.KeyMsg{Type: tea.KeyRunes, Runes: []rune(strings.Repeat("x", 200_001)), Paste: true}
	start(t, ui.Options{}).Press("a").Type("tea").Send(paste).Shows("the limit is 200000", "▌ tea ")
}
