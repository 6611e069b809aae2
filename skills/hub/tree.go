package hub

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/skills/hub/source"
	"cairn/store"
	"cairn/store/files"
)

const skillFile = "SKILL.md"

// tree is the files of one skill, by their slash-separated paths.
type tree map[string]file

// file is a regular file or, if its mode says so, a link to the path in data.
type file struct {
	data []byte
	mode fs.FileMode
}

// newTree builds a tree from fetched files. A path that could leave the folder is Blocked.
func newTree(files []source.File) (tree, error) {
	t := tree{}
	for _, f := range files {
		if _, twice := t[f.Path]; twice || !isLocalPath(f.Path) {
			return nil, store.Errorf(store.Blocked, "the skill holds a file with the unsafe or repeated path %q", f.Path).Hintf("tell its author")
		}
		switch {
		case isGenerated(f.Path):
		case f.Executable:
			t[f.Path] = file{f.Data, 0o755}
		default:
			t[f.Path] = file{f.Data, 0o644}
		}
	}
	return t, nil
}

func isLocalPath(name string) bool {
	return name != "." && fs.ValidPath(name) && filepath.IsLocal(name) && !strings.Contains(name, `\`)
}

// isGenerated reports whether a file is a by-product of running or browsing a skill, and so not a local edit.
func isGenerated(name string) bool {
	return path.Base(name) == ".DS_Store" || path.Base(path.Dir(name)) == "__pycache__" && path.Ext(name) == ".pyc"
}

// readTree reads a folder without following its links.
func readTree(dir string) (tree, error) {
	t := tree{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || isGenerated(name) || files.IsTemp(entry.Name()) {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Readlink(filepath.Join(dir, name))
			t[name] = file{[]byte(target), fs.ModeSymlink}
			return err
		}
		data, err := store.ReadFile(filepath.Join(dir, name))
		t[name] = file{data, info.Mode().Perm()}
		return err
	})
	return t, err
}

func (t tree) paths() []string { return slices.Sorted(maps.Keys(t)) }

// write makes the folder dir. It replaces no file, so names that differ only in case fail where
// the file system cannot tell them apart.
func (t tree) write(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	for name, f := range t {
		if err := f.create(root, name); err != nil {
			return err
		}
	}
	return nil
}

func (f file) create(root *os.Root, name string) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	if f.mode == fs.ModeSymlink {
		return root.Symlink(string(f.data), name)
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return err
	}
	_, err = out.Write(f.data)
	return errors.Join(err, out.Close())
}

// hash is Hermes's content hash, with the paths in the order of its check for updates.
func (t tree) hash() string { return t.hashOf(t.paths()) }

// hasHash also accepts the order of a folder walk, in which Hermes hashes when it installs.
func (t tree) hasHash(want string) bool {
	walked := slices.SortedFunc(maps.Keys(t), func(a, b string) int {
		return slices.Compare(strings.Split(a, "/"), strings.Split(b, "/"))
	})
	return t.hash() == want || t.hashOf(walked) == want
}

func (t tree) hashOf(paths []string) string {
	sum := sha256.New()
	for _, name := range paths {
		sum.Write([]byte(name + "\x00"))
		sum.Write(t[name].data)
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil)[:8])
}

// sums is the hash of each file of a skill.
type sums map[string]string

func (t tree) sums() sums {
	s := sums{}
	for name := range t {
		s[name] = t.hashOf([]string{name})
	}
	return s
}

// changes lists, sorted, the files that were added, changed or removed on the way from s to next.
func (s sums) changes(next sums) []string {
	names := slices.AppendSeq(slices.AppendSeq([]string{}, maps.Keys(s)), maps.Keys(next))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return s[name] == next[name] })
}

// merge carries the skill's local edits over to upstream, file by file. The conflicts are the
// files that both sides changed in different ways; of those, merged has upstream's.
func (s Skill) merge(upstream tree) (merged tree, kept, conflicts []string) {
	base, local := s.base, s.tree
	if base == nil { // the original files are unknown, so any file that differs may hold an edit
		return upstream, []string{}, local.sums().changes(upstream.sums())
	}
	merged, kept, conflicts = maps.Clone(upstream), []string{}, []string{}
	ours, theirs := local.sums(), upstream.sums()
	for _, name := range base.changes(ours) {
		f, present := local[name]
		switch {
		case ours[name] == theirs[name]:
		case theirs[name] != base[name] || present && upstream.hasPathConflict(name):
			conflicts = append(conflicts, name)
		case present:
			merged[name], kept = f, append(kept, name)
		default:
			delete(merged, name)
			kept = append(kept, name)
		}
	}
	for name, f := range local {
		if ours[name] == base[name] && theirs[name] == base[name] {
			merged[name] = f // with the permissions that it was given here
		}
	}
	return merged, kept, conflicts
}

// hasPathConflict reports whether t has a folder where name is a file, or a file where name has a folder.
func (t tree) hasPathConflict(name string) bool {
	for other := range t {
		if strings.HasPrefix(other, name+"/") || strings.HasPrefix(name, other+"/") {
			return true
		}
	}
	return false
}
