package hub

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"syscall"
	"time"

	"cairn/skills/scan"
	"cairn/store"
)

// Install installs what was inspected, whole or not at all. A skill that the scan refuses goes
// to quarantine instead, which is a Status and not an error; force lets a verdict of caution
// through, but never a dangerous one. A place or a name that is taken is a Conflict.
func (h *Hub) Install(ctx context.Context, in *Inspection, force bool) (Result, error) {
	done, err := h.takeTurn(ctx)
	if err != nil {
		return Result{}, err
	}
	defer done()
	if in.refused(force) {
		return h.hold(ctx, in)
	}
	return h.add(ctx, in)
}

func (in *Inspection) refused(force bool) bool {
	return in.Refusal != "" && (!force || in.Verdict == scan.Dangerous)
}

func (in *Inspection) result(status Status) Result {
	r := newResult(in.Origin, status)
	r.Verdict, r.Findings, r.Warnings = in.Verdict, in.Findings, in.Warnings
	return r
}

// add installs a skill that is new to the home.
func (h *Hub) add(ctx context.Context, in *Inspection) (Result, error) {
	catalog, err := h.catalog(ctx)
	if err != nil {
		return Result{}, err
	}
	if err := h.checkVacant(in, catalog); err != nil {
		return Result{}, err
	}
	if err := h.put(ctx, in, in.tree); err != nil {
		return Result{}, err
	}
	r := in.result(Installed)
	h.installed(&r, in)
	return r, nil
}

// installed logs an install, and drops the copy that was refused before, if it is the same.
func (h *Hub) installed(r *Result, in *Inspection) {
	h.audit(r, "INSTALL", in.Verdict, in.upstream.Hash)
	if held, err := h.readHeld(in.Name); err == nil && held.tree.hash() == in.tree.hash() {
		if err := h.discard(in.Name); err != nil {
			r.Warnings = append(r.Warnings, "its copy in quarantine was not removed: "+err.Error())
		}
	}
}

// put writes files at the skill's vacant place and enters it in the lock, or does neither.
func (h *Hub) put(ctx context.Context, in *Inspection, files tree) error {
	dir := h.home.Path("skills", in.Path)
	if err := h.unpack(files, dir); err != nil {
		return err
	}
	if err := h.record(context.WithoutCancel(ctx), in); err != nil {
		return errors.Join(err, os.RemoveAll(dir))
	}
	return nil
}

// unpack makes the folder dir appear in one step. It fails if dir exists.
func (h *Hub) unpack(files tree, dir string) error {
	staging := h.home.Path("skills", ".hub", "cairn-staging")
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := files.write(staging); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	return os.Rename(staging, dir)
}

// setAside moves a folder to where Hermes does not look, and returns its new path.
func (h *Hub) setAside(dir string) (backup string, err error) {
	name := filepath.Base(dir) + time.Now().UTC().Format("-20060102T150405.000000Z")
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

// retire takes an installed skill's folder away and calls next, and puts it back if that fails.
// The folder is then deleted if it holds just what the source gave; else its new path is returned.
func (h *Hub) retire(s Skill, next func() error) (backup string, err error) {
	if s.Status == Missing {
		return "", next()
	}
	if backup, err = h.setAside(s.dir); err != nil {
		return "", err
	}
	if err := next(); err != nil {
		if stuck := os.Rename(backup, s.dir); stuck != nil {
			return "", store.Errorf(store.Unavailable, "%w", errors.Join(err, stuck)).Hintf("the skill is whole in %s; move it back", backup)
		}
		return "", err
	}
	// Read afresh, for the agent may have edited the skill a moment ago.
	if files, err := readTree(backup); err == nil && files.hasHash(s.hash) && os.RemoveAll(backup) == nil {
		return "", nil
	}
	return backup, nil
}

// Uninstall removes a skill that was installed from a source. If it has local edits, its folder
// is kept as the result's Backup. A skill that is not on record is NotFound.
func (h *Hub) Uninstall(ctx context.Context, name string) (Result, error) {
	if _, err := h.Find(ctx, name); err != nil {
		return Result{}, err
	}
	done, err := h.takeTurn(ctx)
	if err != nil {
		return Result{}, err
	}
	defer done()
	s, err := h.Find(ctx, name)
	if err != nil {
		return Result{}, err
	}
	if s.dir == "" {
		return Result{}, s.damage
	}
	r := newResult(s.Origin, Uninstalled)
	r.Verdict = s.Verdict
	r.Backup, err = h.retire(s, func() error {
		return h.editLock(context.WithoutCancel(ctx), "uninstall "+s.Name, func(entries object) { delete(entries, s.Name) })
	})
	if err != nil {
		return Result{}, err
	}
	for category := path.Dir(s.Path); category != "." && syscall.Rmdir(h.home.Path("skills", category)) == nil; {
		category = path.Dir(category)
	}
	h.audit(&r, "UNINSTALL", "n/a", "user_request")
	return r, nil
}
