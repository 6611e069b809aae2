package store

import (
	"bytes"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// maxFileSize bounds any text file that is read whole. Real ones are a thousand times smaller.
const maxFileSize = 32 << 20

// Encoding is the way in which a text file was saved.
type Encoding string

// The encodings that [Decode] recognises.
const (
	UTF8        Encoding = "UTF-8"
	UTF8BOM     Encoding = "UTF-8 with a byte-order mark"
	UTF16       Encoding = "UTF-16"
	Windows1252 Encoding = "Windows-1252" // not valid UTF-8: each stray byte is read as this
)

// Text is a file as its author meant it.
type Text struct {
	Text     string // valid UTF-8, with no byte-order mark and with "\n" line ends
	Encoding Encoding
	BadByte  int // for Windows1252, the offset of the first byte that is not UTF-8
}

// Decode reads text as people really save it: with a byte-order mark, CRLF or CR line ends, in
// UTF-16, or with Windows-1252 bytes, alone or among UTF-8.
func Decode(data []byte) Text {
	text := decodeCharacters(data)
	// A file that has been through two tools can begin with two marks.
	text.Text = UnixLines(strings.TrimLeft(text.Text, "\ufeff"))
	return text
}

// UnixLines turns CRLF and CR line ends into LF.
func UnixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}

func decodeCharacters(data []byte) Text {
	if order, ok := utf16Order(data); ok {
		// The decoder substitutes U+FFFD for what it cannot read, and so never fails.
		decoded, _ := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data)
		return Text{Text: string(decoded), Encoding: UTF16}
	}
	body, marked := bytes.CutPrefix(data, []byte("\ufeff"))
	switch {
	case !utf8.Valid(body):
		text, bad := mendBytes(body)
		return Text{Text: text, Encoding: Windows1252, BadByte: bad + len(data) - len(body)}
	case marked:
		return Text{Text: string(body), Encoding: UTF8BOM}
	default:
		return Text{Text: string(body), Encoding: UTF8}
	}
}

// utf16Order recognises UTF-16 by its byte-order mark or, failing that, by the zero bytes that
// Latin letters leave in every other position.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}):
		return unicode.LittleEndian, true
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}):
		return unicode.BigEndian, true
	case len(data) < 4 || len(data)%2 != 0:
		return unicode.LittleEndian, false
	}
	head := data[:min(len(data), 512)]
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	many, few := len(head)/4, len(head)/32
	if zeros[0] > many && zeros[1] <= few {
		return unicode.BigEndian, true
	}
	return unicode.LittleEndian, zeros[1] > many && zeros[0] <= few
}

// mendBytes keeps what is valid UTF-8 and reads every other byte as Windows-1252.
func mendBytes(data []byte) (text string, firstBad int) {
	var out strings.Builder
	firstBad = -1
	for i := 0; i < len(data); {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(data[i])
			if firstBad < 0 {
				firstBad = i
			}
		}
		out.WriteRune(r)
		i += size
	}
	return out.String(), firstBad
}

// ReadText reads and decodes a text file. The errors are those of [ReadFile].
func ReadText(path string) (Text, error) {
	data, err := ReadFile(path)
	if err != nil {
		return Text{}, err
	}
	return Decode(data), nil
}

// ReadFile reads a regular file of at most 32 MiB; an empty file gives an empty slice, not nil.
// A missing file gives an error that is [fs.ErrNotExist], a larger one [TooLong], and a folder,
// pipe or device [Damaged].
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, Errorf(Damaged, "%s is not a regular file", path).Hintf("move it aside, or put a file in its place")
	}
	if info.Size() > maxFileSize {
		return nil, tooLarge(path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := data.ReadFrom(io.LimitReader(file, maxFileSize+1)); err != nil {
		return nil, err
	}
	if data.Len() > maxFileSize { // it grew meanwhile
		return nil, tooLarge(path)
	}
	return data.Bytes(), nil
}

func tooLarge(path string) error {
	return Errorf(TooLong, "%s is larger than %d MiB", path, maxFileSize>>20).Hintf("shorten it in an editor, or move it aside")
}
