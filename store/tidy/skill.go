package tidy

import (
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

// skillMoves proposes to move each procedure of a file into a new skill.
func skillMoves(ctx context.Context, file memory.File, takenNames TakenNames) (proposals []Proposal, err error) {
	if !file.Rules().TidiesToSkills {
		return nil, nil // the folder that a cut writes to is not one that the agent reads
	}
	var taken map[string]bool // read when the first procedure is found
	for _, entry := range file.Entries {
		steps, ok := parseProcedure(entry.Text)
		if !ok || !movable(entry) || len(steps.title) > maxTitle {
			continue
		}
		if taken == nil {
			if taken, err = takenNames(ctx); err != nil {
				return nil, err
			}
		}
		name := SkillName(steps.title, taken)
		p := Proposal{
			Kind: ToSkill, Drops: []string{entry.Text}, Keep: fmt.Sprintf("%s: see the skill %s.", steps.title, name),
			Why:   fmt.Sprintf("a procedure of %d steps, which the agent can load as a skill when it needs it", steps.steps),
			Skill: &memory.NewSkill{Name: name, Content: steps.document(name)},
		}.withDetails(file)
		if p.Saves >= minSkillSaving && memory.Admits(p.Keep) == nil && guard.Scan(p.Skill.Content).Allowed() {
			proposals, taken[name] = append(proposals, p), true
		}
	}
	return proposals, nil
}

// movable reports whether an entry is safe to put in a skill. Hermes does not scan skills as it scans memory, and may
// run a backticked command that follows an exclamation mark.
func movable(entry memory.Entry) bool {
	return !isFlagged(entry) && !strings.Contains(entry.Text, "!`") && entry.Chars <= maxProcedure
}

// document returns the SKILL.md of the procedure. Go's quoting is also valid in YAML.
func (p procedure) document(name string) string {
	return fmt.Sprintf("---\nname: %q\ndescription: %q\n---\n\n%s\n", name, p.title+", step by step.", p.body)
}

// TakenNames returns, in lower case, the names that a new skill must not have. It is called only when a plan
// holds a new skill, since it reads every skill of the home.
type TakenNames func(context.Context) (map[string]bool, error)

func checkSkillNames(ctx context.Context, takenNames TakenNames, cuts []memory.Cut) error {
	if !slices.ContainsFunc(cuts, func(cut memory.Cut) bool { return cut.Skill != nil }) {
		return nil
	}
	taken, err := takenNames(ctx)
	if err != nil {
		return err
	}
	for _, cut := range cuts {
		if cut.Skill != nil && taken[cut.Skill.Name] {
			return store.Errorf(store.Conflict, "the name %s has been taken since the skill was proposed", cut.Skill.Name).
				Hintf("tidy again, which chooses a free name")
		}
	}
	return nil
}
