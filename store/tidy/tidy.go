// Package tidy keeps memory small and current. It proposes dropping repeated and outdated entries, moving procedures
// into skills, and adding facts from conversations. Proposing writes nothing.
package tidy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"cairn/store/memory"
	"cairn/store/tidy/internal/likeness"
)

// Kind says how a [Proposal] makes room.
type Kind string

// The kinds of proposal. Merge and Shorten come from a model.
const (
	Duplicate     = Kind(likeness.Duplicate)
	NearDuplicate = Kind(likeness.NearDuplicate)
	Superseded    = Kind(likeness.Superseded)

	Merge   Kind = "merge"
	Shorten Kind = "shorten"
	ToSkill Kind = "to_skill"
)

// Label returns the kind in words.
func (k Kind) Label() string {
	if k == NearDuplicate {
		return "near-duplicate"
	}
	return strings.ReplaceAll(string(k), "_", " ")
}

// Proposal is one way to make room in a memory file.
type Proposal struct {
	ID    string   `json:"id"` // a hash of the texts, so it always means the same change
	Kind  Kind     `json:"kind"`
	Drop  string   `json:"drop"`  // the first of Drops
	Drops []string `json:"drops"` // the entries that go; only a merge has several
	Keep  string   `json:"keep"`  // the entry that stays, or the new one that takes their place
	Saves int      `json:"saves"` // characters, as the budget counts them
	Why   string   `json:"why"`
	Lost  []string `json:"lost"` // the paths, numbers and names that would go
	// Invented lists the paths, numbers and names in a model's wording that the entries lack.
	Invented []string         `json:"invented"`
	Skill    *memory.NewSkill `json:"skill,omitempty"`
	Picked   bool             `json:"picked"`
}

// Writes reports whether Keep is new text, and not an entry that is there already.
func (p Proposal) Writes() bool { return p.Kind == ToSkill || p.ByModel() }

// ByModel reports whether a model wrote Keep.
func (p Proposal) ByModel() bool { return p.Kind == Merge || p.Kind == Shorten }

func (p Proposal) cut() memory.Cut {
	if p.Writes() {
		return memory.Cut{Drop: p.Drops, Add: p.Keep, Skill: p.Skill}
	}
	return memory.Cut{Drop: p.Drops, Keep: p.Keep}
}

// withDetails returns p with its ID, savings, and lost and invented details filled in.
func (p Proposal) withDetails(file memory.File) Proposal {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q", p.Kind, p.Drops, p.Keep))
	p.ID, p.Drop, p.Lost, p.Invented = fmt.Sprintf("%x", sum[:3]), p.Drops[0], []string{}, []string{}
	p.Saves = file.Used - file.UsedAfter(p.cut())
	if p.Kind == ToSkill {
		return p
	}
	if p.ByModel() {
		p.Invented = append(p.Invented, likeness.Lost(p.Keep, strings.Join(p.Drops, "\n"))...)
	}
	for _, entry := range p.Drops {
		for _, detail := range likeness.Lost(entry, p.Keep) {
			if !slices.Contains(p.Lost, detail) {
				p.Lost = append(p.Lost, detail)
			}
		}
	}
	return p
}

// Plan holds the proposals for one file, and which are picked. Two that conflict over an entry are never both picked.
// Its methods return a new plan and do not modify the receiver.
type Plan struct {
	Target      memory.Target `json:"target"`
	File        string        `json:"file"` // what the target is called in this home
	Used        int           `json:"used"` // before any change
	Limit       int           `json:"limit"`
	Unlimited   bool          `json:"unlimited,omitempty"`
	Proposals   []Proposal    `json:"proposals"`    // the largest saving first
	Saves       int           `json:"saves"`        // by the picked proposals, and the others that fit beside them
	PickedSaves int           `json:"picked_saves"` // by the picked proposals alone
	Warnings    []string      `json:"warnings,omitempty"`

	taken TakenNames
	file  memory.File
}

