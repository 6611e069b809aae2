package hub

import (
	"context"

	"cairn/skills/scan"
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
	if _, err := h.put(ctx, in, in.tree, false); err != nil {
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

// Uninstall removes a skill that was installed from a source. If it has local edits, its folder
// is kept as the result's Backup. A skill that is not on record is NotFound.
func (h *Hub) Uninstall(ctx context.Context, name string) (Result, error) {
	if err := h.resume(ctx); err != nil {
		return Result{}, err
	}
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
	if r.Backup, err = h.takeAway(ctx, s); err != nil {
		return Result{}, err
	}
	h.audit(&r, "UNINSTALL", "n/a", "user_request")
	return r, nil
}
