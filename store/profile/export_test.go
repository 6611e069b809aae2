package profile

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"database/sql"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"cairn/store"
	"cairn/store/guard"
	"cairn/store/sessions"
	"cairn/store/storetest"
)

const manifest = "---\nname: tool\ndescription: Does a job.\n---\nSteps.\n"

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

// export returns the result of exporting home, and the archive's files by their paths from its folder.
func export(t *testing.T, home store.Home, o ExportOptions) (Exported, map[string]string) {
	t.Helper()
	done, err := Export(t.Context(), home, openDB(t, home), filepath.Join(t.TempDir(), "out.tar.gz"), o)
	must(t, err)
	zip, err := gzip.NewReader(strings.NewReader(storetest.Read(t, done.Path)))
	must(t, err)
	files := map[string]string{}
	for archive := tar.NewReader(zip); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return done, files
		}
		must(t, err)
		if header.Typeflag != tar.TypeDir {
			data, err := io.ReadAll(archive)
			must(t, err)
			_, name, _ := strings.Cut(header.Name, "/")
			files[name] = string(data)
		}
	}
}

func wantFiles(t *testing.T, files map[string]string, want string) {
	t.Helper()
	if diff := cmp.Diff(slices.Sorted(strings.FieldsSeq(want)), slices.Sorted(maps.Keys(files))); diff != "" {
		t.Errorf("files (-want +got):\n%s", diff)
	}
}

func wantWarning(t *testing.T, done Exported, part string) {
	t.Helper()
	if !strings.Contains(strings.Join(done.Warnings, "\n"), part) {
		t.Errorf("no warning has %q: %q", part, done.Warnings)
	}
}

// talk stores a conversation, and leaves the store open so that it stays in the write-ahead log.
func talk(t *testing.T, home store.Home, id, text string) *sessions.DB {
	t.Helper()
	t.Helper()
	db := sessions.New(home, sessions.DefaultPath(home))
	t.Cleanup(func() { _ = db.Close() })
	_, err := db.Start(t.Context(), sessions.StartOptions{ID: id})
	must(t, err)
	must(t, db.Append(t.Context(), id, sessions.Message{Role: "user", Text: text}))
	return db
}

func holders(t *testing.T, dir, text string) []sessions.Occurrence {
	t.Helper()
	home := storetest.Recognized(store.Home{Dir: dir})
	db := sessions.New(home, sessions.DefaultPath(home))
	defer db.Close()
	found, err := db.Containing(t.Context(), text)
	must(t, err)
	return found
}

