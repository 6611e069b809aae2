package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"cairn/store/sys/plainjson"
	"cairn/ui/internal/term"
)

// field is one member of a JSON object, encoded. A slice keeps their order, which a map would lose.
type field struct {
	name  string
	value json.RawMessage
}

// Marshal returns value as JSON on one line. It leaves <, > and & as they are, so that the text can be read and searched.
func Marshal(value any) (string, error) {
	data, err := plainjson.Marshal(value)
	return string(data), err
}

// splitWarnings encodes result, and takes its "warnings" out from among its other members.
func splitWarnings(result any) (fields []field, warnings []string, err error) {
	encoded, err := Marshal(result)
	if err != nil {
		return nil, nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(encoded))
	if open, err := decoder.Token(); err != nil || open != json.Delim('{') {
		return nil, nil, fmt.Errorf("a result of type %T is not a JSON object", result)
	}
	for decoder.More() {
		name, err := decoder.Token()
		if err != nil {
			return nil, nil, err
		}
		if name == "warnings" {
			err = decoder.Decode(&warnings)
		} else {
			fields = append(fields, field{name: fmt.Sprint(name)})
			err = decoder.Decode(&fields[len(fields)-1].value)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return fields, warnings, nil
}

// object writes fields and the warnings as one object: indented on a terminal, else on one line.
func (p *Printer) object(fields []field) error {
	if warnings := p.TakeWarnings(); len(warnings) > 0 {
		fields = append(fields, field{"warnings", encodeText(warnings)})
	}
	members := make([][]byte, len(fields))
	for i, f := range fields {
		members[i] = fmt.Appendf(nil, "%s:%s", encodeText(f.name), f.value)
	}
	object := fmt.Appendf(nil, "{%s}\n", bytes.Join(members, []byte(",")))
	if term.Is(p.Out) {
		var indented bytes.Buffer
		if err := json.Indent(&indented, object, "", "  "); err != nil {
			return err
		}
		object = indented.Bytes()
	}
	p.wroteJSON = true
	_, err := p.Out.Write(escapeControls(object))
	return err
}

func encodeText[T string | []string](text T) json.RawMessage {
	encoded, _ := json.Marshal(text) // strings always encode
	return encoded
}

// escapeControls escapes the control characters that JSON allows in a string but a terminal obeys.
func escapeControls(encoded []byte) []byte {
	safe := make([]byte, 0, len(encoded))
	for _, r := range string(encoded) {
		if r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			safe = fmt.Appendf(safe, `\u%04x`, r)
		} else {
			safe = utf8.AppendRune(safe, r)
		}
	}
	return safe
}
