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
)

// The workbench is where a change to an installed skill is prepared. It is inside the skills folder,
// since a rename cannot leave its file system. Without a plan, nothing on it is worth keeping.
const (
	benchPath    = "skills/.hub/cairn-change"
	planPath     = benchPath + "/plan.json"
	incomingPath = benchPath + "/incoming" // the new files, until they are swapped for the old
	outgoingPath = benchPath + "/outgoing" // the old files, where they leave by a plain rename

	planFormat = 1
)

// A plan is a change to a skill's folder and to its entry in the lock, which cannot be made in one
// step. It is written down first, so that the next cairn can finish it after a crash.
type plan struct {
	Format   int      `json:"format"`
	Origin   Origin   `json:"origin"`
	Recorded string   `json:"recorded"` // the hash in the lock before the change, if any
	Incoming string   `json:"incoming"` // the hash of the new files; empty for an uninstall
	Verdict  string   `json:"verdict"`
	Files    []string `json:"files"`
	Upstream version  `json:"upstream"`
}

// put makes files the skill's folder and enters it in the lock, or does neither. The old folder is
// deleted if it holds just what its source gave; else its new path is returned.
func (h *Hub) put(ctx context.Context, in *Inspection, files tree, replacing bool) (backup string, err error) {
	p := plan{Origin: in.Origin, Incoming: files.hash(), Verdict: in.Verdict, Files: in.Files, Upstream: in.upstream}
	if err := files.write(h.home.Path(incomingPath)); err != nil {
		return "", errors.Join(err, h.clearBench())
	}
	dir, incoming, outgoing := h.home.Path("skills", in.Path), h.home.Path(incomingPath), h.home.Path(outgoingPath)
	if !replacing {
		return h.carryOut(ctx, p, func() error { return move(incoming, dir) }, func() error { return move(dir, incoming) })
	}
	forth := func() error {
		if exchange(incoming, dir) == nil {
			return nil
		}
		if err := move(dir, outgoing); err != nil {
			return err
		}
		return move(incoming, dir)
	}
	back := func() error {
		if exists(outgoing) {
			return move(dir, incoming)
		}
		return exchange(incoming, dir)
	}
	return h.carryOut(ctx, p, forth, back)
}

// takeAway is [Hub.put] for an uninstall.
func (h *Hub) takeAway(ctx context.Context, s Skill) (backup string, err error) {
	p := plan{Origin: s.Origin}
	if s.Status == Missing {
		return "", h.enter(context.WithoutCancel(ctx), p)
	}
	return h.carryOut(ctx, p, func() error { return move(s.dir, h.home.Path(outgoingPath)) }, func() error { return nil })
}

// carryOut writes p down, moves the folders with forth, and edits the lock. If that fails, back
// returns the new files to the workbench.
func (h *Hub) carryOut(ctx context.Context, p plan, forth, back func() error) (backup string, err error) {
	if err := h.writePlan(&p); err != nil {
		return "", errors.Join(err, h.clearBench())
	}
	if err := forth(); err != nil {
		return "", errors.Join(err, h.abandon(p))
	}
	if err := h.enter(context.WithoutCancel(ctx), p); err != nil {
		if stuck := back(); stuck != nil {
			return "", errors.Join(err, stuck) // the plan stays, for the next turn to finish
		}
		return "", errors.Join(err, h.abandon(p))
	}
	return h.conclude(p)
}

