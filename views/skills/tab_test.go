package skills_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/muesli/termenv"

	"cairn/store"
	"cairn/store/storetest"
	"cairn/themes"
	"cairn/ui"
	"cairn/ui/uitest"
	"cairn/views"
)

func skill(name, description, body string, fields ...string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: %s\n%s---\n%s\n", name, description, strings.Join(append(fields, ""), "\n"), body)
}

func sampleHome(t *testing.T) store.Home {
	t.Helper()
	return storetest.Home(t, map[string]string{
		"config.yaml":                      "skills: {disabled: [retired], external_dirs: [team]}",
		"skills/.usage.json":               `{"deploy": {"use_count": 7}}`,
		"skills/git/pull-request/SKILL.md": skill("pull-request", "Open one for review.", "Branch first."),
		"skills/git/retired/SKILL.md":      skill("retired", "An old way.", "Nothing."),
		"skills/ops/deploy/SKILL.md": skill(
			"deploy",
			"Ship the API with Docker.",
			"# Shipping\n\n- Tag it\n- **Push** it",
			"version: 1.10",
		),
		"skills/ops/deploy/references/rollback.md": "# Going back\n\nRedeploy the last tag.",
		"skills/ops/deploy/scripts/check.py":       "def healthy():\n    return True\n",
		"skills/ops/deploy/static/logo.png":        "\x89PNG\x00",
		"skills/写作/周报/SKILL.md": skill(
			"周报🧑‍🚀"+strings.Repeat("长", 30),
			strings.Repeat("根据提交记录生成周报🎉", 12),
			strings.Repeat("按项目分组🎉", 60)+"\x1b[2J",
		),
		"skills/写作/周报/" + strings.Repeat("资料", 20) + "/样例🎉.txt": strings.Repeat("样例", 200) + "\x1b]0;x\a",
		"team/ops/deploy/SKILL.md": skill("deploy", "The team's way.", "Ask first."),
	})
}

func start(t *testing.T, home store.Home) *uitest.Screen {
	t.Helper()
	return uitest.Start(t, ui.Options{Home: home, Start: views.Goto{Tab: views.Skills}})
}

func TestEnterGoesDownTheLevelsAndEscComesBackToTheSameRow(t *testing.T) {
	t.Parallel()
	home := sampleHome(t)
	before := storetest.Digest(t, home.Dir)
	s := start(
		t,
		home,
	).Press("j", "j").
		Shows("[Catalog (level 0)]", "> deploy", "/deploy · v1.10 · yours", "7 times", "- deploy: Ship the API", "tokens a request")
	catalog := s.Text()
	s.Press("enter").Shows("[SKILL.md (1)]", "Skills › ops › deploy", "version: 1.10", "• Push it", "references/rollback.md")
	s.Press("v").Shows("- **Push** it").Press("v")
	s.Press("enter").Shows("[Files (2)]", "references/ (1)", "> rollback.md", "Redeploy the last tag.")
	s.Press("j").Shows("def healthy():").Press("j").Shows("A binary file")
	if s.Press("esc").Shows("[SKILL.md (1)]").Press("esc"); s.Text() != catalog {
		t.Errorf("esc came back to\n%s\nfrom\n%s", s.Text(), catalog)
	}
	if err := os.RemoveAll(home.Own()); err != nil { // cairn's record of the skills, which is not the agent's
		t.Fatal(err)
	}
	if !maps.Equal(before, storetest.Digest(t, home.Dir)) {
		t.Error("browsing changed the home")
	}
}

func TestEveryLevelFitsEverySize(t *testing.T) {
	t.Parallel()
	home := sampleHome(t)
	for _, size := range append([][2]int{{40, 10}}, uitest.Sizes...) {
		s := start(t, home).Resize(size[0], size[1]).Press("G", "k").Shows("> 周报")
		s.Press("enter", "G").Shows("按项目分组")
		s.Press("enter").Shows("样例🎉.txt").Press("enter").Shows("样例样例")
		s.Resize(100, 30).Shows("样例样例").Press("p", "esc", "esc", "esc").Shows("> 周报")
	}
}

func TestNamesMatchFuzzilyAndDescriptionsByWord(t *testing.T) {
	t.Parallel()
	s := start(t, sampleHome(t)).Press("/").Type("plrq").Shows("1 of 5", "> pull-request").Hides("deploy")
	s.Press("ctrl+u").Type("dock").Shows("1 of 5", "in the description", "> deploy")
	s.Press("ctrl+u").Type("dckr").Shows("0 of 5", "No skill has that")
	s.Press("ctrl+u").Type("提交").Shows("1 of 5", "> 周报")
	s.Press("esc").Shows("1 of 5").Press("esc").Shows("5 skills", "> 周报")
}

