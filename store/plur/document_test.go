package plur_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/plur"
	"cairn/store/storetest"
)

func TestInvalidRecordsAreReportedAndKept(t *testing.T) {
	r := rigWith(t,
		entry("1", "global", "One."),
		entry("2", "global", "Two.", "activation: {retrieval_strength: 0.7, storage_strength: 1, frequency: 0, last_accessed: 2026-03-01}"),
		entry("3", "global", "Three."),
		entry("2026-03-01-004", "global", "Four.", "tags: null"),
		entry("5", "global", "Five."))
	before, all := r.file(), r.all()
	same(t, "shown", names(all.Engrams), "1 3 5")
	same(t, "reported", len(all.Invalid), 2)
	contains(t, strings.Join(all.Warnings, "\n"), "ENG-2)", "last_accessed must be in quotes", "tags must be a list")
	same(t, "next id", r.learn("Six.", "").ID, "ENG-2026-03-01-005")
	contains(t, r.file(), before)
	_, err := r.Forget(t.Context(), "ENG-2", true)
	refused(t, err, store.Damaged)
}

func TestDamagedStoreIsNeitherEmptyNorOverwritten(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	one := entry("1", "global", "One.")
	for name, content := range map[string]string{
		"no bytes":       "",
		"only a comment": "# nothing\n",
		"no such key":    "lessons:\n" + one,
		"no value":       "engrams:\n",
		"a bare list":    one,
		"not a list":     "engrams: {a: 1}\n",
		"the key twice":  "engrams:\n" + one + "engrams:\n" + one,
		"two documents":  "engrams:\n" + one + "---\nengrams: []\n",
		"cut short":      "engrams:\n" + one + "  - id: \"ENG-",
		"merge conflict": "engrams:\n<<<<<<< ours\n" + one + "=======\n" + one + ">>>>>>> theirs\n",
		"zeros":          "engrams:\n" + one + "\x00\x00\x00",
		"alias bomb":     bomb + "engrams: [*a12]\n",
		"alias cycle":    "engrams: &all\n  - *all\n",
		"deep":           "engrams:\n  - " + strings.Repeat("[", 500) + strings.Repeat("]", 500) + "\n",
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, map[string]string{"engrams.yaml": content})
			_, err := r.List(plur.Filter{})
			refused(t, err, store.Damaged)
			_, err = r.Learn(t.Context(), plur.Lesson{Statement: "New."})
			refused(t, err, store.Damaged)
			same(t, "content", r.file(), content)
			same(t, "files", len(storetest.Digest(t, r.Dir())), 1)
		})
	}
}

func TestWriteKeepsWhatItDoesNotUnderstand(t *testing.T) {
	head, tail := "# top\nowner: ops # who\nengrams: # all\n  # first\n", "\n# end\nlater: {a: 1}\n"
	untouched := entry("2", "global", ">-", "  Folded   as", "  it was.")
	r := newRig(t, map[string]string{"engrams.yaml": head +
		entry("1", "global", "One. # why", "# inside", "future: {deep: [1, '2'], none: }", "note: |", "  # text", "    indented") +
		"\n# between\n" + untouched + tail})
	r.ok(r.Feedback(t.Context(), "ENG-1", "positive"))
	r.learn("Three.", "")
	contains(t, r.file(), head, "# why", "# inside", "# between\n"+untouched, "# end\n", "later: {a: 1}\n")
	var file struct{ Engrams []map[string]any }
	check(t, yaml.Unmarshal([]byte(r.file()), &file))
	same(
		t,
		"unknown fields",
		fmt.Sprintf("%v %q", file.Engrams[0]["future"], file.Engrams[0]["note"]),
		`map[deep:[1 2] none:<nil>] "# text\n  indented\n"`,
	)
}

func TestEverySpellingOfAStoreReadsAndTakesAWrite(t *testing.T) {
	plain := "engrams:\n" + entry("1", "global", "Café.") + entry("2", "global", "Two.")
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	check(t, err)
	const rest = `"status": "active", "type": "behavioral", "scope": "global"`
	for name, content := range map[string]string{
		"BOM and CRLF":   "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"UTF-16":         wide,
		"no last break":  strings.TrimSpace(plain),
		"blank lines":    strings.ReplaceAll(plain, "\n", "\n\n"),
		"no indent":      strings.ReplaceAll(plain, "\n  ", "\n"),
		"marked":         "---\n" + plain + "...\n",
		"YAML 1.2":       "# mine\n%YAML 1.2\n---\n" + plain,
		"JSON in ASCII":  `{"engrams": [{"id": "ENG-1", ` + rest + `, "statement": "Caf\u00e9."}, {"id": "ENG-2", ` + rest + `, "statement": "\ud83d\ude00 \/ \\ud83d"}]}`,
		"lone dashes":    strings.ReplaceAll(plain, "- id", "-\n    id"),
		"JSON":           `{"engrams": [{"id": "ENG-1", ` + rest + `, "statement": "Café."}, {"id": "ENG-2", ` + rest + `, "statement": "Two."}]}`,
		"aliases":        "engrams:\n- &one {id: ENG-1, " + rest + ", statement: Café.}\n- {<<: *one, id: ENG-2, statement: Two.}\n",
		"a dash in text": "engrams:\n" + entry("1", "global", "Café.", "note: \"a\n  - b\"") + entry("2", "global", "Two."),
		"a decoy":        "note: \"\nengrams:\n  - x\n\"\n" + plain,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, map[string]string{"engrams.yaml": content})
			r.ok(r.Forget(t.Context(), "ENG-1", false))
			r.learn("Three.", "")
			same(t, "in force", names(r.ok(r.List(plur.Filter{})).Engrams), "2 2026-03-01-001")
			same(t, "statement", r.all().Engrams[0].Statement, "Café.")
		})
	}
}

