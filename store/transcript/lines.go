package transcript

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strconv"
	"sync"

	"cairn/store"
	"cairn/store/files"
)

// ErrRewritten says that a checkpoint no longer fits its conversation, which must be parsed from the start.
var ErrRewritten = errors.New("the transcript was rewritten")

var errUTF16 = errors.New("its file is UTF-16, which the agent cannot read either; save it as UTF-8")

const (
	headSize = 256 << 10 // how much of a line is read before it can be skipped
	edgeSize = 16 << 10  // how much of each end of a file's read part is compared to notice a rewrite
)

var readers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, headSize) }}

// Lines reads a file that has one record on each line. A last line with no line feed is still being written,
// and is left for the next pass. The slices that it passes on are valid only during the call.
type Lines struct {
	// Skip, if set, is given the first 256 KiB of each line that is longer. A line that it refuses is never held in memory.
	Skip func(head []byte) bool
	// Shorten is asked in the same way. Of a line that it accepts, Each is given only that head.
	Shorten func(head []byte) bool
	// Each is given each line that is not blank, trimmed, and the offset at which it starts. Its error ends the reading.
	Each func(line []byte, offset int64) error
}

// Position is how far a file has been read, for a checkpoint. The zero value is the start of any file.
type Position struct {
	Offset   int64  // after the last whole line
	Sum      uint32 // of the two ends of what comes before Offset
	Size     int64  // of the file
	Modified int64  // in nanoseconds
}

// ReadFile reads the lines of path that follow from. If the file has changed in another way than by
// growing, it fails with [ErrRewritten] before it passes on any line.
func (l Lines) ReadFile(ctx context.Context, path string, from Position) (Position, error) {
	file, err := files.Open(path, os.O_RDONLY, 0)
	if err != nil {
		return from, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return from, err
	}
	to := Position{Size: info.Size(), Modified: info.ModTime().UnixNano()}
	if from.Offset != 0 {
		editedInPlace := to.Size == from.Size && to.Modified != from.Modified
		if sum, err := sumEdges(file, from.Offset); err != nil || sum != from.Sum || editedInPlace {
			return from, ErrRewritten
		}
	}
	if to.Offset, err = l.Read(ctx, io.NewSectionReader(file, from.Offset, to.Size-from.Offset), from.Offset); err != nil {
		return from, err
	}
	to.Sum, _ = sumEdges(file, to.Offset) // if the file has just shrunk, the next pass finds that the sum does not fit
	return to, nil
}

func sumEdges(file io.ReaderAt, end int64) (sum uint32, err error) {
	edge := make([]byte, max(0, min(end, edgeSize)))
	for _, at := range []int64{0, end - int64(len(edge))} {
		if _, err := file.ReadAt(edge, at); err != nil {
			return 0, err
		}
		sum = crc32.Update(sum, crc32.IEEETable, edge)
	}
	return sum, nil
}

// Read reads the lines of r, whose first byte is at offset, and returns the offset after the last whole one.
func (l Lines) Read(ctx context.Context, r io.Reader, offset int64) (int64, error) {
	in := readers.Get().(*bufio.Reader)
	in.Reset(r)
	defer readers.Put(in)
	for ctx.Err() == nil {
		line, size, err := l.next(in)
		switch {
		case offset == 0 && store.HasUTF16Mark(line):
			return 0, errUTF16
		case errors.Is(err, io.EOF):
			return offset, nil
		case err != nil:
			return offset, err
		}
		if line = trim(line); len(line) > 0 {
			if err := l.Each(line, offset); err != nil {
				return offset, err
			}
		}
		offset += size
	}
	return offset, ctx.Err()
}

// next returns one line, or nil if it is skipped, and its length in the file.
func (l Lines) next(in *bufio.Reader) (line []byte, size int64, err error) {
	part, err := in.ReadSlice('\n')
	if !errors.Is(err, bufio.ErrBufferFull) {
		return part, int64(len(part)), err
	}
	skip := l.Skip != nil && l.Skip(trim(part))
	var parts [][]byte // joined once, since growing one slice would take several times the line's size
	if !skip && l.Shorten != nil && l.Shorten(trim(part)) {
		parts, skip = append(parts, bytes.Clone(part)), true
	}
	for {
		if size += int64(len(part)); !skip {
			parts = append(parts, bytes.Clone(part))
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return bytes.Join(parts, nil), size, err
		}
		part, err = in.ReadSlice('\n')
	}
}

// trim removes white space, a byte-order mark, and the zero bytes that a crash can leave before the next record.
func trim(line []byte) []byte {
	if len(line) > 0 && line[0] != '{' {
		line = bytes.TrimLeft(line, "\x00\ufeff")
	}
	return bytes.TrimSpace(line)
}

// AddFile records that the file at path, which info describes, holds part of the conversation. It updates all but the ID.
func (s *Source) AddFile(path string, info fs.FileInfo) {
	s.Paths = append(s.Paths, path)
	s.Stamp += strconv.FormatInt(info.Size(), 36) + "." + strconv.FormatInt(info.ModTime().UnixNano(), 36) + " "
	s.Size += info.Size()
	if info.ModTime().After(s.Modified) {
		s.Modified = info.ModTime()
	}
}
