package skills

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/files"
)

const (
	maxFiles    = 5000    // listed for one skill
	maxFileSize = 4 << 20 // read from one file

	maxMetadataValues = 10_000
	maxMetadataDepth  = 32
)

// binaryExtensions mark a file that is not UTF-8 as binary.
var binaryExtensions = strings.Fields(`.bin .dat .gif .gz .ico .jpeg .jpg .mp3 .mp4 .otf .pdf .png .pyc .ttf .wav .webp .woff .woff2 .zip`)

// Document is Level 1: a skill's instructions, and the names of its files.
type Document struct {
	Skill
	Content     string  `json:"content"` // all of SKILL.md
	Files       []Entry `json:"files"`
	FrontMatter string  `json:"-"` // Content between its fences
	Body        string  `json:"-"` // Content after them
}

// Entry is a file in a skill's folder. In JSON it is its path.
type Entry struct {
	Path string // below the folder, with forward slashes
	Size int64
}

// MarshalText implements [encoding.TextMarshaler].
func (e Entry) MarshalText() ([]byte, error) { return []byte(e.Path), nil }

// File is Level 2: one file in a skill's folder.
type File struct {
	Name      string   `json:"name"` // of the skill
	Path      string   `json:"file"`
	Content   string   `json:"content"` // for a binary file, a line that says so
	Size      int64    `json:"bytes"`
	Tokens    int      `json:"tokens"`
	Binary    bool     `json:"is_binary"`
	Truncated bool     `json:"truncated"`
	Warnings  []string `json:"warnings,omitempty"`
}

// Open reads SKILL.md afresh and lists the other files in the skill's folder, sorted by path. It
// fails if SKILL.md cannot be read.
func (s Skill) Open() (Document, error) {
	if s.broken != nil {
		return Document{}, s.broken
	}
	text, err := store.ReadText(s.file())
	if err != nil {
		return Document{}, store.Explain(err)
	}
	parts := parse(text.Text)
	doc := Document{Skill: s, Content: text.Text, FrontMatter: parts.header, Body: parts.body}
	doc.FullTokens = store.Tokens(text.Text)
	if doc.Files, err = s.files(); err != nil {
		doc.Warnings = append(slices.Clip(doc.Warnings), store.Problemf(Unreadable, "not every file is listed: %v", err))
	}
	return doc, nil
}

// files returns what it could list, and why that is not everything. A link is listed and never
// followed.
func (s Skill) files() (entries []Entry, incomplete error) {
	if entries = []Entry{}; s.IsFile() {
		return entries, nil
	}
	root, err := os.OpenRoot(s.Dir())
	if err != nil {
		return entries, err
	}
	defer root.Close()
	err = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			incomplete = err
		case entry.IsDir() && slices.Contains(prunedFolders, entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || name == path.Base(s.Path) || files.IsTemp(entry.Name()):
		case len(entries) == maxFiles:
			return fmt.Errorf("there are more than %d", maxFiles)
		default:
			if info, err := root.Stat(name); err != nil {
				entries = append(entries, Entry{Path: name})
			} else if !info.IsDir() {
				entries = append(entries, Entry{name, info.Size()})
			}
		}
		return nil
	})
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries, errors.Join(err, incomplete)
}

// ReadFile reads up to 4 MiB of a file in the skill's folder. A name that leads out of the folder,
// by .. or through a link, is Blocked; a missing file is NotFound, and a folder BadArguments.
func (s Skill) ReadFile(name string) (File, error) {
	name = filepath.ToSlash(name)
	if name != "" && !filepath.IsLocal(name) || slices.Contains(strings.Split(name, "/"), "..") {
		return File{}, s.outside(name)
	}
	if name = path.Clean(name); s.IsFile() && name == skillFile {
		name = path.Base(s.Path)
	} else if s.IsFile() && name != path.Base(s.Path) {
		return File{}, s.missingFileError(name)
	}
	data, size, err := s.readWithin(name)
	if err != nil {
		return File{}, err
	}
	file := File{Name: s.Name, Path: name, Size: size}
	text := store.Decode(data)
	if file.Binary = isBinary(name, text); file.Binary {
		text.Text = fmt.Sprintf("[Binary file: %s, size: %d bytes]", path.Base(name), size)
	} else if file.Truncated = size > maxFileSize; file.Truncated {
		file.Warnings = []string{
			fmt.Sprintf("only the first %d MiB are shown; the whole file is %s", maxFileSize>>20, filepath.Join(s.Dir(), name)),
		}
	}
	file.Content, file.Tokens = text.Text, store.Tokens(text.Text)
	return file, nil
}

