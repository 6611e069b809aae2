// Package merge works out, record by record, what a store of engrams and a
// remote should each become. It reads and writes nothing, and changes no node
// that it is given.
//
// An id on the remote never changes, so clones agree on ids by renumbering their own.
// Each side has a view of a record, which leaves out its wording, its
// sources in other scopes and its links to engrams that the other side lacks. Only
// views are merged, so what they leave out is neither synced nor lost.
package merge

import (
	"cmp"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"cairn/store/yamldoc"
)

// Record is an engram or an episode.
type Record struct {
	Node    *yaml.Node // free of aliases
	Hash    string     // of an engram's statement, whatever its content_hash claims
	Wording string     // tells apart statements that have one Hash and differ in their signs
	Valid   bool
}

// ID returns the record's id, or "".
func (r Record) ID() string { return text(r.Node, "id") }

// Agreed is the part of an engram's past that both sides have.
type Agreed struct {
	Hash    string `json:"hash"`
	Created string `json:"created_at,omitempty"`
	View    string `json:"view,omitempty"` // as canonical YAML, which is parsed only if a side has changed
}

func newAgreed(hash string, view *yaml.Node) Agreed {
	return Agreed{hash, text(view, "created_at"), canonical(view)}
}

// Base is what was agreed at the last sync, by id.
type Base map[string]Agreed

// Input is the two sides of a merge.
type Input struct {
	Local, Remote []Record
	Base          Base
	NextID        string // the id that the store would give to a new engram
	SharedOnly    bool   // push only engrams with a shared scope
	HoldsSecret   func(text string) bool
}

// Change is a record that arrives on one side, or changes there.
type Change struct {
	Node *yaml.Node
	New  bool
}

// Skip is a record that is not synced.
type Skip struct {
	ID     string
	Reason Reason
}

// Move is a local engram's change of id.
type Move struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Edits is what becomes of one side's list of records. It has no way to remove one.
type Edits struct {
	Replace map[int]*yaml.Node // by place in the list
	Add     []*yaml.Node
}

// Plan is the outcome of a merge.
type Plan struct {
	Local, Remote Edits
	Push, Pull    []Change
	Held, Refused []Skip // of the local and of the remote records
	Moves         []Move

	// The base for the next merge, by which of the edits have been made.
	Pushed, Pulled, Both Base

	public      map[string]bool // the ids that may be named on the remote
	private     statements
	holdsSecret func(text string) bool
}

// entry is a record and what the merge has decided about it.
type entry struct {
	Record
	id     string // the one that it will have
	peer   *entry // the same engram on the other side
	reason Reason // why it is not synced, or ""
}

// Merge plans a sync.
func Merge(in Input) Plan {
	local, remote := entries(in.Local), entries(in.Remote)
	pair(local, remote, in.Base)
	plan := Plan{public: map[string]bool{}, private: privateText(in.Local), Pushed: Base{}, Pulled: Base{}, Both: Base{}}
	plan.holdsSecret = in.HoldsSecret
	plan.markSkipped(local, remote, in.SharedOnly)
	maps.Copy(plan.Pushed, in.Base)
	maps.Copy(plan.Pulled, in.Base)
	maps.Copy(plan.Both, in.Base)
	plan.Moves = renumber(local, remote, in.NextID)

	common := map[string]bool{}
	for _, e := range slices.Concat(local, remote) {
		common[e.id] = common[e.id] || e.peer != nil || e.reason == ""
	}
	for _, e := range local {
		switch {
		case e.reason != "":
			plan.Held = append(plan.Held, Skip{e.id, e.reason})
		case e.peer == nil:
			plan.public[e.id] = true
			plan.Push = append(plan.Push, Change{Node: withoutComments(withOwnScopeSources(linked(e.Node, common))), New: true})
			plan.Pushed[e.id] = newAgreed(e.Hash, view(e.Node, common))
			plan.Both[e.id] = plan.Pushed[e.id]
		case e.peer.reason == "":
			plan.public[e.id] = true
			plan.join(e, in.Base[e.id], common)
		}
	}
	for _, e := range remote {
		switch {
		case e.reason == "" && e.peer == nil:
			plan.public[e.id] = skipReason(e.Record) == ""
			plan.Pull = append(plan.Pull, Change{Node: linked(e.Node, common), New: true})
			plan.Pulled[e.id] = newAgreed(e.Hash, view(e.Node, common))
			plan.Both[e.id] = plan.Pulled[e.id]
		case e.reason == Invalid || e.reason == Unsafe || e.reason == Rewritten:
			plan.Refused = append(plan.Refused, Skip{e.id, e.reason})
		}
	}
	plan.Local, plan.Remote = edits(in.Local, local, plan.Pull), edits(in.Remote, remote, plan.Push)
	return plan
}

