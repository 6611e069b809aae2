package hub

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"cairn/skills"
	"cairn/skills/scan"
	"cairn/store"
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

// namesOf returns the names by which Hermes looks a skill up.
func namesOf(s skills.Skill) []string {
	return []string{strings.ToLower(s.Name), strings.ToLower(filepath.Base(s.Place()))}
}

// checkConflicts returns a Conflict if a new skill's path or name is taken.
func (h *Hub) checkConflicts(in *Inspection, catalog []skills.Skill) error {
	entries, err := h.entries()
	if err != nil {
		return err
	}
	if entries[in.Name] != nil && h.load(in.Name, entries).Status != Missing {
		return store.Errorf(store.Conflict, "%s is already installed, from %s", in.Name, entries.child(in.Name).text("identifier")).
			Hintf("'cairn skills update %s' brings it up to date; to replace it, uninstall it first", in.Name)
	}
	dir, err := h.folder(in.Name, in.Path)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(dir); err == nil {
		return store.Errorf(store.Conflict, "%s already exists", dir).Hintf("move it away, or choose another --name or --category")
	}
	for _, s := range catalog {
		if s.Origin != skills.External && s.Scope == "" && strings.HasPrefix(in.Path, path.Dir(s.Path)+"/") {
			return store.Errorf(store.Conflict, "%s is a skill, not a category", path.Dir(s.Path)).Hintf("choose another --category")
		}
	}
	return in.checkNames(catalog)
}

// checkNames returns a Conflict if one of others has a lookup name that the skill would take.
func (in *Inspection) checkNames(others []skills.Skill) error {
	for _, s := range others {
		for _, name := range namesOf(s) {
			if slices.Contains(in.names, name) {
				return store.Errorf(store.Conflict, "the name %s is taken by %s", name, s.Place()).
					Hintf("rename or delete that skill first")
			}
		}
	}
	return nil
}

// warnOfNameClashes warns about files that Hermes would read as a second skill with an existing name.
func (in *Inspection) warnOfNameClashes(catalog []skills.Skill) {
	taken := slices.Clone(in.names)
	for _, s := range catalog {
		taken = append(taken, namesOf(s)...)
	}
	for _, file := range in.Files {
		top, _, _ := strings.Cut(file, "/")
		name, markdown := strings.CutSuffix(path.Base(file), ".md")
		if markdown && slices.Contains(taken, name) && !slices.Contains([]string{"references", "templates", "assets", "scripts"}, top) {
			warning := fmt.Sprintf("its file %s will keep Hermes from loading the skill %s by name; move it into references/", file, name)
			in.Warnings = append(in.Warnings, warning)
		}
	}
}
