package transfer

import (
	"io"
	"strings"
	"testing"

	"cairn/store"
)

func TestALongLineHasALowerLimitOnItsMessages(t *testing.T) {
	for line, refused := range map[int]bool{maxLine / 2: false, maxLine/2 + 1: true} {
		l := limiter{line: line, longest: maxMessageOfLongLine + 1}
		if err := l.endLine(); (err != nil) != refused {
			t.Errorf("a line of %d bytes: %v", line, err)
		}
	}
}

func TestOnlyAMessageThatCairnDidNotWriteCanBeTooLong(t *testing.T) {
	half := strings.Repeat("x", maxMessage/2)
	for name, c := range map[string]struct {
		between, end string
		refused      bool
	}{
		"one text":                  {``, `"}]}`, true},
		"one text, and a line more": {``, `"}]}` + "\n{}\n", true},
		"two values of one message": {`", "reasoning": "`, `"}]}`, true},
		"a text that quotes JSON":   {`\"}], \"cairn\": {\"`, `"}]}`, true},
		"two messages":              {`\\"}, {"content": "`, `"}]}`, false},
		"cairn's own":               {``, `"}], "cairn": {"version": 1}}`, false},
	} {
		var parts []io.Reader
		for _, part := range []string{"{}\n" + `{"messages": [{"content": "`, half, c.between, half, c.end} {
			parts = append(parts, struct{ io.Reader }{strings.NewReader(part)}) // read in pieces, as a file is
		}
		err := copyWithinLimits(io.Discard, io.MultiReader(parts...))
		if (err != nil) != c.refused || err != nil && (!store.Is(err, store.TooLong) || !strings.Contains(err.Error(), "line 2 ")) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
