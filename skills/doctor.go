package skills

import (
	"cmp"
	"context"
	"errors"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/store"
	"cairn/store/doctor/checkup"
	"cairn/store/guard"
)

// skillFaults describes each kind of warning about a skill. The warnings themselves may quote the skill.
var skillFaults = map[store.ProblemCode]string{
	WrongFileName:        "is not named SKILL.md, so Hermes does not find it",
	NotUTF8:              "is not UTF-8, so Hermes cannot load it",
	NoFrontMatter:        "has no front matter, so the agent knows only its folder's name",
	MisplacedFrontMatter: "has its front matter where Hermes misses it",
	InvalidYAML:          "has front matter that is not valid YAML",
	NoDescription:        "has no description, so the agent knows only its name",
	LongDescription:      "has a description of over 1,024 characters, which Hermes cuts",
	EmptyBody:            "has no instructions",
}

// Diagnose adds the doctor's checks of the skills to r. It must run after the checks of config.yaml.
func Diagnose(ctx context.Context, r *checkup.Report) {
	catalog, err := Load(ctx, r.Home, Options{})
	if err != nil {
		r.Unreadable("skills.format", "The skills folder", err)
		return
	}
	if OwnRules(r.Home) {
		diagnoseByRules(r, catalog)
		diagnoseSecrets(ctx, r, catalog)
		return
	}
	list, _ := catalog.List(true, ByName) // fails only for an unknown order
	byName := map[string][]string{}
	for _, s := range list.Skills {
		if errors.Is(s.broken, errDangling) {
			r.Warn("skills.format", "%s: the link leads nowhere", displayPath(r.Home, s)).Hintf("point the link at a skill, or remove it")
			continue
		}
		if s.broken != nil {
			r.Warn("skills.format", "%s is broken: %s", displayPath(r.Home, s), checkup.Cause(s.broken)).
				Hintf("`cairn skills list --all` says more; mend or remove it")
			continue
		}
		if slices.ContainsFunc(s.Warnings, func(p store.Problem) bool { return p.Code == DuplicateName }) {
			byName[s.Name] = append(byName[s.Name], displayPath(r.Home, s))
		}
		checkSkillFormat(r, s)
		// Hermes ships many skills that need an account, and few people want them all.
		if s.Hidden == "" && len(s.MissingEnv) > 0 && (s.Origin != Bundled || s.Uses > 0) {
			r.Warn("skills.setup", "%s is not set up: it needs %s", displayPath(r.Home, s), variableList(s.MissingEnv)).
				Hintf("run `cairn skills setup %s`", shellName(s))
		}
	}
	for _, s := range list.Skills {
		if places := byName[s.Name]; len(places) > 1 {
			r.Warn("skills.names", "%s have the same name, so Hermes loads none of them by it", strings.Join(places, " and ")).
				Hintf("rename one with `cairn skills edit %s`", shellName(s))
			delete(byName, s.Name)
		}
	}
	checkCatalog(r, list.Warnings)
	checkSettings(r, list.Skills)
	for _, need := range catalog.MissingForJobs() {
		mask := r.Home.Secrets().Mask
		r.Warn("skills.jobs", "The scheduled job %q loads the skill %q, which is %s", mask(need.JobID), mask(need.Skill), need.State).
			Hintf("restore, enable or install the skill, or take it out of the job with `hermes cron edit`")
	}
	if len(list.Skills) == 0 {
		r.Pass("skills.format", "There are no skills yet")
		return
	}
	r.Pass("skills.format", "%s reads %s as written", r.Home.Agent.Name(), english.Plural(len(list.Skills), "skill", "skills"))
	r.Pass("skills.names", "No two skills share a name")
	r.Pass("skills.setup", "No skill in use is missing its set-up")
}

// checkCatalog reports the catalog's own warnings. One with an unknown code is still a finding.
func checkCatalog(r *checkup.Report, warnings store.Problems) {
	missing, settings, others := 0, 0, 0
	for _, warning := range warnings {
		switch warning.Code {
		case MissingFolder:
			missing++
		case UnreadableJobs:
			r.Warn("skills.jobs", "cron/jobs.json cannot be read, so the skills that jobs need are unknown").Hintf("correct that file")
		case NoIndex: // checkSettings reports it
		case BadSetting:
			settings++
		default:
			others++
		}
	}
	if settings > 0 && !r.HasFault("config.agent") {
		r.Warn("config.skills", "A setting under skills in config.yaml cannot be used").
			Hintf("`cairn skills list` says which; correct config.yaml")
	}
	if missing > 0 {
		r.Warn("config.skills", "skills.external_dirs in config.yaml names %s", english.Plural(missing, "folder that does not exist", "folders that do not exist")).
			Hintf("`cairn skills list` says which; correct config.yaml")
	}
	if others > 0 {
		r.Warn("skills.format", "%s cannot be read", english.Plural(others, "folder of skills, or record of their use or origin,", "folders of skills, or records of their use or origin,")).
			Hintf("`cairn skills list` says which; mend it, or move it aside")
	}
}

func checkSkillFormat(r *checkup.Report, s Skill) {
	const name = "skills.format"
	var reported []string
	for _, warning := range s.Warnings {
		fault := cmp.Or(skillFaults[warning.Code], "has a field in its front matter that Hermes misreads")
		switch {
		case warning.Code == DuplicateName:
		case warning.Code == ByteOrderMark:
			f := r.Warn(name, "%s starts with a byte-order mark, which hides its front matter from Hermes", displayPath(r.Home, s)).
				Hintf("save it as UTF-8 without the mark")
			if s.Origin != External {
				r.OfferBOMRemoval(f, displayPath(r.Home, s))
			}
		case !slices.Contains(reported, fault):
			reported = append(reported, fault)
			f := r.Warn(name, "%s %s", displayPath(r.Home, s), fault).
				Hintf("`cairn skills view %s` says more; mend it in its own folder", shellName(s))
			if s.Origin != External {
				f.Hintf("run `cairn skills fix %[1]s`, or `cairn skills edit %[1]s`", shellName(s))
			}
		}
	}
}

// displayPath names a skill by its file. It leaves out the path of an external folder, which is private.
func displayPath(home store.Home, s Skill) string {
	if s.Origin == External {
		return filepath.ToSlash(s.Path) + " (external)"
	}
	return s.homePath(home, path.Base(s.Path))
}

func shellName(s Skill) string { return store.ShellQuote(path.Dir(s.Path)) }

// variableList lists names of environment variables, or counts them if one is not written like a name.
func variableList(names []string) string {
	all := strings.Join(names, ", ")
	if all != strings.ToUpper(all) || guard.Redact(all) != all {
		return english.Plural(len(names), "variable", "variables")
	}
	return all
}
