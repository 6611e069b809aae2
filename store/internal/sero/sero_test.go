package sero_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"cairn/store/internal/sero"
	"cairn/store/storetest"
)

var now = time.Date(2026, 3, 2, 16, 40, 11, 0, time.UTC)

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got:\n%v\nwant:\n%v", got, want)
	}
}

func TestTheLayoutFollowsTheMarkerThenTheFiles(t *testing.T) {
	const marker, entry = "state/memory/conversion-done", sero.EntriesDir + "/pinned/mem-0000.md"
	for files, want := range map[string]sero.Layout{
		"":                             sero.Classic,
		sero.MemoryPath:                sero.Classic,
		entry:                          sero.EntryStore,
		entry + " " + sero.MemoryPath:  sero.HalfConverted,
		marker + " " + sero.MemoryPath: sero.EntryStore,
	} {
		home := fstest.MapFS{}
		for name := range strings.FieldsSeq(files) {
			home[name] = &fstest.MapFile{}
		}
		equal(t, sero.Detect(home), want)
	}
}

func TestUsageIsInUTF16WithoutMetadata(t *testing.T) {
	equal(t, sero.MemoryUsed("<!-- last updated: x -->\n\n# Memory\n\n§ [fact] 🚀 <!-- id: mem-ab -->\n"), 21)
	equal(t, sero.ProfileUsed("<!-- last updated: x -->\né🚀\n"), 3)
	equal(t, sero.Percent(50_000, 2000), 999)
}

func TestAWriteKeepsWhatIsNotAnEntry(t *testing.T) {
	m := sero.ParseMemory(
		"# Mine\n§ one\nstray\n§ [Odd] two <!-- id: mem-01 --> <!-- id: mem-02 -->\n## Later\n§ three <!-- id: mem-03 -->\nend",
	)
	entries := m.Entries()
	equal(t, entries[1], sero.Entry{ID: "mem-02", Type: "odd", Text: "two"})
	got := m.Format([]sero.Entry{entries[0], {ID: "mem-02", Text: "2\n b"}, entries[2], {ID: "mem-04", Type: "odder", Text: "four"}}, now)
	equal(
		t,
		sero.Body(got),
		"# Mine\n§ one\nstray\n§ [odd] 2 b <!-- id: mem-02 -->\n## Later\n§ three <!-- id: mem-03 -->\nend\n§ [fact] four <!-- id: mem-04 -->\n",
	)
}

func TestAnUnstructuredFileBecomesTypedLinesUnderItsHeadings(t *testing.T) {
	m := sero.ParseMemory("Built\nin Go\n\n## Preferences\n- Tea\n1. Tabs\n- tea\n")
	got := regexp.MustCompile(` <!-- id: mem-[0-9a-f]{6} -->`).ReplaceAllString(m.Format(m.Entries(), now), " ID")
	equal(t, sero.Body(got), "§ [fact] Built in Go ID\n\n## Preferences\n§ [preference] Tea ID\n§ [preference] Tabs ID\n- tea\n")
}

func TestAnyChangedListReadsBackAmongTheSameHeadings(t *testing.T) {
	type file interface {
		Entries() []sero.Entry
		Format([]sero.Entry, time.Time) string
	}
	texts := func(entries []sero.Entry) (texts []string) {
		for _, e := range entries {
			texts = append(texts, e.Text)
		}
		return texts
	}
	headings := regexp.MustCompile(`(?m)^## .*`)
	storetest.Property(t, func(t *rapid.T) {
		lines := rapid.SliceOf(rapid.SampledFrom([]string{"", "## A", "## B", "§ a", "§ b <!-- id: mem-0b -->", "- c", "d", "- **E:** e"}))
		text := strings.Join(lines.Draw(t, "lines"), "\n")
		for _, parse := range []func(string) file{
			func(s string) file { return sero.ParseMemory(s) },
			func(s string) file { return sero.ParseProfile(s) },
		} {
			f := parse(text)
			pool := append(f.Entries(), sero.Entry{Text: "new"}, sero.Entry{Text: "- newer"})
			want := rapid.SliceOfN(rapid.SampledFrom(pool), 1, 6).Draw(t, "entries")
			written := f.Format(want, now)
			if !slices.Equal(texts(parse(written).Entries()), texts(want)) ||
				!slices.Equal(headings.FindAllString(written, -1), headings.FindAllString(text, -1)) {
				t.Fatalf("%q with %q became %q", text, want, written)
			}
		}
	})
}

func TestAnAppendToAProfileUpdatesItsLabels(t *testing.T) {
	p := sero.ParseProfile("# User\n\n- **Role:** Tester\n- **Shell:**\n")
	got := p.Format(sero.AppendProfile(p.Entries(), "role: Developer\nLikes tea\n- **Shell:** fish"), now)
	equal(t, got, "<!-- last updated: 2026-03-02 16:40:11 -->\n# User\n\n- **Role:** Developer\n- **Shell:** fish\n\nLikes tea\n")
}

func TestARecordComesBackFromTheTrashAsItWas(t *testing.T) {
	const text = "---\nid: mem-0a1b\ntype: lesson\nscope: global\nMine: kept\nterms: a, error: b\n---\nOne\n\n---\nTwo\n"
	r, err := sero.ParseRecord("pinned/mem-0a1b.md", text)
	equal(t, err, nil)
	equal(t, strings.Join(r.Terms(), "|"), "a|error: b")
	trashed, err := sero.ParseRecord("mem-0a1b.md", r.Trashed(sero.Pinned, "out\n---\nof date", now).Format())
	equal(t, err, nil)
	restored, delivery := trashed.Restored()
	equal(t, delivery+restored.Format(), sero.Pinned+text)

	for old, bad := range map[string]string{"mem-0a1b": "mem-ffff", "lesson": "fact", "global": "", "One\n\n---\nTwo": "", "---\nid": "id"} {
		if _, err := sero.ParseRecord("mem-0a1b.md", strings.Replace(text, old, bad, 1)); err == nil {
			t.Errorf("a record with %q for %q was accepted", bad, old)
		}
	}
	equal(t, sero.NewRecord(sero.Entry{ID: "mem-0a1b", Type: "fact", Text: "x"}, []string{"a", "b"}, now).Format(),
		"---\nid: mem-0a1b\ntype: reference\nscope: global\ncreated: 2026-03-02\nconfirmed: 2026-03-02\nterms: a, b\n---\nx\n")
}

func TestDuplicatesIgnoreCaseAndCommentsButNotDates(t *testing.T) {
	equal(t, sero.Normalize("Ship  2026-03-02T10:00:00Z <!-- x --> IT"), "ship 2026-03-02t10:00:00z it")
}

func TestTheFixturesReadAsExpected(t *testing.T) {
	var want struct {
		Usage   map[string]struct{ Chars int }
		Entries int `json:"memory_entries"`
	}
	storetest.FixtureJSON(t, "sero/classic.expected.json", &want)
	read := func(name string) string { return storetest.Read(t, storetest.Fixture(t, "sero/"+name)) }
	memory, user := read("classic/"+sero.MemoryPath), read("classic/"+sero.UserPath)
	equal(t, sero.MemoryUsed(memory), want.Usage["MEMORY.md"].Chars)
	equal(t, sero.ProfileUsed(user), want.Usage["USER.md"].Chars)
	m := sero.ParseMemory(memory)
	equal(t, len(m.Entries()), want.Entries)
	equal(t, m.Format(m.Entries(), now), memory)
	equal(t, len(sero.ParseMemory(read("unstructured-MEMORY.md")).Entries()), 4)
}
