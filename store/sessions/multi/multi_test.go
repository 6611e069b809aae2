package multi_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"cairn/store/sessions"
	"cairn/store/sessions/multi"
	"cairn/store/storetest"
)

// homes returns a set with a home for each list, which holds one conversation for each number, begun at that minute.
func homes(t *testing.T, minutes ...[]int) (set multi.Set) {
	t.Helper()
	for i, list := range minutes {
		home := storetest.Home(t, nil)
		db := sessions.New(home, sessions.DefaultPath(home))
		t.Cleanup(func() { _ = db.Close() }) // nothing is left to flush
		for _, minute := range list {
			id, at := fmt.Sprint(minute), time.Date(2026, 1, 1, 0, minute, 0, 0, time.UTC)
			_, err := db.Start(t.Context(), sessions.StartOptions{ID: id, Time: at})
			if err == nil {
				err = db.Append(t.Context(), id, sessions.Message{Role: sessions.User, Text: "tea " + id, Time: sessions.Time{Time: at}})
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		set = append(set, multi.Member{Origin: sessions.Origin{Home: home.Dir, Label: fmt.Sprint(i)}, DB: db})
	}
	return set
}

func TestEveryPageIsAPartOfTheWholeList(t *testing.T) {
	set, whole := homes(t, []int{1, 7, 8, 9}, nil, []int{2, 6}, []int{3, 4, 5}), []string{"9", "8", "7", "6", "5", "4", "3", "2", "1"}
	for _, order := range []sessions.ListOrder{sessions.ByStart, sessions.ByActivity} {
		for offset := range len(whole) + 2 {
			for limit := range len(whole) + 2 {
				page, err := set.List(t.Context(), sessions.Filter{Order: order, Offset: offset, Limit: limit})
				var got []string
				for _, s := range page.Sessions {
					got = append(got, s.ID)
				}
				want := whole[min(offset, len(whole)):]
				more := limit > 0 && limit < len(want)
				if more {
					want = want[:limit]
				}
				if err != nil || !slices.Equal(got, want) || page.More != more {
					t.Errorf("%d from %d by %s: %v, more %t, %v; want %v, %t", limit, offset, order, got, page.More, err, want, more)
				}
			}
		}
	}
}

func TestEachHomesBestHitComesBeforeAnySecondBest(t *testing.T) {
	set := homes(t, []int{7, 8, 9}, []int{1, 2})
	for order, want := range map[sessions.Order]string{sessions.Best: "01010", sessions.Newest: "00011"} {
		for limit := 1; limit <= len(want); limit++ {
			results, err := set.Search(t.Context(), sessions.Query{Text: "tea", Sort: order, Limit: limit})
			var got string
			for _, hit := range results.Hits {
				got += hit.Label
			}
			if err != nil || got != want[:limit] || results.More != (limit < len(want)) {
				t.Errorf("%d by %s come from %s, more %t, %v; want %s", limit, order, got, results.More, err, want[:limit])
			}
		}
	}
}
