package jsonl

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	fastjson "github.com/segmentio/encoding/json"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/internal/jsonfault"
	"cairn/store/sys/textfmt"
)

// Session is a session of an export, with its values as they will be stored.
type Session struct {
	id       string
	row      row
	messages []message        // in order
	tables   map[string][]row // its rows in other tables
	meta     metadata
	lost     map[string]int // how often each kind of loss happened in decoding it
	needs    requirements
}

// message is a message that has been checked. It stays as JSON until it is stored, since the rows of a long session would
// take several times the memory of its line.
type message struct {
	text     json.RawMessage
	id       int64
	inactive bool
}

// maxMessageKeys is several times what Hermes writes.
const maxMessageKeys = 200

type jsonObject = map[string]json.RawMessage

// parse decodes valid JSON. Raw messages in v are parts of data, and not copies.
func parse(data []byte, v any) error {
	_, err := fastjson.Parse(data, v, fastjson.DontCopyRawMessage)
	return err
}

// Decode reads one line, which must not change while the session is in use. Its error completes "line N …".
func Decode(line []byte) (*Session, error) {
	var object jsonObject
	if !json.Valid(line) {
		return nil, fmt.Errorf("is not JSON (%s)", jsonfault.Explain(string(line), json.Unmarshal(line, &object)))
	}
	if parse(line, &object) != nil {
		return nil, errors.New("is not a JSON object")
	}
	if object["id"] == nil && object["session_id"] != nil && object["messages"] != nil {
		object = fromTranscript(object)
	}
	var extra struct {
		metadata
		Version  json.Number             `json:"version"` // a tool may have made it 1.0 or "1"
		Inactive []json.RawMessage       `json:"inactive_messages"`
		Tables   map[string][]jsonObject `json:"tables"`
	}
	if raw, ok := object["cairn"]; ok && (parse(raw, &extra) != nil || isNewer(extra.Version)) {
		return nil, errors.New(`has a "cairn" key that this version cannot read`)
	}
	messages := object["messages"]
	for _, name := range []string{"messages", "cairn", "last_active"} {
		delete(object, name)
	}
	s := &Session{meta: extra.metadata, tables: map[string][]row{}, lost: map[string]int{}}
	var err error
	if s.row, err = s.columns(rowKey("sessions", 0), object, s.lost); err != nil {
		return nil, err
	}
	s.needs.addRow("sessions", s.row, s.meta.Complete)
	if s.id, _ = s.row["id"].(string); s.id == "" {
		return nil, errors.New(`has no "id" that is text`)
	}
	for _, name := range []string{"source", "started_at"} {
		if s.row[name] == nil {
			return nil, fmt.Errorf("has no %q", name)
		}
	}
	for table, items := range extra.Tables {
		for i, item := range items {
			r, err := s.columns(rowKey(table, i), item, s.lost)
			if err != nil {
				return nil, fmt.Errorf("%w in %q", err, table)
			}
			s.tables[table] = append(s.tables[table], r)
			if table == usageTable {
				s.needs.addRow(table, r, s.meta.Complete)
			}
		}
	}
	var live []json.RawMessage
	if parse(messages, &live) != nil {
		return nil, errors.New(`has no list of "messages"`)
	}
	return s, s.checkMessages(live, extra.Inactive)
}

func isNewer(version json.Number) bool {
	n, _ := version.Float64() // 0 if there is none
	return n > exportVersion
}

