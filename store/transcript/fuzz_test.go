package transcript_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"cairn/store/storetest"
	"cairn/store/transcript"
)

func FuzzLinesInStepsAreThoseOfTheWholeFile(f *testing.F) {
	for _, seed := range []string{"\ufeff{}\r\n\n\x00\x00{\"a\":1}\n{\"half", `{"a":1}{"b":2}` + "\n{}", `{"a":1}` + "\r\n{}\r", `{"a":1} x`} {
		f.Add(seed, uint(7))
	}
	path := filepath.Join(f.TempDir(), "a.jsonl")
	f.Fuzz(func(t *testing.T, text string, cut uint) {
		read := func(ends ...int) (got []string) {
			lines := transcript.Lines{Each: func(line []byte, offset int64) error {
				if own, _, _ := strings.Cut(text[offset:], "\n"); !strings.Contains(own, string(line)) {
					t.Fatalf("%q is not the line at %d", line, offset)
				}
				got = append(got, fmt.Sprint(offset, " ", string(line)))
				return nil
			}}
			var at transcript.Position
			for _, end := range ends {
				storetest.Write(t, path, text[:end])
				var err error
				if at, err = lines.ReadFile(t.Context(), path, at); err != nil {
					got = nil
					at, _ = lines.ReadFile(t.Context(), path, transcript.Position{})
				}
			}
			return got
		}
		if steps, whole := read(int(cut%uint(len(text)+1)), len(text)), read(len(text)); !slices.Equal(steps, whole) {
			t.Fatalf("in steps %q, and whole %q", steps, whole)
		}
	})
}

func FuzzAPatchGivesBackTheTextsThatMadeIt(f *testing.F) {
	f.Add("a\n\n*** End Patch\n", "@@ b\n*** Delete File: x", "*** Begin Patch\n*** Update File: ~\n*** Move to: ~b\n@@\n-\n\n*** End Patch")
	f.Fuzz(func(t *testing.T, before, after, noise string) {
		dir, _ := filepath.Abs("work")
		for _, edit := range transcript.PatchEdits(noise, dir) {
			if edit.Path != "" && !filepath.IsAbs(edit.Path) || !edit.Whole && edit.Old == edit.New {
				t.Fatalf("%q asks for %+v", noise, edit)
			}
		}
		before, after = strings.ReplaceAll(before, "\r", ""), strings.ReplaceAll(after, "\r", "")
		marked := func(mark, text string) string { return mark + strings.ReplaceAll(text, "\n", "\n"+mark) + "\n" }
		patch := "*** Begin Patch\n*** Add File: a\n" + marked("+", after) + "*** Update File: b\n@@\n" +
			marked(" ", before) + marked("-", before) + marked("+", after+"x"+before) + "*** End Patch\n"
		want := []transcript.Edit{
			{Path: filepath.Join(dir, "a"), Whole: true, New: after + "\n"},
			{Path: filepath.Join(dir, "b"), Old: before + "\n" + before + "\n", New: before + "\n" + after + "x" + before + "\n"},
		}
		for _, eol := range []string{"\n", "\r\n"} {
			if got := transcript.PatchEdits(strings.ReplaceAll(patch, "\n", eol), dir); !slices.Equal(got, want) {
				t.Fatalf("%q gives %+v", patch, got)
			}
		}
	})
}
