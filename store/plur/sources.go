package plur

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/files"
)

// A source is a file of engrams: the store's own, a pack's, or an additional store's.
type source struct {
	path     string
	origin   string // see [Engram.Origin]
	scope    string // of an additional store
	pack     bool
	nearby   bool // it was found from the working directory
	readOnly bool
	manifest manifest // of a pack
	unloaded error    // why PLUR does not load the pack
}

// sources lists the files of engrams, the store's own first.
func (s *Store) sources() (sources []source, warnings []string) {
	sources = []source{{path: s.path(engramsFile)}}
	add := func(src source) {
		if !slices.ContainsFunc(sources, func(other source) bool { return sameFile(src.path, other.path) }) {
			sources = append(sources, src)
		}
	}
	config, err := readSettings(s.path(configFile))
	if err != nil {
		warnings = append(warnings, err.Error())
	}
	for _, entry := range itemsAt(config, "stores") {
		scope := textAt(entry, "scope")
		path, err := files.ExpandHome(textAt(entry, "path"))
		if err != nil || path == "" || scope == "" || s.home.Sealed {
			continue // a hosted store has a URL instead, and is never contacted
		}
		if !filepath.IsAbs(path) {
			path = s.path(path)
		}
		add(source{path: path, origin: "store:" + scope, scope: scope, readOnly: flagAt(entry, "readonly")})
	}
	if path := s.nearest(filepath.Join(".plur", engramsFile)); path != "" {
		scope := cmp.Or(s.Scope(), "project:"+filepath.Base(filepath.Dir(filepath.Dir(path))))
		add(source{path: path, origin: "store:" + scope, scope: scope, nearby: true})
	}
	packs, _ := os.ReadDir(s.path("packs")) // most stores have none
	for _, pack := range packs {
		if path := s.path("packs", pack.Name(), engramsFile); files.Exists(path) {
			src := source{path: path, origin: "pack:" + pack.Name(), pack: true, readOnly: true}
			src.manifest, src.unloaded = readManifest(filepath.Dir(path))
			add(src)
		}
	}
	return sources, warnings
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return a == b || errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// readSettings parses a small YAML file, and gives nil for a missing one. Since the file may hold
// tokens, the error quotes nothing from it.
func readSettings(path string) (*yaml.Node, error) {
	text, err := store.ReadText(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	settings, err := parseSettings(text.Text)
	if err != nil {
		return nil, store.Errorf(store.Damaged, "%s is not valid YAML, so its settings do not apply", path).Hintf("mend that file")
	}
	return settings, nil
}

// parseSettings returns the root of a YAML text with its aliases expanded, or nil if the text is empty.
func parseSettings(text string) (*yaml.Node, error) {
	file, err := decodeYAML(text)
	if err != nil || file == nil {
		return nil, err
	}
	if file, err = new(expander).expand(file, 0, false); err != nil {
		return nil, err
	}
	return file.Content[0], nil
}

// nearest looks for name from the working directory up to the root of its git repository. What the
// user's own folder holds belongs to no project.
func (s *Store) nearest(name string) string {
	user, _ := os.UserHomeDir()
	for dir := s.workDir; dir != "" && !sameFile(dir, user); dir = filepath.Dir(dir) {
		if path := filepath.Join(dir, name); files.Exists(path) {
			return path
		}
		if files.Exists(filepath.Join(dir, ".git")) || dir == filepath.Dir(dir) {
			break
		}
	}
	return ""
}

// Scope returns the scope that the nearest .plur.yaml gives the project, or "" if there is none.
func (s *Store) Scope() string {
	scope, _ := s.projectScope() // a write, which depends on it, reports the error
	return scope
}

func (s *Store) projectScope() (string, error) {
	path := s.nearest(".plur.yaml")
	if path == "" {
		return "", nil
	}
	settings, err := readSettings(path)
	return strings.TrimSpace(textAt(settings, "scope")), err
}

// sharedScope reports whether a scope belongs to several people. Any other is personal.
func sharedScope(scope string) bool {
	kind, _, named := strings.Cut(scope, ":")
	return scope == "public" || named && slices.Contains([]string{"project", "group", "team", "space", "org"}, kind)
}

// scopeMatches reports whether scope passes a filter: the filter's own scope, those within it, and personal ones do.
func scopeMatches(filter, scope string) bool {
	return filter == "" || !sharedScope(scope) || within(filter, scope)
}

func within(outer, scope string) bool {
	rest, ok := strings.CutPrefix(scope, outer)
	return ok && (rest == "" || rest[0] == ':' || rest[0] == '/')
}

// ownsScope reports whether an engram of src with this scope is used. An additional store supplies only its own scope, and its
// "global" means that scope.
func (src *source) ownsScope(scope string) bool {
	return src.scope == "" || scope == globalScope || within(src.scope, scope)
}

// qualify returns the id under which PLUR shows an engram of src. That of an additional store gains three
// letters of the store's scope, since every store counts its ids from 001.
func (src *source) qualify(id string) string {
	parts := strings.FieldsFunc(strings.ToUpper(src.scope), func(r rune) bool { return strings.ContainsRune(":-_./", r) })
	if len(parts) == 0 {
		return id
	}
	first := []rune(parts[0])
	var letters []rune
	switch {
	case len(parts) > 1:
		second := []rune(parts[1])
		letters = []rune{first[0], second[0], second[min(1, len(second)-1)]}
	case len(first) > 2:
		letters = []rune{first[0], first[len(first)/2], first[len(first)-1]}
	default:
		letters = []rune{first[0], first[len(first)-1], first[0]}
	}
	kind, rest, _ := strings.Cut(id, "-")
	return fmt.Sprintf("%s-%s-%s", kind, string(letters), strings.TrimPrefix(rest, string(letters)+"-"))
}

func (src *source) qualifyAll(ids []string) []string {
	qualified := make([]string, len(ids))
	for i, id := range ids {
		qualified[i] = src.qualify(id)
	}
	return qualified
}
