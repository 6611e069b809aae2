package skills

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"cairn/store"
)

// resolveTiers settles which skill each name loads, as today's Hermes does. A skill answers to its name, its folder's name
// and its path. A lower tier hides a higher one; in one tier, skills that differ are offered by their paths.
func resolveTiers(skills []Skill, m machine) {
	found := func(s *Skill) bool { return s.broken == nil && !s.outOfReach && path.Base(s.Path) == skillFile }
	claims := map[string][]*Skill{}
	for i := range skills {
		if s := &skills[i]; found(s) {
			for _, alias := range slices.Compact([]string{s.seen.name, s.folder(), path.Dir(s.Path)}) {
				if !slices.Contains(claims[alias], s) {
					claims[alias] = append(claims[alias], s)
				}
			}
		}
	}
	for i := range skills {
		s := &skills[i]
		if !found(s) {
			continue
		}
		rivals := claims[s.seen.name]
		switch winner := pick(rivals); {
		case winner == s:
		case winner != nil || rivals[0].tier < s.tier:
			s.withhold("shadowed", cmp.Or(winner, rivals[0]).address()+" has the same name and comes first")
		default:
			s.warnOfDuplicate(rivals, s.seen.name)
			s.indexName = path.Dir(s.Path)
			if slices.Contains(m.disabled, s.indexName) {
				machine{disabled: []string{s.Name}}.activate(s)
				s.withhold("", "")
			} else if pick(claims[s.indexName]) != s {
				s.withhold("ambiguous", "another skill has both its name and its path")
			}
		}
	}
}

// pick returns the one of rivals, which are in order of precedence, that is loaded, or nil if none is. Of identical
// copies under one root, it is the shallowest.
func pick(rivals []*Skill) *Skill {
	first := rivals[0]
	rivals = slices.DeleteFunc(slices.Clone(rivals), func(s *Skill) bool { return s.tier != first.tier })
	if len(rivals) == 1 {
		return first
	}
	byDepth := func(a, b *Skill) int { return strings.Count(a.Path, "/") - strings.Count(b.Path, "/") }
	slices.SortStableFunc(rivals, byDepth)
	content, err := store.ReadFile(first.file())
	differs := func(s *Skill) bool {
		other, _ := store.ReadFile(s.file()) // what cannot be read differs
		return s.Root != first.Root || !bytes.Equal(other, content)
	}
	if err != nil || byDepth(rivals[0], rivals[1]) == 0 || slices.ContainsFunc(rivals, differs) {
		return nil
	}
	return rivals[0]
}

// withhold keeps s out of the index and takes its slash command. An earlier reason for hiding it stays.
func (s *Skill) withhold(cause, why string) {
	s.hide(cause, why)
	s.outOfReach = true
}
