package profile

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/storetest"
)

func file(name string) tar.Header { return tar.Header{Name: name, Mode: 0o6777, Size: 4} }

func symlink(name, target string) tar.Header {
	return tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target}
}

func tarOf(tb testing.TB, headers ...tar.Header) []byte {
	tb.Helper()
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, header := range headers {
		must(tb, w.WriteHeader(&header))
		_, err := w.Write([]byte("text")[:min(4, header.Size)])
		must(tb, err)
	}
	_ = w.Close() // fails for a header that claims more than was written
	return out.Bytes()
}

func zipped(tb testing.TB, data []byte) string {
	tb.Helper()
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, err := w.Write(data)
	must(tb, errors.Join(err, w.Close()))
	return out.String()
}

func saved(t *testing.T, data string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "in.tar.gz")
	storetest.Write(t, name, data)
	return name
}

func wantEmpty(t *testing.T, dir string) {
	t.Helper()
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("left behind: %v", entries)
	}
}

func TestBadArchiveIsRefusedAndLeavesNothing(t *testing.T) {
	after := func(headers ...tar.Header) string {
		return zipped(t, tarOf(t, append([]tar.Header{file("p/first")}, headers...)...))
	}
	good := after()
	for code, archives := range map[store.Code]map[string]string{
		store.Blocked: {
			"parent":              after(file("p/../../x")),
			"backslashes":         after(file(`p\..\..\x`)),
			"absolute":            after(file(filepath.Join(t.TempDir(), "x"))),
			"drive":               after(file("C:/x")),
			"link out":            after(symlink("p/l", "../x")),
			"absolute link":       after(symlink("p/l", t.TempDir())),
			"chain":               after(symlink("p/out", "d/up/.."), symlink("p/d/up", "..")),
			"circle":              after(symlink("p/a", "b"), symlink("p/b", "a")),
			"through a link":      after(symlink("p/l", "."), file("p/l/x")),
			"hard link":           after(tar.Header{Name: "p/l", Typeflag: tar.TypeLink, Linkname: "p/../../first"}),
			"hard link to a link": after(symlink("p/s", "first"), tar.Header{Name: "p/l", Typeflag: tar.TypeLink, Linkname: "p/s"}),
			"device":              after(tar.Header{Name: "p/d", Typeflag: tar.TypeChar}),
			"twice":               after(file("p/first")),
			"below a file":        after(file("p/first/x")),
		},
		store.Damaged: {
			"two folders": after(file("q/x")),
			"no folder":   zipped(t, tarOf(t, file("x"))),
			"empty":       zipped(t, tarOf(t)),
			"not gzip":    "just some text",
			"cut short":   good[:len(good)-4],
			"checksum":    good[:len(good)-8] + "\x00\x00\x00\x00" + good[len(good)-4:],
		},
		store.TooLong: {
			"huge": after(tar.Header{Name: "p/x", Size: 1 << 30}),
			"deep": after(file("p/" + strings.Repeat("d/", maxDepth) + "x")),
		},
		store.BadArguments: {
			"default":  zipped(t, tarOf(t, file("default/x"))),
			"reserved": zipped(t, tarOf(t, file("root/x"))),
			"no name":  zipped(t, tarOf(t, file("a b/x"))),
		},
	} {
		for name, data := range archives {
			t.Run(name, func(t *testing.T) {
				dir := t.TempDir()
				if _, err := Import(
					t.Context(),
					storetest.Recognized(store.Home{Dir: filepath.Join(dir, "new")}),
					saved(t, data),
					"",
					noAudit,
					nil,
				); !store.Is(
					err,
					code,
				) {
					t.Errorf("got %v, want %s", err, code)
				}
				wantEmpty(t, dir)
			})
		}
	}
}