func (s Skill) readWithin(name string) (data []byte, size int64, err error) {
	root, err := os.OpenRoot(s.Dir())
	if err != nil {
		return nil, 0, store.Explain(err)
	}
	defer root.Close()
	info, err := root.Stat(name)
	if err != nil {
		return nil, 0, s.explainOpenError(name, err)
	}
	if !info.Mode().IsRegular() { // opening a pipe would wait for ever
		return nil, 0, store.Errorf(store.BadArguments, "%s in the skill %q is not a regular file", name, s.Name).Hintf("%s", s.fileHint())
	}
	file, err := root.Open(name)
	if err != nil {
		return nil, 0, store.Explain(err)
	}
	defer file.Close()
	if data, err = io.ReadAll(io.LimitReader(file, maxFileSize)); err != nil {
		return nil, 0, store.Explain(err)
	}
	if info.Size() > maxFileSize {
		data = trimPartialRune(data)
	}
	return data, info.Size(), nil
}

// explainOpenError explains why an [os.Root] refused name. Its error for a link that escapes is not
// exported, but is the only one that does not come from the system.
func (s Skill) explainOpenError(name string, err error) error {
	_, fromSystem := errors.AsType[syscall.Errno](err)
	switch {
	case !fromSystem:
		return s.outside(name)
	case errors.Is(err, fs.ErrPermission):
		return store.Explain(err)
	default:
		return s.missingFileError(name)
	}
}

func (s Skill) outside(name string) error {
	return store.Errorf(store.Blocked, "%s leads outside the folder of the skill %q", name, s.Name).
		Hintf("give a path inside that folder, with no .. and no link that leaves it")
}

func (s Skill) fileHint() string {
	const shown = 8
	entries, _ := s.files() // a hint can do with part of the list
	names := []string{path.Base(s.Path)}
	for _, entry := range entries[:min(len(entries), shown)] {
		names = append(names, entry.Path)
	}
	if len(entries) > shown {
		names = append(names, fmt.Sprintf("and %d more", len(entries)-shown))
	}
	return "it has " + strings.Join(names, ", ")
}

// trimPartialRune drops the part of a UTF-8 character that a cut has left at the end of data.
func trimPartialRune(data []byte) []byte {
	for end := len(data); end > 0 && end > len(data)-utf8.UTFMax; end-- {
		if utf8.Valid(data[:end]) {
			return data[:end]
		}
	}
	return data
}

func isBinary(name string, text store.Text) bool {
	if text.Encoding == store.UTF8 || text.Encoding == store.UTF8BOM {
		return strings.ContainsRune(text.Text, 0)
	}
	return slices.Contains(binaryExtensions, strings.ToLower(path.Ext(name))) ||
		strings.ContainsFunc(text.Text, func(r rune) bool { return r < ' ' && !strings.ContainsRune("\t\n\f\x1b", r) })
}

// Metadata is what front matter says for other programs, and has no effect on loading.
type Metadata struct {
	Related       []string // the names of skills that go with this one; never nil
	Compatibility string
	Fields        map[string]any // all of its metadata field, as plain JSON values; nil if it has none
}

// Metadata parses the front matter. Aliases can expand without limit, so anything
// past 10,000 values or 32 levels is nil.
func (d Document) Metadata() Metadata {
	fields, room := parse(d.Content).fields, maxMetadataValues
	m := Metadata{Related: append([]string{}, fields.hermes("related_skills").list()...), Compatibility: fields.at("compatibility").text()}
	m.Fields, _ = fields.at("metadata").plain(maxMetadataDepth, &room).(map[string]any)
	return m
}

// plain returns v as a JSON value of at most depth levels, taking one from room for each value in it.
func (v value) plain(depth int, room *int) any {
	if *room--; v.node == nil || depth == 0 || *room < 0 {
		return nil
	}
	switch {
	case v.is(yaml.MappingNode):
		fields := map[string]any{}
		for i := 0; i+1 < len(v.node.Content) && *room > 0; i += 2 {
			fields[v.node.Content[i].Value] = resolved(v.node.Content[i+1]).plain(depth-1, room)
		}
		return fields
	case v.is(yaml.SequenceNode):
		items := []any{}
		for i := 0; i < len(v.node.Content) && *room > 0; i++ {
			items = append(items, resolved(v.node.Content[i]).plain(depth-1, room))
		}
		return items
	}
	var scalar any
	if tag := v.node.ShortTag(); (tag == "!!bool" || tag == "!!int") && v.node.Decode(&scalar) == nil {
		return scalar
	}
	return v.node.Value
}
