package memory

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"cairn/store"
	"cairn/store/internal/journal"
	"cairn/store/sys/regular"
)

const (
	purgedPath   = "cairn/purged.json"
	purgedFormat = 1
)

// graves lists purged texts in a form from which they cannot be read back.
type graves struct {
	Format int      `json:"format"`
	Salt   string   `json:"salt"`
	Hashes []string `json:"hashes"`
}

func readGraves(data []byte) (graves, error) {
	if data == nil {
		return graves{Format: purgedFormat, Salt: rand.Text(), Hashes: []string{}}, nil
	}
	var g graves
	if err := json.Unmarshal(data, &g); err != nil || g.Format != purgedFormat {
		return g, store.Errorf(store.Damaged, "%s is damaged, or from a newer cairn", purgedPath).
			Hintf("upgrade cairn, or delete that file and purge again what conversations still hold")
	}
	return g, nil
}

func (g graves) hash(text string) string {
	mac := hmac.New(sha256.New, []byte(g.Salt))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func bury(tx *store.Tx, texts []string) error {
	data, err := tx.Read(purgedPath)
	if err != nil {
		return err
	}
	g, err := readGraves(data)
	if err != nil {
		return err
	}
	for _, text := range texts {
		g.Hashes = append(g.Hashes, g.hash(text))
	}
	g.Hashes = distinct(g.Hashes)
	if data, err = json.Marshal(g); err != nil {
		return err
	}
	return tx.Write(purgedPath, data)
}

// Purged returns a test of whether a whole entry has been purged, by which a reader of conversations
// keeps it out of sight. It is [store.Damaged] if the list of them cannot be understood.
func (s *Store) Purged() (func(entry string) bool, error) {
	data, err := store.ReadFile(s.home.Path(purgedPath))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	g, err := readGraves(data)
	buried := set(g.Hashes)
	return func(entry string) bool { return len(buried) > 0 && buried[g.hash(entry)] }, err
}

// filesHolding lists the files that hold text, apart from the memory files and the readable records.
func (s *Store) filesHolding(t Traces, records map[string]store.Record) (own, kept []string, err error) {
	own, kept = []string{}, []string{}
	spellings := store.Spellings(t.Text)
	folders, rewritten := []string{s.home.Own(), s.home.Path("pending"), s.home.Path("skills")}, []string{s.home.Path(purgedPath)}
	if s.home.Sero() {
		folders = append(folders, s.home.Path(store.SeroWorkspace), s.home.Path("debug", "memory"))
	} else {
		folders, rewritten = slices.Insert(folders, 1, filepath.Dir(s.Path(Notes))), append(rewritten, s.Path(Notes), s.Path(Profile))
	}
	visit := func(path string, entry fs.DirEntry, err error) error {
		_, isRecord := records[path]
		if err != nil || !entry.Type().IsRegular() || isRecord || slices.Contains(rewritten, path) {
			return unlessGone(err)
		}
		data, err := regular.ReadFile(path)
		if file, _ := filepath.Rel(s.home.Dir, path); targetOf(journal.Change{Path: filepath.ToSlash(file)}) != "" {
			data = t.without(filepath.ToSlash(file), data) // Sero's files may hold the text outside their entries
		}
		switch {
		case err != nil || !holdsAny(data, spellings):
		case s.disposable(path):
			own = append(own, path)
		default:
			kept = append(kept, path)
		}
		return unlessGone(err)
	}
	for _, dir := range folders {
		// The final separator has the walk enter a folder that is a symbolic link.
		err = errors.Join(err, filepath.WalkDir(dir+string(filepath.Separator), visit))
	}
	if soul, err := store.ReadFile(s.home.Path("SOUL.md")); err == nil && holdsAny(soul, spellings) {
		kept = append(kept, s.home.Path("SOUL.md"))
	}
	return own, kept, err
}

// disposable reports whether a file is cairn's own to delete. Its settings and its backups are the
// person's: a backup may be the only copy of their edits to a skill.
func (s *Store) disposable(path string) bool {
	under := func(dir string) bool { return strings.HasPrefix(path, dir+string(filepath.Separator)) }
	return under(s.home.Own()) && !under(s.home.Own("backups")) && path != s.home.Own("config.yaml")
}

func holdsAny(data []byte, spellings []string) bool {
	text := store.Decode(data).Text
	return slices.ContainsFunc(spellings, func(s string) bool { return bytes.Contains(data, []byte(s)) || strings.Contains(text, s) })
}

func unlessGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
