package source

import (
	"cmp"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/sys/lazy"
	"cairn/store/sys/textfmt"
	"cairn/store/yamldoc"
)

const (
	manifest = "SKILL.md"

	maxFileBytes  = 10 << 20
	maxSkillBytes = 50 << 20
	maxFiles      = 2000
)

// Bundle is a fetched skill. It always holds a SKILL.md.
type Bundle struct {
	Name       string // safe as a folder's name
	Category   string // the source's category for it, if any
	Source     string
	Identifier string // fetches the same skill again
	Trust      string // builtin, trusted or community
	Revision   string // a commit or a version, if the source has one
	URL        string
	Flag       *Flag  // set if the source itself warns of the skill
	Files      []File // in order of path, without dotfiles and bytecode
}

// Flag is a registry's warning about one of its skills.
type Flag struct {
	Malicious bool // and not merely suspicious
	Reason    string
}

// File is one file of a skill, byte for byte.
type File struct {
	Path       string // slash-separated, and inside the skill
	Data       []byte
	Executable bool
}

// safePath reports whether p stays inside a folder on every system.
func safePath(p string) bool {
	return fs.ValidPath(p) && p != "." && !strings.ContainsAny(p, `\:`) && !strings.ContainsFunc(p, isControl)
}

// cleanDir normalizes a folder inside a repository, whose root is "", and reports whether it is safe.
func cleanDir(dir string) (string, bool) {
	dir = strings.Trim(strings.TrimPrefix(dir, "./"), "/")
	if path.Base(dir) == manifest {
		dir = path.Dir(dir)
	}
	if dir == "" || dir == "." {
		return "", true
	}
	return dir, safePath(dir)
}

// ignored reports whether p is a dotfile or bytecode, or lies among them.
func ignored(p string) bool {
	return strings.HasSuffix(p, ".pyc") || slices.ContainsFunc(strings.Split(p, "/"), func(part string) bool {
		return strings.HasPrefix(part, ".") || part == "__pycache__"
	})
}

// limitChecker checks the files of one skill, one by one, against the limits on paths and sizes.
type limitChecker struct {
	seen  map[string]bool
	bytes int64
}

func (a *limitChecker) check(p string, mode fs.FileMode, size int64) error {
	const hint = "tell the skill's author; nothing was taken from it"
	if a.seen == nil {
		a.seen = map[string]bool{}
	}
	folded := strings.ToLower(p)
	switch {
	case !safePath(p):
		return store.Errorf(store.Blocked, "the path %q could lead out of the skill's folder", p).Hintf(hint)
	case mode&fs.ModeSymlink != 0:
		return store.Errorf(store.Blocked, "%s is a symbolic link, which could lead out of the skill's folder", p).Hintf(hint)
	case !mode.IsRegular():
		return store.Errorf(store.Blocked, "%s is not a plain file", p).Hintf(hint)
	case a.seen[folded]:
		return store.Errorf(store.Blocked, "the skill has two files called %s, letter case aside", p).Hintf(hint)
	case size < 0 || size > maxFileBytes:
		return store.Errorf(store.TooLong, "%s is larger than %s", p, humanize.IBytes(maxFileBytes)).Hintf(hint)
	case a.bytes+size > maxSkillBytes || len(a.seen) == maxFiles:
		return store.Errorf(store.TooLong, "the skill has more than %d files or %s", maxFiles, humanize.IBytes(maxSkillBytes)).Hintf(hint)
	}
	a.seen[folded] = true
	a.bytes += size
	return nil
}

var notInName = lazy.Regexp(`[^\pL\pN._-]+`)

// newBundle makes a community skill of files. Its name is the first of folder,
// the one in its frontmatter and fallback that is usable.
func newBundle(files []File, folder, fallback string) Bundle {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	tidy := func(name string) string { return strings.Trim(notInName().ReplaceAllString(name, "-"), "-._") }
	b := Bundle{Trust: "community", Files: files}
	b.Name = cmp.Or(tidy(folder), tidy(b.header().Name), tidy(fallback), "skill")
	return b
}

// header is what a listing needs of a skill's frontmatter.
type header struct{ Name, Description string }

func (b Bundle) header() header {
	for _, f := range b.Files {
		if f.Path == manifest {
			return readHeader(f.Data)
		}
	}
	return header{}
}

func readHeader(data []byte) header {
	var h header
	text, ok := strings.CutPrefix(strings.TrimSpace(store.Decode(data).Text), "---")
	if !ok {
		return h
	}
	text, _, _ = strings.Cut(text, "\n---")
	if root, _ := yamldoc.Parse(text); root != nil && root.Kind == yaml.MappingNode {
		// Decoding into h would compare every key with every other.
		for pair := range slices.Chunk(root.Content, 2) {
			switch value := yamldoc.Resolve(pair[1]); {
			case yamldoc.IsNull(value):
			case pair[0].Value == "name":
				h.Name = value.Value
			case pair[0].Value == "description":
				h.Description = value.Value
			}
		}
	} else {
		// An unquoted colon is common, and Hermes then reads line by line.
		for line := range strings.Lines(text) {
			switch key, value, _ := strings.Cut(line, ":"); key {
			case "name":
				h.Name = strings.TrimSpace(value)
			case "description":
				h.Description = value
			}
		}
	}
	h.Description = textfmt.OneLine(h.Description)
	return h
}

// relativeTo returns p relative to dir, and whether p is dir or lies in it.
func relativeTo(dir, p string) (string, bool) {
	if dir == "" {
		return p, true
	}
	rest, ok := strings.CutPrefix(p+"/", dir+"/")
	return strings.TrimSuffix(rest, "/"), ok
}

// idFunc returns the identifier of the skill in a folder.
type idFunc func(dir string) string

// chooseSkillDir returns the skill folder among dirs that want refers to: want itself, or the only one inside it.
func chooseSkillDir(dirs []string, want string, identify idFunc) (string, error) {
	if slices.Contains(dirs, want) {
		return want, nil
	}
	var found, names []string
	for _, dir := range dirs {
		if _, ok := relativeTo(want, dir); ok {
			found, names = append(found, dir), append(names, identify(dir))
		}
	}
	switch len(found) {
	case 0:
		return "", store.Errorf(store.NotFound, "there is no %s in %s", manifest, identify(want)).
			Hintf("check the path: a skill is a folder with a %s", manifest)
	case 1:
		return found[0], nil
	}
	const shown = 30
	if len(names) > shown {
		names = append(names[:shown], "…")
	}
	return "", store.Errorf(store.Ambiguous, "%s holds %d skills: %s", identify(want), len(found), strings.Join(names, ", ")).
		Hintf("name one of them")
}
