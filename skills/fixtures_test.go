package skills_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/skills"
	"cairn/store"
	"cairn/store/storetest"
)

// recorded is what Hermes answered on the fixture tree.
type recorded struct {
	Folders []string `json:"skill_folders"`
	Level0  struct{ Skills []summary }
	Level1  map[string]struct {
		Path   string
		Tags   []string
		Linked map[string][]string `json:"linked_files"`
	}
	Level2 map[string]struct {
		Name string
		File string `json:"file_path"`
	} `json:"level2_and_errors"`
	Slash    map[string]string `json:"slash_commands"`
	Reserved []string          `json:"reserved_slash_names"`
	Index    map[string]struct {
		Toolsets []string
		Skills   int
		Text     string
	} `json:"prompt_index"`
}

type summary struct{ Name, Description, Category string }

func fixtureHome(t *testing.T, tree string) store.Home {
	t.Helper()
	home := storetest.MarkOld(t, newHome(t, nil))
	storetest.CopyFixture(t, "skills/"+tree, home.Path("skills"))
	return home
}

func TestRecordedAnswers(t *testing.T) {
	var want recorded
	storetest.FixtureJSON(t, "skills/expected.json", &want)
	home := fixtureHome(t, "tree")
	catalog := load(t, home)

	t.Run("level 0 and commands", func(t *testing.T) {
		var got []summary
		commands := map[string]string{}
		for _, s := range list(t, catalog, false).Skills {
			got = append(got, summary{s.Name, s.Description, string(s.Category)})
			commands[string(s.Slash)] = s.Name
		}
		for i, s := range want.Level0.Skills {
			want.Level0.Skills[i].Description = strings.TrimSpace(s.Description)
		}
		if diff := cmp.Diff(want.Level0.Skills, got) + cmp.Diff(want.Slash, commands); diff != "" {
			t.Error(diff)
		}
		all := list(t, catalog, true).Skills
		if len(all) != len(want.Folders) {
			t.Errorf("%d skills in all, want %d", len(all), len(want.Folders))
		}
		for _, s := range all {
			if len(s.Warnings) > 0 {
				t.Errorf("the well-formed %s has warnings: %q", s.Name, s.Warnings)
			}
		}
	})

	t.Run("level 1", func(t *testing.T) {
		for name, skill := range want.Level1 {
			doc := open(t, catalog, name)
			if doc.Path != skill.Path || !slices.Equal(doc.Tags, skill.Tags) || doc.Content != storetest.Read(t, home.Path("skills", skill.Path)) {
				t.Errorf("%s is at %s with tags %q, or its content differs", name, doc.Path, doc.Tags)
			}
			for _, file := range slices.Concat(slices.Collect(maps.Values(skill.Linked))...) {
				if !slices.Contains(paths(doc), file) {
					t.Errorf("%s does not list %s", name, file)
				}
			}
		}
	})

	t.Run("level 2 and errors", func(t *testing.T) {
		codes := map[string]store.Code{
			"missing": store.NotFound, "dotdot": store.Blocked, "directory": store.BadArguments,
			"unknown_skill": store.NotFound, "other_platform": store.Unsupported,
		}
		for label, call := range want.Level2 {
			var file skills.File
			skill, err := catalog.Find(call.Name)
			if err == nil {
				err = skill.Loadable()
			}
			if err == nil {
				file, err = skill.ReadFile(call.File)
			}
			if code, fails := codes[label]; fails {
				if !store.Is(err, code) {
					t.Errorf("%s: got %v, want %s", label, err, code)
				}
			} else if err != nil || file.Content != storetest.Read(t, skill.Dir()+"/"+call.File) {
				t.Errorf("%s: the content differs (%v)", label, err)
			}
		}
	})

	t.Run("prompt index", func(t *testing.T) {
		for label, index := range want.Index {
			catalog := load(t, home, index.Toolsets...)
			if diff := cmp.Diff(index.Text, catalog.Index()); diff != "" {
				t.Errorf("%s: %s", label, diff)
			}
			if got := len(list(t, catalog, false).Skills); got != index.Skills {
				t.Errorf("%s: %d skills are offered, want %d", label, got, index.Skills)
			}
		}
	})

	t.Run("reserved commands", func(t *testing.T) {
		files := map[string]string{}
		for _, name := range want.Reserved {
			files["skills/"+name+"/SKILL.md"] = skillFile(name)
		}
		for _, s := range list(t, load(t, newHome(t, files)), true).Skills {
			if s.Slash != "" {
				t.Errorf("a skill took %s", s.Slash)
			}
		}
	})
}

