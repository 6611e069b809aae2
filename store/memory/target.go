package memory

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/files"
)

// Target names one of the agent's memory files. Each agent chooses its own; see [Store.Targets].
type Target string

// The usual targets, spelled as agents' memory tools spell them.
const (
	Notes   Target = "memory" // MEMORY.md: what the agent has learned about its work
	Profile Target = "user"   // USER.md: what it knows about its user
)

// ParseTarget folds the case of a target's name and drops ".md". [Store.Resolve] finds the target that it means.
func ParseTarget(text string) Target { return Target(strings.TrimSuffix(strings.ToLower(text), ".md")) }

// Name returns the conventional name of the target's file, such as MEMORY.md. [Store.Name] has the real one.
func (t Target) Name() string {
	if strings.ContainsAny(string(t), "./") {
		return path.Base(string(t))
	}
	return strings.ToUpper(string(t)) + ".md"
}

// IsNote reports whether t is one of the free-text files.
func (t Target) IsNote() bool { return t == Identity || t == Scratchpad || t == Daily }

// Targets lists the agent's memory files, in the order of its prompt.
func (s *Store) Targets() (targets []Target) {
	for _, spec := range s.specs() {
		targets = append(targets, spec.Target)
	}
	return targets
}

// Specs describes the agent's memory files as they are now, in the order of [Store.Targets].
func (s *Store) Specs() []Spec { return s.specs() }

// Others lists every target but one, starting with the one after it.
func (s *Store) Others(target Target) []Target {
	targets := s.Targets()
	at := slices.Index(targets, target)
	return slices.Concat(targets[at+1:], targets[:max(at, 0)])
}

// Next returns the target after the given one, wrapping round. An agent's only target follows itself.
func (s *Store) Next(target Target) Target { return append(s.Others(target), target)[0] }

// spec returns the description of a target. It is [store.BadArguments] if the agent has no such target.
func (s *Store) spec(all specs, target Target) (Spec, error) {
	spec, ok := all.find(func(s Spec) bool { return s.Target == target })
	if !ok {
		return spec, s.unknown(string(target), all)
	}
	return spec, nil
}

// Command returns the command line that runs a memory command on a target.
func (t Target) Command(verb string) string {
	if t != Notes {
		verb += " --target " + store.ShellQuote(string(t))
	}
	return "cairn memory " + verb
}

// command is [Target.Command], which also names [Notes] where that is not the default.
func (s Spec) command(verb string) string {
	if s.Target == Notes && s.notDefault {
		verb += " --target " + string(Notes)
	}
	return s.Target.Command(verb)
}

// Command returns the command line that runs a memory command on the file.
func (f File) Command(verb string) string {
	f.spec.Target = f.Target // a file that could not be read has no description
	return f.spec.command(verb)
}

func (s Spec) inFolder() bool { return s.Folder != nil && s.Folder.InUse }

func (s Spec) location() string {
	if s.inFolder() {
		return s.Folder.Path
	}
	return s.Path
}

func (s Spec) name() string {
	if s.inFolder() {
		return s.Folder.Name
	}
	return cmp.Or(s.label, path.Base(s.Path))
}

// ownsEntryFile reports whether file is in the target's folder or its trash.
func (s Spec) ownsEntryFile(file string) bool {
	return s.Folder != nil && (strings.HasPrefix(file, s.Folder.Path+"/") || strings.HasPrefix(file, s.Folder.Trash+"/"))
}

// parse reads one of the target's files, such as a version from the journal.
func (s Spec) parse(file string, data []byte) Content {
	if s.ownsEntryFile(file) {
		return s.Folder.Format(map[string][]byte{file: data})
	}
	return s.Format(map[string][]byte{file: data})
}

func (s Spec) texts(file string, data []byte) []string { return Texts(s.parse(file, data).Entries()) }

// specs is an agent's memory files at one moment.
type specs []Spec

// specs asks the agent for its files, and fills in what it may leave out. A file that it lists twice counts once.
func (s *Store) specs() (all specs) {
	paths, targets, namesakes := map[string]bool{}, map[Target]bool{}, map[string]int{}
	for _, spec := range s.listed() {
		if filepath.IsAbs(spec.Path) {
			spec.Path = s.home.File(spec.Path)
		}
		if spec.Target == "" {
			spec.Target = Target(s.shortPath(s.home.Path(spec.Path)))
		}
		if targets[spec.Target] || spec.Target.IsNote() {
			spec.Target = Target(s.home.Path(spec.Path))
		}
		if spec.Settings == nil {
			spec.Settings = func() Settings { return Settings{} }
		}
		if !paths[spec.Path] {
			paths[spec.Path], targets[spec.Target], all = true, true, append(all, spec)
			namesakes[spec.name()]++
		}
	}
	_, chosen := all.find(func(s Spec) bool { return s.Default })
	for i, spec := range all {
		all[i].notDefault = chosen && !spec.Default
		// By its name alone, a file at the top of the home would pass for the project's.
		if namesakes[spec.name()] > 1 || s.home.Layout().Guest && path.Dir(spec.Path) == "." {
			all[i].label = s.shortPath(s.home.Path(spec.Path))
		}
	}
	return all
}

// shortPath returns an absolute path from the project if it is inside, and otherwise from ~.
func (s *Store) shortPath(file string) string {
	if rel, ok := files.Rel(s.home.Project, file); ok {
		return filepath.ToSlash(rel)
	}
	return filepath.ToSlash(files.AbbreviateHome(file))
}

func (all specs) find(is func(Spec) bool) (Spec, bool) {
	if i := slices.IndexFunc(all, is); i >= 0 {
		return all[i], true
	}
	return Spec{}, false
}

// owner returns the target that a file belongs to.
func (all specs) owner(file string) (Spec, bool) {
	return all.find(func(s Spec) bool { return s.Path == file || s.ownsEntryFile(file) })
}

func (all specs) paths() (paths []string) {
	for _, spec := range all {
		paths = append(paths, spec.Path)
	}
	return paths
}
