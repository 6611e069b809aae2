package plur

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"

	_ "modernc.org/sqlite" // the driver

	"cairn/store/files"
)

// indexFile is the SQLite copy of the engrams from which PLUR lists and recalls in a large store, or with
// "index: true". PLUR refreshes it only after its own writes.
const indexFile = "engrams.db"

// engramDefaults is what PLUR fills in when it reads an engram from YAML. It expects the same of a row of its index.
const engramDefaults = `{"version": 2, "consolidated": false, "visibility": "private", "derivation_count": 1, "pack": null,
	"abstract": null, "derived_from": null, "tags": [], "associations": [], "knowledge_anchors": [], "polarity": null,
	"activation": {"retrieval_strength": 0.7, "storage_strength": 1, "frequency": 0, "last_accessed": %q},
	"feedback_signals": {"positive": 0, "negative": 0, "neutral": 0}, "write_count": 1, "injection_count": 0,
	"sources": [], "recurrence_count": 0, "engram_version": 1, "episode_ids": []}`

// updateIndex copies a change to the file at path into PLUR's index, if there is one.
//
// The rows are written in place because a running PLUR holds the index open: were the file deleted, one process
// would make a new one and any other would go on reading the old. Resetting user_version has the next PLUR that
// starts rebuild every row from the YAML, so the rows written here need only serve until then.
func (s *Store) updateIndex(ctx context.Context, path string, before, after *document) error {
	if after.shape != engramShape || !files.Exists(s.path(indexFile)) {
		return nil
	}
	sources, _ := s.sources()
	for _, src := range sources {
		if src.path == path && !src.nearby { // PLUR indexes only the stores that its settings name
			return s.writeRows(ctx, &src, before, after)
		}
	}
	return nil
}

func (s *Store) writeRows(ctx context.Context, src *source, before, after *document) error {
	const options = "mode=rw&_txlock=immediate&_pragma=busy_timeout(5000)&_pragma=secure_delete(1)"
	db, err := sql.Open("sqlite", files.URL(s.path(indexFile), options))
	if err != nil {
		return err
	}
	defer db.Close()
	tx, err := db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it does nothing after a commit

	for _, r := range indexedOnlyIn(before, after, src) {
		if _, err := tx.ExecContext(ctx, "DELETE FROM engrams WHERE id = ?", src.qualify(r.id)); err != nil {
			return err
		}
	}
	for _, r := range indexedOnlyIn(after, before, src) {
		if err := s.insertRow(ctx, tx, src, r); err != nil {
			return err
		}
	}
	if _, err := tx.ExecContext(ctx, "PRAGMA user_version = 0"); err != nil {
		return err
	}
	return tx.Commit()
}

// indexedOnlyIn returns the engrams of doc that PLUR indexes, and that other does not hold with the same text.
func indexedOnlyIn(doc, other *document, src *source) (records []record) {
	held := make(map[string]bool, len(other.records))
	for _, r := range other.records {
		held[r.text] = held[r.text] || !r.removed
	}
	for _, r := range doc.records {
		if r.engram != nil && !r.removed && !held[r.text] && src.ownsScope(r.engram.Scope) {
			records = append(records, r)
		}
	}
	return records
}

func (s *Store) insertRow(ctx context.Context, tx *sql.Tx, src *source, r record) error {
	var fields map[string]any
	if err := json.Unmarshal(fmt.Appendf(nil, engramDefaults, day(s.now())), &fields); err != nil {
		return err
	}
	if err := r.tree().Decode(&fields); err != nil {
		return err
	}
	e, origin := src.present(r.engram, s.now()), "primary"
	if fields["id"], fields["scope"] = e.ID, e.Scope; src.scope != "" {
		origin = src.path
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	_, err = tx.ExecContext(ctx, `INSERT OR REPLACE INTO engrams (id, status, scope, domain, last_accessed, data, source, personal)
		VALUES (?1 ->> 'id', ?1 ->> 'status', ?1 ->> 'scope', ?1 ->> 'domain', ?1 ->> '$.activation.last_accessed', ?1, ?2, ?3)`,
		string(data), origin, !sharedScope(e.Scope))
	return err
}
