package skills

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
)

const toolsetsCheck = "config.toolsets"

// checkSettings reports the settings of toolsets and skills that do nothing, or that hide a skill without naming it.
func checkSettings(r *checkup.Report, skills []Skill) {
	config := r.Home.Config()
	m := inspect(r.Home, config, Options{})
	for _, key := range []string{m.toolsets.chosenKey, disabledToolsetsKey} {
		names, ignored := toolsetSetting(r.Home, config, key)
		if ignored {
			r.Warn(toolsetsCheck, "%s in config.yaml is not a list, so Hermes ignores it", key).
				Hintf("write the names between [ and ], with no quotes")
		}
		for _, name := range names {
			if !m.toolsets.exists(name) {
				r.Warn(toolsetsCheck, "%s in config.yaml names %s, which is no toolset, so it does nothing", key, quoted(r, name)).
					Hintf("%s", toolsetHint(name))
			}
		}
	}
	checkDisabledNames(r, m, skills)
	if why := m.toolsets.indexOff(); why != "" && len(skills) > 0 {
		r.Warn(toolsetsCheck, "The agent is told of no skill: %s", why).Hintf("turn the toolset skills on with `hermes tools`")
		return
	}
	checkRequiredToolsets(r, m, skills)
}

// checkRequiredToolsets reports the skills that need a toolset that is turned off or does not exist. It passes over a bundled
// skill that was never used, which is not the owner's to mend, and one that only lacks an account.
func checkRequiredToolsets(r *checkup.Report, m machine, skills []Skill) {
	hidden := map[string][]string{} // by the toolset that is off
	for _, s := range skills {
		if s.broken != nil || s.Origin == Bundled && s.Uses == 0 || m.disables(s.seen, s.folder()) || !m.runs(s.asWritten) {
			continue
		}
		needed := slices.Clone(s.asWritten.conditions[requiresToolsets])
		for _, tool := range s.asWritten.conditions[requiresTools] {
			if toolset := toolsetOf(tool); toolset != "" {
				needed = append(needed, toolset)
			} else if !m.toolsets.hasTool(tool) {
				r.Warn(toolsetsCheck, "%s is never offered: it requires %s, which is no tool", displayPath(r.Home, s), quoted(r, tool)).
					Hintf("correct requires_tools with `cairn skills edit %s`", shellName(s))
			}
		}
		for _, name := range slices.Compact(slices.Sorted(slices.Values(needed))) {
			if _, known := m.toolsets.available[name]; !known {
				r.Warn(toolsetsCheck, "%s is never offered: it requires %s, which is no toolset", displayPath(r.Home, s), quoted(r, name)).
					Hintf("in its requires_toolsets, %s", toolsetHint(name))
			} else if m.toolsets.offBy[name] != "" {
				hidden[name] = append(hidden[name], displayPath(r.Home, s))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hidden)) {
		which := hidden[name][0]
		if more := len(hidden[name]) - 1; more > 0 {
			which += " and " + textfmt.Count(more, "other skill", "other skills")
		}
		r.Warn(toolsetsCheck, "%s in config.yaml turns the toolset %s off, which hides %s", m.toolsets.offBy[name], name, which).
			Hintf("turn it on with `hermes tools`, or confirm that with `cairn skills disable`")
	}
}

// checkDisabledNames reports a misspelt name among the disabled skills. One like no skill's is left from a skill that is gone.
func checkDisabledNames(r *checkup.Report, m machine, skills []Skill) {
	for _, name := range m.disabled {
		if slices.ContainsFunc(skills, func(s Skill) bool { return s.seen.name == name || s.folder() == name }) {
			continue
		}
		last := name[strings.LastIndexByte(name, '/')+1:]
		if i := slices.IndexFunc(skills, func(s Skill) bool { return s.Hidden == "" && store.SimilarName(last, s.Name) }); i >= 0 {
			r.Warn("config.skills", "config.yaml disables a name that is like that of %s but not the same, so the skill is still offered",
				displayPath(r.Home, skills[i])).Hintf("run `cairn skills disable %s`", shellName(skills[i]))
		}
	}
}

func toolsetHint(name string) string {
	for _, known := range slices.Sorted(maps.Keys(toolsetTools)) {
		if store.SimilarName(name, known) || toolsetOf(name) == known {
			return "write " + known
		}
	}
	return "remove it, or take a name from `hermes tools list`"
}

var plainName = lazy.Regexp(`^[a-z][a-z0-9_-]{0,23}$`)

// quoted quotes what is written like the name of a tool. Other text may be private, and stays out of a report.
func quoted(r *checkup.Report, name string) string {
	if !plainName().MatchString(name) || r.Home.Secrets().Mask(name) != name {
		return "something"
	}
	return strconv.Quote(name)
}
