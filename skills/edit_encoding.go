package skills

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"cairn/store"
)

// fileEncodings are those that [store.Decode] reads.
var fileEncodings = []encoding.Encoding{
	unicode.UTF8, unicode.UTF8BOM,
	unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
}

// encodeLike returns the bytes that replace now when its text is edited. SKILL.md becomes UTF-8,
// which Hermes needs. Any other file keeps its encoding, since a program may depend on it; if that
// cannot be done, the error is Unsupported.
func (s Skill) encodeLike(file string, now []byte, text string) ([]byte, error) {
	if s.isManifest(file) || len(now) == 0 {
		return withLineEnds(now, text), nil
	}
	was := store.Decode(now)
	for _, enc := range fileEncodings {
		for _, end := range []string{"\n", "\r\n", "\r"} {
			encode := func(text string) ([]byte, error) {
				data, err := enc.NewEncoder().String(strings.ReplaceAll(store.UnixLines(text), "\n", end))
				return append([]byte{}, data...), err
			}
			if same, err := encode(was.Text); err != nil || !bytes.Equal(same, now) {
				continue
			}
			if data, err := encode(text); err == nil {
				return data, nil
			}
		}
	}
	if !utf8.Valid(now) {
		return nil, store.Errorf(store.Unsupported, "%s is not UTF-8, and the change cannot be saved in its encoding", file).
			Hintf("replace the whole file, or %s", store.IconvHint)
	}
	// Only its line ends are mixed.
	if was.Encoding == store.UTF8BOM {
		text = "\ufeff" + text
	}
	return withLineEnds(now, text), nil
}
