package jsonl

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"cairn/store/internal/jsonfault"
)

// Session is a session of an export, with its values as they will be stored.
type Session struct {
	id       string
	Row      Row
	Messages []Row            // in order
	Tables   map[string][]Row // its rows in other tables
	Meta     Metadata
	lost     map[string]int // how often each kind of loss happened in decoding it
}

// maxMessageKeys is several times what Hermes writes.
const maxMessageKeys = 200

type jsonObject = map[string]json.RawMessage

// Decode reads one line. Its error completes "line N …".
func Decode(line []byte) (*Session, error) {
	var object jsonObject
	if err := json.Unmarshal(line, &object); err != nil {
		if _, ok := errors.AsType[*json.SyntaxError](err); ok {
			return nil, fmt.Errorf("is not JSON (%s)", jsonfault.Explain(string(line), err))
		}
		return nil, errors.New("is not a JSON object")
	}
	if object["id"] == nil && object["session_id"] != nil && object["session_start"] != nil {
		object = fromTranscript(object)
	}
	var extra struct {
		Metadata
		Version  json.Number             `json:"version"` // a tool may have made it 1.0 or "1"
		Inactive []jsonObject            `json:"inactive_messages"`
		Tables   map[string][]jsonObject `json:"tables"`
	}
	if raw, ok := object["cairn"]; ok && (json.Unmarshal(raw, &extra) != nil || isNewer(extra.Version)) {
		return nil, errors.New(`has a "cairn" key that this version cannot read`)
	}
	messages := object["messages"]
	for _, name := range []string{"messages", "cairn", "last_active"} {
		delete(object, name)
	}
	s := &Session{Meta: extra.Metadata, Tables: map[string][]Row{}, lost: map[string]int{}}
	var err error
	if s.Row, err = s.columns(rowKey("sessions", 0), object); err != nil {
		return nil, err
	}
	if s.id, _ = s.Row["id"].(string); s.id == "" {
		return nil, errors.New(`has no "id" that is text`)
	}
	for _, name := range []string{"source", "started_at"} {
		if s.Row[name] == nil {
			return nil, fmt.Errorf("has no %q", name)
		}
	}
	for table, items := range extra.Tables {
		for i, item := range items {
			r, err := s.columns(rowKey(table, i), item)
			if err != nil {
				return nil, fmt.Errorf("%w in %q", err, table)
			}
			s.Tables[table] = append(s.Tables[table], r)
		}
	}
	var live []jsonObject
	if json.Unmarshal(messages, &live) != nil {
		return nil, errors.New(`has no list of "messages"`)
	}
	return s, s.decodeMessages(live, extra.Inactive)
}

func isNewer(version json.Number) bool {
	n, _ := version.Float64() // 0 if there is none
	return n > exportVersion
}

// fromTranscript gives an export's shape to sessions/session_ID.json, as an older Hermes wrote it.
func fromTranscript(transcript jsonObject) jsonObject {
	object := jsonObject{"source": json.RawMessage(`"cli"`)}
	for from, to := range map[string]string{
		"session_id": "id", "platform": "source", "session_start": "started_at", "last_updated": "ended_at",
		"model": "model", "base_url": "billing_base_url", "system_prompt": "system_prompt", "messages": "messages",
	} {
		if raw := string(transcript[from]); raw != "" && raw != "null" && raw != `""` {
			object[to] = transcript[from]
		}
	}
	return object
}

func (s *Session) decodeMessages(live, inactive []jsonObject) error {
	for i, item := range slices.Concat(live, inactive) {
		if len(item) > maxMessageKeys {
			return fmt.Errorf("has more than %d different keys in message %d", maxMessageKeys, i+1)
		}
		m, err := s.columns(rowKey("messages", string(item["id"])), item)
		if err != nil {
			return fmt.Errorf("%w in message %d", err, i+1)
		}
		if m["role"] == nil || m["role"] == "" && !s.Meta.Complete {
			return fmt.Errorf(`has no "role" in message %d`, i+1)
		}
		if m["timestamp"] == nil {
			m["timestamp"] = s.Row["started_at"]
			s.lost["messages with no time were given their session's"]++
		}
		if i >= len(live) && m["active"] == nil {
			m["active"] = int64(0)
		}
		s.Messages = append(s.Messages, m)
	}
	// Ids give the true order: inactive rows are listed apart, and the oldest Hermes lists by time.
	if !slices.ContainsFunc(s.Messages, func(m Row) bool { return messageID(m) == 0 }) {
		slices.SortStableFunc(s.Messages, func(a, b Row) int { return cmp.Compare(messageID(a), messageID(b)) })
	}
	if _, counted := s.Row["message_count"]; !counted {
		s.Row["message_count"] = int64(len(live))
	}
	return nil
}

// messageID returns the id of a message, or 0 if it has none that is a number.
func messageID(m Row) int64 {
	id := m["id"]
	if text, ok := id.(string); ok {
		id, _ = parseNumber(text)
	}
	if whole, ok := id.(int64); ok {
		return whole
	}
	return int64(asFloat(id))
}

// columns decodes the row that [rowKey] names. A null is left out, so that the column takes its
// default, unless the line is complete.
func (s *Session) columns(key string, object jsonObject) (Row, error) {
	r := make(Row, len(object))
	for name, raw := range object {
		value, loss, err := decodeValue(name, raw)
		if stored, ok := s.Meta.Stored[key][name]; ok {
			if value, err = stored.value(); err != nil {
				err = fmt.Errorf("has a stored %q that cannot be read", name)
			}
		} else if loss != "" {
			s.lost[loss]++
		}
		if err != nil {
			return nil, err
		}
		if value != nil || s.Meta.Complete {
			r[name] = value
		}
	}
	return r, nil
}

func hasNUL(m Row) bool {
	content, _ := m["content"].(string)
	return strings.Contains(content, "\x00")
}
