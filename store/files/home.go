package files

import (
	"os"
	"path/filepath"
	"strings"
)

// ExpandHome replaces a leading ~ with the user's home folder, as a shell does. On an error, path is returned as it is.
func ExpandHome(path string) (string, error) {
	if path != "~" && !strings.HasPrefix(filepath.ToSlash(path), "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return path, err
	}
	return home + path[1:], nil
}

// AbbreviateHome writes a path in the user's home folder with a leading ~, and any other as it is.
func AbbreviateHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil {
		if rel, err := filepath.Rel(home, path); err == nil && filepath.IsLocal(rel) {
			return filepath.Join("~", rel)
		}
	}
	return path
}
