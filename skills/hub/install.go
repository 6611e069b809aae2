package hub

import (
	"context"

	"cairn/skills"
	"cairn/skills/scan"
)

// Install installs what was inspected, whole or not at all. A skill that the scan refuses goes
// to quarantine instead, which is a Status and not an error; force lets a verdict of caution
// through, but never a dangerous one. A place or a name that is taken is a Conflict.
func (h *Hub) Install(ctx context.Context, in *Inspection, force bool) (Result, error) {
	unlock, err := h.lock(ctx)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	if in.Refusal != "" && (!force || in.Verdict == scan.Dangerous) {
		return h.quarantine(ctx, in)
	}
	return h.add(ctx, in)
}

func (in *Inspection) result(status Status) Result {
	r := newResult(in.Origin, status)
	r.Verdict, r.Findings, r.Warnings = in.Verdict, in.Findings, in.Warnings
	return r
}

// add installs a skill that is new to the home.
func (h *Hub) add(ctx context.Context, in *Inspection) (Result, error) {
	catalog, err := skills.All(ctx, h.home)
	if err != nil {
		return Result{}, err
	}
	if err := h.checkConflicts(in, catalog); err != nil {
		return Result{}, err
	}
	if _, err := h.installFiles(ctx, in, in.tree, false); err != nil {
		return Result{}, err
	}
	r := in.result(Installed)
	h.afterInstall(&r, in)
	return r, nil
}

// afterInstall logs an install, and removes an identical copy from quarantine.
func (h *Hub) afterInstall(r *Result, in *Inspection) {
	h.audit(r, "INSTALL", in.Verdict, in.upstream.Hash)
	if held, err := h.readHeld(in.Name); err == nil && held.tree.hash() == in.tree.hash() {
		if err := h.discard(in.Name); err != nil {
			r.Warnings = append(r.Warnings, "its copy in quarantine was not removed: "+err.Error())
		}
	}
}

// Uninstall removes a skill that was installed from a source. If it has local edits, its folder
// is kept as the result's Backup. A skill that is not on record is NotFound.
func (h *Hub) Uninstall(ctx context.Context, name string) (Result, error) {
	if err := h.recoverFirst(ctx); err != nil {
		return Result{}, err
	}
	if _, err := h.Find(ctx, name); err != nil {
		return Result{}, err
	}
	unlock, err := h.lock(ctx)
	if err != nil {
		return Result{}, err
	}
	defer unlock()
	s, err := h.Find(ctx, name)
	if err != nil {
		return Result{}, err
	}
	if s.dir == "" {
		return Result{}, s.damage
	}
	r := newResult(s.Origin, Uninstalled)
	r.Verdict = s.Verdict
	if r.Backup, err = h.removeFiles(ctx, s); err != nil {
		return Result{}, err
	}
	h.audit(&r, "UNINSTALL", "n/a", "user_request")
	return r, nil
}
