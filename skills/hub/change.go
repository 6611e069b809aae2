package hub

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"cairn/store"
	"cairn/store/sys/plainjson"
)

// Changes to an installed skill are prepared in a staging folder. It is inside the skills folder, since a rename
// cannot cross file systems. If it has no plan file, its contents can be deleted.
const (
	stagingPath  = ".hub/cairn-change"
	planPath     = stagingPath + "/plan.json"
	incomingPath = stagingPath + "/incoming" // the new files, until they are swapped for the old
	outgoingPath = stagingPath + "/outgoing" // the old files, where they leave by a plain rename

	planFormat = 1
)

// A plan is a change to both a skill's folder and its lock entry, which cannot be made atomically. It is saved first,
// so that the next run can finish it after a crash.
type plan struct {
	Format   int      `json:"format"`
	Origin   Origin   `json:"origin"`
	Recorded string   `json:"recorded"` // the hash in the lock before the change, if any
	Incoming string   `json:"incoming"` // the hash of the new files; empty for an uninstall
	Verdict  string   `json:"verdict"`
	Files    []string `json:"files"`
	Upstream version  `json:"upstream"`
}

// installFiles makes files the skill's folder and records it in the lock file, or does neither. The old folder is
// deleted if it has no local edits; otherwise it is moved to the returned backup path.
func (h *Hub) installFiles(ctx context.Context, in *Inspection, files tree, replacing bool) (backup string, err error) {
	p := plan{Origin: in.Origin, Incoming: files.hash(), Verdict: in.Verdict, Files: in.Files, Upstream: in.upstream}
	if err := files.write(h.home.SkillPath(incomingPath)); err != nil {
		return "", errors.Join(err, h.clearStaging())
	}
	dir, incoming, outgoing := h.home.SkillPath(in.Path), h.home.SkillPath(incomingPath), h.home.SkillPath(outgoingPath)
	if !replacing {
		return h.execute(ctx, p, func() error { return move(incoming, dir) }, func() error { return move(dir, incoming) })
	}
	apply := func() error {
		if exchange(incoming, dir) == nil {
			return nil
		}
		if err := move(dir, outgoing); err != nil {
			return err
		}
		return move(incoming, dir)
	}
	revert := func() error {
		if exists(outgoing) {
			return move(dir, incoming)
		}
		return exchange(incoming, dir)
	}
	return h.execute(ctx, p, apply, revert)
}

// removeFiles is the counterpart of [Hub.installFiles] for an uninstall.
func (h *Hub) removeFiles(ctx context.Context, s Skill) (backup string, err error) {
	p := plan{Origin: s.Origin}
	if s.Status == Missing {
		return "", h.updateLock(context.WithoutCancel(ctx), p)
	}
	return h.execute(ctx, p, func() error { return move(s.dir, h.home.SkillPath(outgoingPath)) }, func() error { return nil })
}

// execute saves p, moves the folders with apply, and updates the lock file. If the update fails, revert moves the new
// files back to the staging folder.
func (h *Hub) execute(ctx context.Context, p plan, apply, revert func() error) (backup string, err error) {
	if err := h.writePlan(&p); err != nil {
		return "", errors.Join(err, h.clearStaging())
	}
	if err := apply(); err != nil {
		return "", errors.Join(err, h.rollback(p))
	}
	if err := h.updateLock(context.WithoutCancel(ctx), p); err != nil {
		if revertErr := revert(); revertErr != nil {
			return "", errors.Join(err, revertErr) // the plan stays, so that the next run finishes it
		}
		return "", errors.Join(err, h.rollback(p))
	}
	return h.finish(p)
}

