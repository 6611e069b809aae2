package sessions

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"slices"
	"unicode/utf8"

	"cairn/store"
)

// lineEntry is where a session lies in an export, and what decides its turn.
type lineEntry struct {
	id, parent string
	started    float64
	offset     int64
	size       int
	messages   int
}

// lineIndex is what a first reading of an export finds.
type lineIndex struct {
	entries []lineEntry
	bad     []BadLine
	needs   needs
}

// indexLines checks every line, before anything is written, and notes where the sessions are.
func indexLines(ctx context.Context, lines *io.SectionReader, progress store.Progress) (lineIndex, error) {
	index := lineIndex{bad: []BadLine{}, needs: needs{columns: map[string]map[string]bool{}}}
	r := bufio.NewReaderSize(lines, 64<<10)
	var offset int64
	for number := 1; ctx.Err() == nil; number++ {
		progress.Report(int(offset>>10), int(lines.Size()>>10), "checking lines")
		line, err := r.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return index, err
		}
		if len(line) == 0 {
			index.entries = parentsFirst(index.entries)
			return index, nil
		}
		for part := range splitAtCR(line) {
			if tidy := tidyLine(part); len(tidy) > 0 && !bytes.HasPrefix(tidy, []byte(`{"cairn_trash":1,`)) { // a file of the trash is an export too
				if s, err := decodeSession(tidy); err != nil {
					index.bad = append(index.bad, BadLine{number, err.Error()})
				} else {
					parent, _ := s.row["parent_session_id"].(string)
					index.entries = append(index.entries, lineEntry{s.id, parent, asFloat(s.row["started_at"]), offset, len(part), len(s.messages)})
					index.needs.note(s)
				}
			}
			if offset += int64(len(part)); bytes.HasSuffix(part, []byte("\r")) {
				number++
			}
		}
	}
	return index, ctx.Err()
}

// splitAtCR splits the one line of a file whose lines end in CR alone, and leaves any other whole.
func splitAtCR(line []byte) iter.Seq[[]byte] {
	if bytes.HasSuffix(line, []byte("\n")) {
		return slices.Values([][]byte{line})
	}
	return bytes.SplitAfterSeq(line, []byte("\r"))
}

// tidyLine removes what editors and shells put around a line, and mends its encoding.
func tidyLine(line []byte) []byte {
	if !utf8.Valid(line) {
		line = []byte(store.Decode(line).Text)
	}
	return bytes.Trim(line, "\ufeff\x1a \t\r\n\u00a0")
}

// parentsFirst orders entries by age, so that message ids grow with time as they did, but with
// each after its parent. A cycle is broken where it is met.
func parentsFirst(entries []lineEntry) []lineEntry {
	slices.SortStableFunc(entries, func(a, b lineEntry) int { return cmp.Compare(a.started, b.started) })
	position := make(map[string]int, len(entries))
	for i, entry := range slices.Backward(entries) {
		position[entry.id] = i
	}
	ordered, placed := make([]lineEntry, 0, len(entries)), make([]bool, len(entries))
	for i := range entries {
		start := len(ordered)
		for at, ok := i, true; ok && !placed[at]; at, ok = position[entries[at].parent] {
			ordered, placed[at] = append(ordered, entries[at]), true
		}
		slices.Reverse(ordered[start:])
	}
	return ordered
}
