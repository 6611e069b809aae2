package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"cairn/store"
)

const maxSlug = 200

// startDir returns the folder in which the next session would start, as Claude Code sees it, or "" if there is none.
func startDir(home store.Home) string {
	if home.Project == "" {
		return ""
	}
	return store.ResolveSymlinks(home.Project)
}

// foldersTo lists the folders from the top of the disk down to the start folder. A sample home sees only the start folder.
func foldersTo(home store.Home) (dirs []string) {
	for dir := startDir(home); dir != ""; dir = filepath.Dir(dir) {
		if dirs = append(dirs, dir); dir == filepath.Dir(dir) || home.Sealed {
			break
		}
	}
	slices.Reverse(dirs)
	return dirs
}

// gitRoot returns the nearest folder, at or above the start folder, that holds .git, or "".
func gitRoot(home store.Home) string {
	for _, dir := range slices.Backward(foldersTo(home)) {
		if exists(filepath.Join(dir, ".git")) {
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
		return store.ResolveSymlinks(absolute(dir, target))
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

// absolute resolves a path that may start from dir or from ~.
func absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		dir, _ = os.UserHomeDir()
		path = rest
	} else if filepath.IsAbs(path) {
		dir = ""
	}
	return filepath.Join(dir, path)
}

// Slug returns the name of the folder, in projects, that belongs to the folder at the real path dir.
func Slug(dir string) string {
	var name []byte
	var hash int32
	for _, unit := range utf16.Encode([]rune(norm.NFC.String(dir))) {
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
