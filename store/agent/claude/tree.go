package claude

import (
	"strconv"

	"cairn/store/transcript"
)

// node is one row of the tree that parentUuid makes. Rows are numbered from 1, so that 0 is none.
type node struct {
	ID     uint64 // the hash of its uuid
	Parent int32
	Group  int32  // the row with which it is kept or dropped: the first of its reply, or of the reply that it answers
	Key    uint64 // of its messages
	Count  int32  // how many it gave
}

// tree finds the rows that a rewind has left off the live branch.
type tree struct {
	Nodes []node
	Leaf  int32 // the last row of the conversation

	byID map[uint64]int32
}

func (t *tree) at(n int32) *node { return &t.Nodes[n-1] }

func (t *tree) find(id uint64) int32 {
	if t.byID == nil {
		t.byID = make(map[uint64]int32, len(t.Nodes))
		for i, n := range t.Nodes {
			t.byID[n.ID] = int32(i + 1)
		}
	}
	return t.byID[id]
}

// add appends a row, and reports whether the file has had it before.
func (t *tree) add(r *row) (n int32, repeated bool) {
	// A row whose parent is not in the file, as after a damaged line, follows the row before it: nothing was rewound.
	parent := t.Leaf
	if found := t.find(hash(r.parent)); found != 0 {
		parent = found
	} else if found := t.find(hash(r.logicalParent)); found != 0 && !r.partial {
		// When only part is summarised, this names the row at which it was split, though the rows after that are not rewound.
		parent = found
	} else if string(r.parent) == "null" && (r.kind.Is("user") && !r.summary || r.kind.Is("attachment")) {
		parent = 0
	}
	id := hash(r.uuid)
	n = int32(len(t.Nodes) + 1)
	group, earlier := n, t.find(id)
	if earlier != 0 {
		group = t.at(earlier).Group
	}
	t.Nodes, t.byID[id] = append(t.Nodes, node{ID: id, Parent: parent, Group: group}), n
	// A row that is only repeated, or whose type is unknown, does not say which branch is live.
	if earlier == 0 && (r.kind.Is("user") || r.kind.Is("assistant") || r.kind.Is("system") || r.kind.Is("attachment")) {
		t.Leaf = n
	}
	return n, earlier != 0
}

// undone returns the keys of the messages that are neither on the path to the last row nor in a group with a row that is.
func (t *tree) undone() (keys []string) {
	live := make([]bool, len(t.Nodes)+1)
	for n := t.Leaf; n != 0; n = t.at(n).Parent {
		live[t.at(n).Group] = true
	}
	for _, n := range t.Nodes {
		for i := int32(0); i < n.Count && !live[n.Group]; i++ {
			keys = append(keys, n.key(i))
		}
	}
	return keys
}

const keyBase = 36

func (n *node) key(i int32) string { return strconv.FormatUint(n.Key+uint64(i), keyBase) }

// hash is 64-bit FNV-1a, which stays the same from one run to the next, as a checkpoint needs.
func hash(values ...transcript.Value) uint64 {
	sum := uint64(14695981039346656037)
	for _, value := range values {
		for _, b := range value {
			sum = (sum ^ uint64(b)) * 1099511628211
		}
	}
	return sum
}
