package jsonfault

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAFaultIsSaidPlainly(t *testing.T) {
	for text, want := range map[string]string{
		" ":                         "it is empty",
		`{"a": "cut`:                "it ends too early, as if cut off",
		`{"é": 1,}`:                 `"}" is out of place at character 9`,
		`{“a”: 1}`:                  `"“" is out of place at character 2`,
		strings.Repeat("[", 10_001): "it is nested more than 10,000 deep",
	} {
		if got := Explain(text, json.Unmarshal([]byte(text), new(any))); got != want {
			t.Errorf("%.20s: got %s, want %s", text, got, want)
		}
	}
}
