package source

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"cairn/store"
	"cairn/store/files"
)

func isLocalPath(id string) bool {
	return filepath.IsAbs(id) || id[0] == '.' || strings.HasPrefix(id, "~/")
}

func (c *Client) fetchLocal(ctx context.Context, id string, progress store.Progress) (Bundle, error) {
	id, err := files.ExpandHome(id)
	if err != nil {
		return Bundle{}, err
	}
	top, err := filepath.Abs(id)
	if err != nil {
		return Bundle{}, err
	}
	if filepath.Base(top) == manifest {
		top = filepath.Dir(top)
	}
	if repo, _, hasPart := strings.Cut(top, "#"); !files.IsDir(top) && hasPart && files.IsDir(repo) || isBareRepo(top) {
		return c.fetchGit(ctx, "file://"+filepath.ToSlash(top), progress)
	}
	if !files.IsDir(top) {
		return Bundle{}, store.Errorf(store.NotFound, "%s is not a folder", top).Hintf("give the folder that holds the skill's %s", manifest)
	}
	dirs, err := localSkills(ctx, top)
	if err != nil {
		return Bundle{}, err
	}
	identify := func(dir string) string { return filepath.Join(top, dir) }
	dir, err := chooseSkillDir(dirs, "", identify)
	if err != nil {
		return Bundle{}, err
	}
	return readFolder(ctx, identify(dir))
}

func isBareRepo(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "HEAD"))
	return err == nil && files.IsDir(filepath.Join(dir, "objects")) && files.IsDir(filepath.Join(dir, "refs"))
}

// localSkills lists the outermost folders of top that hold a skill.
func localSkills(ctx context.Context, top string) ([]string, error) {
	var dirs []string
	err := fs.WalkDir(os.DirFS(top), ".", func(p string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() {
			return err
		}
		if d.Name() == ".git" || d.Name() == "node_modules" {
			return fs.SkipDir
		}
		if _, err := os.Lstat(filepath.Join(top, p, manifest)); err == nil {
			dir, _ := cleanDir(p)
			dirs = append(dirs, dir)
			return fs.SkipDir
		}
		return ctx.Err()
	})
	return dirs, err
}

func readFolder(ctx context.Context, dir string) (Bundle, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return Bundle{}, err
	}
	defer root.Close()
	var files []File
	var limits limitChecker
	err = fs.WalkDir(root.FS(), ".", func(p string, d fs.DirEntry, err error) error {
		switch {
		case err != nil || p == ".":
			return err
		case d.IsDir() && ignored(p):
			return fs.SkipDir
		case d.IsDir() || ignored(p):
			return ctx.Err()
		}
		info, err := root.Lstat(p)
		if err != nil {
			return err
		}
		if err := limits.check(p, info.Mode(), info.Size()); err != nil {
			return err
		}
		data, err := root.ReadFile(p)
		files = append(files, File{Path: p, Data: data, Executable: info.Mode()&0o100 != 0})
		return err
	})
	if err != nil {
		return Bundle{}, err
	}
	b := newBundle(files, path.Base(filepath.ToSlash(dir)), "")
	b.Source, b.Identifier = local, dir
	return b, nil
}
