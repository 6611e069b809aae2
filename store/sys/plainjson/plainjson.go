// Package plainjson encodes JSON without escaping <, > and &, so that the text can be read and searched.
package plainjson

import (
	"bytes"
	"encoding/json"
)

// Marshal returns v on one line, with no line break at the end.
func Marshal(v any) ([]byte, error) {
	data, err := encode(v, "")
	return bytes.TrimSuffix(data, []byte("\n")), err
}

// MarshalIndent returns v as the content of a file: indented by two spaces, and with a line break at the end.
func MarshalIndent(v any) ([]byte, error) { return encode(v, "  ") }

// Quote returns text as a JSON string, which YAML and TOML read too.
func Quote(text string) string {
	data, _ := Marshal(text) // a string always encodes
	return string(data)
}

func encode(v any, indent string) ([]byte, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err := encoder.Encode(v)
	return out.Bytes(), err
}
