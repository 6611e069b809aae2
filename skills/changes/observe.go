package changes

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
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
)

const (
	copiesName   = "skill-copies.gob"
	copiesFormat = 1
	maxCopyBytes = 256 << 10
	maxCopies    = 20  // of one file
	maxFiles     = 300 // of one skill
)

// copies is what cairn has seen in the files of the home's skills. It is in gob, since JSON takes too long at a thousand skills.
type copies struct {
	Format  int
	Updated time.Time
	Files   map[fileKey][]sighting // oldest first
}

// fileKey names a file of a skill. Both paths have forward slashes, and Dir starts from the home.
type fileKey struct{ Dir, File string }

// sighting is a file as it was at one visit.
type sighting struct {
	Seen     time.Time
	Modified time.Time
	Size     int64
	Content  content
	Shipped  bool // its skill was then as it came with the agent
}

// content is what a file holds at some point. The zero value is unknown.
type content struct {
	State state
	Text  string
}

type state int

const (
	unknown state = iota
	absent
	present
	opaque // it is too large or not text, and Text only describes it
)

func (c content) known() bool { return c.State != unknown }

func textContent(text string) content { return content{present, store.UnixLines(text)} }

func opaqueContent(size int64) content {
	return content{opaque, fmt.Sprintf("(%d bytes that cairn keeps no copy of)", size)}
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
func (l *Log) observe(ctx context.Context, all []skills.Skill) (copies, error) {
	c, changed, err := l.compare(ctx, all)
	if err != nil || !changed || !l.canRecord() {
		return c, err
	}
	err = l.locked(ctx, copiesName, func() error {
		// Another cairn may have saved meanwhile, and what it saw must not be lost.
		if saved, _ := l.readCopies(); !saved.Updated.Equal(c.Updated) {
			if c, _, err = l.compare(ctx, all); err != nil {
				return err
			}
		}
		c.Updated = time.Now().UTC()
		return files.Stream(l.home.Own(copiesName), true, func(w io.Writer) error { return gob.NewEncoder(w).Encode(c) })
	})
	return c, err
}

func (l *Log) readCopies() (copies, error) {
	fresh := copies{Format: copiesFormat, Files: map[fileKey][]sighting{}}
	data, err := os.ReadFile(l.home.Own(copiesName))
	if errors.Is(err, fs.ErrNotExist) {
		return fresh, nil
	} else if err != nil {
		return fresh, err
	}
	c := copies{Files: map[fileKey][]sighting{}}
	if gob.NewDecoder(bytes.NewReader(data)).Decode(&c) != nil || c.Format != copiesFormat {
		return fresh, store.Errorf(store.Damaged, "%s is damaged, or from a newer cairn; upgrade cairn, or delete it", l.home.Own(copiesName))
	}
	return c, nil
}

// compare adds to the saved copies a sighting of each file whose size or time is new. It reads no other.
func (l *Log) compare(ctx context.Context, all []skills.Skill) (c copies, changed bool, err error) {
	if c, err = l.readCopies(); err != nil {
		return c, false, err
	}
	now, listed := time.Now().UTC(), map[fileKey]bool{}
	add := func(key fileKey, s sighting) {
		past := c.Files[key]
		if len(past) == 0 && !c.Updated.IsZero() {
			past = []sighting{{Seen: c.Updated, Content: content{State: absent}}}
		}
		c.Files[key], changed = append(past[max(0, len(past)+1-maxCopies):], s), true
	}
	for _, s := range all {
		if s.Origin == skills.External || ctx.Err() != nil {
			continue
		}
		dir, shipped := l.fromHome(s.Dir()), sync.OnceValue(func() bool { return !c.Updated.IsZero() && s.AsShipped(l.home) })
		for file, info := range instructionFiles(s.Dir()) {
			key := fileKey{dir, file}
			listed[key] = true
			if past := c.Files[key]; len(past) > 0 && past[len(past)-1].Size == info.Size() && past[len(past)-1].Modified.Equal(info.ModTime()) {
				continue
			}
			if held := readContent(filepath.Join(s.Dir(), file)); held.known() {
				add(key, sighting{now, info.ModTime().UTC(), info.Size(), held, shipped()})
			}
		}
	}
	for key, past := range c.Files {
		if !listed[key] && len(past) > 0 && past[len(past)-1].Content.State != absent {
			if _, err := os.Lstat(l.home.Path(key.Dir, key.File)); errors.Is(err, fs.ErrNotExist) {
				add(key, sighting{Seen: now, Content: content{State: absent}})
			}
		}
	}
	return c, changed || c.Updated.IsZero(), ctx.Err()
}

// instructionFiles returns a skill's Markdown files and those in its support folders, which leaves out what its scripts write.
func instructionFiles(dir string) map[string]fs.FileInfo {
	found, supportFolders := map[string]fs.FileInfo{}, []string{"references", "templates", "scripts", "assets"}
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil //nolint:nilerr // what cannot be listed is not observed
		}
		base, top := entry.Name(), !strings.Contains(name, "/")
		hidden := base[0] == '.' || base == "__pycache__" || base == "node_modules" || files.IsTemp(base)
		switch {
		case len(found) == maxFiles:
			return fs.SkipAll
		case entry.IsDir() && (hidden || top && !slices.Contains(supportFolders, name)):
			return fs.SkipDir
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
