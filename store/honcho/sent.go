package honcho

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/sessions"
)

// sentIndex records what a workspace has been sent. Messages are counted by text, because Hermes gives them new ids
// when it rewrites or branches a transcript: the third "yes" of a conversation is sent only if fewer than three have
// been.
type sentIndex struct {
	roots map[string]string // session id to the root session that it continues or branches from

	partIDs map[partID]bool
	digests map[rowKey]string // as they were when sent; they change with what is masked
	counts  map[countKey]int

	// Messages without the partID of a stored session, mostly those that Hermes sent, are known only by their text.
	untagged map[string]map[string]int // by digest, then by Honcho's session
	distinct map[string]int            // how many digests each of Honcho's sessions has there

	started map[string]bool // Honcho's sessions that have messages
}

// countKey is one part of a text under one root session. Part 0 means the whole text.
type countKey struct {
	root, digest string
	part         int
}

func newSentIndex(stored []sessions.Session) *sentIndex {
	h := &sentIndex{
		roots: map[string]string{}, partIDs: map[partID]bool{}, digests: map[rowKey]string{}, counts: map[countKey]int{},
		untagged: map[string]map[string]int{}, distinct: map[string]int{}, started: map[string]bool{},
	}
	parents := map[string]string{}
	for _, s := range stored {
		parents[s.ID] = s.ParentID
	}
	for id := range parents {
		first := id
		for steps := 0; parents[first] != "" && steps < len(parents); steps++ {
			first = parents[first]
		}
		h.roots[id] = first
	}
	return h
}

// add records a part that cairn has sent. Adding the same part again does nothing.
func (h *sentIndex) add(m partID) {
	if h.partIDs[m] {
		return
	}
	h.partIDs[m], h.digests[m.rowKey()] = true, m.Digest
	root, stored := h.roots[m.Session]
	if !stored { // it was deleted, but its turns may live on in a branch or a later segment
		if m.Part == 1 {
			h.addUntagged(m.Session, m.Digest)
		}
		return
	}
	h.counts[countKey{root, m.Digest, m.Part}]++
	if m.Part == m.Parts {
		h.counts[countKey{root, m.Digest, 0}]++
	}
}

func (h *sentIndex) addUntagged(session, digest string) {
	if h.untagged[digest] == nil {
		h.untagged[digest] = map[string]int{}
	}
	if h.untagged[digest][session]++; h.untagged[digest][session] == 1 {
		h.distinct[session]++
	}
}

// part is a message as it is sent.
type part struct {
	Peer     string `json:"peer_id"`
	Content  string `json:"content"`
	Created  string `json:"created_at,omitempty"`
	Metadata partID `json:"metadata"`
}

// takeUnsent returns the parts of c that have not been sent, and records them as sent.
func (h *sentIndex) takeUnsent(c conversation, s Settings) (parts []part) {
	root, related, seen := h.roots[c.ID], h.related(c), map[string]int{}
	for _, t := range c.turns {
		digest := cmp.Or(h.digests[t.rowKey], t.digest)
		seen[digest]++
		nth := seen[digest]
		for session, count := range h.untagged[digest] {
			if related[session] {
				nth -= count
			}
		}
		if h.counts[countKey{root, digest, 0}] >= nth {
			continue
		}
		texts := split(t.text, s.maxMessage)
		for i, text := range texts {
			p := part{Peer: s.Peer, Content: text, Metadata: partID{t.session, t.message, t.time, digest, i + 1, len(texts)}}
			if h.partIDs[p.Metadata] || h.counts[countKey{root, digest, i + 1}] >= nth {
				continue
			}
			if t.role == sessions.Assistant {
				p.Peer = s.AIPeer
			}
			if !t.at.IsZero() {
				p.Created = t.at.UTC().Format("2006-01-02T15:04:05.000Z")
			}
			h.add(p.Metadata)
			parts = append(parts, p)
		}
	}
	return parts
}

// related returns the Honcho sessions whose untagged messages may be turns of c. Hermes names sessions after folders,
// titles and chats, so they are recognized by what they share with c: one long text, two short ones, or the only text
// that either has.
func (h *sentIndex) related(c conversation) map[string]bool {
	distinctive := map[string]bool{}
	for _, t := range c.turns {
		distinctive[t.digest] = t.distinctive
	}
	shares, related := map[string]bool{}, map[string]bool{}
	for digest, long := range distinctive {
		for session := range h.untagged[digest] {
			related[session] = long || shares[session] || len(distinctive) == 1 || h.distinct[session] == 1
			shares[session] = true
		}
	}
	return related
}

// loadServerMessages adds every message of the workspace to h.
func (c *Client) loadServerMessages(ctx context.Context, h *sentIndex, progress store.Progress) error {
	var ids []string
	err := list(ctx, c, c.workspace("sessions"), struct{}{}, func(s resource) bool {
		ids = append(ids, s.ID)
		return true
	})
	if err != nil {
		return err
	}
	for i, id := range ids {
		progress.Report(i, len(ids), "reading what Honcho holds")
		if !validID(id) {
			return c.notHoncho("a session has an id that Honcho would refuse")
		}
		if err := c.readSession(ctx, h, id); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) readSession(ctx context.Context, h *sentIndex, id string) error {
	type message struct {
		resource
		Content  string
		Metadata json.RawMessage
	}
	var pieces []string // of the current untagged message
	finish := func() {
		if len(pieces) > 0 {
			// Hermes sends a message with the notes that it added, and a turn has none.
			m := sessions.Message{Role: sessions.User, Text: rejoin(pieces, c.settings.maxMessage)}
			sum, _ := digest(c.clean(cmp.Or(m.Words(), m.Text)))
			h.addUntagged(id, sum)
		}
		pieces = nil
	}
	defer finish()
	return list(ctx, c, c.workspace("sessions", id, "messages"), struct{}{}, func(m message) bool {
		h.started[id] = true
		var sent partID
		if json.Unmarshal(m.Metadata, &sent) == nil && sent.Digest != "" {
			h.add(sent)
			return true
		}
		rest, isLater := strings.CutPrefix(m.Content, continuedPrefix)
		if !isLater || len(pieces) == 0 {
			finish()
			rest = m.Content
		}
		pieces = append(pieces, rest)
		return true
	})
}

// rejoin undoes Hermes's splitting, which drops the space at each cut unless it had to cut a word.
func rejoin(pieces []string, limit int) string {
	var whole strings.Builder
	for i, text := range pieces {
		whole.WriteString(text)
		if length := utf8.RuneCountInString(text); length != limit && (i == 0 || length != limit-len(continuedPrefix)) {
			whole.WriteByte('\n')
		}
	}
	return whole.String()
}
