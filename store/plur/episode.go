package plur

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"cairn/store"
)

// Episode is a note of something that happened.
type Episode struct {
	ID        string     `json:"id"`
	Summary   string     `json:"summary"`
	Time      *time.Time `json:"time"`
	Agent     string     `json:"agent"`
	Channel   string     `json:"channel"`
	SessionID string     `json:"session_id"` // for Hermes, the id of the conversation
	Tags      []string   `json:"tags"`
}

// Timeline is episodes, newest first.
type Timeline struct {
	Episodes []Episode `json:"episodes"`
	Warnings []string  `json:"warnings,omitempty"`
}

func readEpisode(n *yaml.Node) *Episode {
	return &Episode{
		ID: textAt(n, "id"), Summary: textAt(n, "summary"), Time: parseTime(textAt(n, "timestamp")),
		Agent: textAt(n, "agent"), Channel: textAt(n, "channel"), SessionID: textAt(n, "session_id"), Tags: textsAt(n, "tags"),
	}
}

// Episodes returns the episodes that hold every word of query, in any case. A file that cannot be
// read is Damaged, and a record that cannot is a warning.
func (s *Store) Episodes(query string) (Timeline, error) {
	path := s.path(episodesFile)
	doc, err := s.load(path, episodeShape)
	if err != nil {
		return Timeline{}, err
	}
	timeline, wanted := Timeline{Episodes: []Episode{}}, strings.Fields(strings.ToLower(query))
	_, timeline.Warnings = doc.invalid(path)
	for _, r := range slices.Backward(doc.records) {
		if e := r.episode; e != nil && e.holds(wanted) {
			timeline.Episodes = append(timeline.Episodes, *e)
		}
	}
	var undated time.Time
	slices.SortStableFunc(timeline.Episodes, func(a, b Episode) int { return cmp.Or(b.Time, &undated).Compare(*cmp.Or(a.Time, &undated)) })
	return timeline, nil
}

func (e Episode) holds(wanted []string) bool {
	text := strings.ToLower(strings.Join(append([]string{e.ID, e.Summary, e.Agent, e.Channel, e.SessionID}, e.Tags...), " "))
	return !slices.ContainsFunc(wanted, func(word string) bool { return !strings.Contains(text, word) })
}

// Capture adds an episode and returns it with its id. Its time is now, unless it has one. The errors
// are those of [Store.Learn].
func (s *Store) Capture(ctx context.Context, e Episode) (Episode, error) {
	secrets := s.home.Secrets()
	if err := sanitize(secrets, false, &e.Summary, &e.Agent, &e.Channel, &e.SessionID); err != nil {
		return Episode{}, err
	}
	tags, err := cleanTags(secrets, false, e.Tags)
	if err != nil {
		return Episode{}, err
	}
	if e.Summary == "" {
		return Episode{}, store.Errorf(store.BadArguments, "the summary is empty").Hintf("say what happened, in a sentence")
	}
	at := s.now()
	if e.Time != nil {
		at = *e.Time
	}
	id := fmt.Sprintf("EP-%d-%s", at.UnixMilli(), strings.ToLower(rand.Text()[:4]))
	n := mapping("id", id, "summary", e.Summary, "agent", e.Agent, "channel", e.Channel, "session_id", e.SessionID)
	if len(tags) > 0 {
		set(n, "tags", tags)
	}
	set(n, "timestamp", instant(at))
	_, err = s.updateJournaled(ctx, s.path(episodesFile), episodeShape, func(doc *document, change *store.Record) ([]event, error) {
		change.Summary = "Captured " + id + "."
		doc.add(n)
		return nil, nil
	})
	if err != nil {
		return Episode{}, err
	}
	return *readEpisode(n), nil
}
