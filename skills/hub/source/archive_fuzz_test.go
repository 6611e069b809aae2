package source

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"cairn/store"
)

func zipOf(tb testing.TB, content string, names ...string) []byte {
	tb.Helper()
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range names {
		member, err := w.CreateHeader(&zip.FileHeader{Name: name})
		if err == nil {
			_, err = io.WriteString(member, content)
		}
		if err != nil {
			return nil // a name that no archive can hold
		}
	}
	if err := w.Close(); err != nil {
		tb.Fatal(err)
	}
	return archive.Bytes()
}

func FuzzAnyArchiveGivesASkillInsideItsFolderOrARefusal(f *testing.F) {
	for _, name := range []string{"a/scripts/run.sh", "../out", `a\b`, "/abs", "a/skill.md", "a/.git/x", "./b/SKILL.md"} {
		f.Add(zipOf(f, "---\nname: ../a\n---\nSteps.", "a/SKILL.md", name), name)
	}
	f.Fuzz(func(t *testing.T, raw []byte, name string) {
		for _, archive := range [][]byte{raw, zipOf(t, string(raw), "a/SKILL.md", name)} {
			files, err := unzip(archive)
			if _, explained := errors.AsType[*store.Error](err); explained {
				continue
			}
			if err != nil || !slices.ContainsFunc(files, func(f File) bool { return f.Path == manifest }) {
				t.Fatalf("got %d files, %v", len(files), err)
			}
			bundle := newBundle(files, "", "")
			for _, file := range files {
				if p := bundle.Name + "/" + file.Path; !filepath.IsLocal(p) || filepath.ToSlash(filepath.Clean(p)) != p {
					t.Fatalf("it would write %q", p)
				}
			}
		}
	})
}

func TestAnArchivePastALimitIsRefused(t *testing.T) {
	many := []string{manifest}
	for i := range maxFiles {
		many = append(many, strconv.Itoa(i))
	}
	for _, archive := range [][]byte{zipOf(t, "x", many...), zipOf(t, string(make([]byte, maxFileBytes+1)), manifest)} {
		if _, err := unzip(archive); !store.Is(err, store.TooLong) {
			t.Errorf("got %v", err)
		}
	}
}
