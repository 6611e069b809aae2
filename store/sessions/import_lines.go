package sessions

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
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"cairn/store"
)

// maxLine bounds one line of an export, which is a whole session and is held in memory.
const maxLine = 512 << 20

// lineGauge is a writer that keeps nothing, and fails with TooLong once a line passes maxLine.
type lineGauge struct{ length int }

func (g *lineGauge) Write(p []byte) (int, error) {
	if g.length += len(p); bytes.IndexByte(p, '\n') >= 0 {
		g.length = len(p) - bytes.LastIndexByte(p, '\n')
	}
	if g.length > maxLine {
		return 0, store.Errorf(store.TooLong, "a line of the export is longer than %d MiB", maxLine>>20).
			Hintf("nothing was imported; check that it is a JSONL export, with one session a line")
	}
	return len(p), nil
}

// seekable returns r as UTF-8 that can be read in any order: the file itself if it is one, and
// otherwise a private copy, which lasts until release.
func seekable(r io.Reader) (lines *io.SectionReader, release func(), err error) {
	buffered := bufio.NewReader(r)
	head, err := buffered.Peek(512)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, nil, err
	}
	var text io.Reader = buffered
	if store.Decode(head).Encoding == store.UTF16 {
		order := unicode.LittleEndian
		if head[0] == 0 {
			order = unicode.BigEndian
		}
		text = unicode.UTF16(order, unicode.UseBOM).NewDecoder().Reader(buffered)
	} else if f, ok := r.(*os.File); ok {
		if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
			if info.Size() > maxLine {
				_, err = io.Copy(&lineGauge{}, buffered)
			}
			return io.NewSectionReader(f, 0, info.Size()), func() {}, err
		}
	}
	spool, err := os.CreateTemp("", "cairn-import-*")
	if err != nil {
		return nil, nil, err
	}
	_ = os.Remove(spool.Name()) // where an open file can lose its name, not even a crash leaves it behind
	release = func() { _ = errors.Join(spool.Close(), os.Remove(spool.Name())) }
	size, err := io.Copy(io.MultiWriter(&lineGauge{}, spool), text)
	if err != nil {
		release()
		return nil, nil, err
	}
	return io.NewSectionReader(spool, 0, size), release, nil
}

// lineEntry is where a session lies in an export, and what decides its turn.
type lineEntry struct {
	id, parent string
	started    float64
	offset     int64
	size       int
}

// indexLines checks every line, before anything is written, and notes where the sessions are.
func indexLines(ctx context.Context, lines *io.SectionReader, progress store.Progress) (entries []lineEntry, bad []BadLine, err error) {
	bad = []BadLine{}
	r := bufio.NewReaderSize(lines, 64<<10)
	var offset int64
	for number := 1; ctx.Err() == nil; number++ {
		progress.Report(int(offset>>10), int(lines.Size()>>10), "checking lines")
		line, err := r.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, nil, err
		}
		if len(line) == 0 {
			return entries, bad, nil
		}
		for part := range splitAtCR(line) {
			if tidy := tidyLine(part); len(tidy) > 0 {
				if s, err := decodeSession(tidy); err != nil {
					bad = append(bad, BadLine{number, err.Error()})
				} else {
					parent, _ := s.row["parent_session_id"].(string)
					entries = append(entries, lineEntry{s.id, parent, asFloat(s.row["started_at"]), offset, len(part)})
				}
			}
			if offset += int64(len(part)); bytes.HasSuffix(part, []byte("\r")) {
				number++
			}
		}
	}
	return nil, nil, ctx.Err()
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
