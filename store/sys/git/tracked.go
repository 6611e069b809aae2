package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"cairn/store/files"
)

// listing is the files of one extension that a repository tracks, while its index is as stamp describes.
type listing struct {
	stamp string
	files []string
}

// listings holds a listing by repository and extension, since callers ask about many files of a few repositories.
var listings sync.Map

// Root returns the nearest folder, at or above dir, that holds .git, or "".
func Root(dir string) string {
	for !files.Exists(filepath.Join(dir, ".git")) {
		if dir == filepath.Dir(dir) {
			return ""
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Tracked reports whether the repository around the file at an absolute path tracks it. It is false if git cannot say.
func Tracked(path string) bool {
	root := Root(filepath.Dir(path))
	rel, within := files.Rel(root, path)
	return within && slices.Contains(tracked(root, filepath.Ext(path)), filepath.ToSlash(rel))
}

func tracked(root, ext string) []string {
	dir, key := filepath.Join(root, ".git"), root+"\x00"+ext
	stamp := time.Now().Truncate(time.Second).String() // a linked worktree keeps its index elsewhere
	if index, err := os.Stat(filepath.Join(dir, "index")); err == nil {
		stamp = fmt.Sprint(index.ModTime(), index.Size())
	}
	if last, ok := listings.Load(key); ok && last.(listing).stamp == stamp {
		return last.(listing).files
	}
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	// The repository's own settings could name a program for git to run as its monitor.
	cmd := Command(ctx, dir, nil, "", "-c", "core.fsmonitor=false", "ls-files", "-z", "--", "*"+ext)
	cmd.Dir = root
	out, _ := cmd.Output()
	names := strings.Split(string(out), "\x00")
	listings.Store(key, listing{stamp, names})
	return names
}
