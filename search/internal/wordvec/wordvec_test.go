package wordvec_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/search/internal/wordvec"
	"cairn/store/storetest"
)

func cosine(a, b []float32) (sum float32) {
	for i := range min(len(a), len(b)) {
		sum += a[i] * b[i]
	}
	return sum
}

// inTopFive counts the queries whose own document is among the five nearest.
func inTopFive(t *testing.T, documents []string, queries map[string]int) (found int) {
	t.Helper()
	var embedded [][]float32
	for _, document := range documents {
		embedded = append(embedded, wordvec.Embed(document))
	}
	first := 0
	for text, right := range queries {
		query, rank := wordvec.Embed(text), 0
		for _, document := range embedded {
			if cosine(query, document) >= cosine(query, embedded[right]) {
				rank++
			}
		}
		if rank == 1 {
			first++
		}
		if rank <= 5 {
			found++
		}
	}
	t.Logf("of %d queries over %d documents, %d first and %d in the top five", len(queries), len(documents), first, found)
	return found
}

func TestParaphrasesFindTheirNotes(t *testing.T) {
	var notes []string
	queries := map[string]int{}
	for line := range strings.Lines(storetest.Read(t, "testdata/paraphrases.txt")) {
		if note, query, ok := strings.Cut(line, "|"); ok {
			queries[query], notes = len(notes), append(notes, note)
		}
	}
	if found := inTopFive(t, notes, queries); found < 40 {
		t.Errorf("%d in the top five, want at least 40", found)
	}
}

func TestParaphrasesFindTheirNotesAmongSkills(t *testing.T) {
	if testing.Short() {
		t.Skip("searches a whole corpus")
	}
	var set struct {
		Documents   []string
		Paraphrases [][2]any
	}
	storetest.FixtureJSON(t, "semantic/queries.json", &set)
	queries := map[string]int{}
	for _, pair := range set.Paraphrases {
		text, _ := pair[0].(string)
		right, _ := pair[1].(float64)
		queries[text] = int(right)
	}
	if found := inTopFive(t, set.Documents, queries); found < 25 {
		t.Errorf("%d in the top five, want at least 25", found)
	}
}

func TestTextWithNoKnownWordHasNoVector(t *testing.T) {
	for _, text := range []string{"", " ?! ", "what is it", "kubectl xqzt", "数据库", "\xff"} {
		if wordvec.Embed(text) != nil {
			t.Errorf("%q has a vector", text)
		}
	}
}

func TestCaseEndingsAndPunctuationDoNotCount(t *testing.T) {
	if a, b := wordvec.Embed("The SERVERS crashed!"), wordvec.Embed("server_crash"); a == nil || !slices.Equal(a, b) {
		t.Errorf("their cosine is %v", cosine(a, b))
	}
}

func TestEveryVectorHasUnitLength(t *testing.T) {
	endings := rapid.StringMatching(`( [a-zé]?(e|ed|eed|s|ies|ing|ion|al|ly|y|ate|ness|ful|er){1,3}){1,20}`)
	storetest.Property(t, func(t *rapid.T) {
		v := wordvec.Embed("house " + rapid.OneOf(rapid.String(), endings).Draw(t, "text"))
		if len(v) != wordvec.Dimensions || math.Abs(float64(cosine(v, v))-1) > 1e-4 {
			t.Fatalf("%d dimensions, squared length %v", len(v), cosine(v, v))
		}
	})
}

func BenchmarkEmbed(b *testing.B) {
	for b.Loop() {
		wordvec.Embed("The checkout page was slow for a week because an index was missing")
	}
}
