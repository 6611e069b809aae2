package files

import (
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Exists reports whether anything is at path. It follows links, as [IsDir] and [IsRegular] do.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// IsDir reports whether a folder is at path.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsRegular reports whether a regular file is at path.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Rel returns the path from dir to path, and whether path is dir or lies below it. It follows no links.
func Rel(dir, path string) (rel string, within bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// Within reports whether path is dir or lies below it. It follows no links.
func Within(dir, path string) bool {
	_, within := Rel(dir, path)
	return within
}

// Abs returns path, cleaned, and joined onto dir unless it is absolute.
func Abs(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Glob returns the slash-separated paths from dir that match pattern. Unlike [filepath.Glob], it takes dir literally.
func Glob(dir, pattern string) []string {
	names, _ := fs.Glob(os.DirFS(dir), pattern) // a malformed pattern matches nothing
	return names
}

// URL returns the file: URL of path with a query, which is how SQLite is given a file and its options.
func URL(path, query string) string {
	slashed := "/" + strings.TrimPrefix(filepath.ToSlash(path), "/") // a drive letter needs the slash too
	return (&url.URL{Scheme: "file", Path: slashed, RawQuery: query}).String()
}
