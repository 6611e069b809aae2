package profile

import (
	"archive/zip"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"cairn/store/storetest"
)

func zipOf(t *testing.T, name, text string) string {
	t.Helper()
	var out strings.Builder
	w := zip.NewWriter(&out)
	member, err := w.Create(name)
	must(t, err)
	_, err = member.Write([]byte(strings.Repeat("filler ", 50) + text))
	must(t, errors.Join(err, w.Close()))
	return out.String()
}

func TestWhatASkillComesWithGoesInUnlessItHoldsACredential(t *testing.T) {
	const assets = "skills/tool/assets/"
	kept := map[string]string{
		"skills/tool/SKILL.md":     manifest,
		"skills/tool/.env.example": "A_KEY=your-key\n",
		"skills/tool/config.json":  "{\n\t// a remark\n\t\"width\": 3\n}",
		"skills/.hub/lock.json":    "{}",
		"skills/.hub/audit.log":    "installed",
		"memories/daily/a.md":      "A day.",
		"sessions/sessions.json":   `{"agent:main:chat:12": {}}`,
		assets + "kit.zip":         zipOf(t, "a.txt", "harmless"),
		assets + "kit.tar.gz":      zipped(t, tarOf(t, file("a.txt"))),
		assets + "deck.key":        zipOf(t, "slide", "harmless"),
		assets + "ca.pem":          "-----BEGIN CERTIFICATE-----\n",
		assets + "places.db":       sqliteMagic,
		assets + "sample.log":      "a line",
	}
	left := map[string]string{
		assets + "letter.docx": zipOf(t, "word.xml", "planted-env"),
		assets + "nested.gz":   zipped(t, []byte(zipOf(t, "a", "planted-env"))),
		assets + "across.gz":   zipped(t, []byte(strings.Repeat("x", 256<<10-5)+"planted-env")),
		assets + "home.tgz":    zipped(t, tarOf(t, file("home/.env"))),
		assets + "kit.xz":      "\xfd7zXZ\x00",
		assets + "busy.db":     sqliteMagic,
	}
	all := map[string]string{
		".env": "A_TOKEN=planted-env", "processes.json": `[{"session_key": "agent:main:chat:12"}]`,
		assets + "busy.db-wal": "x", assets + "both.pem": "-----BEGIN CERTIFICATE-----\n-----BEGIN PRIVATE KEY-----\n",
	}
	maps.Copy(all, kept)
	maps.Copy(all, left)
	done, files := export(t, storetest.Home(t, all), ExportOptions{})
	wantFiles(t, files, strings.Join(slices.Collect(maps.Keys(kept)), " "))
	for name, data := range kept {
		if files[name] != data {
			t.Errorf("%s became %q", name, files[name])
		}
	}
	for name := range left {
		wantWarning(t, done, name+" is not in the archive")
	}
}

func TestLargeFilesAreSearchedAndGoIn(t *testing.T) {
	const size = 33 << 20
	home := storetest.Home(t, map[string]string{".env": "A_TOKEN=planted-env", "skills/a/clean.bin": "", "skills/a/keyed.bin": "planted-env"})
	must(t, errors.Join(os.Truncate(home.Path("skills/a/clean.bin"), size), os.Truncate(home.Path("skills/a/keyed.bin"), size)))
	done, files := export(t, home, ExportOptions{})
	if len(files) != 1 || len(files["skills/a/clean.bin"]) != size {
		t.Errorf("the archive has %v", slices.Collect(maps.Keys(files)))
	}
	wantWarning(t, done, "keyed.bin is not in the archive")
}

func TestCredentialsOfEveryIntegrationAreMasked(t *testing.T) {
	_, files := export(t, storetest.Home(t, map[string]string{
		"hindsight/config.json": `{"apiKey": "planted-1"}`, "shared/nous_auth.json": `{"refresh_token": "planted-2"}`,
		"weixin/accounts/a.json": `{"token": "planted-3"}`, "cairn/honcho.json": `{"api_key": "planted-4"}`,
		"skills/a/config.toml":   "[api]\napi_key = \"planted-5\"\n",
		"skills/a/settings.json": "{\n\t\"icon\": \"\\ud83d\\ude00\\/\",\n\t\"token\": \"planted-6\"\n}",
		"scripts/run.sh":         "planted-1 planted-2 planted-3 planted-4 planted-5 planted-6",
	}), ExportOptions{})
	wantFiles(t, files, "scripts/run.sh skills/a/config.toml skills/a/settings.json")
	for name, data := range files {
		if strings.Contains(data, "planted") {
			t.Errorf("%s holds a credential: %q", name, data)
		}
	}
}
