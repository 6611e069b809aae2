package rank

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"cairn/store/storetest"
)

func TestATallyIsTheSumOfItsListsWhetherDenseOrSparse(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	storetest.Property(t, func(t *rapid.T) {
		var sum tally
		var list postings
		rows := map[uint32]posting{}
		for range rapid.IntRange(0, 12).Draw(t, "terms") {
			sum.add(list)
			list = list[:0]
			id, step := rapid.Uint32Range(0, 300).Draw(t, "first"), rapid.SampledFrom([]uint32{1, 3, 7, 1000}).Draw(t, "step")
			reach := rapid.Uint16().Draw(t, "reach")
			for range rapid.IntRange(0, 80).Draw(t, "rows") {
				id += step
				list, rows[id] = append(list, posting{id, 2, reach}), posting{id, rows[id].count + 2, max(rows[id].reach, reach)}
			}
		}
		var want postings
		for _, id := range slices.Sorted(maps.Keys(rows)) {
			want = append(want, rows[id])
		}
		if got := sum.plus(list); sum.err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v (%v), want %v", got, sum.err, want)
		}
	})
}
