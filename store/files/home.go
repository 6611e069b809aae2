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

// SampleUser is the purpose, for [MkdirTemp], of the folder that stands for the user's home folder in the sample.
const SampleUser = "demo"

// AbbreviateHome writes a path in the user's home folder, or the sample's, with a leading ~, and any other as it is.
func AbbreviateHome(path string) string {
	if _, rest, ok := strings.Cut(filepath.ToSlash(path), "/.cairn-"+SampleUser+"-"); ok {
		_, rest, _ = strings.Cut(rest, "/")
		return filepath.Join("~", rest)
	}
	if home, err := os.UserHomeDir(); err == nil {
		if rel, ok := Rel(home, path); ok {
			return filepath.Join("~", rel)
		}
	}
	return path
}
