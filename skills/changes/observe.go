package changes

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"cairn/skills"
	"cairn/store"
	"cairn/store/files"
	"cairn/store/profile"
	"cairn/store/skillcopy"
)

const (
	maxCopyBytes = 256 << 10
	maxCopies    = 20  // of one file
	maxFiles     = 300 // of one skill
)

type content = skillcopy.Content

const (
	absent  = skillcopy.Absent
	present = skillcopy.Present
	opaque  = skillcopy.Opaque
)

func textContent(text string) content { return content{State: present, Text: store.UnixLines(text)} }

func opaqueContent(size int64) content {
	return content{State: opaque, Text: fmt.Sprintf("(%d bytes that cairn keeps no copy of)", size)}
}

func decodeContent(data []byte) content {
	if data == nil {
		return content{State: absent}
	}
	if text := store.Decode(data).Text; len(data) <= maxCopyBytes && !strings.ContainsAny(text, "\x00\ufffd") {
		return textContent(text)
	}
	return opaqueContent(int64(len(data)))
}

func readContent(file string) content {
	info, err := os.Stat(file)
	if errors.Is(err, fs.ErrNotExist) {
		return content{State: absent}
	} else if err == nil && info.Size() > maxCopyBytes {
		return opaqueContent(info.Size())
	}
	data, err := files.Read(file)
	if err != nil {
		return content{}
	}
	return decodeContent(append([]byte{}, data...))
}

// observe returns the copies with what has changed since the last visit, and saves them if it can.
func (l *Log) observe(ctx context.Context, all []skills.Skill) (skillcopy.Copies, error) {
	c, err := skillcopy.Read(l.home)
	if err != nil || !l.compare(ctx, &c, all) || !l.canRecord() {
		return c, err
	}
	err = skillcopy.Update(ctx, l.home, func(saved *skillcopy.Copies) error {
		// Another cairn may have saved meanwhile, and what it saw or purged must not be lost.
		if !saved.Updated.Equal(c.Updated) {
			c = *saved
			l.compare(ctx, &c, all)
		}
		*saved = c
		return ctx.Err()
	})
	return c, err
}

// compare adds to c a sighting of each file whose size or time is new, and reports whether c needs saving. It reads no other file.
func (l *Log) compare(ctx context.Context, c *skillcopy.Copies, all []skills.Skill) (changed bool) {
	now, listed := time.Now().UTC(), map[skillcopy.Key]bool{}
	roots := l.skillRoots()
	add := func(key skillcopy.Key, s skillcopy.Sighting) {
		past, looked := c.Files[key], c.Updated
		if root, ok := rootOf(roots, l.home.Path(key.Dir)); ok {
			looked = c.Roots[root.Dir]
		}
		if len(past) == 0 && !looked.IsZero() {
			past = []skillcopy.Sighting{{Seen: looked, Content: content{State: absent}}}
		}
		c.Files[key], changed = append(past[max(0, len(past)+1-maxCopies):], s), true
	}
	for _, s := range all {
		if s.ReadOnly() || ctx.Err() != nil {
			continue
		}
		dir, shipped := l.fromHome(s.Place()), sync.OnceValue(func() bool { return !c.Updated.IsZero() && s.AsShipped(l.home) })
		for file, info := range instructionFiles(s) {
			key := skillcopy.Key{Dir: dir, File: file}
			listed[key] = true
			if past := c.Files[key]; len(past) > 0 && past[len(past)-1].Size == info.Size() && past[len(past)-1].Modified.Equal(info.ModTime()) {
				continue
			}
			if held := readContent(filepath.Join(s.Place(), file)); held.Known() {
				add(key, skillcopy.Sighting{Seen: now, Modified: info.ModTime().UTC(), Size: info.Size(), Content: held, Shipped: shipped()})
			}
		}
	}
	for key, past := range c.Files {
		if !listed[key] && len(past) > 0 && past[len(past)-1].Content.State != absent {
			if _, err := os.Lstat(l.home.Path(key.Dir, key.File)); errors.Is(err, fs.ErrNotExist) {
				add(key, skillcopy.Sighting{Seen: now, Content: content{State: absent}})
			}
		}
	}
	if c.Roots == nil {
		c.Roots = map[string]time.Time{}
	}
	for _, root := range roots {
		c.Roots[root.Dir], changed = now, changed || c.Roots[root.Dir].IsZero()
	}
	return changed || c.Updated.IsZero()
}

// instructionFiles returns a skill's Markdown files and those in its support folders, which leaves out what its scripts write.
// It leaves out files of credentials too, which must not be copied.
func instructionFiles(s skills.Skill) map[string]fs.FileInfo {
	dir, found, supportFolders := s.Place(), map[string]fs.FileInfo{}, []string{"references", "templates", "scripts", "assets"}
	if s.IsFile() {
		if info, err := os.Stat(dir); err == nil {
			found[wholeSkill] = info
		}
		return found
	}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil //nolint:nilerr // what cannot be listed is not observed
		}
		base, top := entry.Name(), !strings.Contains(name, "/")
		hidden := base[0] == '.' || base == "__pycache__" || base == "node_modules" || files.IsTemp(base) ||
			profile.IsCredentialStore(strings.ToLower(base), entry.IsDir())
		switch {
		case len(found) == maxFiles:
			return fs.SkipAll
		case entry.IsDir() && (hidden || top && !slices.Contains(supportFolders, name)):
			return fs.SkipDir
		case name == skillFile: // it may be a link, as into a folder of dotfiles
			if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
				found[name] = info
			}
		case entry.Type().IsRegular() && !hidden && (!top || strings.EqualFold(path.Ext(name), ".md")):
			if info, err := entry.Info(); err == nil {
				found[name] = info
			}
		}
		return nil
	})
	return found
}

// fromHome returns the path of dir from the home, which stays the same if the home is moved.
func (l *Log) fromHome(dir string) string {
	rel, _ := filepath.Rel(l.home.Dir, dir) // both are absolute
	return filepath.ToSlash(rel)
}