func TestImportKeepsInnerLinksAndNoSpecialBits(t *testing.T) {
	archive := zipped(t, tarOf(t, file("./._p"), file("./p/d/run"), symlink("./p/l", "d/run"), symlink("./p/gone", "nowhere")))
	done, err := Import(t.Context(), storetest.Home(t, nil), saved(t, archive), "", noAudit, nil)
	must(t, err)
	info, err := os.Stat(filepath.Join(done.Path, "l"))
	must(t, err)
	if info.Mode()&^0o055 != 0o700 || done.Files != 2 || len(done.Warnings) != 1 {
		t.Errorf("mode %v, result %+v", info.Mode(), done)
	}
}

// whenStaged returns an archive too large for one read, and progress that calls fn while it is being unpacked.
func whenStaged(t *testing.T, home store.Home, fn func()) (string, store.Progress) {
	t.Helper()
	var out strings.Builder
	w, _ := gzip.NewWriterLevel(&out, gzip.NoCompression)
	_, err := w.Write(append(tarOf(t, file("p/x")), make([]byte, 1<<18)...))
	must(t, errors.Join(err, w.Close()))
	return saved(t, out.String()), func(int, int, string) {
		if _, err := os.Stat(home.Path("profiles")); err == nil {
			fn()
		}
	}
}

func TestInterruptedImportLeavesNothing(t *testing.T) {
	home := storetest.Home(t, nil)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	archive, progress := whenStaged(t, home, interrupt)
	if _, err := Import(ctx, home, archive, "", noAudit, progress); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	wantEmpty(t, home.Dir)
}

func TestProfileMadeDuringAnImportIsNotOverwritten(t *testing.T) {
	home := storetest.Home(t, nil)
	archive, progress := whenStaged(t, home, func() { storetest.Write(t, home.Path("profiles/p/x"), "theirs") })
	_, err := Import(t.Context(), home, archive, "", noAudit, progress)
	if files := storetest.Digest(
		t,
		home.Dir,
	); !store.Is(err, store.Conflict) || len(files) != 1 ||
		storetest.Read(t, home.Path("profiles/p/x")) != "theirs" {
		t.Errorf("got %v, with %v", err, files)
	}
}

func TestHermesAndCairnImportEachOthersArchives(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	root := storetest.Home(t, map[string]string{"profiles/work/memories/MEMORY.md": "A fact.", "profiles/work/skills/é/SKILL.md": manifest})
	work := storetest.Recognized(store.Home{Dir: root.Path("profiles", "work")})
	must(t, os.Symlink("é", work.Path("skills", "alias")))
	talk(t, work, "live", "still in the log")
	ours, _ := export(t, work, ExportOptions{})
	theirs := filepath.Join(t.TempDir(), "theirs.tar.gz")
	must(t, storetest.Hermes(t, root, `import sys
from hermes_cli.profiles import export_profile, import_profile
import_profile(sys.argv[1], "by-hermes")
export_profile("work", sys.argv[2])`, ours.Path, theirs).Run())
	_, err := Import(t.Context(), root, theirs, "by-cairn", noAudit, nil)
	must(t, err)
	for _, name := range []string{"by-hermes", "by-cairn"} {
		home := storetest.Recognized(store.Home{Dir: root.Path("profiles", name)})
		if storetest.Read(t, home.Path("memories/MEMORY.md")) != "A fact." || storetest.Read(t, home.Path("skills/alias/SKILL.md")) != manifest ||
			len(holders(t, home.Dir, "still in the log")) != 1 {
			t.Errorf("%s differs from the original", name)
		}
	}
}