// fromTranscript gives an export's shape to sessions/session_ID.json, as an older Hermes wrote it.
func fromTranscript(transcript jsonObject) jsonObject {
	object := jsonObject{"source": json.RawMessage(`"cli"`)}
	const idStart = `"20060102_150405` // in JSON, an id begins with the local time at which the session did
	if began, err := time.Parse(idStart, textfmt.Head(string(transcript["session_id"]), len(idStart))); err == nil {
		object["started_at"] = json.RawMessage(began.Format(`"2006-01-02T15:04:05"`))
	}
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

func (s *Session) checkMessages(live, inactive []json.RawMessage) error {
	s.messages = make([]message, 0, len(live)+len(inactive))
	for i, text := range slices.Concat(live, inactive) {
		r, err := s.decodeMessage(text, s.lost)
		if err != nil {
			return fmt.Errorf("%w in message %d", err, i+1)
		}
		if i >= len(live) && r["active"] == nil {
			r["active"] = int64(0)
		}
		s.needs.addRow("messages", r, s.meta.Complete)
		s.messages = append(s.messages, message{text, messageID(r), r["active"] == int64(0)})
	}
	// Ids give the true order: inactive rows are listed apart, and the oldest Hermes lists by time.
	if !slices.ContainsFunc(s.messages, func(m message) bool { return m.id == 0 }) {
		slices.SortStableFunc(s.messages, func(a, b message) int { return cmp.Compare(a.id, b.id) })
	}
	if _, counted := s.row["message_count"]; !counted {
		s.row["message_count"] = int64(len(live))
	}
	return nil
}

// decodeMessage returns the row of a message, and counts in lost what it had to change.
func (s *Session) decodeMessage(text json.RawMessage, lost map[string]int) (row, error) {
	var item jsonObject
	if parse(text, &item) != nil {
		return nil, errors.New("has no JSON object")
	}
	if len(item) > maxMessageKeys {
		return nil, fmt.Errorf("has more than %d different keys", maxMessageKeys)
	}
	r, err := s.columns(rowKey("messages", string(item["id"])), item, lost)
	if err != nil {
		return nil, err
	}
	if r["role"] == nil || r["role"] == "" && !s.meta.Complete {
		return nil, errors.New(`has no "role"`)
	}
	if r["timestamp"] == nil {
		r["timestamp"] = s.row["started_at"]
		lost["messages with no time were given their session's"]++
	}
	return r, nil
}

// messageRow returns the row of one of the session's messages.
func (s *Session) messageRow(m message) row {
	r, _ := s.decodeMessage(m.text, map[string]int{}) // it has been checked, and its losses counted
	if m.inactive {
		r["active"] = int64(0)
	}
	return r
}

// messageID returns the id of a message, or 0 if it has none that is a number.
func messageID(m row) int64 {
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
func (s *Session) columns(key string, object jsonObject, lost map[string]int) (row, error) {
	r := make(row, len(object))
	for name, raw := range object {
		value, loss, err := decodeValue(name, raw)
		if stored, ok := s.meta.Stored[key][name]; ok {
			if value, err = stored.value(); err != nil {
				err = fmt.Errorf("has a stored %q that cannot be read", name)
			}
		} else if loss != "" {
			lost[loss]++
		}
		if err != nil {
			return nil, err
		}
		if value != nil || s.meta.Complete {
			r[name] = value
		}
	}
	return r, nil
}

func hasNUL(m row) bool {
	content, _ := m["content"].(string)
	return strings.Contains(content, "\x00")
}

// EachText calls visit with every text and blob of the session.
func (s *Session) EachText(visit func(string)) {
	if s.meta.Shared != nil {
		visit(string(s.meta.Shared.Data))
	}
	for _, data := range s.meta.Files {
		visit(string(data))
	}
	for _, prompt := range s.meta.Prompts {
		visit(prompt)
	}
	for _, r := range slices.Concat(append(slices.Collect(maps.Values(s.tables)), []row{s.row})...) {
		eachText(r, visit)
	}
	for _, m := range s.messages {
		eachText(s.messageRow(m), visit)
	}
}

func eachText(r row, visit func(string)) {
	for _, value := range r {
		switch v := value.(type) {
		case string:
			visit(v)
		case []byte:
			visit(string(v))
		}
	}
}

// Entry is the position of a session in an export, and the fields that decide the order of import.
type Entry struct {
	ID, parent string
	Started    float64
	offset     int64
	size       int
	Messages   int
}

// Index is the result of the first pass over an export.
type Index struct {
	Entries      []Entry
	Bad          []BadLine
	requirements requirements
	buffer       []byte // holds one long line at a time
}

// ReadIndex checks every line, before anything is written, and notes where the sessions are.
func ReadIndex(ctx context.Context, lines *io.SectionReader, progress store.Progress) (Index, error) {
	index := Index{Bad: []BadLine{}}
	longest, err := longestLine(io.NewSectionReader(lines, 0, lines.Size()))
	if err != nil {
		return index, err
	}
	index.buffer = make([]byte, longest)
	defer index.limitHeap()()
	r := bufio.NewReaderSize(lines, 64<<10)
	var offset int64
	for number := 1; ctx.Err() == nil; number++ {
		progress.Report(int(offset>>10), int(lines.Size()>>10), "checking lines")
		size, err := skipLine(r)
		if err != nil || size == 0 {
			index.Entries = parentsFirst(index.Entries)
			return index, err
		}
		line, err := index.readLine(lines, offset, size)
		if err != nil {
			return index, err
		}
		for part := range splitAtCR(line) {
			if tidy := trimLine(part); len(tidy) > 0 && !bytes.HasPrefix(tidy, []byte(`{"cairn_trash":1,`)) { // a file of the trash is an export too
				if !utf8.Valid(tidy) {
					index.Bad = append(index.Bad, BadLine{number, "it is not UTF-8; " + store.IconvHint})
				} else if s, err := Decode(tidy); err != nil {
					index.Bad = append(index.Bad, BadLine{number, err.Error()})
				} else {
					parent, _ := s.row["parent_session_id"].(string)
					index.Entries = append(index.Entries, Entry{s.id, parent, asFloat(s.row["started_at"]), offset, len(part), len(s.messages)})
					index.requirements.add(s.needs)
				}
			}
			if offset += int64(len(part)); bytes.HasSuffix(part, []byte("\r")) {
				number++
			}
		}
	}
	return index, ctx.Err()
}

// skipLine reads past the next line, and returns its size, which is 0 at the end of the input.
func skipLine(r *bufio.Reader) (size int, err error) {
	for err = bufio.ErrBufferFull; errors.Is(err, bufio.ErrBufferFull); {
		var part []byte
		part, err = r.ReadSlice('\n')
		size += len(part)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return size, err
}

func longestLine(lines io.Reader) (longest int, err error) {
	r := bufio.NewReaderSize(lines, 64<<10)
	for size := 1; size > 0 && err == nil; longest = max(longest, size) {
		size, err = skipLine(r)
	}
	return longest, err
}

// limitHeap keeps garbage from growing as large as a very long line, until restore is called.
func (index Index) limitHeap() (restore func()) {
	const long, room = 16 << 20, 128 << 20
	before := debug.SetMemoryLimit(-1)
	if len(index.buffer) > long {
		debug.SetMemoryLimit(min(before, int64(len(index.buffer))+room))
	}
	return func() { debug.SetMemoryLimit(before) }
}

// readLine reads a line. One that fills a batch is valid only until the next such line is read.
func (index Index) readLine(lines io.ReaderAt, offset int64, size int) ([]byte, error) {
	line := index.buffer
	if size < batchBytes || size > len(line) {
		line = make([]byte, size)
	}
	_, err := lines.ReadAt(line[:size], offset)
	return line[:size], err
}

// splitAtCR splits the one line of a file whose lines end in CR alone, and leaves any other whole.
func splitAtCR(line []byte) iter.Seq[[]byte] {
	if bytes.HasSuffix(line, []byte("\n")) {
		return slices.Values([][]byte{line})
	}
	return bytes.SplitAfterSeq(line, []byte("\r"))
}

// trimLine removes the byte order marks and white space that editors and shells put around a line.
func trimLine(line []byte) []byte {
	return bytes.Trim(line, "\ufeff\x1a \t\r\n\u00a0")
}

// parentsFirst orders entries by age, so that message ids grow with time as they did, but with
// each after its parent. A cycle is broken where it is met.
func parentsFirst(entries []Entry) []Entry {
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Compare(a.Started, b.Started) })
	position := make(map[string]int, len(entries))
	for i, entry := range slices.Backward(entries) {
		position[entry.ID] = i
	}
	ordered, placed := make([]Entry, 0, len(entries)), make([]bool, len(entries))
	for i := range entries {
		start := len(ordered)
		for at, ok := i, true; ok && !placed[at]; at, ok = position[entries[at].parent] {
			ordered, placed[at] = append(ordered, entries[at]), true
		}
		slices.Reverse(ordered[start:])
	}
	return ordered
}

// Spool stores the output of write in a private temporary file, which release deletes.
func Spool(write func(io.Writer) error) (data *io.SectionReader, release func(), err error) {
	file, release, err := files.CreateTemp(os.TempDir())
	if err != nil {
		return nil, nil, err
	}
	_ = os.Remove(file.Name()) // on Unix this works at once, so a crash leaves no text behind
	var size int64
	if err = write(file); err == nil {
		size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		release()
		return nil, nil, err
	}
	return io.NewSectionReader(file, 0, size), release, nil
}
