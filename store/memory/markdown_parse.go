package memory

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"cairn/store"
	"cairn/store/sys/lazy"
)

// The scanner here works line by line, and is not a CommonMark parser. Every byte must belong to one block or to the space
// between two, and a block must read the same after its neighbours change. A syntax tree promises neither.

type blockKind int

const (
	paragraphBlock blockKind = iota
	itemBlock
	headingBlock
	verbatimBlock // front matter, a code fence, a comment or a rule
)

// block is the lines of one entry, as they stand in the file.
type block struct {
	kind   blockKind
	space  []string // the blank lines before it
	lines  []string // each with its line end
	prefix string   // the start of the first line that is not part of text: indentation and a list marker
	text   string
	line   int  // of its first line in the file, from 1
	aside  bool // the edit at hand is about another copy of its text
}

var (
	itemStart  = lazy.Regexp(`^([ \t]*(?:[-*+]|\d{1,9}[.)])[ \t]+)\S`)
	ruleLine   = lazy.Regexp(`^(?:(?:-[ \t]*)+|(?:\*[ \t]*)+|(?:_[ \t]*){3,}|=+|\+)$`)
	fenceStart = lazy.Regexp("^(?:(`{3,})[^`]*|(~{3,}).*)$")
)

// source is a text file split into lines, with all that is needed to give back its bytes.
type source struct {
	utf16        encoding.Encoding // nil for UTF-8
	bom          string
	lines        []string // each with its line end, even the last
	eol          string   // the line end for new lines
	unterminated bool     // the file's last line has no line end
}

func newSource(data []byte) source {
	s := source{eol: "\n"}
	if store.HasUTF16Mark(data) {
		order := unicode.LittleEndian
		if data[0] == 0xfe {
			order = unicode.BigEndian
		}
		s.utf16 = unicode.UTF16(order, unicode.IgnoreBOM)
		data, _ = s.utf16.NewDecoder().Bytes(data) // it substitutes U+FFFD, and so never fails
	}
	text := string(bytes.TrimLeft(data, string(byteOrder)))
	s.bom = string(data[:len(data)-len(text)])
	crlf := strings.Count(text, "\r\n")
	switch lf := strings.Count(text, "\n") - crlf; {
	case crlf > lf:
		s.eol = "\r\n"
	case lf == 0 && strings.Contains(text, "\r"):
		s.eol = "\r"
	}
	for text != "" {
		end := strings.IndexAny(text, "\r\n") + 1
		if end == 0 {
			s.lines, s.unterminated = append(s.lines, text+s.eol), true
			break
		}
		if strings.HasPrefix(text[end-1:], "\r\n") {
			end++
		}
		s.lines, text = append(s.lines, text[:end]), text[end:]
	}
	return s
}

// encode returns the bytes of a file like s that holds lines.
func (s source) encode(lines []string) []byte {
	text := strings.Join(lines, "")
	if s.unterminated {
		text = chomp(text)
	}
	data := append([]byte{}, s.bom+text...)
	if s.utf16 != nil {
		data, _ = s.utf16.NewEncoder().Bytes(data) // any text can be UTF-16
	}
	return data
}

// chomp removes one line end.
func chomp(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

// readable returns a line without its end, and with U+FFFD for each invalid byte, as [store.Decode] has it.
func readable(line string) string {
	if utf8.ValidString(line) {
		return chomp(line)
	}
	text, _ := unicode.UTF8.NewDecoder().String(chomp(line))
	return text
}

// scanBlocks divides lines into blocks. It also returns the blank lines after the last.
func scanBlocks(lines []string) (blocks []*block, space []string) {
	var open *block // the paragraph or item that the next line may continue
	for i, number := 0, 1; i < len(lines); {
		kind, prefix, count := classify(lines, i)
		bare := Trim(lines[i])
		underlines := open != nil && open.kind == paragraphBlock && len(space) == 0 &&
			(strings.Trim(bare, "-") == "" || strings.Trim(bare, "=") == "")
		inItem := open != nil && open.kind == itemBlock && kind != itemBlock && indent(lines[i]) > indent(open.prefix)
		switch {
		case bare == "":
			space = append(space, lines[i])
		case underlines:
			open.kind, open.lines, open = headingBlock, append(open.lines, lines[i]), nil
		case inItem || open != nil && kind == paragraphBlock && len(space) == 0 && (open.kind != itemBlock || readsOn(bare)):
			open.lines, space = append(append(open.lines, space...), lines[i:i+count]...), nil
		default:
			open, space = &block{kind: kind, space: space, lines: slices.Clone(lines[i : i+count]), prefix: prefix, line: number}, nil
			if blocks = append(blocks, open); kind == headingBlock || kind == verbatimBlock {
				open = nil
			}
		}
		for ; count > 0; i, count = i+1, count-1 {
			number += strings.Count(lines[i], "\n")
		}
	}
	for _, b := range blocks {
		b.text = Trim(strings.Join(b.textLines(), "\n"))
	}
	return blocks, space
}

// readsOn reports whether an unindented line is the rest of the list item above it. To CommonMark nearly every such line is,
// but one that begins with markup or ends in a colon is meant as a tag or a label, and must outlast the item.
func readsOn(line string) bool {
	return !strings.ContainsAny(line[:1], "<>|*_") && !strings.HasSuffix(line, ":")
}

// classify says what lines[i] would begin, and how many lines must be taken with it. A fence or a comment that is never closed
// is plain text, so that it does not swallow the rest of the file.
func classify(lines []string, i int) (kind blockKind, prefix string, count int) {
	line := chomp(lines[i])
	bare := Trim(line)
	prefix = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	through := func(closes func(bare string) bool) int {
		if n := slices.IndexFunc(lines[i+1:], func(line string) bool { return closes(Trim(line)) }); n >= 0 {
			return n + 2
		}
		return 1
	}
	switch item := itemStart().FindStringSubmatch(line); {
	case i == 0 && bare == "---":
		return verbatimBlock, prefix, through(func(bare string) bool { return bare == "---" })
	case ruleLine().MatchString(bare):
		return verbatimBlock, prefix, 1
	case heading().MatchString(bare):
		return headingBlock, prefix, 1
	case item != nil && Trim(line[len(item[1]):]) != "":
		kind, prefix, bare = itemBlock, item[1], Trim(line[len(item[1]):])
	}
	count = 1
	if fence := fenceStart().FindStringSubmatch(bare); fence != nil {
		mark := fence[1] + fence[2]
		count = through(func(bare string) bool { return strings.HasPrefix(bare, mark) && strings.Trim(bare, mark[:1]) == "" })
	} else if strings.HasPrefix(bare, "<!--") && !strings.Contains(bare, "-->") {
		count = through(func(bare string) bool { return strings.Contains(bare, "-->") })
	}
	if kind != itemBlock && (count > 1 || strings.HasPrefix(bare, "<!--") && strings.HasSuffix(bare, "-->")) {
		kind = verbatimBlock
	}
	return kind, prefix, count
}

// textLines returns the lines of b without its prefix, and without the indentation that stands under that.
func (b *block) textLines() []string {
	texts := []string{readable(b.lines[0][len(b.prefix):])}
	for _, line := range b.lines[1:] {
		spaces := len(line) - len(strings.TrimLeft(line, " \t"))
		texts = append(texts, readable(line[min(spaces, len(b.prefix)):]))
	}
	return texts
}

// blocksOf scans text as it would read in the middle of a file.
func blocksOf(text string) []*block {
	blocks, _ := scanBlocks(newSource([]byte("\n" + text)).lines)
	return blocks
}
