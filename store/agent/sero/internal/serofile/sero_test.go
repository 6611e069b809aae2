package serofile_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"pgregory.net/rapid"

	"cairn/store/agent/sero/internal/serofile"
	"cairn/store/memory"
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
	const marker, entry = "state/memory/conversion-done", serofile.EntriesDir + "/pinned/mem-0000.md"
	for files, want := range map[string]serofile.Layout{
		"":                                 serofile.Classic,
		serofile.MemoryPath:                serofile.Classic,
		entry:                              serofile.EntryStore,
		entry + " " + serofile.MemoryPath:  serofile.HalfConverted,
		marker + " " + serofile.MemoryPath: serofile.EntryStore,
	} {
		home := fstest.MapFS{}
		for name := range strings.FieldsSeq(files) {
			home[name] = &fstest.MapFile{}
		}
		equal(t, serofile.Detect(home), want)
	}
}

func TestUsageIsInUTF16WithoutMetadata(t *testing.T) {
	equal(t, serofile.MemoryUsed("<!-- last updated: x -->\n\n# Memory\n\n§ [fact] 🚀 <!-- id: mem-ab -->\n"), 21)
	equal(t, serofile.ProfileUsed("<!-- last updated: x -->\né🚀\n"), 3)
	equal(t, serofile.Percent(50_000, 2000), 999)
}

func TestAWriteKeepsWhatIsNotAnEntry(t *testing.T) {
	m := serofile.ParseMemory(
		"# Mine\n§ one\nstray\n§ [Odd] two <!-- id: mem-01 --> <!-- id: mem-02 -->\n## Later\n§ three <!-- id: mem-03 -->\nend",
	)
	entries := m.Entries()
	equal(t, entries[1], serofile.Entry{ID: "mem-02", Type: "odd", Text: "two"})
	got := m.Format([]serofile.Entry{entries[0], {ID: "mem-02", Text: "2\n b"}, entries[2], {ID: "mem-04", Type: "odder", Text: "four"}}, now)
	equal(
		t,
		serofile.Body(got),
		"# Mine\n§ one\nstray\n§ [odd] 2 b <!-- id: mem-02 -->\n## Later\n§ three <!-- id: mem-03 -->\nend\n§ [fact] four <!-- id: mem-04 -->\n",
	)
}

func TestAnUnstructuredFileBecomesTypedLinesUnderItsHeadings(t *testing.T) {
	m := serofile.ParseMemory("Built\nin Go\n\n## Preferences\n- Tea\n1. Tabs\n- tea\n")
	got := regexp.MustCompile(` <!-- id: mem-[0-9a-f]{6} -->`).ReplaceAllString(m.Format(m.Entries(), now), " ID")
	equal(t, serofile.Body(got), "§ [fact] Built in Go ID\n\n## Preferences\n§ [preference] Tea ID\n§ [preference] Tabs ID\n- tea\n")
}

func TestAnyChangedListReadsBackAmongTheSameHeadings(t *testing.T) {
	type file interface {
		Entries() []serofile.Entry
		Format([]serofile.Entry, time.Time) string
	}
	texts := func(entries []serofile.Entry) (texts []string) {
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
			func(s string) file { return serofile.ParseMemory(s) },
			func(s string) file { return serofile.ParseProfile(s) },
		} {
			f := parse(text)
			pool := append(f.Entries(), serofile.Entry{Text: "new"}, serofile.Entry{Text: "- newer"})
			want := rapid.SliceOfN(rapid.SampledFrom(pool), 1, 6).Draw(t, "entries")
			written := f.Format(want, now)
			if !slices.Equal(texts(parse(written).Entries()), texts(want)) ||
				!slices.Equal(headings.FindAllString(written, -1), headings.FindAllString(text, -1)) {
				t.Fatalf("%+v with %+v became %+v", text, want, written)
			}
		}
	})
}

func TestAnAppendToAProfileUpdatesItsLabels(t *testing.T) {
	p := serofile.ParseProfile("# User\n\n- **Role:** Tester\n- **Shell:**\n")
	var appended []serofile.Entry
	for _, text := range serofile.AppendProfile(memory.Texts(p.Entries()), "role: Developer\nLikes tea\n- **Shell:** fish") {
		appended = append(appended, serofile.Entry{Text: text})
	}
	got := p.Format(appended, now)
	equal(t, got, "<!-- last updated: 2026-03-02 16:40:11 -->\n# User\n\n- **Role:** Developer\n- **Shell:** fish\n\nLikes tea\n")
}

func TestARecordComesBackFromTheTrashAsItWas(t *testing.T) {
	const text = "---\nid: mem-0a1b\ntype: lesson\nscope: global\nMine: kept\nterms: a, error: b\n---\nOne\n\n---\nTwo\n"
	r, err := serofile.ParseRecord(text)
	equal(t, err, nil)
	equal(t, strings.Join(r.Terms(), "|"), "a|error: b")
	trashed, err := serofile.ParseRecord(r.Trashed(serofile.Pinned, "out\n---\nof date", now).Format())
	equal(t, err, nil)
	restored, delivery := trashed.Restored()
	equal(t, delivery+restored.Format(), serofile.Pinned+text)

	for old, bad := range map[string]string{"mem-0a1b": "mem-FF", "lesson": "fact", "global": "", "One\n\n---\nTwo": "", "---\nid": "id"} {
		if _, err := serofile.ParseRecord(strings.Replace(text, old, bad, 1)); err == nil {
			t.Errorf("a record with %q for %q was accepted", bad, old)
		}
	}
	equal(t, serofile.NewRecord(serofile.Entry{ID: "mem-0a1b", Type: "fact", Text: "x"}, []string{"a", "b"}, now).Format(),
		"---\nid: mem-0a1b\ntype: reference\nscope: global\ncreated: 2026-03-02\nconfirmed: 2026-03-02\nterms: a, b\n---\nx\n")
}

func TestDuplicatesIgnoreCaseAndCommentsButNotDates(t *testing.T) {
	equal(t, serofile.Normalize("Ship  2026-03-02T10:00:00Z <!-- x --> IT"), "ship 2026-03-02t10:00:00z it")
}

func TestTheFixturesReadAsExpected(t *testing.T) {
	var want struct {
		Usage   map[string]struct{ Chars int }
		Entries int `json:"memory_entries"`
	}
	storetest.FixtureJSON(t, "sero/classic.expected.json", &want)
	read := func(name string) string { return storetest.Read(t, storetest.Fixture(t, "sero/"+name)) }
	memory, user := read("classic/"+serofile.MemoryPath), read("classic/"+serofile.UserPath)
	equal(t, serofile.MemoryUsed(memory), want.Usage["MEMORY.md"].Chars)
	equal(t, serofile.ProfileUsed(user), want.Usage["USER.md"].Chars)
	m := serofile.ParseMemory(memory)
	equal(t, len(m.Entries()), want.Entries)
	equal(t, m.Format(m.Entries(), now), memory)
	equal(t, len(serofile.ParseMemory(read("unstructured-MEMORY.md")).Entries()), 4)
}