// Propose plans, without a model, how to make room in a file. It picks the proposals that
// are [Proposal.Safe]. It fails only if ctx ends.
func Propose(ctx context.Context, file memory.File, taken TakenNames) (Plan, error) {
	plan := Plan{
		Target:    file.Target,
		File:      file.Name(),
		Used:      file.Used,
		Limit:     file.Limit,
		Unlimited: file.Unlimited,
		taken:     taken,
		file:      file,
	}
	moves, err := skillMoves(ctx, file, taken)
	if ctx.Err() != nil {
		return Plan{}, ctx.Err()
	}
	if err != nil {
		plan.Warnings = []string{"no move to a skill is proposed: " + err.Error()}
	}
	if len(file.Entries) > likeness.MaxEntries {
		warning := fmt.Sprintf("only the last %d of the %d entries were compared", likeness.MaxEntries, len(file.Entries))
		plan.Warnings = append(plan.Warnings, warning)
	}
	return plan.withProposals(append(Repeats(file), moves...)).withPicks(Proposal.Safe), nil
}

// Repeats proposes to drop the entries that another repeats or replaces. It reads no file.
func Repeats(file memory.File) []Proposal {
	var proposals []Proposal
	for _, pair := range likeness.Pairs(file.Texts()) {
		drop, keep := file.Entries[pair.Drop], file.Entries[pair.Keep]
		if isFlagged(keep) && !isFlagged(drop) { // keep the copy that the agent's model sees
			if pair.Kind != likeness.Duplicate {
				continue
			}
			drop, keep = keep, drop
		}
		p := Proposal{Kind: Kind(pair.Kind), Drops: []string{drop.Text}, Keep: keep.Text, Why: pair.Why}
		proposals = append(proposals, p.withDetails(file))
	}
	return proposals
}

// isFlagged reports whether the agent hides an entry from its model, or the guard objects to it.
func isFlagged(e memory.Entry) bool { return e.HiddenByHermes || e.Flagged }

// Refresh rebuilds the plan for a newer version of the file, keeping the model's proposals that still apply. It fails
// only if ctx ends.
func (p Plan) Refresh(ctx context.Context, file memory.File) (Plan, error) {
	next, err := Propose(ctx, file, p.taken)
	if err != nil {
		return Plan{}, err
	}
	var stillValid []Proposal
	for _, old := range p.Proposals {
		if old.ByModel() && containsAll(file, old.Drops...) {
			stillValid = append(stillValid, old.withDetails(file))
		}
	}
	return next.withProposals(stillValid), nil
}

func containsAll(file memory.File, entries ...string) bool {
	texts := file.Texts()
	return !slices.ContainsFunc(entries, func(entry string) bool { return !slices.Contains(texts, entry) })
}

// withProposals returns the plan with more proposals, unpicked, sorted by savings.
func (p Plan) withProposals(more []Proposal) Plan {
	p.Proposals = append([]Proposal{}, p.Proposals...)
	for _, q := range more {
		if q.Picked = false; p.index(q.ID) < 0 {
			p.Proposals = append(p.Proposals, q)
		}
	}
	slices.SortStableFunc(p.Proposals, func(a, b Proposal) int { return cmp.Compare(b.Saves, a.Saves) })
	return p.withTotals()
}

func (p Plan) index(id string) int {
	return slices.IndexFunc(p.Proposals, func(q Proposal) bool { return q.ID == id })
}

// Cuts returns the picked proposals for [memory.Store.Tidy]. It is [store.Conflict] if the name of
// a new skill has been taken since it was proposed.
func (p Plan) Cuts(ctx context.Context) ([]memory.Cut, error) {
	cuts := p.pickedCuts()
	return cuts, checkSkillNames(ctx, p.taken, cuts)
}

// Outdated returns the entry of file that draft looks like an update of, the last if there are
// several, or "". It asks no model. A draft that file already holds updates nothing.
func Outdated(file memory.File, draft string) string {
	entries := file.Texts()
	if slices.Contains(entries, draft) {
		return ""
	}
	for _, entry := range slices.Backward(entries[max(len(entries)-likeness.MaxEntries, 0):]) {
		if likeness.Outdates(draft, entry) {
			return entry
		}
	}
	return ""
}
