// Package jsonfault says what is wrong with a piece of JSON, for people who do not write Go.
package jsonfault

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Explain puts into words the error that decoding text gave.
func Explain(text string, err error) string {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	switch {
	case strings.TrimSpace(text) == "":
		return "it is empty"
	case !ok || strings.HasPrefix(syntax.Error(), "unexpected end"):
		return "it ends too early, as if cut off"
	case strings.HasSuffix(syntax.Error(), "exceeded max depth"):
		return "it is nested more than 10,000 deep"
	}
	at := min(max(int(syntax.Offset)-1, 0), len(text))
	found, _ := utf8.DecodeRuneInString(text[at:])
	return fmt.Sprintf("%q is out of place at character %d", string(found), utf8.RuneCountInString(text[:at])+1)
}