func TestMatchedLettersAndCodeAreColoured(t *testing.T) {
	t.Parallel()
	theme := themes.New(themes.Dark, termenv.TrueColor)
	s := uitest.Start(t, ui.Options{Home: sampleHome(t), Theme: theme, Start: views.Goto{Tab: views.Skills}})
	if s.Press("/").Type("dy"); !strings.Contains(s.Styled(), theme.Match.Render("y")) {
		t.Errorf("no letter is marked:\n%q", s.Styled())
	}
	if s.Press("enter", "enter", "j").Shows("return True"); strings.Contains(s.Styled(), "return True") {
		t.Errorf("the code has one colour:\n%q", s.Styled())
	}
}

func TestHiddenSkillsAreListedWithTheReason(t *testing.T) {
	t.Parallel()
	s := start(t, sampleHome(t)).Shows("turned off", "Read-only · ops", "shadowed")
	s.Press("j").Shows("Press space to turn it on").Press(".").Shows("3 of 5").Hides("retired", "shadowed")
	s.Press(".").Shows("retired")
}

func TestCopyTakesWhatTheLevelShows(t *testing.T) {
	t.Parallel()
	home := sampleHome(t)
	s := start(t, home).Send(views.Goto{Tab: views.Skills, Ref: "deploy"})
	for _, step := range [][3]string{
		{"v", "y", storetest.Read(t, home.Path("skills/ops/deploy/SKILL.md"))},
		{"enter", "y", "# Going back\n\nRedeploy the last tag."},
		{"j", "Y", home.Path("skills/ops/deploy/scripts/check.py")},
	} {
		if s.Press(step[0], step[1]); s.Clipboard != step[2] {
			t.Errorf("copied %q, want %q", s.Clipboard, step[2])
		}
	}
}

func TestReloadKeepsThePlace(t *testing.T) {
	t.Parallel()
	home := sampleHome(t)
	s := start(t, home).Press("j", "j", "enter", "enter", "j").Shows("def healthy")
	storetest.Write(t, home.Path("skills/a/new/SKILL.md"), skill("new", "Fresh.", "Steps."))
	storetest.Write(t, home.Path("skills/ops/deploy/FAQ.md"), "None.")
	storetest.Write(t, home.Path("skills/ops/deploy/scripts/check.py"), "def ready(): pass")
	s.Press("r").Shows("FAQ.md", "> check.py", "def ready")
	if err := os.RemoveAll(home.Path("skills/ops")); err != nil {
		t.Fatal(err)
	}
	s.Press("r").Shows("[Catalog (level 0)]", "new")
}

func TestLateReplyDoesNotReplaceNewerOne(t *testing.T) {
	t.Parallel()
	s := start(t, sampleHome(t))
	late := s.Hold(func() { s.Press("enter") })
	s.Press("esc", "j", "j", "enter")
	late()
	s.Shows("Tag it").Hides("Branch first.")
}

func TestKeysTypedWhileLoadingAreKept(t *testing.T) {
	t.Parallel()
	s := start(t, sampleHome(t)).Press("j", "j")
	s.Hold(func() { s.Press("enter", "enter") })()
	s.Shows("[Files (2)]", "Redeploy the last tag.")
}

func TestReadErrorsAreShownInPlace(t *testing.T) {
	t.Parallel()
	home := storetest.Home(t, map[string]string{"skills/.usage.json": "{", "skills/torn/notes.txt": ""})
	if err := os.Symlink("gone", home.Path("skills/torn/SKILL.md")); err != nil {
		t.Fatal(err)
	}
	s := start(t, home).Shows("broken", "1 warning").Press("!").Shows("Warnings", "correct the file")
	s.Press("esc", "enter").Shows("[SKILL.md (1)]", "✗").Press("enter").Shows("[SKILL.md (1)]")
	start(t, storetest.Home(t, map[string]string{"skills": "a file"})).Shows("The skills cannot be read")
}

func TestAnEmptyHomeSaysWhatSkillsAre(t *testing.T) {
	t.Parallel()
	for _, size := range uitest.Sizes {
		s := start(t, storetest.Home(t, nil)).Resize(size[0], size[1])
		s.Press("enter", "j", "y", "/", ".").Shows("No skills yet", "SKILL.md", "--demo")
	}
}

func TestRandomKeysNeverBreakTheScreen(t *testing.T) {
	t.Parallel()
	s := start(t, sampleHome(t))
	keys := strings.Fields("enter enter esc j k g G / . v y Y p r d ctrl+d pgup backspace")
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 400 {
		if size := uitest.Sizes[random.IntN(len(uitest.Sizes))]; i%20 == 0 {
			s.Resize(size[0], size[1])
		}
		s.Press(keys[random.IntN(len(keys))]).Shows(")]")
	}
}

func TestALongPathBreaksAfterAFolder(t *testing.T) {
	t.Parallel()
	home := storetest.Home(t, map[string]string{
		"skills/development/postgres-migrations/SKILL.md": skill("postgres-migrations", "Change a schema.", "Slowly."),
	})
	start(t, home).Resize(90, 24).Shows("  postgres-migrations" + string(os.PathSeparator) + "SKILL.md")
}
