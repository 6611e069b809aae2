package plur_test

import (
	"slices"
	"testing"

	"cairn/store"
	"cairn/store/plur"
)

func FuzzLearningKeepsTheEngramsOfAnyFile(f *testing.F) {
	for _, seed := range []string{
		"engrams: []\n", "engrams:\n" + entry("1", "global", "Use yarn", "tags: [a]") + "  # c\n  - 7\nother: 1\n",
		`{"engrams": [{"id": "ENG-1", "status": "active", "type": "behavioral", "scope": "global", "statement": "\ud83d\ude42"}]}`,
		"%YAML 1.2\n---\nbase: &b {status: active, type: behavioral, scope: global}\nengrams:\n- {<<: *b, id: ENG-1, statement: a}\n",
		"engrams:\r\n" + entry("1", "global", "|+\n      kept\n\n"),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		r := newRig(t, map[string]string{"engrams.yaml": file})
		if _, err := r.Learn(t.Context(), plur.Lesson{Statement: "A new lesson", Force: true}); err != nil {
			if !store.Is(err, store.Damaged) || r.file() != file {
				t.Fatalf("%v, and the file is %q", err, r.file())
			}
			return
		}
		after := r.all().Engrams
		for _, old := range append(newRig(t, map[string]string{"engrams.yaml": file}).all().Engrams, plur.Engram{Statement: "A new lesson"}) {
			if !slices.ContainsFunc(after, func(e plur.Engram) bool { return e.Statement == old.Statement }) {
				t.Fatalf("%q is missing from %q", old.Statement, r.file())
			}
		}
	})
}