// writePlan needs no atomic write: nothing moves until the plan is whole.
func (h *Hub) writePlan(p *plan) error {
	entries, err := h.entries()
	if err != nil {
		return err
	}
	p.Format, p.Recorded = planFormat, entries.child(p.Origin.Name).text("content_hash")
	data, err := indented(p)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(h.home.Path(benchPath), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(h.home.Path(planPath), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	return errors.Join(err, file.Sync(), file.Close())
}

// enter brings the lock into step with the folders that p has moved.
func (h *Hub) enter(ctx context.Context, p plan) error {
	if p.Incoming == "" {
		return h.editLock(ctx, "uninstall "+p.Origin.Name, func(entries object) { delete(entries, p.Origin.Name) })
	}
	return h.record(ctx, &Inspection{Origin: p.Origin, Verdict: p.Verdict, Files: p.Files, upstream: p.Upstream})
}

// conclude keeps the old folder as a backup if it has edits, and clears the workbench.
func (h *Hub) conclude(p plan) (backup string, err error) {
	for _, old := range []string{h.home.Path(outgoingPath), h.home.Path(incomingPath)} {
		// Read afresh, for the agent may have edited the skill a moment ago.
		if files, err := readTree(old); !exists(old) || err == nil && files.hasHash(p.Recorded) {
			continue
		}
		if backup, err = h.setAside(old, p.Origin.Name); err != nil {
			return "", store.Errorf(store.Unavailable, "the edited files of %s could not be moved to the backups: %w", p.Origin.Name, err).
				Hintf("they are whole in %s; move them out of it", old)
		}
	}
	for category := path.Dir(p.Origin.Path); category != "." && syscall.Rmdir(h.home.Path("skills", category)) == nil; {
		category = path.Dir(category)
	}
	_ = h.clearBench() // the change is made, and the next turn tries again
	return backup, nil
}

// abandon puts the old folder back, if it has left, and clears the workbench.
func (h *Hub) abandon(p plan) error {
	dir, outgoing := h.home.Path("skills", p.Origin.Path), h.home.Path(outgoingPath)
	if exists(outgoing) && exists(dir) {
		_, err := h.conclude(p) // something else has taken its place
		return err
	}
	if exists(outgoing) {
		if err := move(outgoing, dir); err != nil {
			return store.Errorf(store.Unavailable, "%w", err).Hintf("the skill is whole in %s; move it back to %s", outgoing, dir)
		}
	}
	return h.clearBench()
}

// clearBench removes the plan first, since half-deleted folders would mislead whoever read it.
func (h *Hub) clearBench() error {
	if err := os.Remove(h.home.Path(planPath)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.RemoveAll(h.home.Path(benchPath))
}

// resume is [Hub.settle] for a caller that reads the lock before it takes its turn.
func (h *Hub) resume(ctx context.Context) error {
	if !exists(h.home.Path(benchPath)) {
		return nil
	}
	done, err := h.takeTurn(ctx)
	if err == nil {
		done()
	}
	return err
}

// settle finishes the change of a cairn that died after it had moved the folders, and takes back
// one that had not got so far. The caller has the turn.
func (h *Hub) settle(ctx context.Context) error {
	if !exists(h.home.Path(benchPath)) {
		return nil
	}
	data, err := store.ReadFile(h.home.Path(planPath))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(data) == 0 {
		return h.clearBench()
	}
	var p plan
	if json.Unmarshal(data, &p) != nil || p.Format != planFormat {
		return store.Errorf(store.Damaged, "%s tells of an unfinished change that this cairn cannot read", h.home.Path(planPath)).
			Hintf("upgrade cairn, or take what you need from that folder and delete it")
	}
	dir, err := h.folder(p.Origin.Name, p.Origin.Path)
	if err != nil {
		return err
	}
	if !h.moved(p) {
		return h.abandon(p)
	}
	entries, err := h.entries()
	if err != nil {
		return err
	}
	// Hermes may have installed or removed the skill since.
	if entries.child(p.Origin.Name).text("content_hash") == p.Recorded && exists(dir) == (p.Incoming != "") {
		if err := h.enter(ctx, p); err != nil {
			return err
		}
		if r := (&Result{Origin: p.Origin}); p.Incoming == "" {
			h.audit(r, "UNINSTALL", "n/a", "user_request")
		} else {
			h.audit(r, "INSTALL", p.Verdict, p.Upstream.Hash)
		}
	}
	_, err = h.conclude(p)
	return err
}

// moved reports whether the folders are where p wants them. It judges by the workbench, since the
// skill itself may have been edited since.
func (h *Hub) moved(p plan) bool {
	if p.Incoming == "" {
		return exists(h.home.Path(outgoingPath))
	}
	files, err := readTree(h.home.Path(incomingPath))
	return err != nil || files.hash() != p.Incoming
}

// setAside moves a folder to where Hermes does not look, and returns its new path.
func (h *Hub) setAside(dir, name string) (backup string, err error) {
	name += time.Now().UTC().Format("-20060102T150405.000000Z")
	// The second place serves a skills folder that is on another file system than the home.
	for _, parent := range []string{h.home.Own("backups", "skills"), h.home.Path("skills", ".hub", "backups")} {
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
