package claude

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

var _ agent.SkillLoader = Agent{}

// SkillRoots returns the folders of skills, then those of commands, then those of the enabled plug-ins.
func (Agent) SkillRoots(home store.Home) []agent.SkillRoot {
	bases := []agent.SkillRoot{
		{Dir: filepath.Join(managedDir(home), dotDir), Scope: agent.ManagedScope},
		{Dir: home.Dir, Scope: agent.PersonalScope},
	}
	top := gitRoot(home)
	for _, dir := range slices.Backward(foldersTo(home)) {
		base := filepath.Join(dir, dotDir)
		if store.SamePath(dir, agent.UserDir(home)) { // the search stops below the user's own folder
			break
		}
		if bases = append(bases, agent.SkillRoot{Dir: base, Scope: agent.ProjectScope}); dir == top {
			break
		}
	}
	var skills, commands []agent.SkillRoot
	for _, base := range bases {
		skills = append(skills, agent.SkillRoot{Dir: filepath.Join(base.Dir, "skills"), Scope: base.Scope, Depth: 1})
		commands = append(commands, agent.SkillRoot{Dir: filepath.Join(base.Dir, "commands"), Scope: base.Scope, Files: true})
	}
	return slices.Concat(skills, commands, pluginRoots(home))
}

// SkillSettings returns the settings files and the record of installed plug-ins.
func (Agent) SkillSettings(home store.Home) []string {
	paths := []string{home.Path(installedPlugins)}
	for _, file := range readSettings(home) {
		paths = append(paths, file.path)
	}
	return paths
}

// ListSkills gives each name to the first skill that can be listed under it, and fits the list to its budget.
func (Agent) ListSkills(home store.Home, found []agent.Skill) agent.SkillList {
	settings := readSettings(home)
	for i := range found {
		describeSkill(&found[i])
	}
	sortSkills(found)
	owners, bare := map[string]agent.Skill{}, map[string]bool{}
	for i := range found {
		s := &found[i]
		if s.Root.Plugin == "" { // overrides do not reach a plug-in's skills
			value, file := overrideOf(settings, s.Name)
			switch bare[s.Name] = value == nameOnly; value {
			case overrideOff:
				s.Hide(agent.CauseDisabled, "skillOverrides in "+files.AbbreviateHome(file.path)+" turns it off")
				s.Command, s.ByName = "", true
			case userOnly:
				s.Hide(manualOnly, "skillOverrides in "+files.AbbreviateHome(file.path)+" hides it from the model")
			}
		}
		applyFrontMatter(s)
		if owner, taken := owners[s.Name]; taken && s.Hidden.Cause == "" {
			s.Hide(agent.CauseShadowed, describeOwner(owner)+" has the same name and comes first")
			s.Command = ""
		} else if s.Hidden.Cause == "" {
			owners[s.Name] = *s
		}
	}
	list := agent.SkillList{Skills: found, Warnings: ignoredSettings(settings)}
	writeListing(home, settings, &list, bare)
	return list
}

const manualOnly = "manual only"

// describeSkill sets the name, the description and the command.
func describeSkill(s *agent.Skill) {
	name, fallback := s.Folder(), "Skill"
	if s.Root.Files {
		name = strings.TrimSuffix(strings.TrimSuffix(s.Path, "/SKILL.md"), ".md")
		name, fallback = strings.ReplaceAll(name, "/", ":"), "Custom command"
	}
	if s.Root.Plugin != "" {
		name = s.Root.Plugin + ":" + name
	}
	if s.Invalid {
		s.Fields = nil
		s.Warnings.Addf(agent.InvalidFrontMatter, "the front matter is not valid YAML, so Claude Code ignores all of it; "+
			"indent with spaces, and quote a value that holds a colon or brackets")
	}
	s.Name, s.Description = name, cmp.Or(strings.TrimSpace(s.Field("description")), firstLine(s.Body), fallback)
	if value := strings.ToLower(s.Field("user-invocable")); !slices.Contains([]string{"false", "no", "off", "0"}, value) {
		s.Command = "/" + name
	}
	if path.Dir(s.Path) == "." && !s.Root.Files && s.Root.Plugin == "" {
		s.Hide(agent.CauseBroken, "Claude Code reads only a SKILL.md that is in a folder of its own, below skills")
		s.Command = ""
	}
}

// firstLine returns what stands in for a missing description: the first line of the body, without the marks of a heading.
func firstLine(body string) string {
	const most = 100
	line, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	if title, heading := strings.CutPrefix(strings.TrimLeft(line, "#"), " "); heading {
		line = title
	}
	if line = strings.TrimSpace(line); textfmt.Head(line, most) != line {
		return textfmt.Head(line, most-3) + "..."
	}
	return line
}

// applyFrontMatter hides a skill that its own front matter keeps off the opening list.
func applyFrontMatter(s *agent.Skill) {
	if slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(s.Field("disable-model-invocation"))) {
		s.Hide(manualOnly, "its front matter has disable-model-invocation, so only you can start it")
	}
	patterns, isList := s.Fields["paths"].([]any)
	if !isList && s.Field("paths") != "" {
		patterns = []any{s.Field("paths")}
	}
	if !s.Root.Files && slices.ContainsFunc(patterns, func(pattern any) bool { return pattern != "**" }) {
		s.Hide("on demand", "its front matter has paths, so it is listed once a file that matches is read")
	}
	if s.Root.Plugin != "" && s.Field("description")+s.Field("when_to_use") == "" {
		s.Hide(manualOnly, "a plug-in's skill is listed only if it has a description")
	}
}

func describeOwner(s agent.Skill) string {
	kind := "skill"
	if s.Root.Files {
		kind = "command"
	}
	if s.Root.Scope == agent.ProjectScope {
		return "a " + kind + " in " + filepath.Base(filepath.Dir(filepath.Dir(s.Root.Dir))) + "/.claude"
	}
	return "a " + string(s.Root.Scope) + " " + kind
}

// punctuation ranks the marks that names hold as JavaScript's localeCompare does: before digits and letters.
var punctuation = strings.NewReplacer(" ", "\x01", "_", "\x02", "-", "\x03", ":", "\x04", ".", "\x05")

// sortSkills orders the skills of each root by name. The owner's commands form one run, whatever their roots.
func sortSkills(skills []agent.Skill) {
	runOf := func(s agent.Skill) string {
		if s.Root.Files && s.Root.Plugin == "" {
			return ""
		}
		return s.Root.Dir
	}
	rank := map[string]int{}
	for i, s := range skills {
		rank[runOf(s)] = i
	}
	key := func(s agent.Skill) string { return punctuation.Replace(strings.ToLower(s.Name)) }
	slices.SortStableFunc(skills, func(a, b agent.Skill) int {
		return cmp.Or(cmp.Compare(rank[runOf(a)], rank[runOf(b)]), cmp.Compare(key(a), key(b)))
	})
}

var plainSkillName = lazy.Regexp(`^[\w-]+$`)

// label returns the name as the list gives it: with the one in the front matter, if that differs and could be typed as a command.
func label(s agent.Skill) string {
	own := s.Field("name")
	if s.Root.Files || own == s.Folder() || !plainSkillName().MatchString(own) {
		return s.Name
	}
	if s.Root.Plugin != "" {
		own = s.Root.Plugin + ":" + own
	}
	return s.Name + " (" + own + ")"
}