// writePlan needs no atomic write: nothing moves until the plan is whole.
func (h *Hub) writePlan(p *plan) error {
	entries, err := h.entries()
	if err != nil {
		return err
	}
	p.Format, p.Recorded = planFormat, entries.child(p.Origin.Name).text("content_hash")
	data, err := plainjson.MarshalIndent(p)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(h.home.SkillPath(stagingPath), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(h.home.SkillPath(planPath), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// updateLock records in the lock file the change that p has made.
func (h *Hub) updateLock(ctx context.Context, p plan) error {
	if p.Incoming == "" {
		return h.editLock(ctx, "uninstall "+p.Origin.Name, func(entries object) { delete(entries, p.Origin.Name) })
	}
	return h.record(ctx, p)
}

// finish keeps the old folder as a backup if it has edits, and clears the staging folder.
func (h *Hub) finish(p plan) (backup string, err error) {
	for _, old := range []string{h.home.SkillPath(outgoingPath), h.home.SkillPath(incomingPath)} {
		// Read again, since the agent may have edited the skill a moment ago.
		if files, err := readTree(old); !exists(old) || err == nil && files.hasHash(p.Recorded) {
			continue
		}
		if backup, err = h.moveToBackups(old, p.Origin.Name); err != nil {
			return "", store.Errorf(store.Unavailable, "the edited files of %s could not be moved to the backups: %w", p.Origin.Name, err).
				Hintf("they are whole in %s; move them out of it", old)
		}
	}
	for category := path.Dir(p.Origin.Path); category != "." && syscall.Rmdir(h.home.SkillPath(category)) == nil; {
		category = path.Dir(category)
	}
	_ = h.clearStaging() // the change is complete, and the next run cleans up
	return backup, nil
}

// rollback puts the old folder back, if it was moved, and clears the staging folder.
func (h *Hub) rollback(p plan) error {
	dir, outgoing := h.home.SkillPath(p.Origin.Path), h.home.SkillPath(outgoingPath)
	if exists(outgoing) && exists(dir) {
		_, err := h.finish(p) // something else has taken its place
		return err
	}
	if exists(outgoing) {
		if err := move(outgoing, dir); err != nil {
			return store.Errorf(store.Unavailable, "%w", err).Hintf("the skill is whole in %s; move it back to %s", outgoing, dir)
		}
	}
	return h.clearStaging()
}

// clearStaging removes the plan first, since recovery would misread half-deleted folders.
func (h *Hub) clearStaging() error {
	if err := os.Remove(h.home.SkillPath(planPath)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(h.home.SkillPath(stagingPath))
}

// recoverFirst runs [Hub.recoverChange] under the lock, for a caller that reads the lock file before locking.
func (h *Hub) recoverFirst(ctx context.Context) error {
	if !exists(h.home.SkillPath(stagingPath)) {
		return nil
	}
	unlock, err := h.lock(ctx)
	if err == nil {
		unlock()
	}
	return err
}

// recoverChange completes an interrupted change if its folders were already moved, and otherwise rolls it back. The
// caller holds the lock.
func (h *Hub) recoverChange(ctx context.Context) error {
	if !exists(h.home.SkillPath(stagingPath)) {
		return nil
	}
	data, err := store.ReadFile(h.home.SkillPath(planPath))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(data) == 0 {
		return h.clearStaging()
	}
	var p plan
	if json.Unmarshal(data, &p) != nil || p.Format != planFormat {
		return store.Errorf(store.Damaged, "%s tells of an unfinished change that this cairn cannot read", h.home.SkillPath(planPath)).
			Hintf("upgrade cairn, or take what you need from that folder and delete it")
	}
	dir, err := h.folder(p.Origin.Name, p.Origin.Path)
	if err != nil {
		return err
	}
	if !h.foldersMoved(p) {
		return h.rollback(p)
	}
	entries, err := h.entries()
	if err != nil {
		return err
	}
	// Hermes may have installed or removed the skill since.
	if entries.child(p.Origin.Name).text("content_hash") == p.Recorded && exists(dir) == (p.Incoming != "") {
		if err := h.updateLock(ctx, p); err != nil {
			return err
		}
		if r := (&Result{Origin: p.Origin}); p.Incoming == "" {
			h.audit(r, "UNINSTALL", "n/a", "user_request")
		} else {
			h.audit(r, "INSTALL", p.Verdict, p.Upstream.Hash)
		}
	}
	_, err = h.finish(p)
	return err
}

// foldersMoved reports whether p's folders have been moved. It looks at the staging folder, since the installed skill
// may have been edited since.
func (h *Hub) foldersMoved(p plan) bool {
	if p.Incoming == "" {
		return exists(h.home.SkillPath(outgoingPath))
	}
	files, err := readTree(h.home.SkillPath(incomingPath))
	return err != nil || files.hash() != p.Incoming
}

// moveToBackups moves a folder to where Hermes does not look, and returns its new path.
func (h *Hub) moveToBackups(dir, name string) (backup string, err error) {
	name += time.Now().UTC().Format("-20060102T150405.000000Z")
	// The second place serves a skills folder that is on another file system than the home.
	for _, parent := range []string{h.home.Own("backups", "skills"), h.home.SkillPath(".hub", "backups")} {
		if err := os.MkdirAll(parent, 0o700); err != nil {
			return "", err
		}
		backup = filepath.Join(parent, name)
		if err = os.Rename(dir, backup); !errors.Is(err, syscall.EXDEV) {
			break
		}
	}
	return backup, err
}

// move renames a folder, and makes the folders above its new place. It fails if that is taken.
func move(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.Rename(from, to)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR)
}
