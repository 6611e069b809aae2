package vectors

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"math"
	"os"

	"cairn/store/files"
)

// A file is the header, the model's hash, the groups, the vectors, and a CRC-32 of all that. Each
// list begins with its length, and numbers are little-endian.
const header = "cairn vectors 1\n" // the number is the version of the format

var order = binary.LittleEndian

// Load reads an index. One that is missing, damaged, or of another format or model is empty.
func Load(path, model string) *Index {
	x := New(model)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return x
	}
	if data, err := files.Read(path); err != nil || !x.decode(data) {
		x = New(model)
		x.changed = true
	}
	return x
}

// Save writes the index if it has changed. The file is replaced atomically but not synced: the checksum detects damage
// from a crash.
func (x *Index) Save(path string) error {
	if !x.changed {
		return nil
	}
	err := files.WriteCache(path, x.encode())
	x.changed = err != nil
	return err
}

func (x *Index) encode() []byte {
	data := order.AppendUint64([]byte(header), uint64(x.model))
	data = order.AppendUint32(data, uint32(len(x.groups)))
	for source, g := range x.groups {
		data = order.AppendUint64(order.AppendUint64(data, uint64(source)), uint64(g.stamp))
		data = order.AppendUint32(data, uint32(len(g.items)))
		for _, item := range g.items {
			data = order.AppendUint64(order.AppendUint64(data, uint64(item.ID)), uint64(item.Hash))
		}
	}
	data = order.AppendUint32(data, uint32(len(x.vectors)))
	for text, v := range x.vectors {
		data = order.AppendUint32(order.AppendUint64(data, uint64(text)), math.Float32bits(v.scale))
		data = append(order.AppendUint32(data, uint32(len(v.parts))), v.parts...)
	}
	return order.AppendUint32(data, crc32.ChecksumIEEE(data))
}

// decode reports whether data is a complete index for x's model. The vectors keep pointing into data.
func (x *Index) decode(data []byte) bool {
	end := len(data) - crc32.Size
	if end < len(header) || !bytes.HasPrefix(data, []byte(header)) || order.Uint32(data[end:]) != crc32.ChecksumIEEE(data[:end]) {
		return false
	}
	r := &reader{rest: data[len(header):end]}
	if r.hash() != x.model {
		return false
	}
	for range r.length() {
		source, g := r.hash(), group{stamp: r.hash()}
		for range r.length() {
			g.items = append(g.items, Item{int64(r.hash()), r.hash()})
		}
		x.groups[source] = g
	}
	count := r.length()
	x.vectors = make(map[Hash]vector, count)
	for range count {
		text, scale := r.hash(), math.Float32frombits(order.Uint32(r.take(4)))
		x.vectors[text] = vector{r.take(r.length()), scale}
	}
	return !r.short && len(r.rest) == 0
}

// reader returns zeros, and sets short, once its data runs out.
type reader struct {
	rest  []byte
	short bool
}

func (r *reader) take(n int) (taken []byte) {
	if n > len(r.rest) {
		r.rest, r.short = nil, true
		return make([]byte, n)
	}
	taken, r.rest = r.rest[:n], r.rest[n:]
	return taken
}

func (r *reader) hash() Hash { return Hash(order.Uint64(r.take(8))) }

// length reads the length of a list, which cannot be more than the bytes that are left.
func (r *reader) length() int {
	n := order.Uint32(r.take(4))
	if int64(n) > int64(len(r.rest)) {
		r.rest, r.short = nil, true
		return 0
	}
	return int(n)
}