func TestNoConfiguredCredentialLeaves(t *testing.T) {
	left := map[string]string{
		".env":                            "A_TOKEN=planted-env\n# OLD_KEY=planted0ld7\nDB=pg://me:planted-url@localhost/db\n",
		".op.env":                         "OP_TOKEN=planted-op",
		"auth.json":                       `{"providers": {"x": {"refresh_token": "planted-auth"}}}`,
		"honcho.json":                     `{"apiKey": "planted-honcho"}`,
		"mem0.json":                       `{"api_key": "planted-provider"}`,
		"config.yaml.corrupt.1.bak":       "api_key: planted-backup\n: [",
		"memories/MEMORY.md.bak.1":        "planted",
		"sessions/request_dump_1.json":    "planted",
		"skills/tool/.env.local":          "X_SECRET=planted-nested",
		"skills/tool/google_token.json":   "planted",
		"skills/tool/deploy":              "-----BEGIN OPENSSH PRIVATE KEY-----\nplanted",
		"skills/tool/assets/image.png":    "\x89PNG\x00planted-env",
		"skills/tool/notes":               "SQLite format 3\x00planted",
		"plugins/broken/config.yaml":      "api_key: [planted",
		"mcp-tokens/server.json":          `{"access_token": "planted-mcp"}`,
		"logs/agent.log":                  "planted",
		"cairn/journal/config/1.json":     "planted",
		"profiles/work/memories/USER.md":  "planted",
		"hermes-agent/README.md":          "planted",
		"whatsapp/session/anything.json":  "planted",
		"skills/tool/.git/config":         "planted",
		"skills/tool/planted-env.example": "",
	}
	const all = "planted-env planted0ld7 planted-url planted-op planted-auth planted-honcho planted-provider planted-backup planted-nested planted-mcp planted-config"
	kept := map[string]string{
		"config.yaml":                           "model: {api_key: planted-config}\n",
		"memories/MEMORY.md":                    all + "\r\n",
		"cron/jobs.json":                        `{"prompt": "use planted-env"}`,
		"scripts/wide.ps1":                      "\xff\xfe" + strings.Join(strings.Split("planted-env", ""), "\x00") + "\x00",
		"skills/tool/SKILL.md":                  manifest,
		"skills/credentials/SKILL.md":           manifest,
		"skills/tool/references/auth.md":        "How to sign in.",
		"skills/tool/assets/design-tokens.json": "{}",
	}
	both := maps.Clone(left)
	maps.Copy(both, kept)
	home := storetest.Home(t, both)
	before := storetest.Digest(t, home.Dir)

	done, files := export(t, home, ExportOptions{})
	wantFiles(t, files, strings.Join(slices.Collect(maps.Keys(kept)), " "))
	for name, data := range files {
		if strings.Contains(strings.ReplaceAll(data, "\x00", ""), "planted") {
			t.Errorf("%s holds a credential: %q", name, data)
		}
	}
	for name := range left {
		name = strings.ReplaceAll(name, "planted-env", guard.Mask)
		if !slices.ContainsFunc(done.LeftOut, func(l LeftOut) bool { return strings.HasPrefix(name+"/", l.Path+"/") }) {
			t.Errorf("%s is not listed as left out", name)
		}
	}
	wantWarning(t, done, "cron/jobs.json, memories/MEMORY.md")
	wantWarning(t, done, "plugins/broken/config.yaml is not in the archive")
	if diff := cmp.Diff(before, storetest.Digest(t, home.Dir)); diff != "" {
		t.Errorf("the home changed:\n%s", diff)
	}
	if info, err := os.Stat(done.Path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the archive is not private: %v, %v", info, err)
	}
}

func TestLinkedSkillsAndMemoryGoInAndOtherLinksStayOut(t *testing.T) {
	outside := storetest.Home(t, map[string]string{
		"one/SKILL.md": manifest, "one/run.sh": "true", "many/two/SKILL.md": manifest, "many/diary.txt": "private",
		"notes.md": "A fact.", "vault": "A_TOKEN=abc", "papers/tax.txt": "private",
	})
	home := storetest.Home(t, map[string]string{
		"skills/own/SKILL.md": manifest, "memories/SCRATCHPAD.md": "", "auth.json": "{}", "team/three/SKILL.md": manifest,
		"config.yaml": "skills: {external_dirs: [team]}",
	})
	for name, target := range map[string]string{
		"skills/one": outside.Path("one"), "skills/many": outside.Path("many"), "memories/MEMORY.md": outside.Path("notes.md"),
		".env": outside.Path("vault"), "memories/USER.md": outside.Path("vault"), "SOUL.md": "auth.json",
		"skills/papers": outside.Path("papers"), "skills/own/tax.txt": outside.Path("papers/tax.txt"),
		"skills/own/loop": "..", "skills/gone": "nowhere",
	} {
		must(t, os.Symlink(target, home.Path(name)))
	}
	_, files := export(t, home, ExportOptions{})
	wantFiles(t, files, `config.yaml memories/MEMORY.md memories/SCRATCHPAD.md team/three/SKILL.md
		skills/own/SKILL.md skills/one/SKILL.md skills/one/run.sh skills/many/two/SKILL.md`)
}

func TestTheFolderForNewSkillsGoesInHoweverItIsSpelt(t *testing.T) {
	home := storetest.Home(t, map[string]string{"team/ops/one/SKILL.md": manifest})
	for _, dir := range []string{"team", "./team/", home.Path("team")} {
		storetest.Write(t, home.ConfigPath(), "skills:\n  create_dir: "+dir)
		_, files := export(t, home, ExportOptions{})
		wantFiles(t, files, "config.yaml team/ops/one/SKILL.md")
	}
}

