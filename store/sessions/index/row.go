package index

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"cairn/store/guard"
	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/fts"
	"cairn/store/transcript"
)

// row is a message that is masked and packed, ready to store.
type row struct {
	role              transcript.Role
	time              time.Time
	key               int64 // 0 if the message has none
	digest            int32
	inherited, failed bool
	calls, secrets    int
	toolName, callID  string

	toolCalls, content, reasoning any // packed

	words  string // for its full-text table
	skills []string
	edits  []edit
	before map[string]any // packed, by path
}

type edit struct {
	callID, path string
	whole        bool
	old, new     any // packed
}

// storedCall is an item of the tool_calls column.
type storedCall struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// masker masks the texts of one message, and keeps totals of them.
type masker struct {
	secrets     *guard.Secrets
	found, size int
	digest      uint32
}

func (k *masker) mask(text string) string {
	if text != "" {
		var n int
		text, n = k.secrets.MaskCount(conv.Storable(text))
		k.found, k.size = k.found+n, k.size+len(text)
	}
	k.note(text)
	return text
}

// note adds values to the digest.
func (k *masker) note(values ...string) {
	for _, value := range values {
		k.digest = crc32.Update(k.digest+1, crc32.IEEETable, []byte(value))
	}
}

// newRow returns m as it is stored, and the size of its text.
func newRow(m transcript.Message, secrets *guard.Secrets) (row, int) {
	k := masker{secrets: secrets}
	k.note(m.Key, string(m.Role), m.ToolName, m.CallID,
		strconv.FormatInt(m.Time.UnixMicro(), 36), strconv.FormatBool(m.Inherited), strconv.FormatBool(m.Failed))
	text := k.mask(m.Text)
	r := row{
		role: m.Role, time: m.Time, key: hashKey(m.Key), inherited: m.Inherited, failed: m.Failed, calls: len(m.Calls),
		toolName: m.ToolName, callID: m.CallID, content: pack(text), reasoning: packOrNull(k.mask(m.Reasoning)),
	}
	calls := make([]storedCall, len(m.Calls))
	for i, c := range m.Calls {
		k.note(c.ID, c.Name)
		calls[i] = storedCall{c.ID, conv.Storable(c.Name), k.mask(c.Arguments)}
	}
	if len(calls) > 0 {
		list, _ := conv.Marshal(calls) // strings always encode
		r.toolCalls = pack(string(list))
	}
	r.words, r.secrets = searchedText(m.Role, text, calls), k.found // the rest repeats the arguments
	for _, skill := range m.Skills {
		r.skills = append(r.skills, k.mask(skill))
	}
	for _, c := range m.Calls {
		for _, e := range c.Edits {
			k.note(strconv.FormatBool(e.Whole))
			r.edits = append(r.edits, edit{c.ID, k.mask(e.Path), e.Whole, pack(k.mask(e.Old)), pack(k.mask(e.New))})
		}
	}
	if len(m.Before) > 0 {
		r.before = map[string]any{}
		for _, path := range slices.Sorted(maps.Keys(m.Before)) {
			r.before[k.mask(path)] = pack(k.mask(m.Before[path]))
		}
	}
	r.digest = int32(k.digest)
	return r, k.size
}

// hashKey returns what stands for a message's key, or 0 for none.
func hashKey(key string) int64 {
	if key == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(key))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// tableOf returns the full-text table for the messages of a role, or "" if they are not searched.
func tableOf(role transcript.Role) string {
	switch role {
	case transcript.Person, transcript.Assistant:
		return "messages_fts"
	case transcript.Tool:
		return "output_fts"
	default:
		return ""
	}
}

// searchedText returns what a message is found by. Deleting its entry takes the same text again, made from what is stored.
func searchedText(role transcript.Role, text string, calls []storedCall) string {
	if tableOf(role) == "" {
		return ""
	}
	if role == transcript.Tool {
		text = decoded(text, true)
	}
	for _, c := range calls {
		text += "\n" + c.Name + "\n" + decoded(c.Arguments, false)
	}
	return fts.Indexable(text)
}

// decoded returns the values in a JSON object or list, one to a line, and any other text as it is. Without names, a
// search for "command" does not find every call that has an argument of that name.
func decoded(text string, names bool) string {
	trimmed := strings.TrimSpace(text)
	if trimmed == "" || trimmed[0] != '{' && trimmed[0] != '[' || !json.Valid([]byte(trimmed)) {
		return text
	}
	var out strings.Builder
	var walk func(transcript.Value)
	walk = func(v transcript.Value) {
		switch v[0] {
		case '{':
			for name, value := range v.Fields() {
				if names {
					out.WriteString(transcript.Value(`"`+string(name)+`"`).Text() + "\n")
				}
				walk(value)
			}
		case '[':
			for item := range v.Items() {
				walk(item)
			}
		case '"':
			out.WriteString(v.Text() + "\n")
		default:
			out.WriteString(string(v) + "\n")
		}
	}
	walk(transcript.Value(trimmed))
	return out.String()
}
