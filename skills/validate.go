package skills

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/skills/scan"
	"cairn/store"
	"cairn/store/sys/lazy"
)

// What Hermes accepts in one file of a skill.
const (
	maxWrittenBytes = 1 << 20
	maxWrittenChars = 100_000
)

var (
	folderPattern = lazy.Regexp(`^[a-z0-9][a-z0-9._-]{0,63}$`)
	plainScalar   = lazy.Regexp(`^\pL[\pL\d ._/'()-]*$`)
	yamlKeyword   = lazy.Regexp(`^(?i:yes|no|on|off|true|false|null)$`)
)

func validateName(what, name string) error {
	if !folderPattern().MatchString(name) {
		return store.Errorf(store.BadArguments, "%q cannot be the name of a %s", name, what).
			Hintf("use up to 64 lower-case letters, digits, dots, hyphens and underscores, starting with a letter or a digit")
	}
	if slices.Contains(prunedFolders, name) {
		return store.Errorf(store.BadArguments, "skills are not looked for in a folder named %s", name).
			Hintf("choose another name for the %s", what)
	}
	return nil
}

// checkNameFree refuses a name that a skill other than self answers to: Hermes would load neither.
func (c *Catalog) checkNameFree(name string, self Skill) error {
	for _, s := range c.skills {
		if (s.Name == name || s.folder() == name) && s.Place() != self.Place() {
			return store.Errorf(store.Conflict, "the name %s is taken by the skill in %s", name, s.Place()).
				Hintf("choose another name, or edit that skill")
		}
	}
	return nil
}

// validateFile checks that data may be saved as a file of s, and returns warnings for its author.
func (w Writer) validateFile(catalog *Catalog, s Skill, file string, data []byte) (warnings []string, err error) {
	if !OwnRules(w.Home) && (len(data) > maxWrittenBytes || utf8.Valid(data) && utf8.RuneCount(data) > maxWrittenChars) {
		return nil, store.Errorf(store.TooLong, "%s is over what Hermes allows a skill's file: 100,000 characters or 1 MiB", file).
			Hintf("move part of it to a file under references/")
	}
	if s.isManifest(file) {
		validate := validateManifest
		if OwnRules(w.Home) {
			validate = func(text string) (string, error) { return validateByRules(w.Home, s, text) }
		}
		name, err := validate(store.Decode(data).Text)
		if err == nil && name != s.Name {
			err = catalog.checkNameFree(name, s)
		}
		if err != nil {
			return nil, err
		}
	}
	return w.guard(file, data)
}

func (s Skill) isManifest(file string) bool { return file == path.Base(s.Path) || file == skillFile }

// validateManifest applies Hermes's rules for writing a SKILL.md, and returns the name in it.
func validateManifest(text string) (name string, err error) {
	refuse := func(cause, hint string) (string, error) {
		return "", store.Errorf(store.BadArguments, "SKILL.md %s", cause).Hintf("%s", hint)
	}
	doc := parse(text)
	_, found := hermesFields(store.Text{Text: text, Encoding: store.UTF8}, doc)
	title, description := doc.fields.at("name"), doc.fields.at("description")
	switch {
	case strings.ContainsRune(text, 0):
		return refuse("is not text", "give Markdown with front matter")
	case doc.header != "" && strings.TrimSpace(doc.body) == "":
		return refuse("has no instructions", "write them below the closing ---")
	case !found || doc.header == "":
		return refuse("does not start with front matter", "begin with a line of ---, then name: and description:, then another line of ---")
	case doc.checkHeaderLimits() != nil:
		return "", doc.checkHeaderLimits()
	case doc.invalid != nil:
		return refuse(fmt.Sprintf("has front matter that is not valid YAML (%v)", doc.invalid),
			"indent with spaces, and quote a value that holds a colon or brackets; 'cairn skills fix' mends a saved skill")
	case title.text() == "":
		return refuse("has no name", "add name: to the front matter")
	case !isString(title.node):
		return refuse("has a name that YAML does not read as text", "put the name in quotes")
	case description.text() == "":
		return refuse("has no description", "say after description: when the agent should use the skill")
	case !isString(description.node):
		return refuse("has a description that YAML does not read as text", "put the description in quotes")
	case utf8.RuneCountInString(description.text()) > maxDescription:
		return refuse("has a description of over 1,024 characters", "shorten it; the agent's index shows only the first 57")
	}
	return title.text(), nil
}

// guard refuses what the scan finds dangerous, and turns lesser findings into warnings.
func (w Writer) guard(file string, data []byte) (warnings []string, err error) {
	report := scan.Text(file, data)
	if report.Verdict == scan.Safe {
		return nil, nil
	}
	for _, f := range report.Findings {
		warnings = append(warnings, fmt.Sprintf("%s:%d: %s (%s): %s", file, f.Line, f.Rule, f.Severity, f.Excerpt))
	}
	if report.Verdict == scan.Dangerous && !w.Force {
		return nil, store.Errorf(store.Blocked, "the scan finds this dangerous: %s", strings.Join(warnings[:min(len(warnings), 3)], "; ")).
			Hintf("take that out, or force the change if it is what you mean")
	}
	return warnings, nil
}

// resolveFile checks the name of a file to be changed, and returns it clean; "" is SKILL.md. A file
// that exists may be anywhere in the skill, but a new one goes in a support folder: elsewhere
// Hermes could take it for another skill.
func (s Skill) resolveFile(file string) (string, error) {
	if file == "" || file == skillFile {
		file = path.Base(s.Path)
	}
	file = filepath.ToSlash(file)
	if !filepath.IsLocal(file) || slices.Contains(strings.Split(file, "/"), "..") {
		return "", s.outside(file)
	}
	if file = path.Clean(file); s.IsFile() && file != path.Base(s.Path) {
		return "", store.Errorf(store.BadArguments, "%s is a single file, and can have no other", s.Name).Hintf("create a skill instead")
	}
	for part := file; part != "."; part = path.Dir(part) {
		if info, err := os.Lstat(filepath.Join(s.Dir(), part)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return "", store.Errorf(store.Blocked, "%s in the skill %q is a link", part, s.Name).Hintf("change the file that it leads to")
		}
	}
	folder, _, nested := strings.Cut(file, "/")
	info, err := os.Lstat(filepath.Join(s.Dir(), file))
	if err == nil && info.IsDir() {
		return "", store.Errorf(store.BadArguments, "%s in the skill %q is a folder", file, s.Name).Hintf("%s", s.fileHint())
	}
	if err != nil && (!nested || !slices.Contains(supportFolders, folder)) && (s.loaded == nil || path.Base(file) == skillFile) {
		return "", store.Errorf(store.BadArguments, "the skill %q has no file %s, and cannot have a new one there", s.Name, file).
			Hintf("a new file goes under %s/", strings.Join(supportFolders, "/, "))
	}
	return file, nil
}

// Check returns the name and the description in the text of a SKILL.md, or the error with which a
// [Writer] would refuse that text wherever it was to go.
func Check(content string) (name, description string, err error) {
	text := store.Decode([]byte(content)).Text
	if name, err = validateManifest(text); err != nil {
		return "", "", err
	}
	if _, err := (Writer{}).guard(skillFile, []byte(content)); err != nil {
		return "", "", err
	}
	return name, parse(text).fields.at("description").text(), nil
}
