package plur

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"cairn/store"
	"cairn/store/files"
)

// maxFile is the most that [store.ReadFile] reads, and so the most that may be written.
const maxFile = 32 << 20

// cached is a file as it was last read. Its document is shared, and is never changed.
type cached struct {
	info fs.FileInfo // nil if the file must be read again whatever stat says
	doc  *document
}

// load returns the file at path, for reading only. A missing file is an empty one.
func (s *Store) load(path string, sh shape) (*document, error) {
	s.mu.Lock()
	last := s.cache[path]
	s.mu.Unlock()
	if info, err := os.Stat(path); err == nil && last.info != nil && os.SameFile(info, last.info) &&
		info.Size() == last.info.Size() && info.ModTime().Equal(last.info.ModTime()) {
		return last.doc, nil
	}
	return s.reload(path, sh)
}

// reload reads the file even if stat shows no change.
func (s *Store) reload(path string, sh shape) (*document, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if target, err := os.Readlink(path); err == nil {
			return nil, store.Errorf(store.Damaged, "%s is a link to %s, which is missing", path, target).
				Hintf("bring that file back, or remove the link to start afresh")
		}
		return emptyDocument(sh), nil
	}
	if err != nil {
		return nil, err
	}
	// File times are coarse: a file this young could change again and look the same.
	if time.Since(info.ModTime()) < 2*time.Second {
		info = nil
	}
	data, err := store.ReadFile(path)
	if err != nil {
		return nil, err
	}
	doc, err := parseDocument(path, sh, data, s.cache[path].doc)
	if err == nil {
		doc.source, s.cache[path] = data, cached{info, doc}
	}
	return doc, err
}

// editFunc changes a document, and returns the events to add to the history.
type editFunc func(*document) ([]event, error)

// update is the one way to change a file of the store. Under PLUR's lock it rereads the file and
// calls edit, which may add records and edit them. If it did, the file is replaced atomically and
// the events that edit returns join the history. The result is the file as it now is, for reading only.
//
// The errors are ReadOnly, Busy, Damaged, TooLong, those of edit and those of the file system.
func (s *Store) update(ctx context.Context, path string, sh shape, edit editFunc) (*document, error) {
	return s.updateWith(ctx, path, sh, edit, files.Write)
}

// updateWith is update with another way to replace the file.
func (s *Store) updateWith(ctx context.Context, path string, sh shape, edit editFunc, write func(string, []byte) error) (*document, error) {
	if err := s.home.Writable(); err != nil {
		return nil, err
	}
	// Parsing now leaves little to parse while others wait.
	if _, err := s.load(path, sh); err != nil {
		return nil, err
	}
	lock, err := s.lock(ctx, path)
	if err != nil {
		return nil, err
	}
	defer lock.release()
	shared, err := s.reload(path, sh)
	if err != nil {
		return nil, err
	}
	doc := *shared
	doc.records = slices.Clone(doc.records)
	events, err := edit(&doc)
	if err != nil {
		return nil, err
	}
	if changed, err := doc.encodeEdits(); err != nil || !changed {
		return &doc, err
	}
	data, err := store.KeepBadBytes(path, shared.source, []byte(doc.String()))
	if err != nil {
		return nil, err
	}
	if len(data) > maxFile {
		return nil, store.Errorf(store.TooLong, "%s would be larger than %d MiB", path, maxFile>>20).
			Hintf("drop its retired engrams with 'plur compact'")
	}
	if !lock.held() {
		return nil, store.Errorf(store.Busy, "another program took over %s, so nothing was changed", lock.path).Hintf("try again")
	}
	if err := write(path, data); err != nil {
		return nil, err
	}
	// The change is saved, so a failure to log or index it is not returned: the caller might repeat the change.
	doc.written, doc.historyErr = true, s.appendHistory(events)
	doc.indexErr = s.updateIndex(context.WithoutCancel(ctx), path, shared, &doc)
	return &doc, nil
}
