package openclaw

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"cairn/store/files"
	"cairn/store/transcript"
)

const (
	legacyIndex  = "sessions.json"
	legacySuffix = ".jsonl"
)

// addFiles lists the sessions that an older version left in dir: ID.jsonl, and ID.jsonl.reset.TIME for one that /new ended.
// Deleted sessions, traces and checkpoints have other dots in their names.
func (c *catalog) addFiles(dir string) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	index, _ := files.Read(filepath.Join(dir, legacyIndex)) // without it, sessions only lack their keys and labels
	keys, byFile := map[string]string{}, map[string]transcript.Value{}
	for key, entry := range transcript.Value(index).Fields() {
		name := filepath.Base(cmp.Or(entry.Get("sessionFile").Text(), entry.Get("sessionId").Text()+legacySuffix))
		keys[name], byFile[name] = transcript.Value(`"`+string(key)+`"`).Text(), entry
	}
	for _, file := range entries {
		name := file.Name()
		stem, rest, ok := strings.Cut(name, legacySuffix)
		ended := strings.HasPrefix(rest, ".reset.") && !strings.HasSuffix(rest, ".zst")
		if !ok || rest != "" && !ended || strings.Contains(stem, ".") && keys[name] == "" {
			continue
		}
		path, entry := filepath.Join(dir, name), byFile[name]
		source := transcript.Source{ID: cmp.Or(entry.Get("sessionId").Text(), stem)}
		info, err := os.Stat(path)
		if err != nil || !info.Mode().IsRegular() || !c.claim(source.ID) {
			continue
		}
		source.AddFile(path, info)
		l := listing{legacy: true}
		l.Handle, l.Title = keys[name], cmp.Or(entry.Get("label").Text(), entry.Get("displayName").Text())
		l.Origin, l.SubagentOf = entry.Get("channel").Text(), entry.Get("spawnedBy").Text()
		l.Archived, l.Pinned = entry.Get("archivedAt").Int() > 0, entry.Get("pinnedAt").Int() > 0
		c.add(source, keys[name], l)
	}
	return err
}
