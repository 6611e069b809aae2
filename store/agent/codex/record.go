package codex

import (
	"bytes"
	"cmp"
	"strings"
	"time"

	"cairn/store/transcript"
)

// record is one line of a rollout.
type record struct {
	kind, timestamp, ordinal, payload transcript.Value
}

// parseRecord splits a line, or the head of a long one, whose payload then has only the fields before the cut.
func parseRecord(line []byte) (r record) {
	for name, value := range transcript.Value(line).Fields() {
		switch string(name) {
		case "type":
			r.kind = value
		case "timestamp":
			r.timestamp = value
		case "ordinal":
			r.ordinal = value
		case "payload":
			r.payload = value
		}
	}
	if r.payload == nil {
		_, rest, _ := bytes.Cut(line, []byte(`"payload":`))
		r.payload = bytes.TrimSpace(rest)
	}
	return r
}

// lastRecord returns the record that Codex appended to a line which a crash had torn, or else the line.
func lastRecord(line []byte) []byte {
	if at := bytes.LastIndex(line, []byte(`{"timestamp":"`)); at > 0 && transcript.Value(line[at:]).Whole() {
		return line[at:]
	}
	return line
}

func (r record) time() time.Time {
	t, _ := time.Parse(time.RFC3339Nano, r.timestamp.Text()) // zero if it is not one
	return t
}

// headIsEnough reports whether all that is wanted of a long line is in its head. Most such lines are pictures, or copies
// of the history that follow a summary.
func headIsEnough(head []byte) bool {
	r := parseRecord(head)
	kind := r.payload.Get("type")
	switch {
	case r.kind == nil:
		return false
	case r.kind.Is("compacted"), kind.Is("user_message"):
		return r.payload.Get("message") != nil
	case r.kind.Is("response_item") && strings.HasSuffix(kind.Text(), "_output"):
		return hasImage(head)
	case r.kind.Is("response_item") && kind.Is("message"):
		return hasImage(head) || r.payload.Get("role").Is("assistant")
	case r.kind.Is("response_item"):
		return !isCall(kind)
	}
	return !r.kind.Is("event_msg") && !r.kind.Is("session_meta")
}

func hasImage(data []byte) bool { return bytes.Contains(data, []byte(`"input_image"`)) }

// header is what the first line of a rollout says of it.
type header struct {
	project, origin string
	copiedFrom      string // the thread that it was forked from, which for a subagent is its parent
	parent          string // the thread that started it, if it is a subagent
	subagent        bool
	internal        bool // Codex ran it for its own ends, as it does a review or a check of a command
	ownFrom         int  // the ordinal at which a subagent's copy of its parent ends; too high in migrated files
	base            string
	baseEnd         boundary
}

// boundary is where the part of a rollout that another builds on ends.
type boundary struct {
	ordinal int
	offset  int64
}

func parseHeader(r record) (h header) {
	if !r.kind.Is("session_meta") {
		return h
	}
	var source, originator transcript.Value
	for name, value := range r.payload.Fields() {
		switch string(name) {
		case "cwd":
			h.project = value.Text()
		case "source":
			source = value
		case "originator":
			originator = value
		case "thread_source":
			h.subagent = value.Is("subagent")
		case "forked_from_id":
			h.copiedFrom = value.Text()
		case "parent_thread_id":
			h.parent = value.Text()
		case "subagent_history_start_ordinal":
			h.ownFrom = value.Int()
		case "history_base":
			h.base = value.Get("thread_id").Text() // despite its name, the id of a rollout
			h.baseEnd = boundary{value.Get("end_ordinal_exclusive").Int(), int64(value.Get("end_byte_offset").Int())}
		}
	}
	spawn := source.Get("subagent", "thread_spawn")
	h.parent = cmp.Or(h.parent, spawn.Get("parent_thread_id").Text())
	h.subagent = h.subagent || spawn != nil
	h.internal = spawn == nil && (source.Get("subagent") != nil || source.Get("internal") != nil) || h.subagent && h.parent == ""
	switch {
	case h.subagent:
		h.origin = "subagent"
	case originator.Is("codex-tui") && source.Is("vscode"): // the terminal, when it runs through its daemon
		h.origin = "cli"
	default:
		h.origin = cmp.Or(source.Text(), source.Get("custom").Text(), "cli")
	}
	return h
}

const imageText = "[image]"

// textOf returns the text of a string, or of a list of strings or parts.
func textOf(content transcript.Value, separator string) string {
	if content.IsString() {
		return content.Text()
	}
	var texts []string
	for part := range content.Items() {
		text := cmp.Or(part.Text(), part.Get("text").Text())
		if text == "" && strings.HasSuffix(part.Get("type").Text(), "image") {
			text = imageText
		}
		if text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, separator)
}

// between returns what stands between the first start in text and the last end.
func between(text, start, end string) (string, bool) {
	_, rest, _ := strings.Cut(text, start)
	at := strings.LastIndex(rest, end)
	return rest[:max(at, 0)], at >= 0
}
