package profile

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"cairn/store"
	"cairn/store/storetest"
)

const password = "Zq7madeUpXv41k"

var token = "ghp_" + strings.Repeat("a1B2c3", 6)

// wantNoSecret looks for the secrets in data, also in lower case as a search index keeps them.
func wantNoSecret(t interface{ Errorf(string, ...any) }, name, data string) {
	for _, part := range []string{password[2:], token[6:24]} {
		if strings.Contains(strings.ToLower(data), strings.ToLower(part)) {
			t.Errorf("%s holds %s", name, part)
		}
	}
}

func execSQL(t *testing.T, home store.Home, statement string, args ...any) {
	t.Helper()
	db, err := sql.Open("sqlite", home.Path(stateDB))
	must(t, err)
	defer db.Close()
	_, err = db.ExecContext(t.Context(), statement, args...)
	must(t, err)
}

// wantMasked exports home, finds no secret in any file or in the search indexes, and returns the imported copy.
func wantMasked(t *testing.T, home store.Home) (Exported, store.Home) {
	t.Helper()
	done, files := export(t, home, ExportOptions{})
	for name, data := range files {
		wantNoSecret(t, name, data)
	}
	imported, err := Import(t.Context(), storetest.Home(t, nil), done.Path, "copy", noAudit, nil)
	must(t, err)
	db, err := sql.Open("sqlite", imported.Path+"/"+stateDB)
	must(t, err)
	defer db.Close()
	for _, index := range []string{"messages_fts", "messages_fts_trigram"} {
		var hits int
		_ = db.QueryRowContext(t.Context(), "SELECT count(*) FROM "+index+"(?)", password).Scan(&hits) // an old store has no trigrams
		if hits > 0 {
			t.Errorf("%s still finds the password", index)
		}
	}
	copied := storetest.Recognized(store.Home{Dir: imported.Path})
	storetest.CheckSessions(t, copied)
	return done, copied
}

func TestSecretsAreMaskedAndCountedUnlessKept(t *testing.T) {
	originals := map[string]string{
		"config.yaml": "model: {api_key: " + password + "}\n", "memories/MEMORY.md": "For development use " + token,
		"SOUL.md": "\ufeffKnows " + token + "\r\n", "skills/tool/SKILL.md": manifest + token,
	}
	home := storetest.Home(t, originals)
	storetest.Write(t, home.Path(".env"), "API_TOKEN=development\n")
	talk(t, home, "first", "the walrus says "+password)
	talk(t, home, "second", "\x1b[32m"+token)

	done, copied := wantMasked(t, home)
	if done.Masked != 6 {
		t.Errorf("%d secrets were masked, want 6", done.Masked)
	}
	if got := storetest.Read(t, copied.Path("memories/MEMORY.md")); got != "For development use [REDACTED]" {
		t.Errorf("MEMORY.md is %q", got)
	}
	if found := holders(t, copied.Dir, "walrus says [REDACTED]"); len(found) != 1 {
		t.Errorf("the masked message is in %v", found)
	}

	done, files := export(t, home, ExportOptions{KeepSecrets: true})
	for name, want := range originals {
		if files[name] != want {
			t.Errorf("with the secrets kept, %s became %q", name, files[name])
		}
	}
	if done.Masked != 0 || !strings.Contains(files[stateDB], password) || files[".env"] != "" {
		t.Errorf("with the secrets kept: %+v", done)
	}
}

func TestEveryPlaceInTheStoreIsMasked(t *testing.T) {
	for _, schema := range []string{"new", "schema-06", "schema-13", "schema-21", "schema-latest"} {
		t.Run(schema, func(t *testing.T) {
			home := storetest.Home(t, map[string]string{".env": "DB_PASSWORD=" + password})
			if schema == "new" {
				talk(t, home, "first", "hello")
			} else {
				storetest.CopyFixture(t, "hermes-sessions/"+schema+"/state.db", home.Path(stateDB))
			}
			if schema == "schema-latest" {
				t.Setenv("HERMES_SRC", "") // its picture is indexed for an older SQLite than Python may have
			}
			for i, secret := range []string{password, token} {
				execSQL(t, home, `INSERT INTO sessions (id, source, started_at, title, system_prompt, model_config)
					VALUES (?1, 'cli', 1, 'About ' || ?2, ?2, json_object('key', ?2));
					INSERT INTO messages (session_id, role, timestamp, content, reasoning, tool_calls)
					VALUES (?1, 'assistant', 1, 'walrus ' || ?2, CAST(?2 AS BLOB),
						json_array(json_object('arguments', '' || json_array(?2))));
					CREATE TABLE IF NOT EXISTS "odd ""table" (k TEXT PRIMARY KEY, at DATETIME) WITHOUT ROWID;
					INSERT INTO "odd ""table" VALUES (?2, ?2);
					CREATE VIRTUAL TABLE IF NOT EXISTS notes USING fts5(body);
					INSERT INTO notes VALUES (?2)`, fmt.Sprint("planted", i), secret)
			}
			_, copied := wantMasked(t, home)
			if found := holders(t, copied.Dir, "walrus [REDACTED]"); len(found) != 2 {
				t.Errorf("the masked messages are in %v", found)
			}
		})
	}
}

func TestADetachedIndexKeepsNoSecret(t *testing.T) {
	home := storetest.Home(t, map[string]string{".env": "DB_PASSWORD=" + password})
	talk(t, home, "first", "it is "+password)
	execSQL(t, home, "DROP TRIGGER messages_fts_update; DROP TRIGGER messages_fts_trigram_update; UPDATE messages SET content = 'gone'")
	wantMasked(t, home)
}

func TestSecretsPlantedInAnyFileStayBehind(t *testing.T) {
	names := strings.Fields("SOUL.md memories/USER.md cron/jobs.json sessions/a.jsonl skills/tool/run.py " +
		"hooks/a/config.yaml pending/memory/a.json")
	forms := []string{
		"%s", "say %s.\r\n", `{"text": "a\n%s"}`, "url: https://me:%s@example.com\n", "# %s\n", "\x00\x01 %s\xff", "caf\xe9 %s",
	}
	storetest.Property(t, func(r *rapid.T) {
		files := map[string]string{".env": "DB_PASSWORD=" + password}
		for _, name := range names {
			planted := rapid.SampledFrom([]string{password, token}).Draw(r, "secret")
			files[name] = fmt.Sprintf(rapid.SampledFrom(forms).Draw(r, "form"), planted)
		}
		done, packed := export(t, storetest.Home(t, files), ExportOptions{})
		for name, data := range packed {
			wantNoSecret(r, name, data)
		}
		wantNoSecret(r, "the report", fmt.Sprint(done))
	})
}

func noAudit(context.Context, store.Home) ([]Flagged, error) { return nil, nil }

func TestSettingsKeepTheirByteOrderMarkAndLineEnds(t *testing.T) {
	_, packed := export(t, storetest.Home(t, map[string]string{"config.yaml": "\ufefftoken: a\r\nn: 1\r\n"}), ExportOptions{})
	if got, want := packed["config.yaml"], "\ufefftoken: \"\"\r\nn: 1\r\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
