package profile

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/guard"
)

// item is a file or folder that goes into the archive.
type item struct {
	name   string // slash-separated, from the home
	source string // where it is once links are resolved
	info   fs.FileInfo
}

// plan is what a walk of the home found. The walk ends before anything is packed, so that every
// credential is known by then.
type plan struct {
	home       store.Home
	env        store.Env
	dir        string   // the home, with links resolved
	includes   []string // the paths to include, with everything below them
	archive    fs.FileInfo
	noSessions bool

	items           []item
	leftOut         []LeftOut
	warnings        []string
	credentialFiles []fs.FileInfo // files of credentials, which links must not bring in under other names
	secrets         *guard.Secrets
}

// walkState is the position of a walk.
type walkState struct {
	ancestors      []string // the folders that it is in, with links resolved
	skill          string   // the skill that it is in, likewise
	inLinkedSkills bool     // it has followed a link to a folder of skills, of which only those are wanted
}

// newPlan lists what goes into an archive of home that is to be written at dest.
func newPlan(ctx context.Context, home store.Home, dest string, noSessions bool) (*plan, error) {
	dir, err := filepath.EvalSymlinks(home.Dir)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	p := &plan{
		home: home, env: home.Env(), dir: dir, includes: strings.Fields(included), noSessions: noSessions,
		leftOut: []LeftOut{}, warnings: []string{}, secrets: home.Secrets(),
	}
	p.archive, _ = os.Stat(dest) // os.SameFile accepts nil
	p.includes = append(p.includes, home.Layout().Exported...)
	p.includeExternalSkills()
	p.learnSignIns()
	return p, p.walk(ctx, item{".", dir, info}, walkState{})
}

// includeExternalSkills includes the external skill folders that are inside the home, and warns of the others.
func (p *plan) includeExternalSkills() {
	config := p.home.Config()
	for _, dir := range append(config.Strings("skills.external_dirs"), config.Strings("skills.create_dir")...) {
		if full, _ := files.ExpandHome(dir); filepath.IsAbs(full) {
			if below, ok := files.Rel(p.dir, store.ResolveSymlinks(full)); ok {
				p.warnf("config.yaml names %s by its full path; after an import, change that to %s", dir, below)
				dir = below
			}
		}
		name := path.Clean(filepath.ToSlash(dir))
		top, _, _ := strings.Cut(name, "/")
		if filepath.IsLocal(dir) && name != "." && !strings.ContainsAny(dir, "~$") && unlistedReason(p.home.Layout(), top) == reasonUnlisted {
			p.includes = append(p.includes, name)
		} else if top != "skills" {
			p.warnf("the skills in %s, which config.yaml names, are not in the archive; copy them yourself", dir)
		}
	}
}

func (p *plan) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *plan) leaveOut(name, reason string) { p.leftOut = append(p.leftOut, LeftOut{name, reason}) }

// warnMissing warns that something the user would expect in the archive is left out, and returns reason.
func (p *plan) warnMissing(name, reason string) string {
	p.warnf("%s is not in the archive: %s", name, reason)
	return reason
}

func (p *plan) walk(ctx context.Context, folder item, at walkState) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(p.items) > maxEntries || len(at.ancestors) >= maxDepth-1 {
		return store.Errorf(store.TooLong, "the home has more than %d files, or folders %d deep, at %s", maxEntries, maxDepth, folder.name).
			Hintf("move what the agent does not need out of the home")
	}
	entries, err := os.ReadDir(folder.source)
	if err != nil && folder.name == "." {
		return err
	} else if err != nil {
		p.leaveOut(folder.name, p.warnMissing(folder.name, reasonUnreadable))
		return nil //nolint:nilerr // it is listed and warned of, and the rest is still worth having
	}
	p.items = append(p.items, folder)
	at.ancestors = append(slices.Clip(at.ancestors), folder.source)
	if at.skill == "" && slices.ContainsFunc(entries, isManifest) {
		at.skill = folder.source
	}
	for _, entry := range entries {
		it := item{name: path.Join(folder.name, entry.Name()), source: filepath.Join(folder.source, entry.Name())}
		below := at
		switch reason := p.inspect(&it, &below); {
		case reason != "":
			p.leaveOut(it.name, reason)
		case it.info.IsDir():
			if err := p.walk(ctx, it, below); err != nil {
				return err
			}
		default:
			p.items = append(p.items, it)
		}
	}
	return nil
}

func isManifest(entry fs.DirEntry) bool { return strings.EqualFold(entry.Name(), "SKILL.md") }

// inspect resolves and stats it, learns its credentials, and returns the reason to leave it out, or "".
func (p *plan) inspect(it *item, at *walkState) (reason string) {
	link := it.source
	var err error
	if it.source, err = filepath.EvalSymlinks(link); err == nil {
		it.info, err = os.Stat(it.source)
	}
	if err != nil {
		if reason = "leads nowhere, or " + reasonUnreadable; p.isIncluded(it.name) {
			return p.warnMissing(it.name, reason)
		}
		return reason
	}
	reason = excludeReason(it.name, it.info)
	if reason == reasonCredentials && isPublic(*it) {
		reason = ""
	}
	if reason == "" && !p.isIncluded(it.name) {
		reason = unlistedReason(p.home.Layout(), it.name)
	}
	p.learnSecrets(*it, reason)
	switch {
	case reason != "":
		return reason
	case os.SameFile(it.info, p.archive):
		return "the archive itself"
	case p.noSessions && (inList(it.name, conversations) || it.name == p.home.Layout().Transcripts):
		return "conversations, as asked"
	case at.inLinkedSkills && at.skill == "" && path.Base(it.name) != "DESCRIPTION.md" && !holdsSkill(it.source, skillDepth):
		return "beside a linked skill, and no part of it"
	case it.source != link:
		return p.followLink(*it, at)
	default:
		return ""
	}
}

