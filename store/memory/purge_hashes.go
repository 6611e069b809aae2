package memory

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io/fs"

	"cairn/store"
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
	g.Hashes = Distinct(g.Hashes)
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
