package plur_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"cairn/store/plur"
)

// history is what a team has done, as the stores should come to reflect it.
type history struct {
	owners  map[string]member // of each private statement
	public  map[string]bool
	praise  map[string]int
	retired map[string]bool
	fixes   map[string]string // the public statement that each public correction was made of
}

// A run starts git some hundreds of times, so there is one fixed seed, and no shrinking.
func TestClonesConvergeLosingNothingAndLeakingNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	tm, random := newTeam(t), rand.New(rand.NewPCG(0, 0))
	members := []member{tm.join(), tm.join(), tm.join()}
	h := history{map[string]member{}, map[string]bool{}, map[string]int{}, map[string]bool{}, map[string]string{}}
	for step := range 50 {
		h.act(members[random.IntN(len(members))], random, step)
	}
	for _, m := range slices.Concat(members, members[:2]) {
		m.sync()
	}
	for _, m := range members {
		h.verify(t, m, members[0])
	}
	if sent := tm.objects(); strings.Contains(sent, "HUSH") {
		t.Errorf("the remote has private text:\n%s", sent)
	}
}

func (h history) act(m member, random *rand.Rand, step int) {
	statement, visibility := fmt.Sprint("Lesson ", step), "public"
	if random.IntN(3) == 0 {
		statement, visibility = fmt.Sprint("HUSH ", step), "private"
	}
	var some plur.Engram
	if known := m.all(); len(known) > 0 {
		some = known[random.IntN(len(known))]
	}
	switch action := random.IntN(10); {
	case action < 2:
		m.sync()
		return
	case action < 4 || some.Status != "active":
		m.learn(statement, visibility)
	case action < 5:
		statement, visibility = "Common knowledge", "public"
		m.learn(statement, visibility)
	case some.Statement == "Common knowledge":
		return // once corrected or retired, it would rightly be learned as a second engram
	case action < 7:
		m.correct(some.Statement, statement, visibility)
		if visibility == "public" && h.public[some.Statement] {
			h.fixes[statement] = some.Statement
		}
	case action < 9:
		m.praise(some.Statement)
		h.praise[some.Statement]++
		return
	default:
		m.sync() // what is forgotten before it is shared stays behind
		_, err := m.Forget(m.t.Context(), m.get(some.Statement).ID, true)
		m.check(err)
		h.retired[some.Statement] = true
		return
	}
	if visibility == "public" {
		h.public[statement] = true
	} else {
		h.owners[statement] = m
	}
}

func (h history) verify(t *testing.T, m, other member) {
	t.Helper()
	want, ids := maps.Clone(h.public), map[string]bool{}
	for statement, owner := range h.owners {
		if owner == m {
			want[statement] = true
		}
	}
	for statement := range want {
		e := m.get(statement)
		ids[e.ID] = true
		if e.Feedback.Positive != h.praise[statement] || e.Status == "retired" != h.retired[statement] {
			t.Errorf(
				"%q is %s with %d praise, want %d and retired %t",
				statement,
				e.Status,
				e.Feedback.Positive,
				h.praise[statement],
				h.retired[statement],
			)
		}
		if !h.public[statement] {
			continue
		}
		shared := func(m member) []string {
			return slices.Sorted(slices.Values(slices.DeleteFunc(m.supersedes(statement), func(s string) bool { return !h.public[s] })))
		}
		if twin := other.get(
			statement,
		); e.ID != twin.ID || e.Strength != twin.Strength || e.Writes != twin.Writes ||
			!slices.Equal(shared(m), shared(other)) {
			t.Errorf("clones differ:\n%+v\n%+v", e, twin)
		}
		if old := h.fixes[statement]; old != "" && !slices.Contains(shared(m), old) {
			t.Errorf("%q replaces %q, not %q", statement, shared(m), old)
		}
	}
	if len(m.all()) != len(want) || len(ids) != len(want) {
		t.Errorf("%d engrams with %d ids, want %d", len(m.all()), len(ids), len(want))
	}
	if got := m.sync(); got.Commit != "" || len(got.Pulled)+len(got.Renumbered) > 0 {
		t.Errorf("not settled: %+v", got)
	}
}
