package index

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"cairn/store/sessions/internal/conv"
	"cairn/store/sessions/internal/fts"
	"cairn/store/sys/plainjson"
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
	callNames         string

	block                                        *block
	start, contentSize, callsSize, reasoningSize int

	words  []any // the columns of its full-text table, or nil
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
	secrets     censor
	found, size int
	digest      uint32
}

func (k *masker) mask(text string) string {
	if text != "" {
		var n int
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") { // much quicker than the mending
			text = conv.Storable(text)
		}
		text, n = k.secrets.MaskCount(text)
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

// masked is a message without its secrets.
type masked struct {
	transcript.Message
	secrets, size int
	digest        int32
}

func maskMessage(m transcript.Message, secrets censor) masked {
	k := masker{secrets: secrets}
	k.note(m.Key, string(m.Role), m.ToolName, m.CallID,
		strconv.FormatInt(m.Time.UnixMicro(), 36), strconv.FormatBool(m.Inherited), strconv.FormatBool(m.Failed))
	m.Text, m.Reasoning = k.mask(m.Text), k.mask(m.Reasoning)
	m.Calls = conv.Map(m.Calls, func(c transcript.Call) transcript.Call {
		k.note(c.ID, c.Name)
		c.Name, c.Arguments = conv.Storable(c.Name), k.mask(c.Arguments)
		return c
	})
	found := k.found // the rest repeats the arguments
	m.Skills = conv.Map(m.Skills, k.mask)
	for i, c := range m.Calls {
		m.Calls[i].Edits = conv.Map(c.Edits, func(e transcript.Edit) transcript.Edit {
			k.note(strconv.FormatBool(e.Whole))
			e.Path, e.Old, e.New = k.mask(e.Path), k.mask(e.Old), k.mask(e.New)
			return e
		})
	}
	if before := m.Before; len(before) > 0 {
		m.Before = map[string]string{}
		for _, path := range slices.Sorted(maps.Keys(before)) {
			m.Before[k.mask(path)] = k.mask(before[path])
		}
	}
	return masked{m, found, k.size, int32(k.digest)}
}

// newRow returns m as it is stored, and gives its texts to p.
func newRow(m masked, p *packer) row {
	r := row{
		role: m.Role, time: m.Time, key: hashKey(m.Key), digest: m.digest, inherited: m.Inherited, failed: m.Failed,
		calls: len(m.Calls), secrets: m.secrets, toolName: m.ToolName, callID: m.CallID, skills: m.Skills,
	}
	var calls []storedCall
	for _, c := range m.Calls {
		calls = append(calls, storedCall{c.ID, c.Name, c.Arguments})
		for _, e := range c.Edits {
			r.edits = append(r.edits, edit{c.ID, e.Path, e.Whole, pack(e.Old), pack(e.New)})
		}
	}
	var list []byte
	if len(calls) > 0 {
		list, _ = plainjson.Marshal(calls) // strings always encode
	}
	r.block, r.start = p.add(m.Text, string(list), m.Reasoning)
	r.contentSize, r.callsSize, r.reasoningSize = len(m.Text), len(list), len(m.Reasoning)
	r.words = searchedText(m.Role, m.Text, calls)
	r.callNames = strings.Join(conv.Map(calls, func(c storedCall) string { return c.Name }), "\n")
	if len(m.Before) > 0 {
		r.before = map[string]any{}
		for path, text := range m.Before {
			r.before[path] = pack(text)
		}
	}
	return r
}

// hashKey returns what stands for a message's key, or 0 for none.
func hashKey(key string) int64 {
	if key == "" {
		return 0
	}
	sum := sha256.Sum256([]byte(key))
	return int64(binary.BigEndian.Uint64(sum[:]))
}

// wordTable has the statements that change a full-text table. Each takes a message's id and its [searchedText].
type wordTable struct{ insert, delete string }

var (
	speechTable = &wordTable{
		"INSERT INTO messages_fts (rowid, said, calls) VALUES (?, ?, ?)",
		"INSERT INTO messages_fts (messages_fts, rowid, said, calls) VALUES ('delete', ?, ?, ?)",
	}
	outputTable = &wordTable{
		"INSERT INTO output_fts (rowid, content) VALUES (?, ?)",
		"INSERT INTO output_fts (output_fts, rowid, content) VALUES ('delete', ?, ?)",
	}
)

// tableOf returns the full-text table for the messages of a role, or nil if they are not searched.
func tableOf(role transcript.Role) *wordTable {
	switch role {
	case transcript.Person, transcript.Assistant:
		return speechTable
	case transcript.Tool:
		return outputTable
	default:
		return nil
	}
}

// searchedText returns what a message is found by, for each column of its table, or nil. Deleting its entry takes
// the same text again, made from what is stored.
func searchedText(role transcript.Role, text string, calls []storedCall) []any {
	if tableOf(role) == nil || text == "" && len(calls) == 0 {
		return nil
	}
	if role == transcript.Tool {
		return []any{distinctTokens(fts.Document(decoded(text, true)))}
	}
	called := conv.Map(calls, func(c storedCall) string { return c.Name + "\n" + decoded(c.Arguments, false) })
	return []any{fts.Document(text), fts.Document(strings.Join(called, "\n"))}
}

// tokenBytes has, for each byte of a token, the one that FTS5's ascii tokenizer indexes, and 0 for the others.
var tokenBytes = func() (folded [256]byte) {
	for c := range folded {
		if c >= utf8.RuneSelf {
			folded[c] = byte(c)
		} else if unicode.IsLetter(rune(c)) || unicode.IsDigit(rune(c)) {
			folded[c] = byte(unicode.ToLower(rune(c)))
		}
	}
	return folded
}()

// distinctTokens drops most repeats of the tokens in text. A table without positions has no use for them, and
// this is quicker than SQLite, which the whole import waits for.
func distinctTokens(text string) string {
	var seen [1024]uint32 // by a token's hash, one more than where in out the latest such token starts
	out := make([]byte, 0, len(text)+1)
	for i := 0; i < len(text); i++ {
		start, hash := len(out), uint32(0)
		for ; i < len(text) && tokenBytes[text[i]] != 0; i++ {
			c := tokenBytes[text[i]]
			out, hash = append(out, c), (hash+uint32(c))*0x9E3779B1
		}
		if len(out) == start {
			continue
		}
		out = append(out, ' ')
		if earlier := &seen[hash>>22]; *earlier != 0 && bytes.HasPrefix(out[*earlier-1:], out[start:]) {
			out = out[:start]
		} else {
			*earlier = uint32(start) + 1
		}
	}
	return string(out)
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
