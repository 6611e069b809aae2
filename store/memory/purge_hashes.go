package memory

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"cairn/store"
)

const (
	purgedPath   = "cairn/purged.json"
	purgedFormat = 1
)

// purgedList holds salted hashes of the purged texts, so that they can be recognised but not recovered.
type purgedList struct {
	Format int      `json:"format"`
	Salt   string   `json:"salt"`
	Hashes []string `json:"hashes"`
}

func readPurgedList(data []byte) (purgedList, error) {
	if data == nil {
		return purgedList{Format: purgedFormat, Salt: rand.Text(), Hashes: []string{}}, nil
	}
	var p purgedList
	if err := json.Unmarshal(data, &p); err != nil || p.Format != purgedFormat {
		return p, store.Errorf(store.Damaged, "%s is damaged, or from a newer cairn", purgedPath).
			Hintf("upgrade cairn, or delete that file and purge again what conversations still hold")
	}
	return p, nil
}

func (p purgedList) hash(text string) string {
	mac := hmac.New(sha256.New, []byte(p.Salt))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func rememberPurged(tx *store.Tx, texts []string) error {
	data, err := tx.Read(purgedPath)
	if err != nil {
		return err
	}
	p, err := readPurgedList(data)
	if err != nil {
		return err
	}
	for _, text := range texts {
		p.Hashes = append(p.Hashes, p.hash(text))
	}
	p.Hashes = Distinct(p.Hashes)
	if data, err = json.Marshal(p); err != nil {
		return err
	}
	return tx.Write(purgedPath, data)
}

// Purged returns a function that reports whether an entry has been purged, so that history
// can hide it. It is [store.Damaged] if the list of them cannot be understood.
func (s *Store) Purged() (func(entry string) bool, error) {
	data, err := s.readFile(purgedPath)
	if err != nil {
		return nil, err
	}
	p, err := readPurgedList(data)
	hashes := set(p.Hashes)
	return func(entry string) bool { return len(hashes) > 0 && hashes[p.hash(entry)] }, err
}
