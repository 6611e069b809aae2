package model

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"cairn/store/sessions"
)

// Limits on what is sent. The first three are in bytes.
const (
	hostedInput      = 20_000
	smallInput       = 9_000
	MaxPassage       = 1_200
	maxHits          = 40
	maxReplyDistance = 12 // messages after a question
)

// summaryInput collects passages, grouped by conversation, up to [Client.MaxInput].
type summaryInput struct {
	model   *Client
	sources []*citedSource
	taken   []int64
	size    int
	limit   int
	partial bool
}

type citedSource struct {
	Citation
	root     string
	heading  string           // as sent; never a preview, whose cut can leave half of a secret
	passages map[int64]string // by message
}

func (d *summaryInput) addHits(ctx context.Context, db *sessions.DB, results sessions.Results) error {
	outlines := map[string]sessions.Outline{}
	for n, hit := range results.Hits {
		if n == maxHits || d.size >= d.limit {
			d.partial = true
			break
		}
		outline, ok := outlines[hit.SessionID]
		if !ok {
			var err error
			if outline, err = db.Outline(ctx, hit.SessionID, false); err != nil {
				return err
			}
			outlines[hit.SessionID] = outline
		}
		ids := []int64{hit.MessageID}
		if i, ok := outline.Index(hit.MessageID); ok && hit.Role == sessions.User {
			ids = append(ids, outline.IDs[i+1:min(len(outline.IDs), i+1+maxReplyDistance)]...)
		}
		messages, err := db.Messages(ctx, ids)
		if err != nil {
			return err
		}
		d.addExchange(outline.Session, messages, results.Matcher)
	}
	return nil
}

// addExchange adds the first message, and the agent's last reply before the next user message.
func (d *summaryInput) addExchange(session sessions.Session, messages []sessions.Message, matcher sessions.Matcher) {
	if len(messages) == 0 {
		return
	}
	text := messages[0].Words()
	if len(matcher.Ranges(text)) == 0 { // the match is in a summary, a skill or a tool call
		text = messages[0].Text
		for _, call := range messages[0].ToolCalls {
			text += "\n" + call.Name + " " + call.Arguments
		}
	}
	d.add(session, messages[0], text, matcher)
	var reply sessions.Message
	for _, m := range messages[1:] {
		if m.Role == sessions.User {
			break
		}
		if hasText(m) {
			reply = m
		}
	}
	d.add(session, reply, reply.Words(), matcher)
}

func hasText(m sessions.Message) bool {
	return (m.Role == sessions.User || m.Role == sessions.Assistant) && m.Words() != ""
}

// addConversation adds messages alternately from the start and the end, where the question and the outcome are.
func (d *summaryInput) addConversation(t sessions.Transcript) {
	said := slices.DeleteFunc(t.Messages, func(m sessions.Message) bool { return !hasText(m) })
	for i := 0; i < len(said) && !d.partial; i++ {
		m := said[i/2]
		if i%2 == 1 {
			m = said[len(said)-1-i/2]
		}
		d.add(t.Session, m, m.Words(), sessions.Matcher{})
	}
}

// add adds the part of text around its first match. Secrets are masked before the cut, since half of one would not be
// recognized.
func (d *summaryInput) add(session sessions.Session, m sessions.Message, text string, matcher sessions.Matcher) {
	if strings.TrimSpace(text) == "" || slices.Contains(d.taken, m.ID) {
		return
	}
	if d.size >= d.limit {
		d.partial = true
		return
	}
	text, at := d.model.secrets.Mask(text), 0
	if ranges := matcher.Ranges(text); len(ranges) > 0 {
		at = ranges[0][0]
	}
	root := cmp.Or(session.RootID, session.ID)
	i := slices.IndexFunc(d.sources, func(s *citedSource) bool { return s.root == root })
	if i < 0 {
		i = len(d.sources)
		heading := cmp.Or(d.model.secrets.Mask(session.Title), "untitled")
		citation := Citation{i + 1, m.SessionID, m.ID, session.Name(), m.Time}
		d.sources = append(d.sources, &citedSource{citation, root, heading, map[int64]string{}})
	}
	passage := fmt.Sprintf("%s: %q\n", m.Role, Excerpt(text, at, MaxPassage))
	d.sources[i].passages[m.ID], d.taken, d.size = passage, append(d.taken, m.ID), d.size+len(passage)
}

func (d *summaryInput) String() string {
	var text strings.Builder
	for _, s := range d.sources {
		fmt.Fprintf(&text, "\n[%d] %q, %s\n", s.Number, s.heading, s.Time.Format(time.DateOnly))
		for _, id := range slices.Sorted(maps.Keys(s.passages)) {
			text.WriteString(s.passages[id])
		}
	}
	return text.String()
}

// Excerpt returns about size bytes of text around an offset, with an ellipsis at each cut.
func Excerpt(text string, at, size int) string {
	start := max(0, min(at-size/3, len(text)-size))
	end := min(len(text), start+size)
	passage := strings.ToValidUTF8(text[start:end], "")
	if start > 0 {
		passage = "…" + passage
	}
	if end < len(text) {
		passage += "…"
	}
	return passage
}
