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

// The bounds on what is sent. The first two are in bytes, and fit a small model's context.
const (
	MaxInput    = 20_000
	MaxPassage  = 1_200
	mostHits    = 40
	replyWithin = 12 // messages after a question
)

// dossier gathers passages, by conversation, until it is full.
type dossier struct {
	model   *Client
	sources []*citedSource
	taken   []int64
	size    int
	partial bool
}

type citedSource struct {
	Citation
	root     string
	heading  string           // as sent; never a preview, whose cut can leave half of a secret
	passages map[int64]string // by message
}

func (d *dossier) addHits(ctx context.Context, db *sessions.DB, results sessions.Results) error {
	outlines := map[string]sessions.Outline{}
	for n, hit := range results.Hits {
		if n == mostHits || d.size >= MaxInput {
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
			ids = append(ids, outline.IDs[i+1:min(len(outline.IDs), i+1+replyWithin)]...)
		}
		messages, err := db.Messages(ctx, ids)
		if err != nil {
			return err
		}
		d.addExchange(outline.Session, messages, results.Matcher)
	}
	return nil
}

// addExchange adds the first message, and the agent's last words before the person speaks again.
func (d *dossier) addExchange(session sessions.Session, messages []sessions.Message, matcher sessions.Matcher) {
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
		if spoken(m) {
			reply = m
		}
	}
	d.add(session, reply, reply.Words(), matcher)
}

func spoken(m sessions.Message) bool {
	return (m.Role == sessions.User || m.Role == sessions.Assistant) && m.Words() != ""
}

// addConversation works inwards from both ends, where the question and the outcome are.
func (d *dossier) addConversation(t sessions.Transcript) {
	said := slices.DeleteFunc(t.Messages, func(m sessions.Message) bool { return !spoken(m) })
	for i := 0; i < len(said) && !d.partial; i++ {
		m := said[i/2]
		if i%2 == 1 {
			m = said[len(said)-1-i/2]
		}
		d.add(t.Session, m, m.Words(), sessions.Matcher{})
	}
}

// add takes the part of text around its first match. Secrets go first, as half of one would not be recognised.
func (d *dossier) add(session sessions.Session, m sessions.Message, text string, matcher sessions.Matcher) {
	if strings.TrimSpace(text) == "" || slices.Contains(d.taken, m.ID) {
		return
	}
	if d.size >= MaxInput {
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
		d.sources = append(d.sources, &citedSource{Citation{i + 1, m.SessionID, m.ID, session.Name(), m.Time}, root, heading, map[int64]string{}})
	}
	passage := fmt.Sprintf("%s: %q\n", m.Role, Excerpt(text, at, MaxPassage))
	d.sources[i].passages[m.ID], d.taken, d.size = passage, append(d.taken, m.ID), d.size+len(passage)
}

func (d *dossier) String() string {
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
