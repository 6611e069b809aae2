// Package tidy keeps memory small and current. It ranks the entries that a person may want to shorten, merge or drop,
// moves procedures into skills, and suggests facts from conversations. Proposing writes nothing.
package tidy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"cairn/store/memory"
)

// Kind says how a [Proposal] makes room.
type Kind string

// The kinds of proposal. Merge and Shorten come from a model.
const (
	Duplicate Kind = "duplicate"
	Merge     Kind = "merge"
	Shorten   Kind = "shorten"
	ToSkill   Kind = "to_skill"
)

// Kinds that are no longer proposed. [Plan.Pick] accepts them, so that older scripts still run.
const (
	nearDuplicate Kind = "near_duplicate"
	superseded    Kind = "superseded"
)

// Label returns the kind in words.
func (k Kind) Label() string { return strings.ReplaceAll(string(k), "_", " ") }

// Proposal is one way to make room in a memory file.
type Proposal struct {
	ID    string   `json:"id"` // a hash of the texts, so it always means the same change
	Kind  Kind     `json:"kind"`
	Drop  string   `json:"drop"`  // the first of Drops
	Drops []string `json:"drops"` // the entries that go; only a merge has several
	Keep  string   `json:"keep"`  // the entry that stays, or the new one that takes their place
	Saves int      `json:"saves"` // in the plan's unit
	Why   string   `json:"why"`
	Lost  []string `json:"lost"` // the paths, numbers and names that would go
	// Invented lists the paths, numbers and names in a model's wording that the entries lack.
	Invented  []string          `json:"invented"`
	Skill     *memory.SkillText `json:"skill,omitempty"`      // what is written to a skill; nothing if it holds the entry already
	SkillName string            `json:"skill_name,omitempty"` // the skill that Keep points to
	Picked    bool              `json:"picked"`

	// Unchecked marks a pointer to a skill that is only like the entry. A person must judge whether it says enough.
	Unchecked bool `json:"-"`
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
		p.Invented = append(p.Invented, lostDetails(p.Keep, strings.Join(p.Drops, "\n"))...)
	}
	for _, entry := range p.Drops {
		for _, detail := range lostDetails(entry, p.Keep) {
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
	Unit        string        `json:"unit"` // of Used, Limit and every saving
	Unlimited   bool          `json:"unlimited,omitempty"`
	Proposals   []Proposal    `json:"proposals"`    // the largest saving first
	Saves       int           `json:"saves"`        // by the picked proposals, and the others that fit beside them
	PickedSaves int           `json:"picked_saves"` // by the picked proposals alone
	Warnings    []string      `json:"warnings,omitempty"`

	Pairs     []Pair  `json:"pairs"`     // the most alike, best first
	Longest   []Sized `json:"longest"`   // the longest first
	Dated     []Sized `json:"dated"`     // those that name a past date or work in progress
	Remaining []Sized `json:"remaining"` // if [Plan.Free] falls short, every entry that is not picked

	shelf   Shelf
	file    memory.File
	others  []memory.File // the agent's other memory files
	ranked  []Pair        // like Pairs, without word-for-word repeats
	answers []memory.Cut  // the outcome of a [Review], in place of the picks
}

// Propose plans, without a model, how to make room in a file of mem. It picks the proposals that
// are [Proposal.Safe]. It fails only if ctx ends.
func Propose(ctx context.Context, mem *memory.Store, file memory.File, shelf Shelf, now time.Time) (Plan, error) {
	plan := Plan{
		Target: file.Target, File: file.Name(), Used: file.Used, Limit: file.Meter().Room(), Unit: file.Unit, Unlimited: file.Unlimited,
		Longest: first(bySize(singles(statementsOf(file))), longestShown), Dated: dated(singles(statementsOf(file)), now),
		Remaining: []Sized{}, shelf: shelf, file: file,
	}
	plan.rank(mem)
	moves, err := plan.skillMoves(ctx)
	if ctx.Err() != nil {
		return Plan{}, ctx.Err()
	}
	if err != nil {
		plan.Warnings = append(plan.Warnings, "no move to a skill is proposed: "+err.Error())
	}
	return plan.withProposals(append(repeats(file), moves...)).withPicks(Proposal.Safe), nil
}

// repeats proposes to drop the entries that repeat another word for word. It reads no file.
func repeats(file memory.File) []Proposal {
	kept := map[string]memory.Entry{} // by wording: the first copy, or the first that the agent's model sees
	// What a nested entry says depends on the entry above it, and dropping that one would leave it to another.
	entries := slices.DeleteFunc(statementsOf(file), func(e memory.Entry) bool { return e.Nested })
	for _, entry := range entries {
		if keep, ok := kept[wording(entry.Text)]; !ok || isFlagged(keep) && !isFlagged(entry) {
			kept[wording(entry.Text)] = entry
		}
	}
	var proposals []Proposal
	copied := map[string]bool{}
	for _, entry := range file.Entries {
		copied[entry.Text] = copied[entry.Text] || entry.Repeat
	}
	for _, entry := range entries {
		keep := kept[wording(entry.Text)]
		if keep.Section != entry.Section || entry.Copies > 1 {
			keep = entry
		}
		if keep.Text != entry.Text || copied[entry.Text] {
			p := Proposal{Kind: Duplicate, Drops: []string{entry.Text}, Keep: keep.Text, Why: "the same words"}
			proposals = append(proposals, p.withDetails(file))
		}
	}
	return proposals
}

// statementsOf returns the first copy of each entry that says something, and so no heading, rule, code or comment.
func statementsOf(file memory.File) []memory.Entry {
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(file.Entries), func(e memory.Entry) bool {
		again := seen[e.Text]
		seen[e.Text] = true
		return again || e.Structural
	})
}

// isSingle reports whether an entry stands in one place, and alone. A cut names a text, so it cannot choose among copies,
// or take nested items along.
func isSingle(e memory.Entry) bool { return e.Copies < 2 && !e.Parent }

// singles returns the entries that pass [isSingle].
func singles(entries []memory.Entry) []memory.Entry {
	return slices.DeleteFunc(slices.Clone(entries), func(e memory.Entry) bool { return !isSingle(e) })
}

// isFlagged reports whether the agent hides an entry from its model, or the guard objects to it.
func isFlagged(e memory.Entry) bool { return e.HiddenByHermes || e.Flagged }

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

// Cuts returns the changes for [memory.Store.Tidy]. It is [store.Conflict] if the name of
// a new skill has been taken since it was proposed.
func (p Plan) Cuts(ctx context.Context) ([]memory.Cut, error) {
	cuts := p.answers
	if cuts == nil {
		cuts = p.pickedCuts()
	}
	return cuts, checkSkillNames(ctx, p.shelf, cuts)
}

// Outdated returns the entry of file that draft is so like that it may be an update of it, or "".
// A draft that file already holds updates nothing.
func Outdated(file memory.File, draft string) string {
	var entries []string
	for _, entry := range statementsOf(file) {
		entries = append(entries, entry.Text)
	}
	entry, score := new(lexicon).nearest(draft, entries[max(len(entries)-maxEntries, 0):])
	if score >= muchAlike && !slices.Contains(entries, draft) {
		return entry
	}
	return ""
}
