package honcho

import (
	"cmp"
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"cairn/store"
	"cairn/store/sys/panics"
)

const (
	maxFacts    = 500    // on one card
	maxQuestion = 10_000 // characters
)

// Pair is an observer and the peer that it observes. Honcho keeps the agent's view of the user apart from the user's
// own view, and Hermes reads both.
type Pair struct {
	Observer string `json:"observer_id"`
	Observed string `json:"observed_id"`
}

// View describes the pair for display.
func (p Pair) View() string {
	if p.Observer == p.Observed {
		return p.Observed + "'s own view"
	}
	return p.Observer + "'s view of " + p.Observed
}

// target is how a request names the observed peer, which is left out for a view of oneself.
func (p Pair) target() string {
	if p.Observer == p.Observed {
		return ""
	}
	return p.Observed
}

// pairs returns both views of the user, beginning with the one through which Hermes asks and writes.
func (c *Client) pairs() ([]Pair, error) {
	s := c.settings
	if s.Peer == "" {
		return nil, store.Errorf(store.BadArguments, "no peer has been chosen as the user").
			Hintf("run `cairn honcho setup --peer NAME`; `cairn honcho status` lists the peers")
	}
	pairs := []Pair{{s.AIPeer, s.Peer}, {s.Peer, s.Peer}}
	if !s.ai.Others {
		slices.Reverse(pairs)
	}
	return slices.Compact(pairs), nil
}

// eachPair fetches something for both pairs at once.
func eachPair[T any](c *Client, fetch func(Pair) (T, error)) ([]T, error) {
	pairs, err := c.pairs()
	if err != nil {
		return nil, err
	}
	results, errs := make([]T, len(pairs)), make([]error, len(pairs))
	var wg panics.Group
	for i, pair := range pairs {
		wg.Go(func() { results[i], errs[i] = fetch(pair) })
	}
	wg.Wait()
	return results, cmp.Or(errs...)
}

// Card is the short list of facts that Honcho keeps for one pair.
type Card struct {
	Pair
	Facts []string `json:"facts"`
}

// Cards returns the card of each pair. It creates nothing, and is BadArguments until a peer is chosen.
func (c *Client) Cards(ctx context.Context) ([]Card, error) {
	return eachPair(c, func(pair Pair) (Card, error) {
		path := c.workspace("peers", pair.Observer, "card")
		if pair.target() != "" {
			path += "?target=" + pair.target()
		}
		var reply struct {
			Facts []string `json:"peer_card"`
		}
		if err := c.call(ctx, http.MethodGet, path, nil, &reply); err != nil && !store.Is(err, store.NotFound) {
			return Card{}, err
		}
		card := Card{Pair: pair, Facts: []string{}}
		for _, fact := range reply.Facts[:min(len(reply.Facts), maxFacts)] {
			if fact = c.clean(fact); fact != "" {
				card.Facts = append(card.Facts, fact)
			}
		}
		return card, nil
	})
}

// Answer is what Honcho says to a question about the user.
type Answer struct {
	Pair
	Question string `json:"question"`
	Answer   string `json:"answer"` // Markdown; empty if it has none
}

// Ask puts a question, with any secrets masked, to the server's model. The level of reasoning is minimal,
// low, medium, high or max, or Hermes's if empty. It is BadArguments or TooLong for what cannot be asked.
func (c *Client) Ask(ctx context.Context, question, level string) (Answer, error) {
	pairs, err := c.pairs()
	question = c.outgoing(question)
	if err := cmp.Or(err, checkLength("question", question, maxQuestion)); err != nil {
		return Answer{}, err
	}
	if level = cmp.Or(level, c.settings.level); !slices.Contains(levels(), level) {
		return Answer{}, store.Errorf(store.BadArguments, "%q is not a level of reasoning", level).Hintf("use %s", strings.Join(levels(), ", "))
	}
	request := struct {
		Query  string `json:"query"`
		Stream bool   `json:"stream"`
		Target string `json:"target,omitempty"`
		Level  string `json:"reasoning_level"`
	}{Query: question, Target: pairs[0].target(), Level: level}
	var reply struct{ Content string }
	if err := c.call(ctx, http.MethodPost, c.workspace("peers", pairs[0].Observer, "chat"), request, &reply); err != nil {
		return Answer{}, err
	}
	return Answer{pairs[0], question, c.clean(reply.Content)}, nil
}

func checkLength(what, text string, limit int) error {
	switch length := utf8.RuneCountInString(text); {
	case length == 0:
		return store.Errorf(store.BadArguments, "the %s is empty", what).Hintf("give it some text")
	case length > limit:
		return store.Errorf(store.TooLong, "the %s has %d characters, and Honcho takes %d", what, length, limit).Hintf("shorten it")
	}
	return nil
}