func TestSeroHomeKeepsItsMemoryAndNotItsSignIns(t *testing.T) {
	home := storetest.Home(t, map[string]string{
		"workspaces/global/USER.md": "Uses planted5er0", "workspaces/global/memory/daily/2026-01-01.md": "A day.",
		"state/memory/conversion-done": "", "agent/auth.json": `{"x": {"key": "planted5er0"}}`, "workspaces/app/main.go": "",
	})
	_, files := export(t, home, ExportOptions{})
	wantFiles(t, files, "workspaces/global/USER.md workspaces/global/memory/daily/2026-01-01.md state/memory/conversion-done")
	if got := files["workspaces/global/USER.md"]; got != "Uses "+guard.Mask {
		t.Errorf("USER.md is %q", got)
	}
}

func TestDeletedTextIsNotInTheArchive(t *testing.T) {
	home := storetest.Home(t, nil)
	talk(t, home, "kept", "an ordinary remark")
	talk(t, home, "gone", "zqxwvregretted")
	db, err := sql.Open("sqlite", home.Path(stateDB))
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), "DELETE FROM messages WHERE session_id = 'gone'") // as the agent does, wiping nothing
	must(t, err)
	_, files := export(t, home, ExportOptions{})
	if !strings.Contains(files[stateDB], "ordinary remark") || strings.Contains(files[stateDB], "xwvregretted") {
		t.Error("the copy lacks what was kept, or holds what was deleted")
	}
}

func TestExportIsConsistentWhileTheAgentWrites(t *testing.T) {
	home := storetest.Home(t, nil)
	db := talk(t, home, "live", "opening")
	pair := []sessions.Message{{Role: "user", Text: "paired"}, {Role: "assistant", Text: "paired"}}
	must(t, db.Append(t.Context(), "live", pair...))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	failed := make(chan error, 1)
	go func() {
		var err error
		for err == nil && ctx.Err() == nil {
			err = db.Append(t.Context(), "live", pair...)
		}
		failed <- err
	}()
	done, _ := export(t, home, ExportOptions{})
	stop()
	must(t, <-failed)

	imported, err := Import(t.Context(), storetest.Home(t, nil), done.Path, "copy", noAudit, nil)
	must(t, err)
	if found := holders(t, imported.Path, "paired"); len(found) != 1 || found[0].Messages%2 != 0 {
		t.Errorf("the copy is not of one moment: %+v", found)
	}
	storetest.CheckSessions(t, storetest.Recognized(store.Home{Dir: imported.Path}))
}

func TestArchiveReplacesNothingUnaskedAndNeverHoldsItself(t *testing.T) {
	home := storetest.Home(t, map[string]string{"skills/out.tar.gz": "old", "SOUL.md": "Kind."})
	file := home.Path("skills/out.tar.gz")
	if _, err := Export(
		t.Context(),
		home,
		openDB(t, home),
		file,
		ExportOptions{},
	); !store.Is(err, store.Conflict) ||
		storetest.Read(t, file) != "old" {
		t.Errorf("an existing file: %v", err)
	}
	if _, err := Export(
		t.Context(),
		home,
		openDB(t, home),
		home.Path("SOUL.md"),
		ExportOptions{Replace: true},
	); !store.Is(
		err,
		store.BadArguments,
	) {
		t.Errorf("a file of the agent's: %v", err)
	}
	if done, err := Export(t.Context(), home, openDB(t, home), file, ExportOptions{Replace: true}); err != nil || done.Files != 1 {
		t.Errorf("inside the home: %+v, %v", done, err)
	}
}

func TestFailedExportLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	home := storetest.Home(t, map[string]string{stateDB: strings.Repeat("junk", 2000)})
	_, err := Export(t.Context(), home, openDB(t, home), filepath.Join(dir, "out.tar.gz"), ExportOptions{})
	if entries, _ := os.ReadDir(dir); !store.Is(err, store.Damaged) || len(entries) > 0 {
		t.Errorf("got %v, and left %v", err, entries)
	}
}

func openDB(t *testing.T, home store.Home) *sessions.DB {
	t.Helper()
	db := sessions.New(home, sessions.DefaultPath(home))
	t.Cleanup(func() { _ = db.Close() })
	return db
}
