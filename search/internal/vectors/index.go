// Package vectors is the index behind semantic search. It holds hashes, numbers and vectors, never
// text, and all of it can be computed again.
package vectors

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"math"
	"slices"
)

// Hash identifies a text.
type Hash uint64

// Sum returns the hash of text.
func Sum(text string) Hash {
	sum := sha256.Sum256([]byte(text))
	return Hash(binary.LittleEndian.Uint64(sum[:]))
}

// Item is a passage: the hash of its text, and a number by which its owner finds it again.
type Item struct {
	ID   int64
	Hash Hash
}

// group is the passages of one source, such as a session, as they were at one stamp.
type group struct {
	stamp Hash
	items []Item
}

// vector is a quantized vector, one signed byte for each dimension. It is empty for a text that the model could not
// embed.
type vector struct {
	parts []byte
	scale float32 // makes it of unit length
}

// Index holds one model's vectors, each once however many passages have that text. It is not for
// concurrent use.
type Index struct {
	model   Hash
	groups  map[Hash]group
	vectors map[Hash]vector
	changed bool
}

// New returns an empty index for a model.
func New(model string) *Index {
	return &Index{model: Sum(model), groups: map[Hash]group{}, vectors: map[Hash]vector{}}
}

// Fresh reports whether a source was last [Index.Set] with this stamp.
func (x *Index) Fresh(source, stamp string) bool {
	g, ok := x.groups[Sum(source)]
	return ok && g.stamp == Sum(stamp)
}

// Set replaces the passages of a source.
func (x *Index) Set(source, stamp string, items []Item) {
	x.groups[Sum(source)], x.changed = group{Sum(stamp), items}, true
}

// Has reports whether a text has been given to [Index.Put].
func (x *Index) Has(text Hash) bool {
	_, ok := x.vectors[text]
	return ok
}

// Put stores the vector of a text, or with nil that it has none.
func (x *Index) Put(text Hash, v []float32) { x.vectors[text], x.changed = quantize(v), true }

// Keep removes all sources but these, and the vectors that are then unused.
func (x *Index) Keep(sources []string) {
	kept := make(map[Hash]bool, len(sources))
	for _, source := range sources {
		kept[Sum(source)] = true
	}
	before := len(x.groups)
	maps.DeleteFunc(x.groups, func(source Hash, _ group) bool { return !kept[source] })
	if x.changed = x.changed || len(x.groups) < before; !x.changed {
		return
	}
	used := make(map[Hash]bool, len(x.vectors))
	for _, g := range x.groups {
		for _, item := range g.items {
			used[item.Hash] = true
		}
	}
	maps.DeleteFunc(x.vectors, func(text Hash, _ vector) bool { return !used[text] })
}

// HasDimensions reports whether the stored vectors have this size. They do not after a server changes its model but
// keeps the name.
func (x *Index) HasDimensions(dimensions int) bool {
	for _, v := range x.vectors {
		if len(v.parts) != 0 && len(v.parts) != dimensions {
			return false
		}
	}
	return true
}

// Match is a passage and its cosine with a query.
type Match struct {
	Item
	Cosine float64
}

// Nearest returns the passages with a positive cosine to query, nearest first and then by descending ID.
func (x *Index) Nearest(query []float32) []Match {
	q := quantize(query)
	var matches []Match
	for _, g := range x.groups {
		for _, item := range g.items {
			if c := cosine(q, x.vectors[item.Hash]); c > 0 {
				matches = append(matches, Match{item, c})
			}
		}
	}
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Cosine, a.Cosine), cmp.Compare(b.ID, a.ID))
	})
	return matches
}

func quantize(v []float32) vector {
	var largest float64
	for _, part := range v {
		largest = max(largest, math.Abs(float64(part)))
	}
	if largest == 0 || math.IsNaN(largest) || math.IsInf(largest, 0) {
		return vector{}
	}
	parts := make([]byte, len(v))
	for i, part := range v {
		parts[i] = byte(int8(math.Round(float64(part) / largest * math.MaxInt8)))
	}
	return vector{parts, float32(1 / math.Sqrt(float64(dot(parts, parts))))}
}

func cosine(a, b vector) float64 {
	if len(a.parts) != len(b.parts) {
		return 0
	}
	return float64(dot(a.parts, b.parts)) * float64(a.scale) * float64(b.scale)
}

func dot(a, b []byte) (sum int) {
	b = b[:len(a)]
	for i, part := range a {
		sum += int(int8(part)) * int(int8(b[i]))
	}
	return sum
}
