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
	wanted     []string // the paths that are carried, with all below them
	archive    fs.FileInfo
	noSessions bool

	items    []item
	leftOut  []LeftOut
	warnings []string
	vaults   []fs.FileInfo // files of credentials, which links must not bring in under other names
	known    *guard.Secrets
}

// place is where a walk stands.
type place struct {
	trail     []string // the folders that it is in, with links resolved
	skill     string   // the skill that it is in, likewise
	elsewhere bool     // it has followed a link to a folder of skills, of which only those are wanted
}

// survey lists what goes into an archive of home that is to be written at dest.
func survey(ctx context.Context, home store.Home, dest string, noSessions bool) (*plan, error) {
	dir, err := filepath.EvalSymlinks(home.Dir)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return nil, err
	}
	p := &plan{
		home: home, env: home.Env(), dir: dir, wanted: strings.Fields(carried), noSessions: noSessions,
		leftOut: []LeftOut{}, warnings: []string{}, known: home.Secrets(),
	}
	p.archive, _ = os.Stat(dest) // nil is the same as no file
	if home.Sero() {
		p.wanted = append(p.wanted, strings.Fields(carriedFromSero)...)
	}
	p.wantExternalSkills()
	p.learnSignIns()
	return p, p.walk(ctx, item{".", dir, info}, place{})
}

// wantExternalSkills carries the further folders of skills that lie in the home, and reports the rest.
func (p *plan) wantExternalSkills() {
	for _, dir := range p.home.Config().Strings("skills.external_dirs") {
		name := path.Clean(filepath.ToSlash(dir))
		top, _, _ := strings.Cut(name, "/")
		if filepath.IsLocal(dir) && name != "." && !strings.ContainsAny(dir, "~$") && notCarried(top) == whyForeign {
			p.wanted = append(p.wanted, name)
		} else {
			p.warnf("the skills in %s, which skills.external_dirs names, are not in the archive; copy them yourself", dir)
		}
	}
}

func (p *plan) warnf(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *plan) leave(name, reason string) { p.leftOut = append(p.leftOut, LeftOut{name, reason}) }

// miss warns of leaving out what a person would expect to find in the archive, and returns reason.
func (p *plan) miss(name, reason string) string {
	p.warnf("%s is not in the archive: %s", name, reason)
	return reason
}

