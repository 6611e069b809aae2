package skills

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"cairn/store"
	"cairn/store/agent"
)

// OwnRules reports whether the home's agent is an [agent.SkillLoader]. Such an agent has no categories, toolsets, pins or archive.
func OwnRules(home store.Home) bool {
	_, ok := home.Agent.(agent.SkillLoader)
	return ok
}

// Lacks returns an Unsupported error, saying that the agent has no such feature, if it has [OwnRules].
func Lacks(home store.Home, feature string) error {
	if !OwnRules(home) {
		return nil
	}
	return store.Errorf(store.Unsupported, "%s has no %s", home.Agent.Name(), feature).
		Hintf("its skills can be listed, read, edited, installed, and turned off with 'cairn skills disable'")
}

// loadByRules is [Load] for an agent with its own rules: cairn finds and reads the files, and the agent judges them.
func loadByRules(ctx context.Context, home store.Home, loader agent.SkillLoader) (*Catalog, error) {
	c := &Catalog{home: home}
	var found []Skill
	for _, root := range loaderRoots(home, loader) {
		inRoot, err := discover(ctx, root, store.Dialect{})
		if err != nil && root.tier == homeTier {
			return nil, cmp.Or(ctx.Err(), err)
		} else if err != nil {
			c.warnings.Addf(Unreadable, "%v", err)
			continue
		}
		found = append(found, inRoot.skills...)
	}
	if err := readAll(ctx, found, store.Dialect{}); err != nil {
		return nil, err
	}
	var offered []agent.Skill
	var withheld []Skill
	byFile, byTarget := map[string]Skill{}, map[string]Skill{}
	for _, s := range found {
		s.checkPlace(home.Agent.Name())
		target := store.ResolveSymlinks(s.file())
		if first, again := byTarget[target]; again && s.Hidden == "" {
			s.hide(causeSameFile, "a link makes it the same skill as "+first.Place())
		}
		if s.Hidden != "" {
			withheld = append(withheld, s)
			continue
		}
		byFile[s.file()], byTarget[target], offered = s, s, append(offered, *s.loaded)
	}
	list, holders := loader.ListSkills(home, offered), map[string]int{}
	for _, judged := range list.Skills {
		holders[judged.Name]++
	}
	for _, judged := range list.Skills {
		s := byFile[judged.File()]
		judged.Namesakes = holders[judged.Name] > 1
		s.adopt(judged)
		c.skills = append(c.skills, s)
	}
	c.skills, c.index = append(c.skills, withheld...), list.Text
	records := readRecords(home.SkillPath())
	for i := range c.skills {
		if s := &c.skills[i]; s.tier == homeTier && records.installed[path.Dir(s.Path)] {
			s.Origin = Hub
		}
	}
	dateByFiles(c.skills)
	c.warnings = slices.Concat(c.warnings, list.Warnings, records.warnings)
	return c, nil
}

// loaderRoots returns the agent's roots without repeats.
func loaderRoots(home store.Home, loader agent.SkillLoader) (roots []root) {
	seen := map[string]bool{}
	for _, rules := range loader.SkillRoots(home) {
		target := store.ResolveSymlinks(rules.Dir)
		if seen[target] {
			continue
		}
		seen[target] = true
		r := root{dir: rules.Dir, tier: externalTier, origin: External, rules: &rules}
		switch rules.Scope {
		case agent.PersonalScope, agent.ProjectScope:
			r.origin = Local
		case agent.BundledScope:
			r.origin = Bundled
		default:
		}
		if rules.Dir == home.SkillPath() {
			r.tier = homeTier
		}
		roots = append(roots, r)
	}
	return roots
}

