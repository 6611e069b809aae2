package claude

import (
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"cairn/store"
	"cairn/store/agent"
	"cairn/store/files"
)

const maxSlug = 200

// startDir returns the folder in which the next session would start, as Claude Code sees it, or "" if there is none.
func startDir(home store.Home) string {
	if home.Project == "" {
		return ""
	}
	return store.ResolveSymlinks(home.Project)
}

// foldersTo lists the folders from the top of the disk down to the start folder. A sample home sees none above its user's.
func foldersTo(home store.Home) (dirs []string) {
	for dir := startDir(home); dir != ""; dir = filepath.Dir(dir) {
		if dirs = append(dirs, dir); dir == filepath.Dir(dir) || home.Sealed && store.SamePath(dir, agent.UserDir(home)) {
			break
		}
	}
	slices.Reverse(dirs)
	return dirs
}

// gitRoot returns the nearest folder, at or above the start folder, that holds .git, or "".
func gitRoot(home store.Home) string {
	for _, dir := range slices.Backward(foldersTo(home)) {
		if files.Exists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	return ""
}

// mainRoot returns the main work tree of the repository that has a work tree at root. A submodule is its own.
func mainRoot(root string) string {
	follow := func(dir, file, prefix string) string {
		data, _ := store.ReadFile(filepath.Join(dir, file))
		target, ok := strings.CutPrefix(string(data), prefix)
		if target = strings.TrimSpace(target); !ok || target == "" || dir == "" {
			return ""
		}
		return store.ResolveSymlinks(files.Abs(dir, target))
	}
	common := follow(follow(root, ".git", "gitdir:"), "commondir", "")
	switch {
	case common == "":
		return root
	case filepath.Base(common) == ".git":
		return filepath.Dir(common)
	}
	return common // a bare repository
}

// projectRoot returns the folder by which Claude Code knows the project: the main work tree, or outside git the start folder.
func projectRoot(home store.Home) string {
	if root := gitRoot(home); root != "" {
		return mainRoot(root)
	}
	return startDir(home)
}

// resolve is [files.Abs] for a path that may also start from ~.
func resolve(home store.Home, dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(agent.UserDir(home), rest)
	}
	return files.Abs(dir, path)
}

// displayPath names a file by its path from the start folder, or else from ~.
func displayPath(home store.Home, path string) string {
	for _, base := range [][2]string{{startDir(home), ""}, {agent.UserDir(home), "~/"}} {
		if rel, ok := files.Rel(base[0], path); ok {
			return base[1] + filepath.ToSlash(rel)
		}
	}
	return path
}

// Slug returns the name of the folder, in projects, that belongs to the folder at the real path dir.
func Slug(dir string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(dir)) {
		hash = hash*31 + int32(unit)
		if (unit < 'a' || unit > 'z') && (unit < 'A' || unit > 'Z') && (unit < '0' || unit > '9') {
			unit = '-'
		}
		name = append(name, byte(unit))
	}
	if len(name) <= maxSlug {
		return string(name)
	}
	return string(name[:maxSlug]) + "-" + strconv.FormatInt(max(int64(hash), -int64(hash)), 36)
}
