package honcho

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sessions"
)

const (
	maxConclusion  = 65_535 // characters
	maxConclusions = 50_000 // listed for one pair
)

// Conclusion is one thing that Honcho holds to be true of the user.
type Conclusion struct {
	ID      string `json:"id"`
	Content string `json:"content"`
	Pair
	Level     string        `json:"level"`                // explicit, deductive, inductive or contradiction
	SessionID string        `json:"session_id,omitempty"` // Honcho's session, from which it was drawn
	Created   sessions.Time `json:"created_at"`
}

// Conclusions is a list from both pairs.
type Conclusions struct {
	Conclusions []Conclusion `json:"conclusions"`
	More        bool         `json:"more"` // the limit left some out
}

// wireConclusion is a conclusion as the server sends it.
type wireConclusion struct {
	resource
	Content   string `json:"content"`
	Level     string `json:"level"`
	SessionID string `json:"session_id"`
	Created   string `json:"created_at"`
}

func (c *Client) conclusion(w wireConclusion, pair Pair) Conclusion {
	created, err := time.Parse(time.RFC3339, w.Created)
	if err != nil {
		created, _ = time.Parse(time.RFC3339, w.Created+"Z") // an invalid time stays zero
	}
	return Conclusion{c.clean(w.ID), c.clean(w.Content), pair, c.clean(w.Level), c.clean(w.SessionID), sessions.Time{Time: created.UTC()}}
}

// Conclusions returns up to limit conclusions of both pairs, or all if that is 0: the newest first, or with
// a query those nearest to it in meaning, of which there are at most 100 a pair. It creates nothing.
// It is BadArguments for a negative limit, and until a peer is chosen.
func (c *Client) Conclusions(ctx context.Context, query string, limit int) (Conclusions, error) {
	if limit < 0 {
		return Conclusions{}, store.Errorf(store.BadArguments, "a limit of %d holds nothing", limit).Hintf("give a positive number, or 0 for all")
	}
	limit = min(cmp.Or(limit, maxConclusions), maxConclusions)
	lists, err := eachPair(c, func(pair Pair) ([]Conclusion, error) {
		if query != "" {
			return c.nearest(ctx, pair, query, min(limit, pageSize))
		}
		return c.newest(ctx, pair, limit+1)
	})
	if err != nil {
		return Conclusions{}, err
	}
	all := interleave(lists)
	if query == "" {
		slices.SortStableFunc(all, func(a, b Conclusion) int { return b.Created.Compare(a.Created.Time) })
	}
	return Conclusions{all[:min(len(all), limit)], len(all) > limit}, nil
}

// interleave takes one item from each list in turn, since the server ranks results but gives no scores.
func interleave(lists [][]Conclusion) []Conclusion {
	all := []Conclusion{}
	for rank, more := 0, true; more; rank++ {
		more = false
		for _, list := range lists {
			if rank < len(list) {
				all, more = append(all, list[rank]), true
			}
		}
	}
	return all
}

func (c *Client) newest(ctx context.Context, pair Pair, limit int) (found []Conclusion, err error) {
	err = list(ctx, c, c.workspace("conclusions"), map[string]Pair{"filters": pair}, func(w wireConclusion) bool {
		found = append(found, c.conclusion(w, pair))
		return len(found) < limit
	})
	return found, err
}

func (c *Client) nearest(ctx context.Context, pair Pair, query string, limit int) (found []Conclusion, err error) {
	query = c.outgoing(query)
	if err := checkLength("query", query, maxQuestion); err != nil {
		return nil, err
	}
	var reply []wireConclusion
	request := map[string]any{"query": query, "top_k": limit, "filters": pair}
	err = c.call(ctx, http.MethodPost, c.workspace("conclusions", "query"), request, &reply)
	if err != nil && !store.Is(err, store.NotFound) {
		return nil, err
	}
	for _, w := range reply {
		found = append(found, c.conclusion(w, pair))
	}
	return found, nil
}

// Conclude adds a conclusion to the pair that Hermes writes to. The agent will read it, so it is Blocked
// if the write guard refuses it; it may also be ReadOnly, BadArguments or TooLong.
func (c *Client) Conclude(ctx context.Context, text string) (Conclusion, error) {
	pairs, err := c.pairs()
	verdict := guard.Scan(text)
	text = c.outgoing(verdict.Cleaned)
	if err := cmp.Or(c.Writable(), err, checkLength("conclusion", text, maxConclusion)); err != nil {
		return Conclusion{}, err
	}
	if err := store.GuardError(verdict); err != nil {
		return Conclusion{}, store.Explain(err).Hintf("reword it; nothing was sent")
	}
	pair := pairs[0]
	var made []wireConclusion
	add := func() error {
		conclusion := map[string]any{"content": text, "observer_id": pair.Observer, "observed_id": pair.Observed, "session_id": nil}
		return c.call(ctx, http.MethodPost, c.workspace("conclusions"), map[string][]any{"conclusions": {conclusion}}, &made)
	}
	if err = add(); store.Is(err, store.NotFound) {
		if err = c.create(ctx); err == nil {
			err = add()
		}
	}
	switch {
	case err != nil:
		return Conclusion{}, err
	case len(made) == 0:
		return Conclusion{}, c.notHoncho("it did not return the new conclusion")
	}
	return c.conclusion(made[0], pair), nil
}

// Forget deletes a conclusion for good. It is NotFound for an unknown id, and may be ReadOnly.
func (c *Client) Forget(ctx context.Context, id string) error {
	if err := c.Writable(); err != nil {
		return err
	}
	const hint = "`cairn honcho conclusions` lists the ids"
	if !validID(id) {
		return store.Errorf(store.BadArguments, "%.80q is not the id of a conclusion", id).Hintf(hint)
	}
	err := c.call(ctx, http.MethodDelete, c.workspace("conclusions", id), nil, nil)
	if store.Is(err, store.NotFound) {
		return store.Errorf(store.NotFound, "Honcho has no conclusion %s", id).Hintf(hint)
	}
	return err
}
