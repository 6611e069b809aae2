package store

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFileSize bounds any text file that is read whole. Real ones are a thousand times smaller.
const maxFileSize = 32 << 20

// Encoding is the way in which a text file was saved.
type Encoding string

// The encodings that [Decode] tells apart. None is guessed: UTF-16 needs its byte-order mark.
const (
	UTF8        Encoding = "UTF-8"
	UTF8BOM     Encoding = "UTF-8 with a byte-order mark"
	UTF16       Encoding = "UTF-16"
	InvalidUTF8 Encoding = "an unknown encoding"
)

const (
	byteOrderMark = "\ufeff"
	replacement   = "\ufffd"
)

// Text is a decoded file.
type Text struct {
	Text     string // valid UTF-8, with no byte-order mark, "\n" line ends, and U+FFFD for each invalid byte
	Encoding Encoding
	BadByte  string // for InvalidUTF8, the first invalid byte, as in "byte 0xE9 at offset 9, line 1"
}

// Decode reads UTF-8, or UTF-16 that has a byte-order mark, with any line ends.
func Decode(data []byte) Text {
	decoded, _, _ := transform.Bytes(NewDecoder(), data) // it substitutes U+FFFD, and so never fails
	// A file that has been through two tools can begin with two marks.
	text := Text{Text: UnixLines(strings.TrimLeft(string(decoded), byteOrderMark)), Encoding: UTF8}
	switch {
	case HasUTF16Mark(data):
		text.Encoding = UTF16
	case !utf8.Valid(data):
		_, at, _ := transform.Bytes(encoding.UTF8Validator, data)
		line := 1 + strings.Count(UnixLines(string(data[:at])), "\n")
		text.Encoding, text.BadByte = InvalidUTF8, fmt.Sprintf("byte 0x%02X at offset %d, line %d", data[at], at, line)
	case bytes.HasPrefix(data, []byte(byteOrderMark)):
		text.Encoding = UTF8BOM
	}
	return text
}

// NewDecoder returns the transformer that [Decode] uses, for a stream.
func NewDecoder() transform.Transformer {
	return transform.Chain(unicode.BOMOverride(transform.Nop), unicode.UTF8.NewDecoder())
}

// HasUTF16Mark reports whether data starts with the byte-order mark of UTF-16.
func HasUTF16Mark(data []byte) bool {
	return bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff})
}

// IconvHint is the next step for a file that is not UTF-8.
const IconvHint = "save it as UTF-8 in an editor, or convert a copy with `iconv -f ENCODING -t UTF-8` (often WINDOWS-1252)"

// DecodeInput is [Decode] for text that is about to be stored. An invalid byte is [BadArguments], since it would be lost.
func DecodeInput(name string, data []byte) (string, error) {
	text := Decode(data)
	if text.Encoding == InvalidUTF8 {
		return "", Errorf(BadArguments, "%s is not UTF-8 (%s)", name, text.BadByte).Hintf("%s", IconvHint)
	}
	return text.Text, nil
}

// KeepBadBytes returns after, an edit of the decoded file before, with the original bytes of each line that decoding
// gave a U+FFFD. If such a line has changed and still holds one, the user's byte would be lost, and the error is [Damaged].
func KeepBadBytes(name string, before, after []byte) ([]byte, error) {
	if utf8.Valid(before) || !bytes.Contains(after, []byte(replacement)) || !utf8.Valid(after) && bytes.Contains(after, []byte{0}) {
		return after, nil // nothing was substituted, or after is not text
	}
	originals := map[string][]string{} // different lines can decode alike
	for line := range strings.Lines(UnixLines(strings.TrimPrefix(string(before), byteOrderMark))) {
		decoded := strings.TrimSpace(Decode([]byte(line)).Text)
		originals[decoded] = append(originals[decoded], strings.TrimSpace(line))
	}
	var kept []byte
	for line := range strings.Lines(string(after)) {
		if decoded := strings.TrimSpace(line); strings.Contains(line, replacement) && utf8.ValidString(line) {
			if len(originals[decoded]) == 0 || HasUTF16Mark(before) {
				return nil, Errorf(Damaged, "%s is not UTF-8 (%s), and the change would save %s in place of a byte", name,
					cmp.Or(Decode(before).BadByte, "nor valid UTF-16"), replacement).Hintf("correct the text that shows %s, or %s", replacement, IconvHint)
			}
			line, originals[decoded] = strings.Replace(line, decoded, originals[decoded][0], 1), originals[decoded][1:]
		}
		kept = append(kept, line...)
	}
	return kept, nil
}

// UnixLines turns CRLF and CR line ends into LF.
func UnixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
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
