package record

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"cairn/store"
	"cairn/store/internal/jsonfault"
	"cairn/store/sessions"
)

// maxInput is well above [maxText], since pictures are read but not stored.
const maxInput = 32 << 20

const inputFormat = `one message a line, such as {"role": "user", "content": "Hello"}`

// Read parses messages: JSON objects, one a line or spread over several, or JSON arrays of them, in any
// encoding that [store.Decode] knows. A bad one is BadArguments, naming the line on which it begins,
// and more than 32 MiB is TooLong.
func Read(in io.Reader) ([]sessions.Message, error) {
	data, err := io.ReadAll(io.LimitReader(in, maxInput+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxInput {
		return nil, store.Errorf(store.TooLong, "the input is over %d MiB", maxInput>>20).Hintf("append it in smaller parts")
	}
	text, err := store.DecodeInput("the input", data)
	if err != nil {
		return nil, err
	}
	p := parser{rest: text}
	if err := p.all(); err != nil {
		before := text[:len(text)-len(p.rest)]
		if p.rest == "" {
			before = strings.TrimRight(before, whitespace)
		}
		return nil, store.Errorf(store.BadArguments, "line %d: %w", strings.Count(before, "\n")+1, err).
			Hintf("nothing was recorded; correct it and send everything again, %s", inputFormat)
	}
	return p.messages, nil
}

// whitespace is what may come between messages. Concatenated files can have a byte-order mark there.
const whitespace = " \t\n\ufeff"

// parser consumes text. After an error, rest begins with what was wrong.
type parser struct {
	rest     string
	messages []sessions.Message
}

func (p *parser) all() error {
	for p.more() {
		next := p.message
		if p.consume("[") {
			next = p.list
		}
		if err := next(); err != nil {
			return err
		}
	}
	return nil
}

// list reads the rest of an array.
func (p *parser) list() error {
	for !p.consume("]") {
		if !p.more() {
			return errors.New("the list has no closing ]")
		}
		if err := p.message(); err != nil {
			return err
		}
	}
	return nil
}

// message reads one object, and any comma after it.
func (p *parser) message() error {
	var object json.RawMessage
	dec := json.NewDecoder(strings.NewReader(p.rest))
	if err := dec.Decode(&object); err != nil {
		return fmt.Errorf("this is not valid JSON (%s)", jsonfault.Explain(p.rest, err))
	}
	messages, err := sessions.ParseMessage(object)
	if err != nil {
		return err
	}
	p.messages, p.rest = append(p.messages, messages...), p.rest[dec.InputOffset():]
	p.consume(",")
	return nil
}

// more skips white space, and reports whether anything follows.
func (p *parser) more() bool {
	p.rest = strings.TrimLeft(p.rest, whitespace)
	return p.rest != ""
}

// consume skips token, if it comes next.
func (p *parser) consume(token string) (found bool) {
	if p.more() {
		p.rest, found = strings.CutPrefix(p.rest, token)
	}
	return found
}
