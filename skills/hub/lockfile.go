package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
	"time"

	"cairn/store"
	"cairn/store/files"
	"cairn/store/sys/plainjson"
)

const (
	lockPath  = ".hub/lock.json"
	auditPath = ".hub/audit.log"

	// sumsKey, in an entry's metadata, holds the hash of each file as it came from the source.
	sumsKey = "cairn_file_hashes"
)

// object is an untyped JSON object, so that keys which cairn does not know survive a rewrite.
type object map[string]any

func (o object) text(key string) string {
	s, _ := o[key].(string)
	return s
}

// child returns the object at key, or nil.
func (o object) child(key string) object {
	m, _ := o[key].(map[string]any)
	return m
}

// ensure returns the object at key, which it adds if need be.
func (o object) ensure(key string) object {
	if o.child(key) == nil {
		o[key] = map[string]any{}
	}
	return o.child(key)
}

func (h *Hub) parseLock(data []byte) (object, error) {
	text := store.Decode(data).Text
	if strings.TrimSpace(text) == "" {
		return object{"version": 1}, nil
	}
	var lock object
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(&lock)
	if _, end := decoder.Token(); err == nil &&
		(!errors.Is(end, io.EOF) || lock == nil || lock["installed"] != nil && lock.child("installed") == nil) {
		err = errors.New("it is not one object with a map of installed skills")
	}
	if err != nil {
		return nil, store.Errorf(store.Damaged, "%s cannot be read: %w", h.home.SkillFile(lockPath), err).
			Hintf("correct it, or move it away; until then cairn leaves it as it is")
	}
	return lock, nil
}

// entries returns the lock's record of each installed skill, by name.
func (h *Hub) entries() (object, error) {
	data, err := store.ReadFile(h.home.SkillPath(lockPath))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	lock, err := h.parseLock(data)
	return lock.child("installed"), err
}

// editLock rereads the lock, lets edit change its entries, and replaces it atomically.
func (h *Hub) editLock(ctx context.Context, summary string, edit func(entries object)) error {
	return h.home.Update(ctx, "hub", nil, func(tx *store.Tx) error {
		data, err := tx.Read(h.home.SkillFile(lockPath))
		if err != nil {
			return err
		}
		lock, err := h.parseLock(data)
		if err != nil {
			return err
		}
		edit(lock.ensure("installed"))
		addCairnSuffixes(lock.child("installed"))
		if data, err = plainjson.MarshalIndent(lock); err != nil {
			return err
		}
		tx.Summary = summary
		return tx.Write(h.home.SkillFile(lockPath), data)
	})
}

// record writes a skill's entry in the lock file, updating that of an earlier version.
func (h *Hub) record(ctx context.Context, p plan) error {
	origin, now := p.Origin, time.Now().UTC().Format("2006-01-02T15:04:05.000000-07:00")
	return h.editLock(ctx, "install "+origin.Name, func(entries object) {
		e := entries.ensure(origin.Name)
		e["source"], e["identifier"], e["trust_level"] = origin.Source, origin.Identifier, origin.Trust
		e["scan_verdict"], e["content_hash"] = p.Verdict, p.Upstream.Hash
		e["install_path"], e["files"] = origin.Path, p.Files
		e["installed_at"], e["updated_at"] = cmp.Or(e.text("installed_at"), now), now
		delete(e, "scan_provenance") // Hermes's record of scanning the old files
		meta := e.ensure("metadata")
		meta["source_url"], meta["source_revision"], meta[sumsKey] = origin.URL, origin.Revision, p.Upstream.Sums
	})
}

// folder returns the folder of the skill called name, given its path below the skills folder. The path is untrusted:
// it is refused if it leaves the skills folder, crosses a link or does not end in name.
func (h *Hub) folder(name, rel string) (string, error) {
	if !isLocalPath(rel) || path.Base(rel) != name || strings.HasPrefix(rel, ".hub/") || rel == ".hub" {
		return "", store.Errorf(store.Blocked, "%q is not a place for the skill %s in the skills folder", rel, name).
			Hintf("correct its path in %s", h.home.SkillPath(".hub"))
	}
	for at := rel; at != "."; at = path.Dir(at) {
		if info, err := os.Lstat(h.home.SkillPath(at)); err == nil && !info.IsDir() {
			return "", store.Errorf(store.Conflict, "%s is a link or a file, not a folder", h.home.SkillPath(at)).
				Hintf("move it away; cairn does not write through it")
		}
	}
	return h.home.SkillPath(rel), nil
}

// audit appends a line to Hermes's audit log. The action is already complete, so a failure is only a warning.
func (h *Hub) audit(r *Result, action, verdict, extra string) {
	words := strings.Fields(fmt.Sprintf("%s %s %s %s:%s %s %s",
		time.Now().UTC().Format(time.RFC3339), action, r.Name, r.Source, r.Trust, verdict, extra))
	log, err := files.Open(h.home.SkillPath(auditPath), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err == nil {
		_, err = fmt.Fprintln(log, strings.Join(words, " "))
		err = errors.Join(err, log.Close())
	}
	if err != nil {
		r.Warnings = append(r.Warnings, "the audit log was not written: "+err.Error())
	}
}
