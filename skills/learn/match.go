package learn

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"cairn/skills"
	"cairn/store"
	"cairn/store/sys/textfmt"
	"cairn/store/tidy"
)

// installedSkill is an installed skill, with its text.
type installedSkill struct {
	skills.Skill
	content     string
	name, about []string // the stems of its name, and of that with its description
}

// installedSkills holds every skill that can be read.
type installedSkills struct {
	skills  []installedSkill
	learned map[string]bool // the ids of the conversations that they were learned from
}

func loadInstalled(ctx context.Context, home store.Home) (installedSkills, error) {
	all, err := skills.All(ctx, home)
	s := installedSkills{learned: map[string]bool{}}
	for _, skill := range all {
		doc, err := skill.Open()
		if err != nil {
			continue // the catalog warns of it
		}
		name, about := stems(skill.Name), stems(skill.Name+" "+skill.Description)
		s.skills = append(s.skills, installedSkill{skill, store.UnixLines(doc.Content), name, about})
		for line := range strings.Lines(doc.Content) {
			if ids, ok := strings.CutPrefix(strings.TrimSpace(line), originPrefix); ok {
				for id := range strings.SplitSeq(strings.TrimSuffix(ids, "."), ", ") {
					s.learned[id] = true
				}
			}
		}
	}
	return s, err
}

func (s installedSkill) hasName(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		name = name[strings.LastIndexAny(name, "/:")+1:]
		return name == s.Name || name == filepath.Base(s.Dir())
	})
}

// closest returns the skill that is most like a group: one that the conversation loaded, or else the one that best matches its commands
// or subject. Skills that cannot be loaded are skipped.
func (s installedSkills) closest(g group, title string) (best installedSkill, found bool) {
	const enough = 0.6
	conv, most := g[0], 0.0
	topic, asked := stems(title), stems(title+" "+conv.request)
	for _, skill := range s.skills {
		if skill.Loadable() != nil {
			continue
		}
		score := max(wordRatio(topic, skill.about), wordRatio(skill.name, asked))
		if len(conv.workflow) >= minWorkflowSteps { // two commands, such as build and test, match too many skills
			inSkill := func(command string) bool {
				return strings.Contains(command, " ") && strings.Contains(skill.content, command)
			}
			score = max(score, matchRatio(conv.workflow, inSkill))
		}
		if skill.hasName(conv.loaded) {
			score += 2
		}
		if score >= enough && score > most {
			best, most, found = skill, score, true
		}
	}
	return best, found
}

// matchRatio returns the fraction of items that match, or 0 for a single match, which may be chance.
func matchRatio(items []string, matches func(string) bool) float64 {
	n := 0
	for _, item := range items {
		if matches(item) {
			n++
		}
	}
	if n < 2 {
		return 0
	}
	return float64(n) / float64(len(items))
}

func wordRatio(words, among []string) float64 {
	return matchRatio(words, func(word string) bool { return slices.Contains(among, word) })
}

// stems returns the distinct five-letter prefixes of the significant words of text.
func stems(text string) (found []string) {
	const length = 5
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if len(word) > 2 && !tidy.IsStopWord(word) {
			found = append(found, textfmt.Head(strings.TrimSuffix(word, "s"), length))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