func TestArchivesOfOtherTarsImport(t *testing.T) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	must(t, w.WriteHeader(&tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": "x"}}))
	for _, entry := range [][2]string{{"./._p", appleDouble}, {"./p/daily/._a.md", appleDouble}, {"./p/daily/a.md", "A day."}, {"./p/._own", "mine"}} {
		must(
			t,
			w.WriteHeader(
				&tar.Header{Name: entry[0], Size: int64(len(entry[1])), PAXRecords: map[string]string{"SCHILY.xattr.com.apple.provenance": "x"}},
			),
		)
		_, err := w.Write([]byte(entry[1]))
		must(t, err)
	}
	must(t, errors.Join(w.WriteHeader(&tar.Header{Name: "./p/same.md", Typeflag: tar.TypeLink, Linkname: "./p/daily/a.md"}), w.Close()))
	done, err := Import(t.Context(), storetest.Home(t, nil), saved(t, zipped(t, out.Bytes())), "", noAudit, nil)
	must(t, err)
	if done.Files != 3 || storetest.Read(t, filepath.Join(done.Path, "same.md")) != "A day." ||
		storetest.Read(t, filepath.Join(done.Path, "._own")) != "mine" {
		t.Errorf("got %+v, with %v", done, storetest.Digest(t, done.Path))
	}
}

func TestTooManyEntriesAreRefused(t *testing.T) {
	const batch = 1000
	entry := tarOf(t, tar.Header{Name: "./", Typeflag: tar.TypeDir})[:512]
	archive := strings.Repeat(zipped(t, bytes.Repeat(entry, batch)), maxEntries/batch) + zipped(t, tarOf(t, file("p/x")))
	dir := t.TempDir()
	if _, err := Import(
		t.Context(),
		storetest.Recognized(store.Home{Dir: dir}),
		saved(t, archive),
		"",
		noAudit,
		nil,
	); !store.Is(err, store.TooLong) ||
		!strings.Contains(err.Error(), "entries") {
		t.Errorf("got %v", err)
	}
	wantEmpty(t, dir)
}

func TestImportLeavesRoomOnTheDisk(t *testing.T) {
	archive := zipped(t, tarOf(t, file("p/x")))
	for free, errRefused := range map[int64]bool{spareBytes + 3: true, spareBytes + 4: false} {
		r, err := newReader(strings.NewReader(archive), int64(len(archive)))
		must(t, err)
		r.diskOf = func(string) (files.Disk, bool) { return files.Disk{Free: free}, true }
		if err := r.unpack(t.Context(), t.TempDir()); store.Is(err, store.Unavailable) != errRefused || (err != nil) != errRefused {
			t.Errorf("with %d bytes free: %v", free, err)
		}
	}
}

// FuzzImportStaysInItsFolder takes a listing, since a change to a tar's bytes only breaks a checksum:
// a file is "name", a folder "name/", a link "name>target" and a hard link "name=target".
func FuzzImportStaysInItsFolder(f *testing.F) {
	f.Add("p/a/b p/l>a/b p/h=p/a/b")
	f.Add("p/d/up>.. p/out>d/up/.. p/out/x")
	zip, _ := gzip.NewWriterLevel(nil, gzip.NoCompression)
	f.Fuzz(func(t *testing.T, listing string) {
		var archive bytes.Buffer
		zip.Reset(&archive)
		w := tar.NewWriter(zip)
		for entry := range strings.FieldsSeq(listing[:min(len(listing), 200)]) {
			header := tar.Header{Name: entry}
			if name, target, ok := strings.Cut(entry, ">"); ok {
				header = symlink(name, target)
			} else if name, target, ok := strings.Cut(entry, "="); ok {
				header = tar.Header{Name: name, Typeflag: tar.TypeLink, Linkname: target}
			}
			_ = w.WriteHeader(&header) // a name that tar cannot spell is passed over
		}
		must(t, errors.Join(w.Close(), zip.Close()))
		r, err := newReader(&archive, int64(archive.Len()))
		if err != nil {
			return
		}
		dir, err := filepath.EvalSymlinks(t.TempDir())
		must(t, err)
		own := filepath.Join(dir, "own")
		must(t, os.Mkdir(own, 0o700))
		accepted := r.unpack(t.Context(), own) == nil
		must(t, filepath.WalkDir(dir, func(name string, _ fs.DirEntry, _ error) error {
			if target, _ := filepath.EvalSymlinks(name); name != dir && (!files.Within(own, name) || accepted && !files.Within(own, target)) {
				t.Errorf("%s leads to %q", name, target)
			}
			return nil
		}))
	})
}
