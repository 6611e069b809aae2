package learn

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"cairn/skills"
	"cairn/store"
	"cairn/store/tidy"
)

// shelved is an installed skill, with its text.
type shelved struct {
	skills.Skill
	content     string
	name, about []string // the stems of its name, and of that with its description
}

// shelf is every skill that can be read.
type shelf struct {
	skills  []shelved
	learned map[string]bool // the conversations that they say they come from
}

func readShelf(ctx context.Context, home store.Home) (shelf, error) {
	catalog, err := skills.Load(ctx, home, skills.Options{})
	if err != nil {
		return shelf{}, err
	}
	listing, err := catalog.List(true, skills.ByName)
	s := shelf{learned: map[string]bool{}}
	for _, skill := range listing.Skills {
		doc, err := skill.Open()
		if err != nil {
			continue // the catalog warns of it, and it cannot be patched
		}
		s.skills = append(s.skills, shelved{skill, store.UnixLines(doc.Content), stems(skill.Name), stems(skill.Name + " " + skill.Description)})
		for line := range strings.Lines(doc.Content) {
			if ids, ok := strings.CutPrefix(strings.TrimSpace(line), originLead); ok {
				for id := range strings.SplitSeq(strings.TrimSuffix(ids, "."), ", ") {
					s.learned[id] = true
				}
			}
		}
	}
	return s, err
}

func (s shelved) called(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		name = name[strings.LastIndexAny(name, "/:")+1:]
		return name == s.Name || name == filepath.Base(s.Dir())
	})
}

// closest returns the skill in which a lesson belongs: one that the conversation loaded, else the one
// with most of its commands or of its subject. Skills that are read-only or not offered are passed over.
func (s shelf) closest(l lesson, title string) (best shelved, found bool) {
	const enough = 0.6
	e, most := l[0], 0.0
	topic, asked := stems(title), stems(title+" "+e.request)
	for _, skill := range s.skills {
		if skill.Origin == skills.External || skill.Loadable() != nil {
			continue
		}
		score := max(shareOf(topic, skill.about), shareOf(skill.name, asked))
		if len(e.workflow) >= minWorkflowSteps { // a build and a test are in many a skill
			score = max(
				score,
				share(e.workflow, func(shape string) bool { return strings.Contains(shape, " ") && strings.Contains(skill.content, shape) }),
			)
		}
		if skill.called(e.loaded) {
			score += 2
		}
		if score >= enough && score > most {
			best, most, found = skill, score, true
		}
	}
	return best, found
}

// share returns the part of items that match. One match alone may be chance, and counts for nothing.
func share(items []string, matches func(string) bool) float64 {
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

func shareOf(words, among []string) float64 {
	return share(words, func(word string) bool { return slices.Contains(among, word) })
}

// stems returns the starts of the telling words of text, each once.
func stems(text string) (found []string) {
	const length = 5
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if runes := []rune(strings.TrimSuffix(word, "s")); len(word) > 2 && !tidy.IsStopWord(word) {
			found = append(found, string(runes[:min(len(runes), length)]))
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}
