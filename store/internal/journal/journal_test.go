package journal

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func TestPruningKeepsTheNewestWithinBothBounds(t *testing.T) {
	dir := Dir(t.TempDir())
	for range 6 {
		id, err := dir.Begin(Record{Summary: strings.Repeat("x", 10_000)})
		if err == nil {
			err = dir.Finish(id)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		least, count int
		size         int64
		keep         time.Duration
		want         []int
	}{
		{1, 1, 1, time.Hour, []int{1, 2, 3, 4, 5, 6}},
		{1, 4, maxBytes, 0, []int{3, 4, 5, 6}},
		{3, 4, 1, 0, []int{4, 5, 6}},
		{1, 4, 25_000, 0, []int{5, 6}},
		{1, 4, 1, 0, []int{6}},
	} {
		pruned := dir.prune(c.least, c.count, c.size, c.keep)
		records, _, err := dir.Records()
		var got []int
		for _, record := range records {
			got = append(got, record.ID)
		}
		if pruned != nil || err != nil || !slices.Equal(got, c.want) {
			t.Errorf("at most %d records in %d bytes: got %v (%v, %v), want %v", c.count, c.size, got, pruned, err, c.want)
		}
	}
}
