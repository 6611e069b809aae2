package skills

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/sys/lazy"
)

// builtinCommands are Hermes's own slash commands, which no skill can take.
var builtinCommands = strings.Fields(`
	agents approve background bg billing blueprint bp branch browser btw bundles busy clear
	codex-runtime commands compact compose compress config copy credits cron curator debug deny exit
	fast footer fork gateway generate-pet goal handoff hatch help history image indicator insights
	journey kanban learn learning memory memory-graph moa model new paste personality pet platform
	platforms plugins profile prompt q queue quit reasoning redraw reload reload-mcp reload-skills
	reset restart resume retry rollback save sb sessions set-home sethome skills skin snap snapshot
	start status statusbar steer stop subgoal suggest suggestions tasks timestamps title tools toolsets
	topic ts undo update usage v verbose version voice whoami yolo`)

var notInCommand = lazy.Regexp(`[^a-z0-9 _-]`)

// commandName turns a skill's name into its slash command, without the slash.
func commandName(name string) string {
	kept := notInCommand().ReplaceAllString(strings.ToLower(name), "")
	return strings.Join(strings.FieldsFunc(kept, func(r rune) bool { return strings.ContainsRune(" _-", r) }), "-")
}

// resolveNameClashes handles skills that share a name as Hermes 0.18.2 does. They come in order of precedence. An external one
// is hidden. Local ones all stay, as they do in the agent's index.
func resolveNameClashes(skills []Skill) {
	byName := map[string][]*Skill{}
	for i := range skills {
		if s := &skills[i]; s.broken == nil {
			byName[s.Name] = append(byName[s.Name], s)
		}
	}
	for name, sameName := range byName {
		if len(sameName) == 1 {
			continue
		}
		var winner *Skill
		for _, s := range sameName {
			s.warnOfDuplicate(sameName, name)
			switch {
			case s.Hidden != "":
			case winner == nil:
				winner = s
			case s.Origin == External:
				s.hide("shadowed", winner.address()+" has the same name and comes first")
			}
		}
	}
}

// warnOfDuplicate names the first of the other skills in sameName, which holds s too.
func (s *Skill) warnOfDuplicate(sameName []*Skill, name string) {
	other := sameName[0]
	if other == s {
		other = sameName[1]
	}
	s.Warnings.Addf(DuplicateName,
		"duplicate name: %s is also called %q, so Hermes loads neither by that name; rename one", other.address(), name)
}

// assignCommands gives each skill its slash command. A condition on tools keeps a skill out of the
// index, but a person can still call it.
func assignCommands(skills []Skill, m machine) {
	taken := map[string]bool{"": true}
	for _, name := range builtinCommands {
		taken[name] = true
	}
	for i := range skills {
		s := &skills[i]
		callable := !s.outOfReach && !s.noCommand && s.Loadable() == nil && m.hosts(s.asWritten)
		if command := commandName(s.Name); callable && !taken[command] {
			taken[command] = true
			s.Slash = Optional("/" + command)
		}
	}
}

// Find returns the skill that name means, hidden or not. It takes a skill's path, its name, its
// folder's name, category:name or its slash command; failing those, a name in another case. Of
// several, one that is offered beats those that are hidden. The errors are NotFound and Ambiguous.
func (c *Catalog) Find(name string) (Skill, error) {
	asPath := path.Clean(filepath.ToSlash(name))
	for _, matches := range []func(Skill) bool{
		func(s Skill) bool {
			return s.Name == name || s.loaded == nil && s.Category == "" && s.address() == name
		},
		func(s Skill) bool { return asPath == path.Dir(s.Path) && !s.IsFile() || asPath == s.Path },
		func(s Skill) bool { return filepath.Clean(name) == s.Place() || filepath.Clean(name) == s.file() },
		func(s Skill) bool { return s.folder() == name },
		func(s Skill) bool {
			short, ok := strings.CutPrefix(name, string(s.Category)+":")
			return ok && (short == s.Name || short == s.folder())
		},
		func(s Skill) bool { return s.Slash != "" && string(s.Slash) == strings.ReplaceAll(name, "_", "-") },
		func(s Skill) bool { return strings.EqualFold(s.Name, name) },
	} {
		if found := filter(c.skills, matches); len(found) > 0 {
			return choose(name, found)
		}
	}
	return Skill{}, c.notFound(name)
}

func choose(name string, found []Skill) (Skill, error) {
	if offered := filter(found, func(s Skill) bool { return s.Hidden == "" }); len(offered) > 0 {
		found = offered
	} else if own := filter(found, func(s Skill) bool { return s.Origin != External }); len(own) > 0 {
		found = own
	}
	// Namesakes that one setting turns off by name come in order of precedence.
	if len(found) == 1 || !slices.ContainsFunc(found, func(s Skill) bool { return s.loaded == nil || !s.loaded.ByName || !s.Disabled() }) {
		return found[0], nil
	}
	var paths []string
	for _, s := range found {
		if s.loaded != nil {
			paths = append(paths, s.file())
		} else {
			paths = append(paths, path.Join(filepath.ToSlash(s.address()), path.Base(s.Path)))
		}
	}
	return Skill{}, store.Errorf(store.Ambiguous, "%d skills are called %q: %s", len(found), name, strings.Join(paths, ", ")).
		Hintf("give one of those paths in place of the name")
}

func (c *Catalog) notFound(name string) error {
	err := store.Errorf(store.NotFound, "there is no skill called %q", name)
	var similar []string
	for _, s := range c.skills {
		if name != "" && strings.Contains(strings.ToLower(s.Name), strings.ToLower(name)) {
			similar = append(similar, s.Name)
		}
	}
	slices.Sort(similar)
	similar = slices.Compact(similar)
	if len(similar) == 0 {
		return err.Hintf("'cairn skills list --all' shows their names")
	}
	return err.Hintf("did you mean %s?", strings.Join(similar[:min(len(similar), 5)], " or "))
}

// filter returns the skills that keep accepts, in a new slice that is never nil.
func filter(skills []Skill, keep func(Skill) bool) []Skill {
	kept := []Skill{}
	for _, s := range skills {
		if keep(s) {
			kept = append(kept, s)
		}
	}
	return kept
}
