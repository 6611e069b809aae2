package sessions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"cairn/store/internal/jsonfault"
	"cairn/store/internal/pyjson"
)

// incoming is a session of an export, with its values as they will be stored.
type incoming struct {
	id       string
	row      map[string]any
	messages []map[string]any // in order, all with the same keys
	lost     map[string]int   // how often each kind of loss happened in decoding it
}

// maxMessageKeys is ten times what Hermes writes. Each message is given every key that any has.
const maxMessageKeys = 200

type jsonObject = map[string]json.RawMessage

// rederived names the keys that mean something only in the store that they came from.
var rederived = []string{
	"messages", "cairn", "last_active", "system_prompt_hash", "display_order", "display_identity",
	"transcript_revision", "runtime_revision", "runtime_generation",
}

// decodeSession reads one line. Its error completes "line N …".
func decodeSession(line []byte) (*incoming, error) {
	var object jsonObject
	if err := json.Unmarshal(line, &object); err != nil {
		if _, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("is not JSON (%s)", jsonfault.Explain(string(line), err))
		}
		return nil, errors.New("is not a JSON object")
	}
	s := &incoming{lost: map[string]int{}}
	var err error
	if s.row, err = s.columns(object); err != nil {
		return nil, err
	}
	maps.DeleteFunc(s.row, func(_ string, value any) bool { return value == nil })
	s.id, _ = s.row["id"].(string)
	if s.id == "" {
		return nil, errors.New(`has no "id" that is text`)
	}
	for _, name := range []string{"source", "started_at"} {
		if s.row[name] == nil {
			return nil, fmt.Errorf("has no %q", name)
		}
	}
	if config, ok := s.row["model_config"].(string); ok && !json.Valid([]byte(config)) {
		delete(s.row, "model_config") // one such value makes Hermes's whole list fail
		s.lost["values of model_config were left out, as they are not JSON"]++
	}
	return s, s.decodeMessages(object)
}

func (s *incoming) decodeMessages(object jsonObject) error {
	var live []jsonObject
	if json.Unmarshal(object["messages"], &live) != nil {
		return errors.New(`has no list of "messages"`)
	}
	var extra struct {
		Version  int          `json:"version"`
		Inactive []jsonObject `json:"inactive_messages"`
	}
	if raw, ok := object["cairn"]; ok && (json.Unmarshal(raw, &extra) != nil || extra.Version > exportVersion) {
		return errors.New(`has a "cairn" key that this version cannot read`)
	}
	shape := map[string]any{"active": int64(1), "compacted": int64(0), "observed": int64(0), "_compressed_summary": int64(0)}
	for i, item := range slices.Concat(live, extra.Inactive) {
		m, err := s.columns(item)
		if err != nil {
			return fmt.Errorf("%w in message %d", err, i+1)
		}
		if role, _ := m["role"].(string); role == "" {
			return fmt.Errorf(`has no "role" in message %d`, i+1)
		}
		if m["timestamp"] == nil {
			m["timestamp"] = s.row["started_at"]
			s.lost["messages with no time were given their session's"]++
		}
		if m["session_id"] = s.id; i >= len(live) {
			m["active"] = int64(0)
		}
		for name := range m {
			if _, known := shape[name]; !known {
				shape[name] = nil
			}
		}
		if len(shape) > maxMessageKeys {
			return fmt.Errorf("has more than %d different keys in its messages", maxMessageKeys)
		}
		s.messages = append(s.messages, m)
	}
	// Ids give the true order: inactive rows are listed apart, and the oldest Hermes lists by time.
	if !slices.ContainsFunc(s.messages, func(m map[string]any) bool { return asFloat(m["id"]) == 0 }) {
		slices.SortStableFunc(s.messages, func(a, b map[string]any) int { return cmp.Compare(asFloat(a["id"]), asFloat(b["id"])) })
	}
	for _, m := range s.messages {
		for name, fallback := range shape {
			if m[name] == nil {
				m[name] = fallback
			}
		}
		delete(m, "id")
	}
	if s.row["message_count"] == nil {
		s.row["message_count"] = int64(len(live))
	}
	return nil
}

func (s *incoming) columns(object jsonObject) (map[string]any, error) {
	row := make(map[string]any, len(object))
	for name, raw := range object {
		if slices.Contains(rederived, name) {
			continue
		}
		value := s.value(name, raw)
		if _, isText := value.(string); isText && isNumeric(name) {
			return nil, fmt.Errorf("has a %q that is not a number", name)
		}
		row[name] = value
	}
	return row, nil
}

// isNumeric reports whether Hermes does arithmetic on a column.
func isNumeric(column string) bool {
	return slices.Contains([]string{"timestamp", "started_at", "ended_at", "active", "compacted"}, column) ||
		strings.HasSuffix(column, "_count") || strings.HasSuffix(column, "_tokens") || strings.HasSuffix(column, "_usd")
}

// value returns what to store for a piece of valid JSON: nil, a number, or text without NUL.
func (s *incoming) value(column string, raw json.RawMessage) any {
	switch raw[0] {
	case 'n':
		return nil
	case 't':
		return int64(1)
	case 'f':
		return int64(0)
	case '"':
		text := string(raw[1 : len(raw)-1])
		if bytes.IndexByte(raw, '\\') >= 0 {
			_ = json.Unmarshal(raw, &text) // it is a valid string
		}
		return s.text(column, text)
	case '[', '{':
		if column == "content" {
			return s.text(column, partsPrefix+string(raw))
		}
		return pyjson.ASCII(string(raw))
	}
	if n, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		return n
	}
	if f, err := strconv.ParseFloat(string(raw), 64); err == nil {
		return f
	}
	return string(raw)
}

func (s *incoming) text(column, text string) string {
	if column == "content" && strings.HasPrefix(text, partsPrefix) {
		s.lost["messages in several parts were stored as text, with a note such as [image] for each attachment"]++
		text = decodeContent(text)
	}
	if strings.Contains(text, "\x00") {
		s.lost["texts had their NUL characters replaced"]++
	}
	return storable(text)
}

func asFloat(value any) float64 {
	if n, ok := value.(int64); ok {
		return float64(n)
	}
	f, _ := value.(float64)
	return f
}
