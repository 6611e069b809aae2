package tidy

import (
	"cmp"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sys/lazy"
)

var proposalID = lazy.Regexp(`^[0-9a-f]{6}$`)

// The risk levels of a proposal, lowest first.
const (
	riskRepeat   = iota // another entry says it all
	riskReworded        // a model's words, with every detail kept
	riskMoved           // nothing is lost, but the agent must load a skill to know it
	riskLossy
)

func (p Proposal) risk() int {
	switch {
	case p.Kind == ToSkill:
		return riskMoved
	case len(p.Lost)+len(p.Invented) > 0:
		return riskLossy
	case p.ByModel():
		return riskReworded
	default:
		return riskRepeat
	}
}

// Safe reports whether the proposal drops only an entry that repeats another word for word, whatever
// their case, spacing and final full stop. Entries that merely look alike may say different things.
func (p Proposal) Safe() bool { return p.Kind == Duplicate }

// conflicts reports whether two proposals cannot both be applied. Two new entries with the same text would merge, and
// the savings would not add up.
func (p Proposal) conflicts(other Proposal) bool {
	concerns := func(a, b Proposal) bool {
		return slices.ContainsFunc(a.Drops, func(entry string) bool { return entry == b.Keep || slices.Contains(b.Drops, entry) })
	}
	return p.ID != other.ID && (concerns(p, other) || concerns(other, p) || p.Writes() && p.Keep == other.Keep)
}

// conflictsWithPicks reports whether the proposal at index i conflicts with one that is picked.
func (p Plan) conflictsWithPicks(i int) bool {
	return slices.ContainsFunc(p.Proposals, func(q Proposal) bool { return q.Picked && q.conflicts(p.Proposals[i]) })
}

// Free picks just enough to save n of the plan's unit, the safest proposals first, or else all that it can, and then lists
// the entries that remain.
func (p Plan) Free(n int) Plan {
	p = p.withoutPicks()
	for _, i := range p.safestFirst() {
		if n > 0 && !p.conflictsWithPicks(i) {
			p.Proposals[i].Picked, n = true, n-p.Proposals[i].Saves
		}
	}
	if n > 0 {
		p.Remaining = bySize(singles(p.file.Without(p.pickedDrops()).Entries))
	}
	return p.withTotals()
}

func (p Plan) pickedDrops() (entries []string) {
	for _, cut := range p.pickedCuts() {
		entries = append(entries, cut.Drop...)
	}
	return entries
}

// Pick picks the proposals with the given ids, then those of the given kinds that fit beside them,
// and no others. The errors are [store.Conflict] for an id that is no longer proposed, and
// [store.BadArguments] for ids that conflict and for any other word.
func (p Plan) Pick(words []string) (Plan, error) {
	p = p.withoutPicks()
	var kinds []Kind
	for _, word := range words {
		word = strings.ToLower(strings.TrimSpace(word))
		kind := Kind(strings.NewReplacer("-", "_", " ", "_").Replace(word))
		switch i := p.index(word); {
		case slices.Contains([]Kind{Duplicate, Merge, Shorten, ToSkill}, kind):
			kinds = append(kinds, kind)
		case kind == nearDuplicate || kind == superseded:
			p.Warnings = append(
				slices.Clip(p.Warnings),
				word+" is no longer proposed; choose among the pairs, and drop one with `cairn memory remove`",
			)
		case !proposalID().MatchString(word):
			return Plan{}, store.Errorf(store.BadArguments, "%q is neither the id of a proposal nor a kind", word).
				Hintf("give ids from the list, or duplicate, merge, shorten or to_skill")
		case i < 0:
			return Plan{}, store.Errorf(store.Conflict, "%s is not proposed for %s as it now stands", word, p.File).
				Hintf("its entries may have changed; list the proposals again")
		case p.conflictsWithPicks(i):
			return Plan{}, store.Errorf(store.BadArguments, "%s concerns the same entry as an earlier pick", word).Hintf("pick one of them")
		default:
			p.Proposals[i].Picked = true
		}
	}
	return p.withPicks(func(q Proposal) bool { return slices.Contains(kinds, q.Kind) }), nil
}

// Picks returns the plan without the proposals that are not picked.
func (p Plan) Picks() Plan {
	p.Proposals = slices.DeleteFunc(slices.Clone(p.Proposals), func(q Proposal) bool { return !q.Picked })
	return p.withTotals()
}

func (p Plan) withoutPicks() Plan {
	p.Proposals = slices.Clone(p.Proposals)
	for i := range p.Proposals {
		p.Proposals[i].Picked = false
	}
	return p.withTotals()
}

// withPicks also picks the wanted proposals. Of two that conflict, the safer wins.
func (p Plan) withPicks(wanted func(Proposal) bool) Plan { return p.pickMore(wanted).withTotals() }

func (p Plan) pickMore(wanted func(Proposal) bool) Plan {
	p.Proposals = slices.Clone(p.Proposals)
	for _, i := range p.safestFirst() {
		if q := &p.Proposals[i]; !q.Picked && wanted(*q) && !p.conflictsWithPicks(i) {
			q.Picked = true
		}
	}
	return p
}

// safestFirst returns the indexes of the proposals, ordered by risk and then by savings.
func (p Plan) safestFirst() []int {
	order := make([]int, len(p.Proposals))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(p.Proposals[i].risk(), p.Proposals[j].risk()) })
	return order
}

func (p Plan) withTotals() Plan {
	all := p.pickMore(func(Proposal) bool { return true })
	p.PickedSaves = p.Used - p.file.UsedAfter(p.pickedCuts()...)
	p.Saves = p.Used - p.file.UsedAfter(all.pickedCuts()...)
	return p
}

func (p Plan) pickedCuts() []memory.Cut {
	var cuts []memory.Cut
	for _, q := range p.Proposals {
		if q.Picked {
			cuts = append(cuts, q.cut())
		}
	}
	return cuts
}
