package openclaw

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
	"cairn/store/jsondoc"
)

var _ agent.SkillLoader = Agent{}

const maxSkillDepth = 6

// SkillRoots returns the chosen agent's folders of skills. Of two skills with one name, the first wins.
func (Agent) SkillRoots(home store.Home) (roots []agent.SkillRoot) {
	c := readConfig(home)
	add := func(scope agent.Scope, elem ...string) {
		if dir := filepath.Join(elem...); filepath.IsAbs(dir) {
			roots = append(roots, agent.SkillRoot{Dir: dir, Scope: scope, Depth: maxSkillDepth, SkipDots: true, ReadsCR: true})
		}
	}
	add(agent.ProjectScope, c.workspace, "skills")
	add(agent.ProjectScope, c.workspace, ".agents", "skills")
	if store.SamePath(home.Dir, filepath.Join(c.user, dotDir)) { // no other state folder gets these
		add(agent.PersonalScope, c.user, ".agents", "skills")
	}
	add(agent.PersonalScope, home.SkillPath())
	add(agent.PersonalScope, home.Path("agents", c.agentID, "agent", "workshop-skills"))
	if bundled := bundledSkills(); bundled != "" && !home.Sealed {
		add(agent.BundledScope, bundled)
		if c.agentID == c.systemAgent() {
			add(agent.BundledScope, bundled, "..", "custodian-skills")
		}
	}
	for _, dir := range slices.Backward(stringList(get[any](c.values, "skills", "load", "extraDirs"))) {
		add(agent.PersonalScope, c.path(dir))
	}
	add(agent.PluginScope, home.Path("plugin-skills"))
	return roots
}

// bundledSkills returns the folder of skills in the package of the program on the PATH, or "".
func bundledSkills() string {
	if dir := getenv("OPENCLAW_BUNDLED_SKILLS_DIR"); dir != "" {
		return dir
	}
	if path, err := exec.LookPath(program); err == nil && filepath.Base(store.ResolveSymlinks(path)) == "openclaw.mjs" {
		return filepath.Join(filepath.Dir(store.ResolveSymlinks(path)), "skills")
	}
	return ""
}

// SkillSettings returns openclaw.json and the files that it includes.
func (Agent) SkillSettings(home store.Home) []string { return readConfig(home).paths }

// ListSkills lists, by name, each skill that wins its name, is enabled and has what it requires.
func (Agent) ListSkills(home store.Home, found []agent.Skill) agent.SkillList {
	c, list := readConfig(home), agent.SkillList{Skills: found}
	if c.err != nil {
		list.Warnings.Addf(agent.BadSkillSettings, "OpenClaw cannot use %s (%s); correct it", configFile, c.fault())
	}
	winners := map[string]string{}
	for i := range found {
		s := &found[i]
		s.Name, s.Description = cmp.Or(strings.TrimSpace(s.Field("name")), s.Folder()), strings.TrimSpace(s.Field("description"))
		s.ByName = true
		switch winner := winners[s.Name]; {
		case s.Description == "":
			s.Hide(agent.CauseBroken, "OpenClaw does not load a skill that has no description in its front matter")
		case winner != "":
			s.Hide(agent.CauseShadowed, "OpenClaw loads "+files.AbbreviateHome(winner)+" in its place")
		default:
			winners[s.Name] = s.File()
		}
		c.hideIneligible(s)
		if s.Hidden.Cause == "" && s.Field("user-invocable") != "false" {
			s.Command = "/skill " + s.Name
		}
		if s.Field("disable-model-invocation") == "true" {
			s.Hide("manual only", "its front matter has disable-model-invocation, so only you can start it")
		}
	}
	order := collate.New(language.English)
	slices.SortStableFunc(found, func(a, b agent.Skill) int { return order.CompareString(a.Name, b.Name) })
	c.writeListing(&list)
	return list
}

// metadata returns what a skill's front matter says to OpenClaw, under its present or its former name.
func metadata(s agent.Skill) object {
	all := s.Fields["metadata"]
	if text, ok := all.(string); ok {
		all, _ = jsondoc.Parse(text) // OpenClaw ignores what does not parse
	}
	if own := get[object](all, "openclaw"); own != nil {
		return own
	}
	return get[object](all, "clawdbot")
}

// entryKey returns the name of a skill's entry in the settings.
func entryKey(s agent.Skill) string { return cmp.Or(get[string](metadata(s), "skillKey"), s.Name) }

// hideIneligible hides a skill that the settings or its own requirements rule out.
func (c *config) hideIneligible(s *agent.Skill) {
	const unmet = "not eligible"
	meta, key := metadata(*s), entryKey(*s)
	entry := get[object](c.values, "skills", "entries", key)
	if entry["enabled"] == false {
		s.Hide(agent.CauseDisabled, "skills.entries in "+configFile+" turns it off")
	}
	if allowed := c.setting("skills"); allowed != nil && !slices.Contains(stringList(allowed), s.Name) {
		s.Hide("not allowed", "the agent's list of skills in "+configFile+" does not name it")
	}
	bundled := stringList(get[any](c.values, "skills", "allowBundled"))
	if s.Root.Scope == agent.BundledScope && len(bundled) > 0 && !slices.Contains(bundled, key) && !slices.Contains(bundled, s.Name) {
		s.Hide("not allowed", "skills.allowBundled in "+configFile+" does not name it")
	}
	if systems := stringList(meta["os"]); len(systems) > 0 && !slices.Contains(systems, strings.Replace(runtime.GOOS, "windows", "win32", 1)) {
		s.Hide(unmet, "it is only for "+strings.Join(systems, ", "))
	}
	if meta["always"] == true {
		return
	}
	required := func(kind string) []string { return stringList(get[any](meta, "requires", kind)) }
	for _, name := range required("bins") {
		if !onPath(name) {
			s.Hide(unmet, "it needs the program "+name)
		}
	}
	if names := required("anyBins"); len(names) > 0 && !slices.ContainsFunc(names, onPath) {
		s.Hide(unmet, "it needs one of the programs "+strings.Join(names, ", "))
	}
	for _, name := range required("env") {
		sources := []any{os.Getenv(name), get[any](entry, "env", name), get[any](c.values, "env", name), get[any](c.values, "env", "vars", name)}
		if !slices.ContainsFunc(sources, truthy) && (meta["primaryEnv"] != name || !truthy(entry["apiKey"])) {
			s.Hide(unmet, "it needs the variable "+name+", which neither this environment nor "+configFile+" sets")
		}
	}
	for _, path := range required("config") {
		value := get[any](c.values, strings.Split(path, ".")...)
		if onByDefault := path == "browser.enabled" || path == "browser.evaluateEnabled"; !truthy(value) && (value != nil || !onByDefault) {
			s.Hide(unmet, "it needs the setting "+path)
		}
	}
}

func onPath(name string) bool {
	_, err := exec.LookPath(name)
	return err == nil
}

func truthy(v any) bool { return v != nil && v != false && v != "" && v != json.Number("0") }

// SwitchSkill sets or removes skills.entries.NAME.enabled, which holds for all of the home's agents.
func (Agent) SwitchSkill(home store.Home, skill agent.Skill, on bool) ([]agent.SettingsEdit, error) {
	c, path := readConfig(home), []string{"skills", "entries", entryKey(skill), "enabled"}
	apply := func(text string) (string, error) {
		if on && len(c.paths) == 1 { // otherwise an included file may turn it off too
			return jsondoc.Delete(text, path...)
		}
		return jsondoc.Set(text, on, path...)
	}
	return []agent.SettingsEdit{{Path: c.paths[0], Apply: apply}}, nil
}
