package skills

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
)

// undoPeriod is how long a change can be undone at the least, whatever its size.
const undoPeriod = 30 * 24 * time.Hour

// Writer changes the skills of a home. Each change is validated, scanned and journalled, and
// [Writer.Undo] takes it back. A method finds its skill as [Catalog.Find] does.
//
// Besides the errors of Find and of [store.Home.Update], all share these: ReadOnly for a skill in an
// external folder, BadArguments or TooLong for what Hermes would refuse, Blocked for text that the
// scan finds dangerous or a path that leaves the skill, and Conflict for a change made meanwhile.
type Writer struct {
	Home store.Home
	// Force saves what the scan finds dangerous, and lets an undo replace what was changed since.
	Force bool
}

// Written is the outcome of a change to a skill.
type Written struct {
	Skill    Skill    `json:"skill"` // as it now is, or as it was if it is gone
	Message  string   `json:"message"`
	Changed  bool     `json:"changed"`
	Diff     string   `json:"diff,omitempty"` // unified; of a patch or a fix
	Warnings []string `json:"warnings,omitempty"`
	Undone   bool     `json:"-"` // the change was itself an undo
}

// Template returns a SKILL.md with the four customary sections, for its author to fill in.
func Template(name, description string) string {
	return fmt.Sprintf(`---
name: %s
description: %s
---

# %s

## When to Use

- The request or the situation that calls for this skill.

## Procedure

1. The first step, with its exact command.

## Pitfalls

- What goes wrong, and what to do about it.

## Verification

- How to tell that it worked.
`, yamlScalar(name), yamlScalar(description), name)
}

// Vacant returns the error that [Writer.Create] would give for a name and a category, whatever the
// content, so that nobody writes a skill only to find its name taken.
func (w Writer) Vacant(ctx context.Context, name, category string) error {
	_, err := w.checkVacant(ctx, name, category)
	return err
}

func (w Writer) checkVacant(ctx context.Context, name, category string) (*Catalog, error) {
	err := cmp.Or(w.Home.Writable(), validateName("skill", name))
	if err == nil && w.Home.Layout().PlainSkillNames && strings.ContainsAny(name, "._") {
		err = store.Errorf(store.BadArguments, "%q cannot be the name of a skill in %s", name, w.Home.Agent.Name()).
			Hintf("use lower-case letters, digits and hyphens")
	}
	if OwnRules(w.Home) {
		category = ""
	}
	if err == nil && category != "" {
		err = validateName("category", category)
	}
	if err != nil {
		return nil, err
	}
	catalog, err := Load(ctx, w.Home, Options{})
	if err != nil {
		return nil, err
	}
	dir, _ := w.newSkillRoot()
	for _, s := range catalog.skills {
		if category != "" && s.Root == dir && path.Dir(s.Path) == category {
			return nil, store.Errorf(store.Conflict, "%s is a skill, not a category", category).Hintf("choose another category")
		}
	}
	return catalog, cmp.Or(
		catalog.checkNameFree(name, Skill{}),
		w.checkNotExternal(filepath.Join(dir, category)),
		checkFolderFree(filepath.Join(dir, category, name)),
	)
}

// newSkillRoot returns the folder for new skills. If the agent's is outside the home, it is the home's, with a warning.
func (w Writer) newSkillRoot() (dir string, warnings []string) {
	dir, inHome := createDir(w.Home, w.Home.Config(), w.Home.Dialect())
	if inHome {
		return dir, nil
	}
	return w.Home.SkillPath(), []string{
		"skills.create_dir is outside the home, where cairn only reads, so the skill is in the home's own folder",
	}
}

func checkFolderFree(dir string) error {
	_, err := os.Lstat(dir)
	if errors.Is(err, fs.ErrNotExist) || err == nil && hasNoFiles(dir) {
		return nil
	}
	if err != nil {
		return err
	}
	return store.Errorf(store.Conflict, "%s exists, and a new skill is never written over anything", dir).Hintf("choose another name")
}

// hasNoFiles reports whether dir is a folder with no file in it or below it, as a crash can leave one.
func hasNoFiles(dir string) bool {
	return filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !files.IsTemp(entry.Name()) {
			return fs.ErrExist
		}
		return err
	}) == nil
}

// Create writes content to [category/]name/SKILL.md, in skills or skills.create_dir. A name that any skill has, or a folder
// that holds a file, is a Conflict.
func (w Writer) Create(ctx context.Context, name, category, content string) (Written, error) {
	catalog, err := w.checkVacant(ctx, name, category)
	if err != nil {
		return Written{}, err
	}
	dir, notes := w.newSkillRoot()
	if OwnRules(w.Home) && category != "" {
		category, notes = "", append(notes, w.Home.Agent.Name()+" has no categories, so the skill is directly in "+dir)
	}
	s := Skill{Name: name, Root: dir, Path: path.Join(category, name, skillFile), Origin: Local}
	text, err := store.DecodeInput("the new "+skillFile, []byte(content))
	if err != nil {
		return Written{}, err
	}
	data := []byte(text)
	warnings, err := w.validateFile(catalog, s, skillFile, data)
	if err != nil {
		return Written{}, err
	}
	done := Written{Skill: s, Message: "Created " + name, Changed: true, Warnings: append(warnings, notes...)}
	err = w.update(ctx, s, func(tx *store.Tx) error {
		tx.Summary = done.Message
		return cmp.Or(checkFolderFree(s.Dir()), tx.Write(s.txPath(tx, skillFile), data))
	})
	return w.report(ctx, done, err)
}

