package tidy

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/memory"
)

const (
	// minSkillSaving is the smallest saving that outweighs the line which a skill adds to the agent's index.
	minSkillSaving = 60
	// Hermes's limits on a skill's description and text, less room for the front matter.
	maxTitle     = 200
	maxProcedure = 90_000
)

// Shelf reads the skills of a home. It is called only when an entry may move to one, since it reads them all.
type Shelf func(context.Context) (memory.Shelf, error)

// skillMoves proposes to move each procedure of the file to the skill that suits it best.
func (p Plan) skillMoves(ctx context.Context) (proposals []Proposal, err error) {
	var shelf memory.Shelf // read when the first procedure is found
	for _, entry := range singles(p.file.Entries) {
		steps, refusal := p.asSkill(entry)
		if refusal != "" || steps.steps < minSteps {
			continue
		}
		if shelf.Taken == nil {
			if shelf, err = p.shelf(ctx); err != nil {
				return nil, err
			}
		}
		if moves := p.movesOf(entry.Text, steps, shelf); len(moves) > 0 && !moves[0].Unchecked && moves[0].Saves >= minSkillSaving {
			proposals, shelf.Taken[moves[0].SkillName] = append(proposals, moves[0]), true
		}
	}
	return proposals, ctx.Err()
}

// asSkill reads an entry as the text of a skill, or says why it must stay in memory.
func (p Plan) asSkill(entry memory.Entry) (steps procedure, refusal string) {
	steps, ok := parseProcedure(entry.Text)
	switch {
	case !p.file.Rules().TidiesToSkills:
		return steps, "Only Hermes's entries can be moved to a skill"
	case !ok || p.Target == memory.Profile:
		return steps, "This is a standing rule or a fact that the agent must always see; a skill is read only on demand"
	// Hermes does not scan skills as it scans memory, and may run a backticked command that follows an exclamation mark.
	case isFlagged(entry) || strings.Contains(entry.Text, "!`") || entry.Chars > maxProcedure || len(steps.title) > maxTitle:
		return steps, "This entry is not safe to put in a skill"
	}
	return steps, ""
}

// movesOf lists the skills that an entry could move to, best first: those on its subject, a new one, and then the
// person's other skills. If a skill says much the same already, no new one is offered.
func (p Plan) movesOf(entry string, steps procedure, shelf memory.Shelf) []Proposal {
	var subjects, contents []string
	order := make([]int, len(shelf.Skills))
	for i, skill := range shelf.Skills {
		order[i], subjects, contents = i, append(subjects, skill.Name+" "+skill.Description), append(contents, skill.Content)
	}
	var l lexicon
	bySubject, byContent := l.similarities(steps.title, subjects), l.similarities(entry, contents)
	score := func(i int) float64 { return max(bySubject[i], byContent[i]) }
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(score(j), score(i)) })

	move := func(name, why string, text *memory.SkillText) Proposal {
		pointer := fmt.Sprintf("%s: see the skill %s.", steps.title, name)
		return Proposal{Kind: ToSkill, Drops: []string{entry}, Keep: pointer, Why: why, Skill: text, SkillName: name}.withDetails(p.file)
	}
	var holding, related, others []Proposal
	covered := false
	for _, i := range order {
		skill := shelf.Skills[i]
		addition := &memory.SkillText{Name: skill.Name, Content: steps.body + "\n", AppendTo: skill.Path}
		if score(i) >= sameSubject && holdsWords(skill.Content, entry) {
			holding = append(holding, move(skill.Name, "the skill "+skill.Name+" says this already", nil))
			continue
		}
		switch {
		case skill.Path == "": // it is not the person's to change
		case score(i) >= sameSubject:
			related = append(related, move(skill.Name, "added to the skill "+skill.Name+", which is on the same subject", addition))
		default:
			others = append(others, move(skill.Name, "added to the skill "+skill.Name, addition))
		}
		if byContent[i] >= muchAlike {
			pointer := move(skill.Name, "the skill "+skill.Name+" says much the same", nil)
			pointer.Unchecked = true
			related, covered = append(related, pointer), true
		}
	}
	if len(holding) == 0 && !covered {
		name := SkillName(steps.title, shelf.Taken)
		related = append(related, move(name, "a new skill, which the agent loads when it needs it",
			&memory.SkillText{Name: name, Content: steps.document(name)}))
	}
	return slices.DeleteFunc(slices.Concat(holding, related, others), func(q Proposal) bool {
		return q.Saves <= 0 || memory.Admits(q.Keep) != nil || q.Skill != nil && !guard.Scan(q.Skill.Content).Allowed()
	})
}

// holdsWords reports whether text has every significant word of entry.
func holdsWords(text, entry string) bool {
	held := words(text)
	return !slices.ContainsFunc(words(stepWord().ReplaceAllString(stepNumber().ReplaceAllString(entry, " "), " ")), func(word string) bool {
		return !IsStopWord(word) && word != "and" && word != "run" && !slices.Contains(held, word)
	})
}

// document returns the SKILL.md of the procedure. Go's quoting is also valid in YAML.
func (p procedure) document(name string) string {
	return fmt.Sprintf("---\nname: %q\ndescription: %q\n---\n\n%s\n", name, p.title+", step by step.", p.body)
}

func checkSkillNames(ctx context.Context, read Shelf, cuts []memory.Cut) error {
	isNew := func(cut memory.Cut) bool { return cut.Skill != nil && cut.Skill.AppendTo == "" }
	if !slices.ContainsFunc(cuts, isNew) {
		return nil
	}
	shelf, err := read(ctx)
	if err != nil {
		return err
	}
	for _, cut := range cuts {
		if isNew(cut) && shelf.Taken[cut.Skill.Name] {
			return store.Errorf(store.Conflict, "the name %s has been taken since the skill was proposed", cut.Skill.Name).
				Hintf("tidy again, which chooses a free name")
		}
	}
	return nil
}
