package rank

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"slices"
)

// stream walks the rows of one token in order, through a cursor for each segment that has rows left, oldest first.
type stream struct {
	cursors   []*cursor
	positions []byte // in the current row; empty if that was deleted
}

// skipTo moves to the first row whose id is floor or more, and returns that id. It reports false if there is none.
func (s *stream) skipTo(ctx context.Context, floor uint64) (id uint64, ok bool, err error) {
	id = math.MaxUint64
	for i, c := range slices.Backward(s.cursors) { // so that deleting one moves only those already seen
		switch {
		case c.after <= floor && !c.nextRow(ctx, floor):
			s.cursors, err = slices.Delete(s.cursors, i, i+1), cmp.Or(err, c.err)
		case c.row < id:
			id, s.positions = c.row, c.positions
		}
	}
	return id, len(s.cursors) > 0 && err == nil, err
}

// stream opens the rows of a token, from about the id floor up.
func (ix *Index) stream(ctx context.Context, token string, floor uint64) (*stream, error) {
	key, s := termKey(token), new(stream)
	cursors, err := ix.seek(ctx, key)
	for _, c := range cursors {
		if bytes.Equal(c.term, key) {
			c.leap(ctx, floor)
			s.cursors = append(s.cursors, c)
		}
		err = cmp.Or(err, c.err)
	}
	return s, err
}

// phrase returns the rows that have the tokens one after another, from the id floor up. It decodes positions only in the
// rows that have every token.
func (ix *Index) phrase(ctx context.Context, tokens []string, floor uint64) (list postings, err error) {
	const mostStreams = 32         // each holds pages that it has read ahead
	var streams, inOrder []*stream // a token that is repeated has one stream
	for i, token := range tokens {
		if first := slices.Index(tokens, token); first < i {
			inOrder = append(inOrder, inOrder[first])
			continue
		}
		s, err := ix.stream(ctx, token, floor)
		if err != nil || len(streams) == mostStreams {
			return nil, cmp.Or(err, ErrUnsupported)
		}
		streams, inOrder = append(streams, s), append(inOrder, s)
	}
	var ends, next []uint64
	for i, agreed := 0, 0; ; i = (i + 1) % len(streams) {
		id, ok, err := streams[i].skipTo(ctx, floor)
		if !ok {
			return list, err
		}
		if id > floor {
			floor, agreed = id, 0
		}
		if agreed++; agreed < len(streams) {
			continue
		}
		ends = decode(ends[:0], inOrder[0].positions)
		for n := 1; n < len(inOrder) && len(ends) > 0; n++ {
			next = decode(next[:0], inOrder[n].positions)
			ends = following(ends, next)
		}
		if len(ends) > math.MaxUint16 {
			return nil, ErrUnsupported
		}
		if len(ends) > 0 {
			_, reach := measure(inOrder[len(inOrder)-1].positions)
			list = append(list, posting{uint32(id), uint16(len(ends)), uint16(min(reach, math.MaxUint16))})
		}
		floor, agreed = id+1, 0
	}
}

// decode appends a list of positions to places, each with its column in the high half. See [measure] for the format.
func decode(places []uint64, positions []byte) []uint64 {
	var place uint64
	for r := (record{data: positions}); len(r.data) > 0; {
		if step := r.varint(); step < 2 {
			place = r.varint() << 32
		} else {
			place += step - 2
			places = append(places, place)
		}
	}
	return places
}

// following returns the places of next that come directly after one of ends, in the memory of ends.
func following(ends, next []uint64) []uint64 {
	kept := ends[:0]
	for _, end := range ends {
		for len(next) > 0 && next[0] <= end {
			next = next[1:]
		}
		if len(next) > 0 && next[0] == end+1 {
			kept = append(kept, end+1)
		}
	}
	return kept
}
