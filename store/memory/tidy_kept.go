package memory

import (
	"crypto/rand"
	"encoding/json"
	"fmt"

	"cairn/store"
	"cairn/store/files"
)

const (
	keptPath   = "cairn/kept-pairs.json"
	keptFormat = 1
)

// readKept reads the pairs that the person chose to keep. Like purged entries, they are stored as salted hashes.
func (s *Store) readKept() (purgedList, error) {
	data, err := s.readFile(keptPath)
	if err != nil || data == nil {
		return purgedList{Format: keptFormat, Salt: rand.Text()}, err
	}
	var list purgedList
	if err := json.Unmarshal(data, &list); err != nil || list.Format != keptFormat {
		return purgedList{}, store.Errorf(store.Damaged, "%s is damaged, or from a newer cairn", keptPath).
			Hintf("upgrade cairn, or delete that file to be asked about every pair again")
	}
	return list, nil
}

func pairKey(a, b string) string { return fmt.Sprintf("%q %q", min(a, b), max(a, b)) }

// KeptPairs returns a function that reports whether the person chose to keep both of two entries.
// After an error it reports false for all.
func (s *Store) KeptPairs() (func(a, b string) bool, error) {
	list, err := s.readKept()
	hashes := set(list.Hashes)
	return func(a, b string) bool { return len(hashes) > 0 && hashes[list.hash(pairKey(a, b))] }, err
}

// KeepPairs records that both entries of each pair are wanted, for as long as neither is reworded.
func (s *Store) KeepPairs(pairs ...[2]string) error {
	if err := s.home.Writable(); err != nil {
		return err
	}
	list, err := s.readKept()
	if err != nil {
		return err
	}
	for _, pair := range pairs {
		list.Hashes = Distinct(append(list.Hashes, list.hash(pairKey(pair[0], pair[1]))))
	}
	data, err := json.Marshal(list)
	if err != nil {
		return err
	}
	return files.Write(s.home.Path(keptPath), data)
}
