package demo_test

import (
	"testing"

	"cairn/store/plur"
)

func TestTheSampleEngramsAreValidAndEachEpisodeHasItsConversation(t *testing.T) {
	home := build(t, now)
	shared, err := plur.Locate(home, "")
	must(t, err)
	listed, err := shared.List(plur.Filter{All: true})
	must(t, err)
	timeline, err := shared.Episodes("")
	must(t, err)
	if len(listed.Engrams) != 10 || len(timeline.Episodes) != 4 || len(listed.Warnings)+len(timeline.Warnings) > 0 {
		t.Fatalf("%+v\n%+v", listed, timeline)
	}
	for _, e := range timeline.Episodes {
		if len(query(t, home, "SELECT id FROM sessions WHERE id = ?", e.SessionID)) != 1 {
			t.Errorf("no conversation for %+v", e)
		}
	}
}