func TestAnIDUsedTwiceIsReportedAndStillReached(t *testing.T) {
	r := rigWith(t, entry("01-001", "global", "One."), entry("01-001", "global", "Two."))
	result := r.ok(r.Feedback(t.Context(), "1", "positive"))
	same(t, "reached", result.Engrams[0].Statement, "One.")
	contains(t, fmt.Sprint(result.Warnings), "records 1 and 2 both have the id ENG-01-001")
}

func TestEmptyListsTakeTheirFirstRecord(t *testing.T) {
	for _, content := range []string{"engrams: []", "# mine\nengrams: [] # mine\nother: 1\n", "engrams:\n  []\n"} {
		r := newRig(t, map[string]string{"engrams.yaml": content, "episodes.yaml": "[]\n"})
		r.learn("One.", "")
		same(t, "engrams", len(r.all().Engrams), 1)
		same(t, "comments", strings.Count(r.file(), "# mine"), strings.Count(content, "# mine"))
		_, err := r.Capture(t.Context(), plur.Episode{Summary: "One."})
		check(t, err)
		timeline, err := r.Episodes("")
		check(t, err)
		same(t, "episodes", len(timeline.Episodes), 1)
	}
}

func TestWriteKeepsTheLinkAndTheMode(t *testing.T) {
	r, target := newRig(t, nil), filepath.Join(t.TempDir(), "kept.yaml")
	check(t, os.Symlink(target, r.path("engrams.yaml")))
	_, err := r.Learn(t.Context(), plur.Lesson{Statement: "The target is missing."})
	refused(t, err, store.Damaged)

	storetest.Write(t, target, "engrams: []\n")
	check(t, os.Chmod(target, 0o660))
	r.learn("Through the link.", "")
	contains(t, storetest.Read(t, target), "Through the link.")
	info, err := os.Stat(target)
	check(t, err)
	same(t, "mode", info.Mode(), 0o660)
}

// awkward are texts that YAML would read as something else if they were written carelessly.
var awkward = []string{
	"yes",
	"No",
	"null",
	"~",
	"1e3",
	"0x1F",
	"0o7",
	"1_000",
	"12:30",
	"2026-03-01",
	".inf",
	"=",
	"<<",
	"a: b",
	"a #b",
	"- a",
	"? a",
	"&a",
	"*a",
	"!a",
	"| a",
	"> a",
	"'a",
	`"a`,
	`a\n`,
	"%a",
	"@a",
	"[a",
	"{a",
	"a:",
	"---",
	"a\n- b\n\n  c",
	"a\tb",
	"a\u2028b",
	"ΟΔΟΣ İ ǅ",
	"日本語 🙂",
}

func TestAnyStatementReadsBack(t *testing.T) {
	if testing.Short() {
		t.Skip("slow")
	}
	t.Parallel()
	storetest.Property(t, func(rt *rapid.T) {
		piece := rapid.OneOf(
			rapid.SampledFrom(awkward),
			rapid.String(),
			rapid.SampledFrom([]string{" ", "\n", "\r\n", strings.Repeat("long ", 40)}),
		)
		text := strings.Join(rapid.SliceOfN(piece, 1, 4).Draw(rt, "pieces"), "")
		want := strings.TrimSpace(guard.Scan(store.UnixLines(text)).Cleaned)
		if want == "" {
			rt.Skip("nothing to store")
		}
		r := newRig(t, nil)
		id := r.ok(r.Learn(t.Context(), plur.Lesson{Statement: text, Rationale: text, Tags: []string{text}, Force: true})).Engrams[0].ID
		r.ok(r.Feedback(t.Context(), id, "neutral")) // which writes the record a second time
		var file struct{ Engrams []map[string]any }
		check(t, yaml.Unmarshal([]byte(r.file()), &file))
		got := r.all().Engrams
		if len(got) != 1 || got[0].Statement != want || got[0].Rationale != want || got[0].Tags[0] != want ||
			file.Engrams[0]["statement"] != want {
			rt.Fatalf("%q was written as:\n%s", want, r.file())
		}
	})
}