// readForLoader is [Skill.read] for an agent with its own rules, once the file has been read and split.
func (s *Skill) readForLoader(data []byte, text store.Text, doc document) {
	loaded := agent.Skill{Root: s.loaded.Root, Path: s.Path, Encoding: text.Encoding, Body: text.Text}
	if info, err := os.Lstat(s.file()); err == nil {
		loaded.Linked = info.Mode()&os.ModeSymlink != 0
	}
	switch opens := doc.body != text.Text && strings.HasPrefix(text.Text, "---"); {
	case text.Encoding == store.UTF16: // the agent takes it for UTF-8, and so finds no front matter
		loaded.Body = strings.ToValidUTF8(string(data), "\ufffd")
	case opens && !loaded.Root.ReadsCR && !bytes.Contains(data, []byte("\n")):
		loaded.Body = strings.ReplaceAll(text.Text, "\n", "\r")
		loaded.Warnings.Addf(MisplacedFrontMatter, "the front matter is missed, as the lines end in CR alone; save it with LF or CRLF")
	case opens:
		room := maxMetadataValues
		loaded.Fields, _ = doc.fields.plain(maxMetadataDepth, &room).(map[string]any)
		if loaded.Body = doc.body; doc.invalid != nil {
			quoted, err := parseYAML(quoteBadValues(doc.header))
			loaded.Invalid = err != nil || !quoted.is(yaml.MappingNode)
		}
	case doc.header != "":
		loaded.Warnings.Addf(MisplacedFrontMatter, "the front matter is missed; put --- on the very first line")
	}
	if text.Encoding == store.UTF16 || text.Encoding == store.InvalidUTF8 {
		loaded.Warnings.Addf(NotUTF8, "the file is not UTF-8, so the agent misreads it; save it as UTF-8")
	}
	if strings.TrimSpace(doc.body) == "" {
		loaded.Warnings.Addf(EmptyBody, "the body is empty, so the skill tells the agent nothing; write its instructions")
	}
	s.loaded, s.Description, s.Version = &loaded, loaded.Field("description"), loaded.Field("version")
	s.FullTokens = store.Tokens(text.Text)
}

// checkPlace hides a skill that cannot be read, or that is not where the agent looks.
func (s *Skill) checkPlace(agentName string) {
	switch rules := s.loaded.Root; {
	case s.broken != nil:
		s.hide(agent.CauseBroken, s.broken.Error())
	case !rules.Files && path.Base(s.Path) != skillFile:
		s.hide(agent.CauseBroken, fmt.Sprintf("the file is not named %s, so %s does not find it", skillFile, agentName))
		s.Warnings.Addf(WrongFileName, "rename %s to %s", path.Base(s.Path), skillFile)
	case rules.Depth > 0 && strings.Count(s.Path, "/") > rules.Depth:
		s.hide(causeTooDeep, agentName+" does not look that many folders down")
	}
}

// The causes for which a skill never reaches its agent.
const (
	causeTooDeep  = "too deep"
	causeSameFile = "same file"
)

// adopt takes over what the agent has decided.
func (s *Skill) adopt(judged agent.Skill) {
	s.loaded, s.Name, s.Description, s.Slash = &judged, judged.Name, judged.Description, Optional(judged.Command)
	s.IndexLine, s.Warnings = judged.Line, append(s.Warnings, judged.Warnings...)
	if judged.Line != "" {
		s.Tokens = store.Tokens(judged.Line + "\n")
	}
	if s.Description == "" {
		s.Description = firstBodyLine(judged.Body)
	}
	if s.hide(judged.Hidden.Cause, judged.Hidden.Explanation); s.HiddenCause == agent.CauseDisabled {
		s.refusal = store.Errorf(store.Unavailable, "the skill %q is disabled", s.Name).
			Hintf("turn it on with 'cairn skills enable', or read it anyway with --all")
	}
}

// validateByRules refuses a SKILL.md that the agent would not load as it is meant, and returns the name that it gives the skill.
func validateByRules(home store.Home, s Skill, text string) (name string, err error) {
	doc := parse(text)
	if strings.ContainsRune(text, 0) || strings.TrimSpace(doc.body) == "" {
		return "", store.Errorf(store.BadArguments, "%s has no instructions", path.Base(s.Path)).
			Hintf("write them in Markdown, below any front matter")
	}
	if err := doc.checkHeaderLimits(); err != nil {
		return "", err
	}
	if s.loaded == nil { // a new skill
		s.loaded = &agent.Skill{Root: agent.SkillRoot{Dir: s.Root, Scope: agent.PersonalScope}}
	}
	s.readForLoader([]byte(text), store.Text{Text: text, Encoding: store.UTF8}, doc)
	s.loaded.Linked = false // only the text is judged
	judged := home.Agent.(agent.SkillLoader).ListSkills(home, []agent.Skill{*s.loaded}).Skills[0]
	if judged.Hidden.Cause == agent.CauseBroken {
		return "", store.Errorf(store.BadArguments, "%s", judged.Hidden.Explanation).
			Hintf("begin with a line of ---, then name: and description:, then another line of ---")
	}
	for _, warning := range judged.Warnings {
		if warning.Code == agent.InvalidFrontMatter || warning.Code == MisplacedFrontMatter {
			cause, advice, _ := strings.Cut(warning.Message, "; ")
			return "", store.Errorf(store.BadArguments, "%s", cause).Hintf("%s", advice)
		}
	}
	return judged.Name, nil
}
