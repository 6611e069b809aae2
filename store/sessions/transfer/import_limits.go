package transfer

import (
	"bytes"
	"io"

	"cairn/store"
)

// These keep an import within 3 GB of address space, of which the program reserves more than half as it starts.
// A line is held in memory once. SQLite holds a message about twelve times, for its row and the two full-text indexes.
const (
	maxLine    = 512 << 20
	maxMessage = 32 << 20 // or any other value of a session

	// A line of over half of maxLine leaves room only for a smaller message.
	maxMessageOfLongLine = 8 << 20
)

// limiter is a writer that discards an export, and fails with TooLong at the first line or message that is too long.
// It follows only the nesting of the JSON, so that it refuses an export before any of it is decoded.
//
// A line that cairn wrote may have a message of any size, since it may be the only copy of what a store once held.
type limiter struct {
	ended             int // lines
	line, message     int // the bytes so far
	depth             int
	inString, escaped bool
	longest           int // of the line's messages
	marked            int // how much of ownMark the line has had
}

// ownMark follows the messages in a line that cairn wrote. A string cannot hold it, as its quotes are not escaped.
const ownMark = `], "cairn": {`

func (l *limiter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if l.line += len(part); l.line > maxLine {
			return 0, store.Errorf(store.TooLong, "line %d of the export is longer than %d MiB", l.ended+1, maxLine>>20).
				Hintf("nothing was imported; a line must be one session of a JSONL export, so remove that line or split its messages between two")
		}
		if l.scan(part); part[len(part)-1] == '\n' {
			if err := l.endLine(); err != nil {
				return 0, err
			}
		}
	}
	return len(p), nil
}

func (l *limiter) scan(part []byte) {
	for ; len(part) > 0 && l.marked < len(ownMark); part = part[1:] {
		if l.inString && !l.escaped && l.marked == 0 && part[0] != '\\' { // most bytes are text, in which only the end matters
			text, _, _ := bytes.Cut(part, []byte(`"`))
			skip := max(len(bytes.TrimRight(text, `\`))-1, 0) // to the last byte that is no backslash
			part, l.message = part[skip:], l.message+skip
		}
		c := part[0]
		switch c {
		case ownMark[l.marked]:
			l.marked++
		case ownMark[0]:
			l.marked = 1
		default:
			l.marked = 0
		}
		switch {
		case l.escaped:
			l.escaped = false
		case c == '"':
			l.inString = !l.inString
		case l.inString:
			l.escaped = c == '\\'
		case c == '{' || c == '[':
			l.depth++
		case c == '}' || c == ']':
			l.depth--
		case l.depth <= 2: // between the values of a session, or between its messages
			l.message = -1
		}
		l.message++
		l.longest = max(l.longest, l.message)
	}
}

func (l *limiter) endLine() error {
	limit := maxMessage
	if l.line > maxLine/2 {
		limit = maxMessageOfLongLine
	}
	if l.longest > limit && l.marked < len(ownMark) {
		return store.Errorf(store.TooLong, "line %d of the export has a message of over %d MiB", l.ended+1, limit>>20).
			Hintf("nothing was imported; shorten that message, or remove the line, and import the file again")
	}
	*l = limiter{ended: l.ended + 1}
	return nil
}

// copyWithinLimits copies an export to w, and fails with TooLong as a [limiter] does.
func copyWithinLimits(w io.Writer, export io.Reader) error {
	var l limiter
	if _, err := io.Copy(io.MultiWriter(&l, w), export); err != nil {
		return err
	}
	return l.endLine()
}
