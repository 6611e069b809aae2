package claude

import (
	"slices"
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

// window is the least number of rows that a tree remembers. A rewind reaches only what is in the model's context,
// which is far fewer, so a file of any size needs little memory and a small checkpoint.
const window = 1 << 14

// tree finds the rows that a rewind has left off the live branch.
type tree struct {
	Nodes []node
	Leaf  int32 // the last row of the conversation

	Forgotten int32    // how many rows came before Nodes
	Settled   []string // the keys of their messages that were rewound

	byID map[uint64]int32
}

func (t *tree) at(n int32) *node { return &t.Nodes[n-t.Forgotten-1] }

func (t *tree) find(id uint64) int32 {
	if t.byID == nil {
		t.byID = make(map[uint64]int32, len(t.Nodes))
		for i, n := range t.Nodes {
			t.byID[n.ID] = t.Forgotten + int32(i+1)
		}
	}
	return t.byID[id]
}

// add appends a row, and reports whether the file has had it before.
func (t *tree) add(r *row) (n int32, repeated bool) {
	if len(t.Nodes) == 2*window {
		t.forget()
	}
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
	n = t.Forgotten + int32(len(t.Nodes)+1)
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

// undone returns the keys of the messages that are off the live branch.
func (t *tree) undone() []string { return append(slices.Clone(t.Settled), t.undoneIn(t.Nodes)...) }

// undoneIn returns the keys of those of nodes that are neither on the path to the last row nor in a group with a row that is.
func (t *tree) undoneIn(nodes []node) (keys []string) {
	live := make([]bool, len(t.Nodes)+1) // 0 stands for every row that is forgotten
	live[0] = true
	for n := t.Leaf; n > t.Forgotten; n = t.at(n).Parent {
		live[max(0, t.at(n).Group-t.Forgotten)] = true
	}
	for _, n := range nodes {
		for i := int32(0); i < n.Count && !live[max(0, n.Group-t.Forgotten)] && t.Leaf > t.Forgotten; i++ {
			keys = append(keys, n.key(i))
		}
	}
	return keys
}

// forget drops the oldest rows, once it is settled which of them are live.
func (t *tree) forget() {
	t.Settled = append(t.Settled, t.undoneIn(t.Nodes[:window])...)
	t.Nodes, t.Forgotten, t.byID = slices.Delete(t.Nodes, 0, window), t.Forgotten+window, nil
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