func entries(records []Record) []*entry {
	list := make([]*entry, len(records))
	for i, r := range records {
		list[i] = &entry{Record: r, id: r.ID()}
	}
	return list
}

func edits(before []Record, after []*entry, changes []Change) Edits {
	out := Edits{Replace: map[int]*yaml.Node{}}
	for i, e := range after {
		if !same(before[i].Node, e.Node) {
			out.Replace[i] = e.Node
		}
	}
	for _, c := range changes {
		if c.New {
			out.Add = append(out.Add, c.Node)
		}
	}
	return out
}

// join merges a local engram with its peer.
func (p *Plan) join(e *entry, agreed Agreed, common map[string]bool) {
	ours := view(e.Node, common)
	p.Pushed[e.id] = newAgreed(e.Hash, ours)
	if p.Pushed[e.id] == agreed && same(e.Node, e.peer.Node) {
		return
	}
	theirs := view(e.peer.Node, common)
	var base *yaml.Node
	switch {
	case agreed.Hash == e.Hash && agreed.View != "":
		base = parse(agreed.View)
	case createdSeparately(e.Node, e.peer.Node):
		base = parse(emptyBase)
	}
	merged := combine("", base, ours, theirs)
	p.Pulled[e.id], p.Both[e.id] = newAgreed(e.Hash, theirs), newAgreed(e.Hash, merged)
	if !same(merged, ours) {
		e.Node = combine("", ours, e.Node, merged)
		p.Pull = append(p.Pull, Change{Node: e.Node})
	}
	if !same(merged, theirs) {
		e.peer.Node = combine("", theirs, e.peer.Node, merged)
		p.Push = append(p.Push, Change{Node: e.peer.Node})
	}
}

func view(n *yaml.Node, common map[string]bool) *yaml.Node {
	return withoutComments(rebuild(withOwnScopeSources(linked(n, common)), func(key string, value *yaml.Node) *yaml.Node {
		if key == "statement" || key == "content_hash" {
			return nil
		}
		return value
	}))
}

func createdSeparately(a, b *yaml.Node) bool {
	one, other := text(a, "created_at"), text(b, "created_at")
	return one != "" && other != "" && one != other
}

func retired(e *entry) bool { return text(e.Node, "status") == "retired" }

// statusKey tells apart the records of one store that have the same statement and scope.
func statusKey(e *entry) [4]bool {
	corrections := yamldoc.Field(e.Node, "relations", "superseded_by")
	return [...]bool{e.Valid, skipReason(e.Record) == "", retired(e), len(items(corrections)) > 0}
}

// pair finds the peers: the same statement in the same scope.
func pair(local, remote []*entry, base Base) {
	byHash, byID := map[string][]*entry{}, map[string]*entry{}
	for _, r := range remote {
		if byID[r.id] != nil {
			r.Valid = false
			continue
		}
		byID[r.id], byHash[r.Hash] = r, append(byHash[r.Hash], r)
	}
	for _, alike := range matchTests(base) {
		for _, l := range local {
			for _, r := range byHash[l.Hash] {
				if l.peer == nil && r.peer == nil && alike(l, r) {
					l.peer, r.peer = r, l
				}
			}
		}
	}
	for _, l := range local {
		if r := byID[l.id]; r != nil && r.peer == nil && l.peer == nil && base.synced(l) && !retired(l) {
			l.reason, r.reason = cmp.Or(skipReason(l.Record), Rewritten), Rewritten
		}
	}
}

// matchTests returns the tests by which two entries with one statement are peers. A store can hold a
// statement twice, as when it was retired and learnt again, so the surest come first.
func matchTests(base Base) []func(l, r *entry) bool {
	scoped := func(l, r *entry) bool {
		return l.Wording == r.Wording && text(l.Node, "scope") == text(r.Node, "scope")
	}
	return []func(l, r *entry) bool{
		func(l, r *entry) bool { return l.id == r.id && scoped(l, r) && !createdSeparately(l.Node, r.Node) },
		func(l, r *entry) bool {
			return r.Valid && scoped(l, r) && text(l.Node, "created_at") != "" && text(l.Node, "created_at") == text(r.Node, "created_at")
		},
		func(l, r *entry) bool { return l.id == r.id && base.synced(l) }, // PLUR widens the scope of what recurs
		func(l, r *entry) bool { return scoped(l, r) && statusKey(l) == statusKey(r) },
		func(l, r *entry) bool { return l.Valid && r.Valid && scoped(l, r) && retired(l) == retired(r) },
	}
}

// synced reports whether a local entry is the one that both sides last agreed on under its id.
func (b Base) synced(l *entry) bool {
	agreed, ok := b[l.id]
	return ok && agreed.Hash == l.Hash && (agreed.Created == "" || agreed.Created == text(l.Node, "created_at"))
}
