package skills

import (
	"context"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"cairn/store"
	"cairn/store/files"
)

// Delete removes a skill's folder, and keeps each file and its mode for [Writer.Undo]. It refuses
// as InUse a skill that is pinned or, without Force, that a scheduled job loads, and as Unsupported
// one from the hub and one that is a link, holds a link or holds another skill.
func (w Writer) Delete(ctx context.Context, name string) (Written, error) {
	catalog, s, err := w.writable(ctx, name)
	if err != nil {
		return Written{}, err
	}
	if err := catalog.deletable(s); err != nil {
		return Written{}, err
	}
	if risk := catalog.JobsAtRisk(name); risk != "" && !w.Force {
		return Written{}, store.Errorf(store.InUse, "%s", risk).Hintf("take it out of the job first, or correct the list of jobs")
	}
	done := Written{Skill: s, Message: "Deleted " + s.Name, Changed: true}
	var folders []string
	err = w.update(ctx, s, func(tx *store.Tx) error {
		if err := checkNotPinned(tx, s); err != nil {
			return err
		}
		tx.Summary = done.Message
		folders, err = stageRemoval(tx, s)
		return err
	})
	if err != nil {
		return Written{}, err
	}
	for _, folder := range slices.Backward(folders) {
		_ = syscall.Rmdir(w.Home.Path(folder)) // fails unless the folder is empty
	}
	return done, nil
}

func (c *Catalog) deletable(s Skill) error {
	if s.Origin == Hub {
		return store.Errorf(store.Unsupported, "%s was installed from the hub, which keeps a record of it", s.Name).
			Hintf("use 'cairn skills uninstall %s'", s.folder())
	}
	if path.Dir(s.Path) == "." && !s.IsFile() {
		return store.Errorf(store.Unsupported, "%s is the whole skills folder", s.Dir()).Hintf("move its %s into a folder of its own", skillFile)
	}
	for folder := path.Dir(s.Path); folder != "."; folder = path.Dir(folder) {
		link := filepath.Join(s.Root, folder)
		if target, err := os.Readlink(link); err == nil {
			return store.Errorf(store.Unsupported, "%s is a link to %s, whose files are not cairn's to delete", link, target).
				Hintf("disable the skill, or remove the link yourself")
		}
	}
	for _, other := range c.skills {
		if other.Place() != s.Place() && files.Within(s.Place(), other.Place()) {
			return store.Errorf(store.Unsupported, "%s holds another skill, %s", s.Name, other.Name).Hintf("move or delete that one first")
		}
	}
	return nil
}

func checkNotPinned(tx *store.Tx, s Skill) error {
	data, err := tx.Read(tx.Home().SkillFile(usageFile))
	text := strings.TrimSpace(store.Decode(data).Text)
	if err != nil || text == "" {
		return err
	}
	var records map[string]any
	if err := json.Unmarshal([]byte(text), &records); err != nil {
		return store.Errorf(store.Damaged, "%s cannot be read (%w), so %s may be pinned", usageFile, err, s.Name).
			Hintf("correct that file in %s", s.Root)
	}
	for _, name := range []string{s.Name, s.seen.name, s.folder()} {
		if record, _ := records[name].(map[string]any); record["pinned"] == true {
			return store.Errorf(store.InUse, "%s is pinned", s.Name).Hintf("unpin it first")
		}
	}
	return nil
}

// stageRemoval stages the removal of every file of s, and returns its folders from the category
// down. SKILL.md goes last, so that a crash leaves no files that belong to no skill.
func stageRemoval(tx *store.Tx, s Skill) (folders []string, err error) {
	if s.IsFile() {
		if target, err := os.Readlink(s.file()); err == nil {
			return nil, store.Errorf(store.Unsupported, "%s is a link to %s, which undo could not bring back", s.file(), target).
				Hintf("disable the skill, or remove the link yourself")
		}
		return nil, tx.Write(s.txPath(tx, path.Base(s.Path)), nil)
	}
	if filepath.Dir(s.Dir()) != s.Root {
		folders = append(folders, s.txPath(tx, ".."))
	}
	manifest := path.Base(s.Path)
	err = fs.WalkDir(os.DirFS(s.Dir()), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			folders = append(folders, s.txPath(tx, name))
		case files.IsTemp(entry.Name()): // left by an interrupted write, and removed by recovery
		case !entry.Type().IsRegular():
			return store.Errorf(store.Unsupported, "%s in %s is a link or a special file, which undo could not bring back", name, s.Name).
				Hintf("disable the skill instead, or remove that file first")
		case name != manifest:
			return tx.Write(s.txPath(tx, name), nil)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return folders, tx.Write(s.txPath(tx, manifest), nil)
}