// update holds the lock of the usage file, under which Hermes pins a skill, and the lock under which it edits s, if it has one.
func (w Writer) update(ctx context.Context, s Skill, edit func(*store.Tx) error) error {
	guarded := []string{w.Home.SkillFile(usageFile)}
	if s.Path != "" {
		guarded = append(guarded, editLocks(w.Home, s.folder())...)
	}
	return w.Home.Update(ctx, "skills", guarded, func(tx *store.Tx) error {
		tx.Keep, tx.Outside = undoPeriod, w.outside()
		return edit(tx)
	})
}

// outside returns the folders of skills and the settings files that may be changed, wherever they are.
func (w Writer) outside() []string {
	loader, ok := w.Home.Agent.(agent.SkillLoader)
	if !ok {
		return nil
	}
	places := loader.SkillSettings(w.Home)
	for _, root := range loaderRoots(w.Home, loader) {
		if root.origin == Local {
			places = append(places, root.dir)
		}
	}
	return places
}

// editLocks returns the paths whose locks Hermes holds while it edits the skills in the named folders.
func editLocks(home store.Home, folders ...string) (paths []string) {
	if !home.Dialect().SkillLocks {
		return nil
	}
	for _, folder := range folders {
		paths = append(paths, home.SkillFile(".locks", fmt.Sprintf("%x", sha256.Sum256([]byte(folder)))))
	}
	return paths
}

// report completes the outcome of an update with the skill as it now reads.
func (w Writer) report(ctx context.Context, done Written, err error) (Written, error) {
	if err != nil {
		return Written{}, err
	}
	// The change is saved, so a cancellation or a failed read must not be reported as its failure.
	if catalog, err := Load(context.WithoutCancel(ctx), w.Home, Options{}); err == nil {
		if i := slices.IndexFunc(catalog.skills, func(s Skill) bool { return s.Place() == done.Skill.Place() }); i >= 0 {
			done.Skill = catalog.skills[i]
			done.Warnings = append(done.Warnings, done.Skill.Warnings.Messages()...)
		}
	}
	return done, nil
}

// writable finds a skill that may be changed.
func (w Writer) writable(ctx context.Context, name string) (*Catalog, Skill, error) {
	if err := w.Home.Writable(); err != nil {
		return nil, Skill{}, err
	}
	catalog, err := Load(ctx, w.Home, Options{})
	if err != nil {
		return nil, Skill{}, err
	}
	// A whole path is what a front end has, and no clash of names can make it ambiguous.
	var s Skill
	if i := slices.IndexFunc(catalog.skills, func(s Skill) bool { return s.Place() == name }); i >= 0 {
		s = catalog.skills[i]
	} else if s, err = catalog.Find(name); err != nil {
		return nil, Skill{}, err
	}
	if s.Scope != "" && s.ReadOnly() {
		return nil, Skill{}, store.Errorf(store.ReadOnly, "%s is a %s skill, which cairn only reads", s.Name, s.Scope).
			Hintf("change it where it is maintained, or create a skill of your own")
	}
	return catalog, s, w.checkNotExternal(s.Dir())
}

// checkNotExternal refuses a folder that is in an external root, even by way of a link.
func (w Writer) checkNotExternal(dir string) error {
	actual, _ := filepath.EvalSymlinks(dir)
	own, _ := filepath.EvalSymlinks(w.Home.SkillPath())
	roots, _ := findRoots(w.Home, w.Home.Config(), w.Home.Dialect())
	for _, root := range roots {
		if root.origin == External && files.Within(root.dir, actual) && (!files.Within(root.dir, own) || !files.Within(own, actual)) {
			return store.Errorf(store.ReadOnly, "%s is in an external folder, which cairn only reads", actual).
				Hintf("change it where it is maintained, or create a skill of your own")
		}
	}
	return nil
}

// txPath returns the path of one of the skill's files, as a [store.Tx] takes it.
func (s Skill) txPath(tx *store.Tx, file string) string {
	return s.homePath(tx.Home(), file)
}

// homePath returns the name by which the home knows one of the files of a skill that is not external.
func (s Skill) homePath(home store.Home, file string) string {
	return home.File(filepath.Join(s.Dir(), file))
}

// yamlScalar quotes text so that YAML 1.1 reads it back as the same text, in a list too.
func yamlScalar(text string) string {
	if plainScalar().MatchString(text) && !strings.HasSuffix(text, " ") && !yamlKeyword().MatchString(text) {
		return text
	}
	return strconv.Quote(text)
}
