package search_test

import (
	"testing"

	"cairn/search"
	"cairn/store"
	"cairn/store/memory"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

const engramStore = `engrams:
  - {id: ENG-1, status: active, type: behavioral, scope: global, statement: Take the car to the garage.}
  - {id: ENG-2, status: active, type: behavioral, scope: global, statement: Take the car to the mechanic., relations: {supersedes: [ENG-1]}}
  - {id: ENG-3, status: retired, type: behavioral, scope: global, statement: Sell the car.}
  - {id: ENG-4, status: active, type: behavioral, scope: global, statement: Bake bread on Sundays., tags: [kitchen]}
  - {id: ENG-5, status: active, type: behavioral, scope: "project:cafe", statement: Bake daily., tags: [oven], relations: {supersedes: [ENG-4]}}
`

func TestActiveEngramsAreFoundInEveryMode(t *testing.T) {
	home := storetest.Home(t, map[string]string{"plur/engrams.yaml": engramStore})
	finder := search.New(memory.New(home), sessions.New(home, sessions.DefaultPath(home)))
	for _, c := range []struct {
		mode       search.Mode
		text, want string
	}{{search.Keyword, "car", "ENG-2"}, {search.Keyword, "kitchen", "ENG-4"}, {search.Semantic, "automobile", "ENG-2"}, {search.Deep, "sell car garage", "ENG-2"}} {
		found, err := finder.Find(t.Context(), search.Query{Text: c.text, Mode: c.mode})
		if err != nil || found.Mode != c.mode || len(found.Results) == 0 || found.Results[0].Ref != c.want {
			t.Errorf("%s %q: %+v, %v", c.mode, c.text, found, err)
		}
		for _, r := range found.Results {
			if r.Layer != search.Engrams || r.Ref == "ENG-1" || r.Ref == "ENG-3" {
				t.Errorf("%s %q found %+v", c.mode, c.text, r)
			}
		}
	}
}

func TestDamagedEngramStoreIsReported(t *testing.T) {
	home := storetest.Home(t, map[string]string{"plur/engrams.yaml": "", "memories/MEMORY.md": "Owns a car"})
	finder := search.New(memory.New(home), sessions.New(home, sessions.DefaultPath(home)))
	if found, err := finder.Find(t.Context(), search.Query{Text: "car"}); err != nil || len(found.Results) != 1 || len(found.Warnings) != 1 {
		t.Errorf("with other layers: %+v, %v", found, err)
	}
	if _, err := finder.Find(t.Context(), search.Query{Text: "car", Layers: []search.Layer{search.Engrams}}); !store.Is(err, store.Damaged) {
		t.Errorf("alone: %v", err)
	}
}
