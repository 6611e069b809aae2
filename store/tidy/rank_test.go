package tidy_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/store/storetest"
	"cairn/store/tidy"
)

// labelledFile is a memory file, and the pairs in it that are a repeat or an update.
type labelledFile struct {
	entries []string
	pairs   [][2]string
}

// checkRecall fails unless three quarters of the true pairs are among the five shown. The ranking has no fitted parameter.
func checkRecall(t *testing.T, files []labelledFile) {
	t.Helper()
	found, total := 0, 0
	for _, file := range files {
		_, plan := planFor(t, nil, file.entries...)
		if len(plan.Pairs) != 5 {
			t.Fatalf("%d pairs are shown", len(plan.Pairs))
		}
		for _, want := range file.pairs {
			total++
			if slices.ContainsFunc(plan.Pairs, func(p tidy.Pair) bool { return want == [2]string{p.A, p.B} || want == [2]string{p.B, p.A} }) {
				found++
			}
		}
	}
	t.Logf("%d of %d true pairs in %d files are among the five shown", found, total, len(files))
	if total == 0 || 4*found < 3*total {
		t.Error("want 75%")
	}
}

// Each file has 20 entries: three true pairs, two pairs that only look alike, and ten other entries.
func TestTruePairsAreAmongTheFiveShown(t *testing.T) {
	t.Parallel()
	var pairs, lookAlikes [][2]string
	for line := range strings.Lines(storetest.Read(t, "testdata/pairs.txt")) {
		switch f := strings.Split(strings.TrimSpace(line), " | "); {
		case strings.HasPrefix(line, "#") || len(f) < 3:
		case f[0] == "both":
			lookAlikes = append(lookAlikes, [2]string{f[1], f[2]})
		default:
			pairs = append(pairs, [2]string{f[1], f[2]})
		}
	}
	files := make([]labelledFile, len(pairs)/3)
	for i := range files {
		file := &files[i]
		file.pairs = [][2]string{pairs[i], pairs[i+len(files)], pairs[i+2*len(files)]}
		for _, pair := range append(slices.Clone(file.pairs), lookAlikes[i], lookAlikes[len(lookAlikes)-1-i]) {
			file.entries = append(file.entries, pair[:]...)
		}
		for j := 1; j <= 10; j++ {
			file.entries = append(file.entries, lookAlikes[(i+23*j)%len(lookAlikes)][0])
		}
	}
	checkRecall(t, files)
}

func TestTruePairsOfWholeFilesAreAmongTheFiveShown(t *testing.T) {
	t.Parallel()
	dir := os.Getenv("CAIRN_FIXTURES")
	if dir == "" {
		t.Skip("CAIRN_FIXTURES is not set")
	}
	var fixture struct {
		Cases []struct {
			Entries []string
			Pairs   []struct {
				A, B     int
				Relation string
			}
		}
	}
	if err := json.Unmarshal([]byte(storetest.Read(t, filepath.Join(dir, "hermes-memory", "tidy.json"))), &fixture); err != nil {
		t.Fatal(err)
	}
	var files []labelledFile
	for _, c := range fixture.Cases {
		file := labelledFile{entries: c.Entries}
		for _, p := range c.Pairs {
			if a, b := c.Entries[p.A], c.Entries[p.B]; p.Relation != "keep_both" && a != b { // equal entries are read as one
				file.pairs = append(file.pairs, [2]string{a, b})
			}
		}
		files = append(files, file)
	}
	checkRecall(t, files)
}

func TestPairsAreFoundInAnyScriptAndNeverPicked(t *testing.T) {
	for _, pair := range [][2]string{
		{"测试数据库的端口是五四三三", "测试数据库的端口改了"},
		{"ＰＯＳＴＧＲＥＳ ｉｓ ｏｎ ５４３３", "postgres is on 5433"},
		{"Отчёт сдаётся по четвергам", "ОТЧЁТ теперь сдаётся по вторникам"},
	} {
		_, plan := planFor(t, nil, commits, pair[0], "用户喜欢喝茶", "Любит чай", "…", pair[1], wordy)
		if got := plan.Pairs[0]; got.A != pair[0] || got.B != pair[1] || len(plan.Proposals) > 0 {
			t.Errorf("%q: the first pair is %+v, with the proposals %q", pair, got, kindsOf(plan))
		}
	}
}

func TestEntriesThatNameAPastDateAreListed(t *testing.T) {
	for entry, want := range map[string]string{
		"Black Friday runs 27 to 30 November":          "30 November",
		"The freeze ends on Dec 1st, 2026":             "Dec 1st, 2026",
		"Audit due 2026-03-04":                         "2026-03-04",
		"Abgabe am 14.11.2026":                         "14.11.2026",
		"Launch on 11/14/2026":                         "11/14/2026",
		"On leave until March 2026":                    "March 2026",
		"截止日期是2026年11月3日":                              "2026年11月3",
		"Currently working on the import, step 3 of 5": "Currently working",
		"Closed from 20 December to 4 January":         "",
		"The lease ends in December 2026":              "",
		"Due on 29 December":                           "",
		"Runs Go 1.26.3 on 10.0.20.1, port 2024":       "",
		"Has 3 decks and 2 markers":                    "",
	} {
		_, plan := planFor(t, nil, entry)
		if (len(plan.Dated) == 0) != (want == "") || want != "" && !strings.Contains(plan.Dated[0].Why, "“"+want+"”") {
			t.Errorf("%q: got %+v, want %q", entry, plan.Dated, want)
		}
	}
}
