package sessions

import (
	"cmp"
	"context"
	"slices"

	"cairn/store/sessions/internal/chain"
	"cairn/store/sessions/internal/db"
	"cairn/store/sessions/internal/fts"
	"cairn/store/sys/plainjson"
	"cairn/store/sys/textfmt"
)

// Hit is a message that a search found. Its text is as stored, and may hold control characters.
type Hit struct {
	MessageID int64  `json:"message_id"`
	SessionID string `json:"session_id"`
	Title     string `json:"title"` // of that session; null in JSON when empty
	Source    string `json:"source"`
	Role      string `json:"role"`
	Time      Time   `json:"time"`
	Snippet   string `json:"snippet"` // one line of plain text around the match
	FromJSON  bool   `json:"-"`       // the snippet was JSON, such as a tool call
	// SubagentID is set if the message is that of one of the conversation's subagents, and SessionID is then the conversation.
	SubagentID string `json:"subagent_id,omitempty"`
	// Match is [TitleMatch] if the conversation's title matched. The message is then its first, and Snippet is the title.
	Match string `json:"match,omitempty"`
	Origin
}

// Owner returns the id of the session that holds the message.
func (h Hit) Owner() string { return cmp.Or(h.SubagentID, h.SessionID) }

// TitleMatch marks a [Hit] on a title.
const TitleMatch = "title"

// MarshalJSON writes a missing title as null.
func (h Hit) MarshalJSON() ([]byte, error) {
	type fields Hit
	return plainjson.Marshal(struct {
		fields
		Title db.Text `json:"title"`
	}{fields(h), db.Text(h.Title)})
}

// Outcome has the details of a search other than its hits.
type Outcome struct {
	More      bool     `json:"more"`              // the limit left hits out
	Substring bool     `json:"substring"`         // a word had no whole-word hit, so these hits have it inside words
	Relaxed   bool     `json:"relaxed,omitempty"` // no message has every word, so these hits have only some
	Warnings  []string `json:"warnings,omitempty"`
	Matcher   Matcher  `json:"-"`
}

// Results is the answer of [DB.Search].
type Results struct {
	Hits []Hit `json:"hits"`
	Outcome
}

// Matcher finds what a search looked for in any text. The zero Matcher finds nothing.
type Matcher = fts.Matcher

// NewMatcher returns the matcher of a [Query] with this Text and Typing.
func NewMatcher(text string, typing bool) Matcher {
	return fts.Parse(textfmt.Head(text, maxQueryRunes), typing).Matcher()
}

// Search finds titles and messages, with Hermes's own index where it can. It leaves out those that were rewound or hidden, and
// counts once a turn that compaction copied. With filters and no text it gives the newest messages that pass them. An
// unknown role or order, or a negative limit, fails with BadArguments.
func (sdb *DB) Search(ctx context.Context, q Query) (Results, error) {
	results := Results{Hits: []Hit{}}
	err := sdb.search(ctx, q, func(s *search) (err error) {
		s.thorough = q.Limit == 0
		if results.Outcome, err = s.run(ctx); err != nil {
			return err
		}
		for _, g := range s.page.groups() {
			results.Hits = append(results.Hits, g.hits...)
		}
		return nil
	})
	return results, err
}

// Found is a conversation with hits in it.
type Found struct {
	Session Session `json:"session"` // its latest segment
	Hits    []Hit   `json:"hits"`    // from any segment, in the order of the search
	More    bool    `json:"more"`    // it may have other hits; [DB.HitIDs] gives them all
}

// GroupedResults is the answer of [DB.SearchGrouped].
type GroupedResults struct {
	Conversations []Found `json:"conversations"`
	Outcome
}

// SearchGrouped is [DB.Search] with the hits grouped by conversation, where the segments of a compressed one count
// once. Conversations are in the order of their first hits, and the query's Limit counts them.
func (sdb *DB) SearchGrouped(ctx context.Context, q Query) (GroupedResults, error) {
	results := GroupedResults{Conversations: []Found{}}
	err := sdb.search(ctx, q, func(s *search) (err error) {
		s.grouped, s.page.firstHitOnly, s.thorough = true, q.FirstHitOnly, q.Limit == 0
		if results.Outcome, err = s.run(ctx); err != nil {
			return err
		}
		results.Conversations, err = s.conversations(ctx)
		return err
	})
	return results, err
}

// HitIDs returns the ids of all the messages that q finds in any segment of the conversation that a
// session belongs to, in the order in which they were written. It ignores q's Sort and Limit.
func (sdb *DB) HitIDs(ctx context.Context, q Query, sessionID string) ([]int64, error) {
	var ids []int64
	q.Sort, q.Limit, q.All = Newest, 0, true
	err := sdb.search(ctx, q, func(s *search) (err error) {
		s.idsOnly = true
		if s.scope, err = chain.Segments(ctx, s.tx, sessionID); err != nil {
			return err
		}
		if err := s.loadAllowed(ctx); err != nil {
			return err
		}
		if _, err := s.run(ctx); err != nil {
			return err
		}
		for _, g := range s.page.groups() {
			ids = append(ids, g.hits[0].MessageID)
		}
		return nil
	})
	slices.Sort(ids)
	return ids, err
}
