package doctor

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"cairn/skills"
	"cairn/store"
	"cairn/store/guard"
)

// skillFaults describes each kind of warning about a skill. The warnings themselves may quote the skill.
var skillFaults = map[store.ProblemCode]string{
	skills.WrongFileName:        "is not named SKILL.md, so Hermes does not find it",
	skills.NotUTF8:              "is not UTF-8, so Hermes cannot load it",
	skills.NoFrontMatter:        "has no front matter, so the agent knows only its folder's name",
	skills.MisplacedFrontMatter: "has its front matter where Hermes misses it",
	skills.InvalidYAML:          "has front matter that is not valid YAML",
	skills.NoDescription:        "has no description, so the agent knows only its name",
	skills.LongDescription:      "has a description of over 1,024 characters, which Hermes cuts",
	skills.EmptyBody:            "has no instructions",
}

func (e *exam) checkSkills(ctx context.Context) {
	catalog, err := skills.Load(ctx, e.Home, skills.Options{})
	if err != nil {
		e.unreadable("skills.format", "The skills folder", err)
		return
	}
	list, _ := catalog.List(true, skills.ByName) // fails only for an unknown order
	namesakes := map[string][]string{}
	for _, s := range list.Skills {
		if s.Broken() {
			e.warn("skills.format", "%s is broken: %s", skillPlace(s), cause(s.Loadable())).
				next("`cairn skills list --all` says more; mend or remove it")
			continue
		}
		namesakes[s.Name] = append(namesakes[s.Name], skillPlace(s))
		e.checkSkillFormat(s)
		// Hermes ships many skills that need an account, and few people want them all.
		if s.Hidden == "" && len(s.MissingEnv) > 0 && (s.Origin != skills.Bundled || s.Uses > 0) {
			e.warn("skills.setup", "%s is not set up: it needs %s", skillPlace(s), variables(s.MissingEnv)).
				next("run `cairn skills setup %s`", skillAddress(s))
		}
	}
	for _, s := range list.Skills {
		if places := namesakes[s.Name]; len(places) > 1 {
			e.warn("skills.names", "%s have the same name, so Hermes loads none of them by it", strings.Join(places, " and ")).
				next("rename one with `cairn skills edit %s`", skillAddress(s))
			delete(namesakes, s.Name)
		}
	}
	e.checkCatalog(list.Warnings)
	for _, need := range catalog.MissingForJobs() {
		mask := e.Home.Secrets().Mask
		e.warn("skills.jobs", "The scheduled job %q loads the skill %q, which is %s", mask(need.JobID), mask(need.Skill), need.State).
			next("restore, enable or install the skill, or take it out of the job with `hermes cron edit`")
	}
	if len(list.Skills) == 0 {
		e.pass("skills.format", "There are no skills yet")
		return
	}
	e.pass("skills.format", "Hermes reads %s as written", english.Plural(len(list.Skills), "skill", "skills"))
	e.pass("skills.names", "No two skills share a name")
	e.pass("skills.setup", "No skill in use is missing its set-up")
}

// checkCatalog reports what is wrong around the skills. A warning that it does not know is still a finding.
func (e *exam) checkCatalog(warnings store.Problems) {
	missing, settings, others := 0, 0, 0
	for _, warning := range warnings {
		switch warning.Code {
		case skills.MissingFolder:
			missing++
		case skills.UnreadableJobs:
			e.warn("skills.jobs", "cron/jobs.json cannot be read, so the skills that jobs need are unknown").next("correct that file")
		case skills.BadSetting:
			settings++
		default:
			others++
		}
	}
	if settings > 0 &&
		!slices.ContainsFunc(e.findings, func(f *finding) bool { return f.Name == "config.agent" && f.Status != store.StatusOK }) {
		e.warn("config.skills", "A setting under skills in config.yaml cannot be used").
			next("`cairn skills list` says which; correct config.yaml")
	}
	if missing > 0 {
		e.warn("config.skills", "skills.external_dirs in config.yaml names %s", english.Plural(missing, "folder that does not exist", "folders that do not exist")).
			next("`cairn skills list` says which; correct config.yaml")
	}
	if others > 0 {
		e.warn("skills.format", "%s cannot be read", english.Plural(others, "folder of skills, or record of their use or origin,", "folders of skills, or records of their use or origin,")).
			next("`cairn skills list` says which; mend it, or move it aside")
	}
}

func (e *exam) checkSkillFormat(s skills.Skill) {
	const name = "skills.format"
	var said []string
	for _, warning := range s.Warnings {
		fault := cmp.Or(skillFaults[warning.Code], "has a field in its front matter that Hermes misreads")
		switch {
		case warning.Code == skills.DuplicateName:
		case warning.Code == skills.ByteOrderMark:
			f := e.warn(name, "%s starts with a byte-order mark, which hides its front matter from Hermes", skillPlace(s)).
				next("save it as UTF-8 without the mark")
			if s.Origin != skills.External {
				e.offerUnmarking(f, path.Join("skills", s.Path))
			}
		case !slices.Contains(said, fault):
			said = append(said, fault)
			f := e.warn(name, "%s %s", skillPlace(s), fault).next("`cairn skills view %s` says more; mend it in its own folder", skillAddress(s))
			if s.Origin != skills.External {
				f.next("run `cairn skills fix %[1]s`, or `cairn skills edit %[1]s`", skillAddress(s))
			}
		}
	}
}

// skillPlace names a skill by its file. Where an external folder lies is the person's own business.
func skillPlace(s skills.Skill) string {
	if s.Origin == skills.External {
		return filepath.ToSlash(s.Path) + " (external)"
	}
	return path.Join("skills", s.Path)
}

func skillAddress(s skills.Skill) string { return argument(path.Dir(s.Path)) }

// variables lists names of environment variables, or counts them if one is not written like a name.
func variables(names []string) string {
	all := strings.Join(names, ", ")
	if all != strings.ToUpper(all) || guard.Redact(all) != all {
		return english.Plural(len(names), "variable", "variables")
	}
	return all
}
