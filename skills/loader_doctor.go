package skills

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/doctor/checkup"
	"cairn/store/sys/textfmt"
)

// diagnoseByRules is [Diagnose] for an agent with its own rules. It passes over the faults of skills that are not the owner's to mend.
func diagnoseByRules(r *checkup.Report, c *Catalog) {
	var chosen, cut []string
	listed, mask := 0, r.Home.Secrets().Mask
	for _, s := range c.skills {
		name, where := mask(s.Name), mask(scopedPath(s))
		_, why, _ := strings.Cut(string(s.Hidden), ": ")
		switch {
		case s.Hidden == "":
			listed++
		case s.HiddenCause == agent.CauseNoRoom:
			cut = append(cut, name)
		case s.ReadOnly(), s.HiddenCause == causeSameFile:
		case s.broken != nil:
			r.Warn("skills.format", "%s is broken: %s", where, checkup.Cause(s.broken)).Hintf("mend or remove it")
		case s.HiddenCause == causeTooDeep:
			r.Warn("skills.format", "%s is not loaded: %s", where, why).Hintf("move its folder directly into %s", filepath.Base(s.Root))
		case s.HiddenCause == agent.CauseBroken:
			r.Warn("skills.format", "%s is not loaded: %s", where, why).
				Hintf("run `cairn skills fix %[1]s` or `cairn skills edit %[1]s`", store.ShellQuote(name))
			continue
		case s.HiddenCause == agent.CauseShadowed:
			r.Warn("skills.names", "%s is shadowed, so the model never sees it: %s", where, why).Hintf("rename or delete one of the two")
		default:
			chosen = append(chosen, name+" ("+s.HiddenCause+")")
		}
		for _, warning := range s.Warnings {
			if warning.Code == agent.DescriptionDropped {
				cut = append(cut, name)
			} else if cause, advice, _ := strings.Cut(warning.Message, "; "); !s.ReadOnly() {
				r.Warn("skills.format", "%s: %s", where, cause).Hintf("%s", cmp.Or(advice, "edit it"))
			}
		}
	}
	for _, warning := range c.warnings {
		if warning.Code == agent.BadSkillSettings { // the agent's own check of its settings reports it
			continue
		}
		cause, advice, _ := strings.Cut(warning.Message, "; ")
		name, cause := "skills.format", strings.ToUpper(cause[:1])+cause[1:]
		if warning.Code == agent.ListFull {
			if name = "skills.list"; len(cut) > 0 {
				cause += ": " + joinFirstFew(cut)
			}
		}
		r.Warn(name, "%s", mask(cause)).Hintf("%s", cmp.Or(advice, "`cairn skills list --all` says more"))
	}
	if len(c.skills) == 0 {
		r.Pass("skills.format", "There are no skills yet")
		return
	}
	r.Pass("skills.format", "%s can read every skill", r.Home.Agent.Name())
	r.Pass("skills.names", "No skill is shadowed")
	r.Pass("skills.list", "The list has room for its %s", textfmt.Count(listed, "skill", "skills"))
	if len(chosen) > 0 {
		r.Pass("skills.off", "Not listed, by choice: %s", joinFirstFew(chosen))
	}
}

// scopedPath names a skill by its file and its scope. It leaves out the folders above the agent's own or the project's, which are private.
func scopedPath(s Skill) string {
	parts, kept := strings.Split(filepath.ToSlash(s.Root), "/"), 2
	if s.Scope == agent.ProjectScope {
		kept++
	}
	return path.Join(append(parts[max(len(parts)-kept, 0):], s.Path)...) + " (" + string(s.Scope) + ")"
}

func joinFirstFew(names []string) string {
	const most = 8
	if len(names) > most {
		return strings.Join(names[:most], ", ") + " and " + textfmt.Count(len(names)-most, "other", "others")
	}
	return strings.Join(names, ", ")
}