func TestOddSkillsReadAsMeant(t *testing.T) {
	var want struct {
		Skills []struct {
			Path   string
			Person struct {
				summary
				Listed           bool `json:"listed_on_linux"`
				Tags, Files      []string
				Version, Warning string
			}
			Hermes struct{ Slash string }
			Agrees bool `json:"hermes_level0_matches_person"`
		}
	}
	storetest.FixtureJSON(t, "skills/odd/expected.json", &want)
	catalog := load(t, fixtureHome(t, "odd/tree"))
	if got := len(list(t, catalog, true).Skills); got != len(want.Skills) {
		t.Errorf("%d skills, want %d", got, len(want.Skills))
	}
	for _, odd := range want.Skills {
		doc, person := open(t, catalog, odd.Path), odd.Person
		if strings.Contains(odd.Path, "latin1") { // its encoding is not guessed
			person.Description = strings.ReplaceAll(person.Description, "é", "\ufffd")
		}
		got := summary{doc.Name, strings.Join(strings.Fields(doc.Description), " "), string(doc.Category)}
		if got != person.summary || (doc.Hidden == "") != person.Listed || !slices.Equal(doc.Tags, person.Tags) ||
			!slices.Equal(paths(doc), person.Files) || person.Version != "" && doc.Version != person.Version {
			t.Errorf("%s reads as %+v, want %+v", odd.Path, doc.Skill, person)
		}
		if (!odd.Agrees || person.Warning != "") && len(doc.Warnings) == 0 {
			t.Errorf("%s has no warning", odd.Path)
		}
		if odd.Agrees && string(doc.Slash) != odd.Hermes.Slash {
			t.Errorf("%s has the command %q, want %q", odd.Path, doc.Slash, odd.Hermes.Slash)
		}
	}
}

func TestStateWrittenByHermes(t *testing.T) {
	catalog := load(t, fixtureHome(t, "state/skills"))
	origins := map[skills.Origin][]string{}
	for _, s := range list(t, catalog, true).Skills {
		origins[s.Origin] = append(origins[s.Origin], s.Name)
	}
	want := map[skills.Origin][]string{
		skills.Bundled: {"github-issues", "obsidian", "arxiv", "plan"},
		skills.Hub:     {"api-guide", "brand-guidelines", "restart-service", "standup", "duckduckgo-search", "release-notes"},
		skills.Local:   {"weekly-report"},
	}
	if diff := cmp.Diff(want, origins); diff != "" {
		t.Error(diff)
	}
	if s := find(t, catalog, "arxiv"); s.Uses != 3 || s.LastUsed == nil {
		t.Errorf("arxiv has %d uses, the last at %v", s.Uses, s.LastUsed)
	}
}

func TestIndexOfOddSkillsIsHermesOwn(t *testing.T) {
	home := fixtureHome(t, "odd/tree")
	storetest.Write(t, home.Path("config.yaml"), "skills: {external_dirs: [team], disabled: [folded]}")
	storetest.Write(t, home.Path("team/ops/deploy/SKILL.md"), skillFile("deploy"))
	storetest.Write(t, home.Path("team/a/b/top/SKILL.md"), skillFile("top", "requires_toolsets: [web]"))
	storetest.Write(t, home.Path("team/a/b/DESCRIPTION.md"), "---\ndescription: Two deep.\n---\n")
	catalog, err := skills.Load(t.Context(), home, skills.Options{Toolsets: []string{"terminal"}})
	if err != nil {
		t.Fatal(err)
	}
	prompt, err := storetest.Hermes(t, home, `
from agent.prompt_builder import build_skills_system_prompt
print(build_skills_system_prompt(set(), {"terminal"}))`).Output()
	if err != nil {
		t.Fatal(err)
	}
	block := string(prompt[strings.Index(string(prompt), "<available_skills>"):])
	if diff := cmp.Diff(block[:strings.LastIndex(block, ">")+1], catalog.Index()); diff != "" {
		t.Error(diff)
	}
}