// isIncluded reports whether name is included, or is a parent of something that is.
func (p *plan) isIncluded(name string) bool {
	return slices.ContainsFunc(p.includes, func(entry string) bool {
		return name == entry || strings.HasPrefix(name, entry+"/") || strings.HasPrefix(entry, name+"/")
	})
}

// followLink returns the reason to leave a link's target out, or "" if it is stored under the link's name.
func (p *plan) followLink(it item, at *walkState) (reason string) {
	folder := it.info.IsDir()
	workspace := p.home.Layout().Workspace
	memory := strings.HasPrefix(it.name, "memories/") || strings.HasPrefix(it.name, workspace+"/")
	switch {
	case folder && slices.ContainsFunc(at.ancestors, func(above string) bool { return files.Within(it.source, above) }):
		return "a link that leads back to itself"
	case p.targetExcluded(it):
		return "a link to credentials, or to something else that is left out"
	case it.name == stateDB, it.name == "config.yaml", it.name == p.home.SkillFile(), inList(it.name, "skills memories memories/daily"),
		folder && slices.ContainsFunc(p.home.Layout().MemoryDirs, func(dir string) bool { return strings.HasPrefix(dir+"/", it.name+"/") }),
		!folder && hasAnySuffix(it.name, ".md") && (memory || path.Dir(it.name) == "."),
		!folder && inList(path.Base(it.name), "SKILL.md DESCRIPTION.md"):
		return ""
	case at.skill != "" && (files.Within(at.skill, it.source) || files.Within(filepath.Join(p.dir, p.home.SkillFile()), it.source)):
		return ""
	case folder && !memory && holdsSkill(it.source, skillDepth):
		at.skill, at.inLinkedSkills = "", true
		return ""
	default:
		return "a link to something other than a skill or a memory file"
	}
}

// targetExcluded reports whether a link's target is something that would be left out under its own name.
func (p *plan) targetExcluded(it item) bool {
	if it.name == stateDB {
		return false
	}
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(it.source)), "/") {
		if IsCredentialStore(strings.ToLower(folder), true) {
			return true
		}
	}
	base := filepath.Base(it.source)
	if excludeReason(base, it.info) != "" || isSettings(base) && !isSettings(it.name) {
		return true
	}
	return slices.ContainsFunc([]string{"cairn", "logs", "backups"}, func(own string) bool {
		return files.Within(filepath.Join(p.dir, own), it.source)
	})
}

// skillDepth is how far below a linked folder a skill is looked for.
const skillDepth = 4

func holdsSkill(dir string, depth int) bool {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return false
	}
	entries, _ := os.ReadDir(dir) // what cannot be listed holds none
	return slices.ContainsFunc(entries, isManifest) || depth > 0 && slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		return holdsSkill(filepath.Join(dir, entry.Name()), depth-1)
	})
}

func (p *plan) learnSignIns() {
	for pattern := range strings.FieldsSeq(signInFiles) {
		for _, name := range files.Glob(p.dir, pattern) {
			source := filepath.Join(p.dir, name)
			if info, err := os.Stat(source); err == nil {
				p.learnSecrets(item{name, source, info}, reasonCredentials)
			}
		}
	}
}

// learnSecrets adds the credentials in a settings or credentials file, or a folder of them, to the known secrets.
func (p *plan) learnSecrets(it item, reason string) {
	base := strings.ToLower(path.Base(it.name))
	if it.info.IsDir() {
		if reason == reasonCredentials || inList(it.name, "auth creds") {
			entries, _ := os.ReadDir(it.source) // what cannot be listed is not packed either
			for _, entry := range entries {
				source := filepath.Join(it.source, entry.Name())
				if info, err := os.Stat(source); err == nil && !info.IsDir() {
					p.learnSecrets(item{entry.Name(), source, info}, reasonCredentials)
				}
			}
		}
		return
	}
	if reason == reasonCredentials {
		p.credentialFiles = append(p.credentialFiles, it.info)
	}
	// An integration's settings, such as a memory provider's. Dot files are the agent's internal state.
	integration := reason == reasonUnlisted && base[0] != '.' && hasAnySuffix(base, ".json .yaml .yml")
	settings := isSettings(it.name) || strings.HasPrefix(it.name, "config.yaml") ||
		!isSkillResource(it.name) && inList(base, "config.toml config.ini settings.toml settings.ini")
	if isSample(base) || it.info.Size() > guard.MaxSettings || reason != reasonCredentials && !integration && !settings {
		return
	}
	text, _ := store.ReadText(it.source) // what cannot be read is not packed either
	if bare := strings.TrimSpace(text.Text); reason == reasonCredentials && !strings.ContainsAny(bare, " \n{=") {
		p.secrets.Add(bare)
	} else {
		p.env.LearnSecrets(p.secrets, text.Text, isDotenv(base) || hasAnySuffix(base, ".toml .ini"))
	}
}
