package journal

import (
	"slices"
	"strings"
	"testing"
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
		count int
		size  int64
		want  []int
	}{
		{4, maxBytes, []int{3, 4, 5, 6}},
		{4, 25_000, []int{5, 6}},
		{4, 1, []int{6}},
	} {
		pruned := dir.prune(c.count, c.size)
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
