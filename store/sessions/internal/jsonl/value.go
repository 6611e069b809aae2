package jsonl

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"cairn/store/internal/pyjson"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/db"
	"cairn/store/sys/lazy"
	"cairn/store/sys/plainjson"
	"cairn/store/sys/textfmt"
)

// This file converts between SQLite's values (nil, int64, float64, string and []byte) and the JSON of an export. That
// JSON follows Hermes's format, which cannot represent every value. Where [decodeValue] would not return what
// [encodeValue] was given, the export also carries a [rawValue].

// identityColumn is the one blob that Hermes has. It is exported in hexadecimal.
const identityColumn = "display_identity"

// encodeValue returns the JSON for a column's value.
func encodeValue(column string, value any) string {
	switch v := value.(type) {
	case int64:
		return strconv.FormatInt(v, 10)
	case float64:
		if math.IsInf(v, 0) {
			return "null"
		}
		digits := strconv.FormatFloat(v, 'f', -1, 64)
		if !strings.Contains(digits, ".") {
			digits += ".0"
		}
		return digits
	case []byte:
		if column == identityColumn {
			return quoteJSON(hex.EncodeToString(v))
		}
		return encodeText(column, string(v))
	case string:
		return encodeText(column, v)
	default:
		return "null"
	}
}

// encodeText encodes a text column. Like Hermes, it embeds the JSON in content and tool_calls unquoted.
func encodeText(column, s string) string {
	inner, isParts := strings.CutPrefix(s, conv.PartsPrefix)
	if column == "tool_calls" || column == "content" && isParts {
		var compact bytes.Buffer
		if json.Compact(&compact, []byte(inner)) == nil {
			if strings.ContainsAny(inner, "\r\n") {
				inner = compact.String()
			}
			return escapeC1(strings.ToValidUTF8(strings.TrimSpace(inner), "\uFFFD"))
		}
	}
	return quoteJSON(s)
}

func quoteJSON(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		return `"` + s + `"`
	}
	return escapeC1(plainjson.Quote(s))
}

var c1Control = lazy.Regexp(`[\x{80}-\x{9f}]`)

// escapeC1 escapes the control characters that JSON allows but a terminal would obey.
func escapeC1(encoded string) string {
	if !strings.Contains(encoded, "\xc2") {
		return encoded
	}
	return c1Control().ReplaceAllStringFunc(encoded, func(s string) string {
		r, _ := utf8.DecodeRuneInString(s)
		return fmt.Sprintf(`\u%04x`, r)
	})
}

// decodeValue returns the value to store for a piece of valid JSON. It repairs values that Hermes could not read, and
// describes in loss what that dropped. Its error completes "line N …".
func decodeValue(column string, raw []byte) (value any, loss string, err error) {
	value = parseValue(column, raw)
	text, isText := value.(string)
	switch {
	case slices.Contains(timeColumns, column) && value != nil:
		if value, err = decodeTime(value); err != nil {
			return nil, "", fmt.Errorf("has a %q that is not a time", column)
		}
	case !isText:
	case isNumeric(column):
		if value, err = parseNumber(text); err != nil {
			return nil, "", fmt.Errorf("has a %q that is not a number", column)
		}
	case column == identityColumn:
		if value, err = hex.DecodeString(text); err != nil {
			return nil, "", nil //nolint:nilerr // Hermes recomputes it
		}
	case column == "model_config" && !json.Valid([]byte(text)): // one such value makes Hermes's whole list fail
		return nil, "values of model_config were left out, as they are not JSON", nil
	case column == "title":
		title := textfmt.Head(conv.CleanTitle(text), conv.MaxTitle)
		if title != text {
			loss = "titles were too long, or lost control characters or extra spaces"
		}
		value = conv.OrNull(title)
	}
	return value, loss, nil
}

func parseValue(column string, raw []byte) any {
	switch raw[0] {
	case 'n':
		return nil
	case 't':
		return int64(1)
	case 'f':
		return int64(0)
	case '"':
		if bytes.IndexByte(raw, '\\') < 0 {
			return string(raw[1 : len(raw)-1])
		}
		var text string
		_ = json.Unmarshal(raw, &text) // it is a valid string
		return text
	case '[', '{':
		if column == "content" {
			return conv.PartsPrefix + pyjson.ASCII(string(raw))
		}
		return pyjson.ASCII(string(raw))
	}
	if number, err := parseNumber(string(raw)); err == nil {
		return number
	}
	return string(raw)
}

func parseNumber(text string) (any, error) {
	text = strings.TrimSpace(text)
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, nil
	}
	f, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(f) || math.IsInf(f, 0) {
		return nil, errors.New("not a number")
	}
	return f, nil
}

// decodeTime returns Unix seconds for a date, or for a number of seconds, milliseconds or a finer unit.
// A date without a zone is in local time, as in Hermes's transcript files.
func decodeTime(value any) (any, error) {
	if text, ok := value.(string); ok {
		var err error
		if value, err = parseNumber(text); err != nil {
			text = strings.Replace(strings.TrimSpace(text), " ", "T", 1)
			for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05", time.DateOnly} {
				if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
					return conv.Seconds(t), nil
				}
			}
			return nil, err
		}
	}
	const year5138 = 1e11 // in milliseconds it is 1973
	for _, perSecond := range []float64{1e9, 1e6, 1e3} {
		if n := asFloat(value); n >= year5138*perSecond/1e3 {
			return n / perSecond, nil
		}
	}
	return value, nil
}

var timeColumns = []string{"timestamp", "started_at", "ended_at", "last_activity_at", "last_read_at", "first_seen", "last_seen"}

// isNumeric reports whether Hermes does arithmetic on a column.
func isNumeric(column string) bool {
	return db.FlagDefaults[column] != "" ||
		strings.HasSuffix(column, "_count") || strings.HasSuffix(column, "_tokens") || strings.HasSuffix(column, "_usd")
}

func asFloat(value any) float64 {
	if n, ok := value.(int64); ok {
		return float64(n)
	}
	f, _ := value.(float64)
	return f
}

// roundTrips reports whether importing encoded gives value.
func roundTrips(column string, value any, encoded string) bool {
	back, _, err := decodeValue(column, []byte(encoded))
	if blob, ok := value.([]byte); ok {
		backBlob, ok := back.([]byte)
		return ok && bytes.Equal(blob, backBlob)
	}
	return err == nil && back == value
}

// rawValue is a value exactly as SQLite holds it.
type rawValue struct {
	Type string `json:"type"`   // null, integer, real, text or blob
	Data []byte `json:"base64"` // a number is in decimal
}

func rawValueOf(value any) rawValue {
	switch v := value.(type) {
	case int64:
		return rawValue{"integer", fmt.Append(nil, v)}
	case float64:
		return rawValue{"real", fmt.Append(nil, v)}
	case string:
		return rawValue{"text", []byte(v)}
	case []byte:
		return rawValue{"blob", v}
	default:
		return rawValue{"null", nil}
	}
}

func (v rawValue) value() (any, error) {
	switch v.Type {
	case "integer":
		return strconv.ParseInt(string(v.Data), 10, 64)
	case "real":
		return strconv.ParseFloat(string(v.Data), 64)
	case "text":
		return string(v.Data), nil
	case "blob":
		return append([]byte{}, v.Data...), nil
	case "null":
		return nil, nil
	default:
		return nil, fmt.Errorf("unknown type %q", v.Type)
	}
}
