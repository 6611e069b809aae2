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

// held is what a workspace has been sent. Messages are counted by their text, since Hermes gives them
// new ids when it rewrites a transcript or branches it: the third "yes" of a conversation is sent only
// if fewer than three have been.
type held struct {
	families map[string]string // for each stored session, the first of those that it continues or branches from

	marks   map[mark]bool
	digests map[origin]string // as they were when sent; they change with what is masked
	counts  map[piece]int

	// What has no mark of a stored session, above all the turns that Hermes sent, is known only by its text.
	unmarked map[string]map[string]int // by digest, then by Honcho's session
	distinct map[string]int            // how many digests each of Honcho's sessions has there

	started map[string]bool // Honcho's sessions that have messages
}

// piece is one part of a text in one family of sessions. Part 0 stands for the whole.
type piece struct {
	family, digest string
	part           int
}

func newHeld(stored []sessions.Session) *held {
	h := &held{
		families: map[string]string{}, marks: map[mark]bool{}, digests: map[origin]string{}, counts: map[piece]int{},
		unmarked: map[string]map[string]int{}, distinct: map[string]int{}, started: map[string]bool{},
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
		h.families[id] = first
	}
	return h
}

// add counts a part that cairn has sent, once however often it is told.
func (h *held) add(m mark) {
	if h.marks[m] {
		return
	}
	h.marks[m], h.digests[m.origin()] = true, m.Digest
	family, stored := h.families[m.Session]
	if !stored { // it was deleted, but its turns may live on in a branch or a later segment
		if m.Part == 1 {
			h.addUnmarked(m.Session, m.Digest)
		}
		return
	}
	h.counts[piece{family, m.Digest, m.Part}]++
	if m.Part == m.Parts {
		h.counts[piece{family, m.Digest, 0}]++
	}
}

func (h *held) addUnmarked(session, digest string) {
	if h.unmarked[digest] == nil {
		h.unmarked[digest] = map[string]int{}
	}
	if h.unmarked[digest][session]++; h.unmarked[digest][session] == 1 {
		h.distinct[session]++
	}
}

// part is a message as it is sent.
type part struct {
	Peer     string `json:"peer_id"`
	Content  string `json:"content"`
	Created  string `json:"created_at,omitempty"`
	Metadata mark   `json:"metadata"`
}

// missing returns the parts of c that are still to be sent, and from then on counts them as held.
func (h *held) missing(c conversation, s Settings) (parts []part) {
	family, related, seen := h.families[c.ID], h.related(c), map[string]int{}
	for _, t := range c.turns {
		digest := cmp.Or(h.digests[t.origin], t.digest)
		seen[digest]++
		nth := seen[digest]
		for session, count := range h.unmarked[digest] {
			if related[session] {
				nth -= count
			}
		}
		if h.counts[piece{family, digest, 0}] >= nth {
			continue
		}
		texts := split(t.text, s.maxMessage)
		for i, text := range texts {
			p := part{Peer: s.Peer, Content: text, Metadata: mark{t.session, t.message, t.time, digest, i + 1, len(texts)}}
			if h.marks[p.Metadata] || h.counts[piece{family, digest, i + 1}] >= nth {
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

// related returns those of Honcho's sessions whose unmarked messages may be turns of c. Hermes names
// them after folders, titles and chats, so they are told by what they share with c: a long text, two
// short ones, or the only text that either has.
func (h *held) related(c conversation) map[string]bool {
	telling := map[string]bool{}
	for _, t := range c.turns {
		telling[t.digest] = t.telling
	}
	shares, related := map[string]bool{}, map[string]bool{}
	for digest, long := range telling {
		for session := range h.unmarked[digest] {
			related[session] = long || shares[session] || len(telling) == 1 || h.distinct[session] == 1
			shares[session] = true
		}
	}
	return related
}

// readServer adds every message of the workspace to h.
func (c *Client) readServer(ctx context.Context, h *held, progress store.Progress) error {
	var ids []string
	err := list(ctx, c, c.workspace("sessions"), struct{}{}, func(s named) bool {
		ids = append(ids, s.ID)
		return true
	})
	if err != nil {
		return err
	}
	for i, id := range ids {
		progress.Report(i, len(ids), "reading what Honcho holds")
		if !validID(id) {
			return c.strange("a session has an id that Honcho would refuse")
		}
		if err := c.readSession(ctx, h, id); err != nil {
			return err
		}
	}
	return nil
}

func (c *Client) readSession(ctx context.Context, h *held, id string) error {
	type message struct {
		named
		Content  string
		Metadata json.RawMessage
	}
	var pieces []string // of the unmarked message in hand
	finish := func() {
		if len(pieces) > 0 {
			sum, _ := digest(c.clean(rejoin(pieces, c.settings.maxMessage)))
			h.addUnmarked(id, sum)
		}
		pieces = nil
	}
	defer finish()
	return list(ctx, c, c.workspace("sessions", id, "messages"), struct{}{}, func(m message) bool {
		h.started[id] = true
		var sent mark
		if json.Unmarshal(m.Metadata, &sent) == nil && sent.Digest != "" {
			h.add(sent)
			return true
		}
		rest, isLater := strings.CutPrefix(m.Content, continued)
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
		if length := utf8.RuneCountInString(text); length != limit && (i == 0 || length != limit-len(continued)) {
			whole.WriteByte('\n')
		}
	}
	return whole.String()
}