func (p *plan) walk(ctx context.Context, folder item, at place) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if len(p.items) > maxEntries || len(at.trail) >= maxDepth-1 {
		return store.Errorf(store.TooLong, "the home has more than %d files, or folders %d deep, at %s", maxEntries, maxDepth, folder.name).
			Hintf("move what the agent does not need out of the home")
	}
	entries, err := os.ReadDir(folder.source)
	if err != nil && folder.name == "." {
		return err
	} else if err != nil {
		p.leave(folder.name, p.miss(folder.name, whyUnreadable))
		return nil //nolint:nilerr // it is listed and warned of, and the rest is still worth having
	}
	p.items = append(p.items, folder)
	at.trail = append(slices.Clip(at.trail), folder.source)
	if at.skill == "" && slices.ContainsFunc(entries, isManifest) {
		at.skill = folder.source
	}
	for _, entry := range entries {
		it := item{name: path.Join(folder.name, entry.Name()), source: filepath.Join(folder.source, entry.Name())}
		below := at
		switch reason := p.judge(&it, &below); {
		case reason != "":
			p.leave(it.name, reason)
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

// judge completes it, learns the credentials in it, and says why it stays out, or returns "".
func (p *plan) judge(it *item, at *place) (reason string) {
	link := it.source
	var err error
	if it.source, err = filepath.EvalSymlinks(link); err == nil {
		it.info, err = os.Stat(it.source)
	}
	if err != nil {
		if reason = "leads nowhere, or " + whyUnreadable; p.wants(it.name) {
			return p.miss(it.name, reason)
		}
		return reason
	}
	reason = unwanted(it.name, it.info)
	if reason == whyCredentials && isPublic(*it) {
		reason = ""
	}
	if reason == "" && !p.wants(it.name) {
		reason = notCarried(it.name)
	}
	p.learn(*it, reason)
	switch {
	case reason != "":
		return reason
	case os.SameFile(it.info, p.archive):
		return "the archive itself"
	case p.noSessions && among(it.name, conversations):
		return "conversations, as asked"
	case at.elsewhere && at.skill == "" && path.Base(it.name) != "DESCRIPTION.md" && !holdsSkill(it.source, skillDepth):
		return "beside a linked skill, and no part of it"
	case it.source != link:
		return p.follow(*it, at)
	default:
		return ""
	}
}

// wants reports whether name is carried, or is a folder on the way to something that is.
func (p *plan) wants(name string) bool {
	return slices.ContainsFunc(p.wanted, func(wanted string) bool {
		return name == wanted || strings.HasPrefix(name, wanted+"/") || strings.HasPrefix(wanted, name+"/")
	})
}

// follow says why what a link points at stays out, or returns "" if it goes in under the link's name.
func (p *plan) follow(it item, at *place) (reason string) {
	folder := it.info.IsDir()
	memory := strings.HasPrefix(it.name, "memories/") || strings.HasPrefix(it.name, store.SeroWorkspace+"/")
	switch {
	case folder && slices.ContainsFunc(at.trail, func(above string) bool { return within(it.source, above) }):
		return "a link that leads back to itself"
	case p.private(it):
		return "a link to credentials, or to something else that is left out"
	case it.name == stateDB, it.name == "config.yaml", among(it.name, "skills memories memories/daily"),
		folder && p.home.Sero() && among(it.name, "workspaces "+store.SeroWorkspace+" "+store.SeroWorkspace+"/memory"),
		!folder && hasSuffix(it.name, ".md") && (memory || path.Dir(it.name) == "."),
		!folder && among(path.Base(it.name), "SKILL.md DESCRIPTION.md"):
		return ""
	case at.skill != "" && (within(at.skill, it.source) || within(filepath.Join(p.dir, "skills"), it.source)):
		return ""
	case folder && !memory && holdsSkill(it.source, skillDepth):
		at.skill, at.elsewhere = "", true
		return ""
	default:
		return "a link to something other than a skill or a memory file"
	}
}

// private reports whether a link's target is something that would be left out under its own name.
func (p *plan) private(it item) bool {
	if it.name == stateDB {
		return false
	}
	for folder := range strings.SplitSeq(filepath.ToSlash(filepath.Dir(it.source)), "/") {
		if isVault(strings.ToLower(folder), true) {
			return true
		}
	}
	base := filepath.Base(it.source)
	if unwanted(base, it.info) != "" || isSettings(base) && !isSettings(it.name) {
		return true
	}
	return slices.ContainsFunc(
		[]string{"cairn", "logs", "backups"},
		func(own string) bool { return within(filepath.Join(p.dir, own), it.source) },
	)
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
	for pattern := range strings.FieldsSeq(signIns) {
		names, _ := fs.Glob(os.DirFS(p.dir), pattern) // the patterns are valid
		for _, name := range names {
			source := filepath.Join(p.dir, name)
			if info, err := os.Stat(source); err == nil {
				p.learn(item{name, source, info}, whyCredentials)
			}
		}
	}
}

// learn notes the credentials in a file or folder that is configured with some.
func (p *plan) learn(it item, reason string) {
	base := strings.ToLower(path.Base(it.name))
	if it.info.IsDir() {
		if reason == whyCredentials || among(it.name, "auth creds") {
			entries, _ := os.ReadDir(it.source) // what cannot be listed is not packed either
			for _, entry := range entries {
				source := filepath.Join(it.source, entry.Name())
				if info, err := os.Stat(source); err == nil && !info.IsDir() {
					p.learn(item{entry.Name(), source, info}, whyCredentials)
				}
			}
		}
		return
	}
	if reason == whyCredentials {
		p.vaults = append(p.vaults, it.info)
	}
	// Such as a memory provider's settings. The files with a dot are the agent's notes to itself.
	integration := reason == whyForeign && base[0] != '.' && hasSuffix(base, ".json .yaml .yml")
	settings := isSettings(it.name) || strings.HasPrefix(it.name, "config.yaml") ||
		!isMaterial(it.name) && among(base, "config.toml config.ini settings.toml settings.ini")
	if isSample(base) || it.info.Size() > guard.MaxSettings || reason != whyCredentials && !integration && !settings {
		return
	}
	text, _ := store.ReadText(it.source) // what cannot be read is not packed either
	if bare := strings.TrimSpace(text.Text); reason == whyCredentials && !strings.ContainsAny(bare, " \n{=") {
		p.known.Add(bare)
	} else {
		p.env.LearnSecrets(p.known, text.Text, isDotenv(base) || hasSuffix(base, ".toml .ini"))
	}
}
