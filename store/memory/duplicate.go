package memory

import (
	"errors"

	"cairn/store"
)

// ErrDuplicate is the cause of the [store.Conflict] by which an agent with a [Rules.DuplicateKey] refuses
// an entry that it already holds.
var ErrDuplicate = errors.New("a duplicate is not stored")

// refuseDuplicate fails if the agent refuses duplicates and text says what one of others does.
func (d *document) refuseDuplicate(text string, others []string) error {
	if d.rules.DuplicateKey == nil || text == "" {
		return nil
	}
	key := d.rules.DuplicateKey(text)
	for _, other := range others {
		if other == text || key != "" && d.rules.DuplicateKey(other) == key {
			return store.Errorf(store.Conflict, "%w: %s already holds %s", ErrDuplicate, d.name, excerpt(other)).
				Hintf("replace that entry if it needs other words")
		}
	}
	return nil
}

// refuseSharedText fails if another id has the text of entry: an edit by one id would change both.
func (d *document) refuseSharedText(entry Stored) error {
	for _, other := range d.content.Entries() {
		if other.Text == entry.Text && other.ID != entry.ID {
			return store.Errorf(store.Ambiguous, "%s holds the text of %s more than once, and the copies change together", d.name, entry.ID).
				Hintf("name the entry by its words to change them all, or delete one copy by hand in %s", d.path)
		}
	}
	return nil
}
