package codex

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sys/textfmt"
)

var _ agent.SkillLoader = Agent{}

const (
	maxSkillDepth = 6
	maxSkillName  = 64
)

// SkillRoots returns the folders of skills in the order in which Codex numbers them.
func (Agent) SkillRoots(home store.Home) (roots []agent.SkillRoot) {
	add := func(scope agent.Scope, elem ...string) { roots = append(roots, skillRoot(scope, elem...)) }
	config, user := readConfig(home), agent.UserDir(home)
	for _, dir := range slices.Backward(config.dirs) {
		if !store.SamePath(filepath.Join(dir, dotDir), home.Dir) {
			add(agent.ProjectScope, dir, dotDir, "skills")
		}
	}
	add(agent.PersonalScope, home.SkillPath())
	if filepath.IsAbs(user) {
		add(agent.PersonalScope, user, ".agents", "skills")
	}
	add(agent.BundledScope, home.SkillPath(".system"))
	if !home.Sealed {
		add(agent.ManagedScope, filepath.Dir(systemConfig), "skills")
	}
	roots = append(roots, pluginRoots(home, config)...)
	for _, dir := range config.dirs {
		add(agent.ProjectScope, dir, ".agents", "skills")
	}
	return roots
}

func skillRoot(scope agent.Scope, elem ...string) agent.SkillRoot {
	return agent.SkillRoot{Dir: filepath.Join(elem...), Scope: scope, Depth: maxSkillDepth, SkipDots: true}
}

// SkillSettings returns the home's config.toml. A project's own has no say in skills.
func (Agent) SkillSettings(home store.Home) []string { return []string{home.Path(configFile)} }

// ListSkills lists every skill that loads and is enabled, namesakes too, for as long as there is room.
func (Agent) ListSkills(home store.Home, found []agent.Skill) agent.SkillList {
	list := agent.SkillList{Skills: found}
	data, _ := files.Read(home.Path(configFile)) // a file that cannot be read sets nothing
	settings, err := parseSkillSettings(string(data))
	if err != nil {
		list.Warnings.Addf(agent.BadSkillSettings, "Codex cannot use %s (%v); correct it", files.AbbreviateHome(home.Path(configFile)), err)
	}
	plugins := pluginNames{}
	for i := range found {
		s := &found[i]
		describeSkill(s)
		if plugin := plugins.of(*s); plugin != "" {
			s.Name = plugin + ":" + s.Name
		}
		if !settings.enables(home, *s) {
			s.Hide(agent.CauseDisabled, "skills.config in "+files.AbbreviateHome(home.Path(configFile))+" turns it off")
		}
		if s.Root.Scope == agent.BundledScope && !settings.Skills.Bundled.Enabled {
			s.Hide("bundled skills off", "skills.bundled.enabled is false in "+configFile)
		}
		if s.Hidden.Cause == "" {
			s.Command = "$" + s.Name
		}
		if !allowsImplicitUse(*s) {
			s.Hide("manual only", "its agents/openai.yaml forbids implicit invocation, so only you can start it")
		}
		if !settings.Skills.Include {
			s.Hide("manual only", "skills.include_instructions is false in "+configFile)
		}
	}
	table, config := newRootTable(found), readConfig(home)
	place := map[agent.Scope]int{agent.BundledScope: -3, agent.ManagedScope: -2, agent.ProjectScope: -1} // the rest are one group
	slices.SortStableFunc(found, func(a, b agent.Skill) int {
		return cmp.Or(cmp.Compare(place[a.Root.Scope], place[b.Root.Scope]), cmp.Compare(a.Name, b.Name), comparePaths(a.File(), b.File()))
	})
	writeListing(&list, table, settings.budget(), !config.feature("omit_skill_descriptions", true))
	return list
}

// comparePaths orders paths folder by folder.
func comparePaths(a, b string) int {
	return slices.Compare(strings.Split(a, string(filepath.Separator)), strings.Split(b, string(filepath.Separator)))
}

// describeSkill sets the name and the description, and hides a skill that Codex fails to load.
func describeSkill(s *agent.Skill) {
	s.Name, s.Description = cmp.Or(textfmt.OneLine(s.Field("name")), s.Folder()), textfmt.OneLine(s.Field("description"))
	why := ""
	switch {
	case s.Encoding != store.UTF8:
		why = "Codex loads only plain UTF-8, and SKILL.md is in " + string(s.Encoding)
	case s.Invalid:
		why = "Codex does not load a skill whose front matter is not valid YAML"
	case s.Fields == nil:
		why = "Codex does not load a skill unless SKILL.md starts with front matter, between two lines of ---"
	case s.Description == "":
		why = "Codex does not load a skill that has no description"
	case utf8.RuneCountInString(s.Name) > maxSkillName:
		why = "Codex does not load a skill whose name is over 64 characters"
	case s.Linked:
		why = "Codex follows a link to a skill's folder, but not a SKILL.md that is itself a link"
	default:
		return
	}
	s.Hide(agent.CauseBroken, why)
}

// allowsImplicitUse reads the policy beside a skill. A file that is missing or damaged forbids nothing.
func allowsImplicitUse(s agent.Skill) bool {
	var metadata struct {
		Policy struct {
			Allow *bool `yaml:"allow_implicit_invocation"`
		}
	}
	text, _ := store.ReadText(filepath.Join(filepath.Dir(s.File()), "agents", "openai.yaml"))
	return yaml.Unmarshal([]byte(text.Text), &metadata) != nil || metadata.Policy.Allow == nil || *metadata.Policy.Allow
}
