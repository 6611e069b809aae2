package jsonl

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"os"
	"slices"

	"cairn/store"
)

// Entry is where a session lies in an export, and what decides its turn.
type Entry struct {
	ID, parent string
	Started    float64
	offset     int64
	size       int
	Messages   int
}

// Index is what a first reading of an export finds.
type Index struct {
	Entries      []Entry
	Bad          []BadLine
	requirements requirements
}

// ReadIndex checks every line, before anything is written, and notes where the sessions are.
func ReadIndex(ctx context.Context, lines *io.SectionReader, progress store.Progress) (Index, error) {
	index := Index{Bad: []BadLine{}, requirements: requirements{columns: map[string]map[string]bool{}}}
	r := bufio.NewReaderSize(lines, 64<<10)
	var offset int64
	for number := 1; ctx.Err() == nil; number++ {
		progress.Report(int(offset>>10), int(lines.Size()>>10), "checking lines")
		line, err := r.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return index, err
		}
		if len(line) == 0 {
			index.Entries = parentsFirst(index.Entries)
			return index, nil
		}
		for part := range splitAtCR(line) {
			if tidy := trimLine(part); len(tidy) > 0 && !bytes.HasPrefix(tidy, []byte(`{"cairn_trash":1,`)) { // a file of the trash is an export too
				if s, err := Decode(tidy); err != nil {
					index.Bad = append(index.Bad, BadLine{number, err.Error()})
				} else {
					parent, _ := s.Row["parent_session_id"].(string)
					index.Entries = append(index.Entries, Entry{s.id, parent, asFloat(s.Row["started_at"]), offset, len(part), len(s.Messages)})
					index.requirements.add(s)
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

// trimLine removes what editors and shells put around a line.
func trimLine(line []byte) []byte {
	return bytes.Trim(line, "\ufeff\x1a \t\r\n\u00a0")
}

// parentsFirst orders entries by age, so that message ids grow with time as they did, but with
// each after its parent. A cycle is broken where it is met.
func parentsFirst(entries []Entry) []Entry {
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Started, b.Started) })
	position := make(map[string]int, len(entries))
	for i, entry := range slices.Backward(entries) {
		position[entry.ID] = i
	}
	ordered, placed := make([]Entry, 0, len(entries)), make([]bool, len(entries))
	for i := range entries {
		start := len(ordered)
		for at, ok := i, true; ok && !placed[at]; at, ok = position[entries[at].parent] {
			ordered, placed[at] = append(ordered, entries[at]), true
		}
		slices.Reverse(ordered[start:])
	}
	return ordered
}

// Spool keeps what write writes in a private temporary file, until release.
func Spool(write func(io.Writer) error) (data *io.SectionReader, release func(), err error) {
	file, err := os.CreateTemp("", "cairn-import-*")
	if err != nil {
		return nil, nil, err
	}
	_ = os.Remove(file.Name()) // where an open file can lose its name, not even a crash leaves it behind
	release = func() { _ = errors.Join(file.Close(), os.Remove(file.Name())) }
	var size int64
	if err = write(file); err == nil {
		size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return io.NewSectionReader(file, 0, size), release, nil
}
