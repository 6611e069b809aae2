package skills_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"cairn/skills"
	"cairn/store"
	"cairn/store/storetest"
)

func open(t *testing.T, catalog *skills.Catalog, name string) skills.Document {
	t.Helper()
	doc, err := find(t, catalog, name).Open()
	if err != nil {
		t.Fatal(err)
	}
	return doc
}

func paths(doc skills.Document) []string {
	var paths []string
	for _, file := range doc.Files {
		paths = append(paths, file.Path)
	}
	return paths
}

func TestEveryFileIsListedAndReadingChangesNone(t *testing.T) {
	home := newHome(t, map[string]string{
		"skills/a/SKILL.md": skillFile("a"), "skills/a/FAQ.md": "", "skills/a/examples/x/y.txt": "y\r\n", "skills/a/.git/HEAD": "",
	})
	before := storetest.Digest(t, home.Dir)
	doc := open(t, load(t, home), "a")
	if want := []string{"FAQ.md", "examples/x/y.txt"}; !slices.Equal(paths(doc), want) {
		t.Errorf("files are %q, want %q", paths(doc), want)
	}
	if file, err := doc.ReadFile("./examples/x/y.txt"); err != nil || file.Content != "y\n" || file.Path != "examples/x/y.txt" {
		t.Errorf("got %+v, %v", file, err)
	}
	if !maps.Equal(before, storetest.Digest(t, home.Dir)) {
		t.Error("reading changed the home")
	}
}

func TestLevel2CannotLeaveTheFolder(t *testing.T) {
	home := newHome(t, map[string]string{"skills/a/SKILL.md": skillFile("a"), "skills/a/refs/in.md": "in", "private.txt": "private"})
	link(t, "../../private.txt", home.Path("skills/a/relative"))
	link(t, home.Path("private.txt"), home.Path("skills/a/absolute"))
	link(t, "../../..", home.Path("skills/a/refs/up"))
	link(t, "refs/in.md", home.Path("skills/a/inside"))
	skill := find(t, load(t, home), "a")
	for name, code := range map[string]store.Code{
		"../../private.txt": store.Blocked, "refs/../SKILL.md": store.Blocked, home.Path("private.txt"): store.Blocked,
		"relative": store.Blocked, "absolute": store.Blocked, "refs/up/private.txt": store.Blocked,
		"refs": store.BadArguments, "": store.BadArguments, "nope": store.NotFound, "SKILL.md/x": store.NotFound,
	} {
		if file, err := skill.ReadFile(name); !store.Is(err, code) {
			t.Errorf("%q gave %q and %v, want %s", name, file.Content, err, code)
		}
	}
	if file, err := skill.ReadFile("inside"); err != nil || file.Content != "in" {
		t.Errorf("a link within the folder gave %q, %v", file.Content, err)
	}
}

func TestBinaryAndHugeFilesAreSaidToBeSo(t *testing.T) {
	skill := find(t, load(t, newHome(t, map[string]string{
		"skills/a/SKILL.md": skillFile("a"),
		"skills/a/a.png":    "\x89PNG\r\n",
		"skills/a/tool":     "\x7fELF\x02\x01\x00",
		"skills/a/old.txt":  "caf\xe9",
		"skills/a/huge.txt": strings.Repeat("界", 2<<20),
	})), "a")
	for name, want := range map[string]string{
		"a.png": "[Binary file: a.png, size: 6 bytes]", "tool": "[Binary file: tool, size: 7 bytes]", "old.txt": "caf\ufffd",
	} {
		if file, err := skill.ReadFile(name); err != nil || file.Content != want || file.Binary != (want[0] == '[') {
			t.Errorf("%s gave %+v, %v", name, file, err)
		}
	}
	huge, err := skill.ReadFile("huge.txt")
	if err != nil || !huge.Truncated || len(huge.Warnings) == 0 || huge.Content != strings.Repeat("界", 4<<20/3) {
		t.Errorf("a huge file gave %d bytes, truncated %v, %v", len(huge.Content), huge.Truncated, err)
	}
}
